// Text only ever goes into the page as text, never as markup.
import { Refusal, ask, askPatiently, waitForRoom } from "./page-requests.js";
import * as upload from "./page-upload.js";

const byId = (id) => document.getElementById(id);
const [source, target, from, to, key, copy] = "source target from to key copy".split(" ").map(byId);

let languages, settings; // as the server last gave them
let detected;
let lastSwap; // the text that it replaced, that text's languages, and the new text
let latest = new AbortController();
let timer;

async function connect(signal) {
  const routes = ["languages", "frontend/settings"];
  [languages, settings] = await Promise.all(routes.map((r) => askPatiently(r, signal, complain)));
  byId("file").accept = settings.supportedFilesFormat.join();
  byId("drop").title = settings.supportedFilesFormat.join(" ");
  offer(from.value || sessionStorage.from, to.value || sessionStorage.to);
  byId("key-field").hidden = !settings.keyRequired;
}

function offer(wantedSource, wantedTarget) {
  const fill = (select, choices, wanted) => {
    select.replaceChildren(...choices.map(({ name, code }) => new Option(name, code)));
    select.selectedIndex = Math.max(0, choices.findIndex(({ code }) => code === wanted));
  };
  const sources = languages.filter(({ targets }) => targets.length);
  const auto = { code: "auto", name: "Detect language", targets: sources.flatMap((l) => l.targets) };
  if (sources.length > 1) sources.push(auto);
  fill(from, sources, wantedSource);
  const { targets } = sources[from.selectedIndex];
  fill(to, languages.filter(({ code }) => targets.includes(code)), wantedTarget);
  showLanguages();
}

function showLanguages() {
  const find = (wanted) => languages.find(({ code }) => code === wanted);
  const [first, second] = [find(from.value) ?? find(detected), find(to.value)];
  const auto = from.querySelector("[value=auto]");
  if (auto) auto.text = auto.selected && first ? `${first.name} (detected)` : "Detect language";
  source.lang = first?.code ?? "";
  target.lang = second.code;
  byId("swap").disabled = !second.targets.includes(first?.code);
  document.title = `${first?.name ?? "Translate"} to ${second.name} · mtrans`;
}

async function translateText(signal, fields) {
  const q = source.value;
  if (!q.trim()) return {};
  const answer = await askPatiently("translate", signal, complain, JSON.stringify({ q, ...fields }));
  const language = answer.detectedLanguage?.language;
  if (language !== fields.target) return { result: answer.translatedText, language };
  const name = to.selectedOptions[0].text;
  const hint = `This looks like ${name} already. Choose its language, or another to translate into.`;
  return { hint, language };
}

async function translateFile(signal, fields) {
  if (upload.lacksColumns()) return { hint: upload.HINTS.columns };
  const form = await upload.asForm(fields, settings.fileLimit);
  await waitForRoom(signal, complain);
  const answer = await askPatiently("translate_file", signal, complain, form);
  // Fetched now, as the server soon forgets it; and by a path that holds behind any proxy.
  const name = answer.translatedFileUrl.split("/").pop();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await ask(`download_file/${name}`, signal)).blob());
  link.download = decodeURIComponent(name.slice(name.indexOf(".") + 1));
  link.textContent = `Download ${link.download}`;
  const left = answer.untranslatedSegments;
  const problem = left && `Texts left untranslated: ${left}.`;
  return { result: link, language: answer.detectedLanguage?.language, problem };
}

