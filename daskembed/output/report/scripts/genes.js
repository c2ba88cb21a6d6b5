// The clusters of genes: their profiles, the heatmap, enriched sets, and the evidence for k.

import { openRecord, openSet } from "report/actions";
import { chart, chartKey } from "report/chart";
import { columns, data, ids } from "report/data";
import {
  $,
  button,
  counted,
  dot,
  element,
  many,
  quiet,
  roving,
  shape,
  unlessSelecting,
} from "report/dom";
import { downloadTable, recordFields } from "report/files";
import { drawHeatmap } from "report/heatmap";
import { List } from "report/list";
import { DASHES, curvesOf, profileChart } from "report/profiles";
import { search } from "report/search";

const AT_A_TIME = 48; // clusters

const nameOf = (record) => columns.get("symbol")?.text(record) || ids.text(record);

function card(cluster) {
  const { number, size, stability, color, mean, spread, typical, sets } = cluster;
  const { reach, courses, conditionColors } = data.genes;
  // Under several conditions the typical genes would hide the means.
  const genes =
    courses.length > 1
      ? []
      : cluster.geneProfiles.flatMap((y) => curvesOf(y, { color: "#55555588", width: 0.8 }));
  const means = curvesOf(mean, { color, spread, width: 2.5 });
  if (courses.length > 1) means.forEach((curve, place) => (curve.color = conditionColors[place]));
  const curves = [...genes, ...means];
  const gene = (record, place) => {
    const attributes = {
      class: "id",
      role: "button",
      tabindex: place ? -1 : 0,
      "data-key": `gene${record}`,
    };
    return [
      element(
        "span",
        { ...attributes, onclick: unlessSelecting(() => openRecord(record)) },
        nameOf(record),
      ),
      " ",
    ];
  };
  const names = element("p", {}, quiet("Typical: "), Array.from(typical, gene));
  roving(names, ".id");
  return element(
    "div",
    { class: "card" },
    element(
      "h3",
      {},
      dot(color),
      `Cluster ${number} `,
      stability !== null && quiet(`stability ${stability.toFixed(2)}`),
    ),
    sets.length > 0 && element("p", { class: "sets" }, sets.join("; ")),
    profileChart(`The profile of cluster ${number}`, curves, { yRange: [-reach, reach] }),
    names,
    element(
      "div",
      { class: "bar" },
      button(`cluster${number}`, `List its ${counted(size, "gene")}`, () =>
        openSet(`cluster:${number}`),
      ),
    ),
  );
}

function drawCards(start) {
  const { clusters } = data.genes;
  const cards = clusters.slice(start, start + AT_A_TIME).map(card);
  $("cards").append(...cards);
  if (start) cards[0].querySelector("button").focus();
  $("more-cards").hidden = start + AT_A_TIME >= clusters.length;
  $("more-cards").onclick = () => drawCards(start + AT_A_TIME);
}

function conditionKey() {
  const sample = (place) =>
    shape(
      "svg",
      { width: 30, height: 8 },
      shape("line", {
        x2: 26,
        y1: 4,
        y2: 4,
        stroke: data.genes.conditionColors[place],
        "stroke-width": 2,
        "stroke-dasharray": DASHES[place % DASHES.length],
      }),
    );
  return element(
    "p",
    { class: "key" },
    data.genes.courses.map(({ name }, place) => element("span", {}, sample(place), name)),
  );
}

function enrichedList() {
  const sets = data.genes.enriched.map((set, number) => ({ ...set, number }));
  const figure = (title, key, text) => ({
    title,
    width: "11%",
    cell: (set) => text(set[key]),
    sortBy: (set) => set[key],
  });
  const filter = (text, listed) => {
    const wanted = new Set(search(text).records);
    return listed.filter(
      ({ set, records }) =>
        set.toLowerCase().includes(text.toLowerCase()) ||
        records.some((record) => wanted.has(record)),
    );
  };
  return new List({
    name: "sets",
    items: () => sets,
    columns: [
      figure("Cluster", "cluster", String),
      { title: "Set", cell: ({ set }) => set, sortBy: ({ set }) => set },
      figure("Genes in both", "overlap", many),
      figure("p", "p", (p) => p.toPrecision(2)),
      figure("q", "q", (q) => q.toPrecision(2)),
    ],
    filter,
    open: ({ number }) => openSet(`enriched:${number}`),
    fields: () => [
      ...["cluster", "set", "overlap", "p", "q"].map((key) => [key, (set) => set[key]]),
      ["genes", ({ records }) => Array.from(records, nameOf).join(" ")],
    ],
  });
}

function drawCurves(parent, curves, more) {
  parent.append(chartKey(curves), chart({ curves, width: 520, height: 250, ...more }));
}

export function startGenes() {
  const { clusters, courses, choice, validation } = data.genes;
  if ($("cards")) {
    if (courses.length > 1) $("cards").before(conditionKey());
    drawCards(0);
    const byCluster = (a, b) => columns.get("cluster").number(a) - columns.get("cluster").number(b);
    const clustered = () => Array.from(search("cluster>=0").records).sort(byCluster);
    $("download-clusters").onclick = () => downloadTable("clusters", clustered(), recordFields);
  }
  if ($("heatmap")) drawHeatmap($("heatmap"));
  if ($("enriched")) $("enriched").append(enrichedList().element);
  if ($("choice"))
    drawCurves($("choice"), choice, {
      title: "The evidence for k",
      xTitle: "number of clusters, k",
      mark: clusters.length,
    });
  for (const key of validation.length ? ["d1", "d2"] : []) {
    const curves = validation.map((map) => ({
      name: map.title,
      color: map.color,
      x: map.b,
      y: map[key],
    }));
    drawCurves($(key), curves, { title: key.toUpperCase(), xTitle: "b, genes" });
  }
}
