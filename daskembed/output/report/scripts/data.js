// What the page knows. A record is its place among those that the page holds, from 0.

import { $ } from "report/dom";
import { unpack } from "report/unpack";

export const data = await unpack($("data").textContent);
$("data").remove();

// Each distinct value is held once, as text.
export class Column {
  constructor(packed) {
    Object.assign(this, packed);
  }

  code(record) {
    return this.codes ? this.codes[record] : record;
  }

  text(record) {
    return this.values[this.code(record)];
  }

  number(record) {
    this.numbers ??= Float64Array.from(this.values, (text) => (text === "" ? NaN : Number(text)));
    return this.numbers[this.code(record)];
  }

  get lowered() {
    return (this.lowerCase ??= this.values.map((text) => text.toLowerCase()));
  }

  classOf(record) {
    return this.coloring.classOfShade[this.coloring.shades[record]];
  }

  className(record) {
    return this.coloring.names[this.classOf(record)];
  }

  color(record) {
    return this.coloring.palette[this.coloring.shades[record]];
  }

  // The last class holds the records with no value.
  get blank() {
    return this.coloring.names.length - 1;
  }
}

export const columns = new Map(data.columns.map((column) => [column.name, new Column(column)]));
export const [ids, labels] = [columns.get("id"), columns.get("label")];
export const descriptions = columns.get(data.description);
export const ranks = data.ranks.map((name) => columns.get(name));
export const isLabelled = labels.values.some(Boolean);
export const everyRecord = new Uint32Array(data.count).map((_, record) => record);

export const ranksBelow = (column) =>
  ranks.includes(column) ? ranks.slice(ranks.indexOf(column) + 1) : [];

// The records of each class of a column.
export function classesOf(column, records = everyRecord) {
  const classes = new Map();
  for (const record of records) {
    const number = column.classOf(record);
    (classes.get(number) ?? classes.set(number, []).get(number)).push(record);
  }
  return classes;
}
