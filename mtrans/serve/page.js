// Text only ever goes into the page through textContent.
const byId = (id) => document.getElementById(id);
const languages = fetch("languages").then((response) => response.json());
let latest = 0;
let pause;

async function ask(q) {
  const [source, target] = await languages;
  const response = await fetch("translate", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ q, source: source.code, target: target.code, api_key: byId("key").value }),
  });
  if (response.status === 403) byId("key-field").hidden = false;
  return response.json();
}

async function translate() {
  const turn = ++latest;
  const text = byId("source").value;
  byId("target").ariaBusy = "true";
  const answer = text.trim()
    ? await ask(text).catch(() => ({ error: "The server cannot be reached." }))
    : {};
  if (turn !== latest) return; // a later answer is on its way
  byId("target").ariaBusy = "false";
  byId("target").textContent = answer.translatedText ?? "";
  byId("problem").textContent = answer.error ?? "";
  byId("copy").hidden = !answer.translatedText || !navigator.clipboard;
}

for (const id of ["source", "key"]) {
  byId(id).addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(translate, 200);
  });
}
byId("copy").addEventListener("click", () => navigator.clipboard.writeText(byId("target").value));

languages.then(([source, target]) => {
  for (const [id, language] of [["source", source], ["target", target]]) {
    byId(`${id}-name`).textContent = language.name;
    byId(id).lang = language.code;
  }
  document.title = `${source.name} to ${target.name} · mtrans`;
});
