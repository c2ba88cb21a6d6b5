// All that the page knows of one record. It is the same however the record was reached.

import { pickRecord } from "report/actions";
import { audit, doubtedColumn, suggestion, witnessesOf } from "report/audit";
import { Column, columns, data, descriptions, ids, isLabelled, labels, ranks } from "report/data";
import { dot, element, percent, quiet, roving, unlessSelecting } from "report/dom";
import { geneChart } from "report/profiles";
import { colorColumn } from "report/view";

const lengths = columns.get("length");
const neighborDistances = data.neighbors && new Column(data.neighbors.distance);
const aligned = new Map(
  data.aligned.map(([record, other, ...figures]) => [`${record} ${other}`, figures]),
);
const TOLD_ELSEWHERE = [
  "id",
  "audit_score",
  "verdict",
  "suspect_rank",
  "suggested_label",
  "suggested_lineage",
  "lineage",
  data.description,
];

const symbols = columns.get("symbol");
// A gene with no label is known by its cluster.
const mainColumn = (!isLabelled && columns.get("cluster")) || labels;

export const idOf = (record) => [
  element("span", { class: "id" }, ids.text(record) || "(no ID)"),
  symbols?.text(record) && [" ", element("i", {}, symbols.text(record))],
];
export const descriptionOf = (record) =>
  descriptions && element("div", { class: "quiet description" }, descriptions.text(record));

// Its dot is the colour of its point on the map.
export function classOf(record, column = mainColumn) {
  if (column.text(record) === "") return null;
  const name = column.name === "cluster" ? clusterName(column.text(record)) : column.text(record);
  return [dot(colorColumn().color(record)), name];
}

const clusterName = (number) => (number === "-1" ? "in no cluster" : `cluster ${number}`);

function neighborsOf(record) {
  if (!data.neighbors) return [];
  const { each, records } = data.neighbors;
  const places = Array.from({ length: each }, (_, rank) => record * each + rank);
  return places
    .filter((at) => records[at] >= 0)
    .map((at) => ({ record: records[at], distance: neighborDistances.number(at) }));
}

// Where a distance is a share of edits, it tells the identity to within the alignment's gaps.
export function likeness(record, { record: other, distance }) {
  const parts = [];
  if (aligned.has(`${record} ${other}`)) {
    const [identity, coverage] = aligned.get(`${record} ${other}`);
    parts.push(`identity ${percent(identity, 1)}`, `coverage ${percent(coverage)}`);
  } else if (data.editsPer) {
    const coverage =
      data.editsPer === "shorter" ? Math.min(lengths.number(other) / lengths.number(record), 1) : 1;
    parts.push(`identity ≈${percent(1 - distance, 1)}`, `coverage ${percent(coverage)}`);
  }
  parts.push(`distance ${Number(distance.toPrecision(3))}`);
  return parts.map((part) => part.replace(" ", "\u00a0")).join(", ");
}

// Of a lineage, the names from the doubted rank down.
export function suggested(record) {
  const from = Math.max(ranks.indexOf(doubtedColumn(record)), 0);
  const names = ranks.length ? suggestion(record).split(";").slice(from) : [suggestion(record)];
  return names.filter(Boolean).join(" › ") || "none of these labels";
}

function others(record, key, list) {
  const column = audit && isLabelled ? doubtedColumn(record) : mainColumn;
  const items = list.map((other, place) =>
    element(
      "li",
      {
        tabindex: place ? -1 : 0,
        "data-key": `${key}.${place}`,
        onclick: unlessSelecting(() => pickRecord(other.record)),
      },
      other.role && element("div", { class: "role" }, other.role),
      idOf(other.record),
      " ",
      classOf(other.record, column),
      ranks.includes(column) &&
        column.text(other.record) !== labels.text(other.record) &&
        quiet(` ${labels.text(other.record)}`),
      descriptionOf(other.record),
      element("div", { class: "quiet" }, likeness(record, other)),
    ),
  );
  const made = element("ol", { class: `others ${key}` }, items);
  roving(made, "li");
  return made;
}

function verdictOf(record) {
  const [verdict, score, confidence] = [
    audit.verdict.text(record),
    audit.score.number(record),
    audit.confidence.number(record),
  ];
  const suggests =
    ["suspect", "unclear"].includes(verdict) || (verdict === "unlabelled" && suggestion(record));
  return element(
    "div",
    { class: `verdict ${verdict === "suspect" ? "doubted" : ""}` },
    element(
      "p",
      {},
      element("b", {}, verdict),
      `: ${audit.meanings[verdict] ?? ""}.`,
      score >= 0 && quiet(` Score ${score.toFixed(2)}.`),
    ),
    suggests &&
      element(
        "p",
        {},
        "Looks like ",
        element("b", {}, suggested(record)),
        confidence >= 0 &&
          quiet(` (confidence in the ${doubtedColumn(record).name}: ${percent(confidence)})`),
      ),
    audit.reason.text(record) && element("p", { class: "reason" }, audit.reason.text(record)),
    others(record, "witnesses", witnessesOf(record)),
  );
}

function factsOf(record) {
  const facts = [...columns.values()]
    .filter(({ name }) => !TOLD_ELSEWHERE.includes(name) && name !== "label")
    .filter((column) => !ranks.includes(column) && column.text(record) !== "")
    .filter((column) => column.name !== "status" || column.text(record) !== "ok")
    .map((column) => [
      element("dt", { title: column.meaning }, column.name),
      element("dd", {}, column.text(record)),
    ]);
  return element("dl", {}, facts);
}

export function recordDetails(record) {
  const neighbors = neighborsOf(record);
  const lineage = ranks.map((rank) => rank.text(record)).filter(Boolean);
  return [
    element("h3", {}, idOf(record), " ", element("span", { class: "class" }, classOf(record))),
    descriptions && element("p", {}, descriptions.text(record)),
    lineage.length > 0 && element("p", { class: "quiet" }, lineage.join(" › ")),
    audit && verdictOf(record),
    data.genes && geneChart(record),
    neighbors.length > 0 && [
      element("h4", {}, "Nearest neighbours"),
      others(record, "neighbors", neighbors),
    ],
    factsOf(record),
  ];
}