async function translate() {
  const { signal } = latest;
  try {
    if (!settings) await connect(signal);
    if (settings.keyRequired && !key.value) throw new Refusal({ status: 403 });
    const fields = { source: from.value, target: to.value, api_key: key.value };
    const answer = await (upload.file ? translateFile : translateText)(signal, fields);
    if (!signal.aborted) show(answer);
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

function fail({ name, message, status, field, columns }) {
  if (field) {
    upload.askFor(field, columns);
    return show({ hint: upload.HINTS[field] });
  }
  if (status === 403) {
    byId("key-field").hidden = false; // but the cursor stays where the user is typing
    message = key.value ? "That API key is not right." : "Enter this server's API key.";
  } else if (name !== "Error" || [429, 502, 503].includes(status)) {
    message = `The server ${status === 429 ? "is busy" : "cannot be reached"}. Trying again…`;
    settings = undefined; // it may come back with other models
    timer = setTimeout(translate, 2000);
  }
  show({ problem: message });
}

function show({ result = "", hint = "", language, problem = "" }) {
  URL.revokeObjectURL(target.firstElementChild?.href);
  target.replaceChildren(result || hint);
  target.classList.toggle("hint", Boolean(hint));
  target.ariaBusy = "false";
  complain(problem);
  copy.hidden = !result || Boolean(upload.file);
  detected = language;
  if (languages) showLanguages();
}

function complain(problem) {
  if (byId("problem").textContent !== problem) byId("problem").textContent = problem;
}

// Cancels what is under way, which the server then drops too.
function translateAfter(milliseconds) {
  latest.abort();
  latest = new AbortController();
  clearTimeout(timer);
  timer = setTimeout(translate, milliseconds);
  target.ariaBusy = String(Boolean(upload.file || source.value.trim()));
  copy.hidden = true;
}

// A document stands in for the text until it is removed.
function use(file) {
  upload.choose(file);
  source.hidden = Boolean(file);
  lastSwap = undefined;
  show({});
  translateAfter(0);
}

const canUndoSwap = () => lastSwap?.translation === source.value;

// A second swap brings back what was typed, and not a translation of its translation.
function swap() {
  if (canUndoSwap()) return undoSwap();
  if (!copy.hidden) {
    const typed = source.value;
    source.value = target.value;
    lastSwap = { typed, pair: [from.value, to.value], translation: source.value };
  }
  offer(to.value, source.lang);
  translateAfter(0);
}

// The browser's own undo knows only of insertText, which takes minutes for a long text.
function undoSwap() {
  source.value = lastSwap.typed;
  offer(...lastSwap.pair);
  lastSwap = undefined;
  translateAfter(0);
}

async function copyTranslation() {
  if (navigator.clipboard) return navigator.clipboard.writeText(target.value);
  // A page that came over plain HTTP has only the old way.
  getSelection().selectAllChildren(target);
  if (!document.execCommand("copy")) throw new Error();
  getSelection().removeAllRanges();
}

source.oninput = () => translateAfter(200);
key.oninput = byId("table").onchange = () => translateAfter(600);
byId("encoding").onchange = () => {
  upload.offerColumns([]); // their names may read otherwise now
  translateAfter(0);
};
from.onchange = to.onchange = () => {
  detected = undefined;
  lastSwap = undefined;
  offer(from.value, to.value);
  translateAfter(0);
};
byId("swap").onclick = swap;
document.onkeydown = (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  if (!isUndo || event.target === key || !canUndoSwap()) return;
  event.preventDefault();
  undoSwap();
};
copy.onclick = async () => {
  copy.textContent = await copyTranslation().then(() => "Copied", () => "Not copied");
  setTimeout(() => (copy.textContent = "Copy"), 2000);
};
byId("drop").onclick = () => byId("file").click();
byId("file").onchange = () => use(byId("file").files[0]);
byId("remove").onclick = () => {
  use(undefined);
  source.focus();
};
document.ondragenter = document.ondragover = document.ondragleave = document.ondrop = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  const hasLeft = event.type === "dragleave" && !event.relatedTarget;
  byId("drop-sign").hidden = hasLeft || event.type === "drop";
  if (event.type !== "drop") return;
  if (event.dataTransfer.files.length === 1) use(event.dataTransfer.files[0]);
  else complain("Drop one document at a time.");
};

// Back brings the text again, but not always the rest.
key.value = sessionStorage.secret ?? "";
onpagehide = () => Object.assign(sessionStorage, { from: from.value, to: to.value, secret: key.value });
onpageshow = () => translateAfter(0);
