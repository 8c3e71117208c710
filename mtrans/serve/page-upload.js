// The chosen document, and what the server needs to know to read it.
import { Refusal } from "./page-requests.js";

const byId = (id) => document.getElementById(id);
const ticked = () => [...byId("columns").querySelectorAll(":checked")];

export const HINTS = {
  encoding: "The file is in another encoding. Choose it: Excel's is often Western European.",
  columns: "Choose the columns to translate.",
};
export let file;

export function choose(chosen) {
  file = chosen;
  byId("upload").hidden = !file;
  byId("name").textContent = file?.name;
  byId("file").value = ""; // so that the same one can be chosen again
  byId("encoding").value = "utf-8";
  byId("encoding-field").hidden = true;
  byId("has-header").checked = true;
  offerColumns([]);
}

export function askFor(field, columns) {
  if (field === "encoding") byId("encoding-field").hidden = false;
  else offerColumns(columns);
}

export function offerColumns(names) {
  const choices = names.map((name, place) => {
    const [label, box, text] = ["label", "input", "span"].map((tag) => document.createElement(tag));
    Object.assign(box, { type: "checkbox", name, value: place + 1 });
    box.onchange = () => tickNamesakes(box);
    text.textContent = name || `Column ${place + 1}`;
    label.append(box, text);
    return label;
  });
  byId("columns").replaceChildren(...choices);
  byId("table").hidden = !names.length;
}

// The server translates every column of a name, so the boxes say so.
function tickNamesakes({ name, checked }) {
  if (!name || !byId("has-header").checked) return;
  for (const box of byId("columns").querySelectorAll("input")) {
    if (box.name === name) box.checked = checked;
  }
}

export const lacksColumns = () => !byId("table").hidden && !ticked().length;

// Numbers tell the server that there is no header, so a name that is a number cannot be used.
function columns() {
  const byName = byId("has-header").checked && ticked().every(({ name }) => /\D/.test(name));
  return ticked().map((box) => (byName ? `"${box.name.replaceAll('"', '""')}"` : box.value));
}

export async function asForm(fields, limit) {
  const { name, size } = file;
  if (size > limit) {
    throw new Refusal({ error: `A file may hold ${limit.toLocaleString("en")} bytes.` });
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Refusal({ error: `${name} cannot be read. Choose it again.` }); // a folder, or it changed
  });
  const form = new FormData();
  for (const field of Object.entries(fields)) form.set(...field);
  form.set("encoding", byId("encoding").value);
  form.set("columns", columns().join());
  form.set("file", new Blob([bytes]), name);
  return form;
}
