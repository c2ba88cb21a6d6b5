// Taking things away: CSV files, pictures and the clipboard.

import { columns, ids } from "report/data";
import { announce, counted, element } from "report/dom";

// As in `daskembed export`: text that a spreadsheet would take for a formula gets an apostrophe.
const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
const HARMLESS = /^ *([+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?|[+\-/]+)$/;

function field(value) {
  let text = Number.isNaN(value) ? "" : `${value ?? ""}`;
  if (FORMULA.test(text) && !HARMLESS.test(text)) text = `'${text}`;
  return /["\r\n\t,]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${document.body.dataset.name}.${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// `fields` pairs each heading with a function of an item. The mark at the start tells Excel of UTF-8.
export function downloadTable(name, items, fields) {
  const line = (values) => `${values.map(field).join()}\n`;
  const lines = items.map((item) => line(fields.map(([, valueOf]) => valueOf(item))));
  const parts = ["\ufeff", line(fields.map(([heading]) => heading)), lines.join("")];
  download(`${name}.csv`, new Blob(parts, { type: "text/csv" }));
}

export const recordFields = [...columns.values()].map((column) => [
  column.name,
  (record) => column.text(record),
]);

// navigator.clipboard is absent from a page that is served without HTTPS, as on many clusters.
export function copyIds(records) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", records.map((record) => ids.text(record)).join("\n"));
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  announce(
    copied ? `Copied ${counted(records.length, "ID")}.` : "The browser did not allow copying.",
  );
}
