// What the state means: the map, the colours, the class shown alone, and the selection.

import { findings, recordsOfFinding } from "report/audit";
import { columns, data, everyRecord, isLabelled, labels } from "report/data";
import { search } from "report/search";
import { derived, get } from "report/state";

export const MAP_KEYS = ["map", "axes"];
export const COLOR_KEYS = ["map", "color"];
export const SHOWN_KEYS = ["only", "is"];
export const SELECTION_KEYS = ["find", "set", "record", ...SHOWN_KEYS];

const named = (name) => data.maps.find((map) => map.name === name);
export const currentMap = () => named(get("map")) ?? named(data.firstMap);

// Which axes are drawn: two of them, or all three.
export function currentAxes() {
  if (currentMap().axes.length < 3) return "12";
  return ["12", "13", "23"].includes(get("axes")) ? get("axes") : "123";
}

const colorable = (name) => (columns.get(name)?.coloring ? columns.get(name) : undefined);

export function colorColumn() {
  const unlabelled = data.firstColor === "label" && !isLabelled;
  const first = unlabelled ? currentMap()?.clusters : data.firstColor;
  return colorable(get("color")) ?? colorable(first) ?? labels;
}

export const isolated = derived(SHOWN_KEYS, () => {
  const column = colorable(get("only"));
  const number = column?.coloring.names.indexOf(get("is")) ?? -1;
  return number < 0 ? null : { column, number, name: get("is") };
});

export function isShown(record) {
  const alone = isolated();
  return !alone || alone.column.classOf(record) === alone.number;
}

export function shownAmong(records) {
  const alone = isolated();
  return alone
    ? records.filter((record) => alone.column.classOf(record) === alone.number)
    : records;
}

// A set is written "finding:12", "enriched:3", or as a column and a class: "cluster:4".
function listedSet(text) {
  const kind =
    [...columns.keys()].find((name) => text.startsWith(`${name}:`)) ?? text.split(":")[0];
  const which = text.slice(kind.length + 1);
  const [finding, enriched] = [findings[Number(which)], data.genes?.enriched[Number(which)]];
  if (kind === "finding" && finding) return { title: finding.text, all: recordsOfFinding(finding) };
  if (kind === "enriched" && enriched)
    return { title: `${enriched.set}, in cluster ${enriched.cluster}`, all: enriched.records };
  const column = colorable(kind);
  if (!column) return null;
  const belongs = (record) => column.text(record) === which || column.className(record) === which;
  return { title: `${kind} ${which}`, all: everyRecord.filter(belongs) };
}

export function setFor(find, set) {
  if (!find.trim()) return listedSet(set);
  const { records, missing } = search(find);
  return { title: `Matches for “${find.trim().slice(0, 80)}”`, all: records, missing };
}

const chosenSet = derived(["find", "set"], () => setFor(get("find"), get("set")));

// `all` is the whole set, and `records` those of it that are shown.
export const selectedSet = derived(["find", "set", ...SHOWN_KEYS], () => {
  const set = chosenSet();
  return set && { ...set, records: Array.from(shownAmong(set.all)) };
});

export function selectedRecord() {
  const record = /^\d+$/.test(get("record")) ? Number(get("record")) : -1;
  if (record >= 0 && record < data.count && isShown(record)) return record;
  return selectedSet()?.records.length === 1 ? selectedSet().records[0] : null;
}
