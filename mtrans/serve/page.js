// Text only ever goes into the page as text, never as markup.
const byId = (id) => document.getElementById(id);
const [source, target, from, to, key, copy] = "source target from to key copy".split(" ").map(byId);
const PATIENCE = 10_000; // milliseconds
const INVITATION = byId("drop").textContent;

let languages, settings; // as the server last gave them
let file; // a document, which stands in for the text until that is edited
let detected;
let latest = new AbortController();
let timer;

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function ask(route, signal, body) {
  const response = await fetch(route, { method: body ? "POST" : "GET", body, signal });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({})); // a proxy's page is no JSON
  throw new Refusal(error ?? `The server answered with status ${response.status}.`, response.status);
}

// A long text may take long, but meanwhile the server must show that it is alive.
async function askPatiently(route, outdated, body, size = 0) {
  const silent = new AbortController();
  const check = () => fetch("health", { signal: AbortSignal.timeout(PATIENCE) });
  const watch = setInterval(() => check().catch((error) => silent.abort(error)), PATIENCE / 2);
  const signals = [outdated, silent.signal, AbortSignal.timeout(PATIENCE + 5 * size)];
  try {
    return await (await ask(route, AbortSignal.any(signals), body)).json();
  } finally {
    clearInterval(watch);
  }
}

async function connect(signal) {
  const routes = ["languages", "frontend/settings"];
  [languages, settings] = await Promise.all(routes.map((route) => askPatiently(route, signal)));
  byId("file").accept = settings.supportedFilesFormat.join();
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
  const answer = await askPatiently("translate", signal, JSON.stringify({ q, ...fields }), q.length);
  return { result: answer.translatedText, language: answer.detectedLanguage?.language };
}

async function translateFile(signal, fields) {
  if (file.size > settings.fileLimit) {
    throw new Refusal(`A file may hold ${settings.fileLimit.toLocaleString("en")} bytes.`);
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Refusal(`${file.name} cannot be read. Choose it again.`); // a folder, or it changed
  });
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  if (!byId("columns").hidden) form.set("columns", byId("columns").value);
  form.set("file", new Blob([bytes]), file.name);
  const answer = await askPatiently("translate_file", signal, form, bytes.byteLength);
  // Fetched now, as the server soon forgets it; and by a path that holds behind any proxy.
  const name = answer.translatedFileUrl.split("/").pop();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await ask(`download_file/${name}`, signal)).blob());
  link.download = decodeURIComponent(name.slice(name.indexOf(".") + 1));
  link.textContent = `Download ${link.download}`;
  const left = answer.untranslatedSegments;
  const problem = left && `Texts left untranslated, so as not to break the file: ${left}.`;
  return { result: link, language: answer.detectedLanguage?.language, problem };
}

async function translate() {
  const { signal } = latest;
  try {
    if (!settings) await connect(signal);
    if (settings.keyRequired && !key.value) throw new Refusal("", 403);
    const fields = { source: from.value, target: to.value, api_key: key.value };
    const answer = await (file ? translateFile : translateText)(signal, fields);
    if (!signal.aborted) show(answer);
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

function fail({ name, message, status }) {
  if (status === 403) {
    byId("key-field").hidden = false;
    key.focus();
    message = key.value ? "That API key is not right." : "Enter this server's API key.";
  } else if (name !== "Error" || status === 429 || status > 500) {
    if (name === "TimeoutError") message = "The server is not answering. Trying again…";
    else if (status !== 429) message = "The server cannot be reached. Trying again…";
    else message = "The server is busy. Trying again…";
    settings = undefined; // it may come back with other models
    timer = setTimeout(translate, 2000);
  }
  show({ problem: message });
}

function show({ result = "", language, problem = "" }) {
  URL.revokeObjectURL(target.firstElementChild?.href);
  target.replaceChildren(result);
  target.ariaBusy = "false";
  if (byId("problem").textContent !== problem) byId("problem").textContent = problem;
  copy.hidden = !result || Boolean(file);
  detected = language;
  if (languages) showLanguages();
}

// Cancels what is under way, which the server then drops too.
function translateAfter(milliseconds) {
  latest.abort();
  latest = new AbortController();
  clearTimeout(timer);
  timer = setTimeout(translate, milliseconds);
  target.ariaBusy = String(Boolean(file || source.value.trim()));
  copy.hidden = true;
}

function use(chosen) {
  if (chosen || file) show({});
  file = chosen;
  byId("drop").textContent = file?.name ?? INVITATION;
  byId("columns").hidden = !/\.[ct]sv$/i.test(file?.name);
  byId("file").value = ""; // so that the same one can be chosen again
  translateAfter(file ? 0 : 200);
}

async function copyTranslation() {
  if (navigator.clipboard) return navigator.clipboard.writeText(target.value);
  // A page that came over plain HTTP has only the old way.
  getSelection().selectAllChildren(target);
  if (!document.execCommand("copy")) throw new Error();
  getSelection().removeAllRanges();
}

source.oninput = () => use(undefined);
key.oninput = byId("columns").oninput = () => translateAfter(600);
from.onchange = to.onchange = () => {
  detected = undefined;
  offer(from.value, to.value);
  translateAfter(0);
};
byId("swap").onclick = () => {
  if (!copy.hidden) source.value = target.value;
  offer(to.value, source.lang);
  translateAfter(0);
};
copy.onclick = async () => {
  copy.textContent = await copyTranslation().then(() => "Copied", () => "Not copied");
  setTimeout(() => (copy.textContent = "Copy"), 2000);
};
byId("drop").onclick = () => byId("file").click();
byId("file").onchange = () => use(byId("file").files[0]);
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type !== "drop") return;
  if (event.dataTransfer.files.length === 1) use(event.dataTransfer.files[0]);
  else byId("problem").textContent = "Drop one document at a time.";
};

// Back brings the text again, but not always the rest.
key.value = sessionStorage.secret ?? "";
onpagehide = () => Object.assign(sessionStorage, { from: from.value, to: to.value, secret: key.value });
onpageshow = () => translateAfter(0);
