// Genes' standardized profiles as charts, with a curve for each condition.

import { chart } from "report/chart";
import { columns, data } from "report/data";
import { quiet } from "report/dom";

export const DASHES = [null, "6 3", "2 3", "9 3 2 3"];

// One curve for each condition of a profile. `style` may hold a `spread` for the whole profile.
export function curvesOf(profile, style) {
  return data.genes.courses.map(({ times, points }, place) => ({
    ...style,
    x: times,
    y: points.map((point) => profile[point]),
    spread: style.spread && points.map((point) => style.spread[point]),
    dash: DASHES[place % DASHES.length],
  }));
}

export function profileChart(title, curves, more) {
  return chart({ title, curves, xTitle: data.genes.timeTitle, xTicks: data.genes.ticks, ...more });
}

export function profileOf(record) {
  const { values, steps, timePoints } = data.genes;
  const own = values.subarray(record * timePoints.length, (record + 1) * timePoints.length);
  return Array.from(own, (value) => value / steps);
}

// A gene in black, over the mean of its cluster.
export function geneChart(record) {
  if (!data.genes.values || columns.get("status").text(record) !== "ok") return null;
  const cluster = data.genes.clusters.find(
    ({ number }) => `${number}` === columns.get("cluster")?.text(record),
  );
  const mean = cluster ? curvesOf(cluster.mean, { color: cluster.color, width: 3 }) : [];
  const own = curvesOf(profileOf(record), { color: "#1d2630", width: 1.5 });
  const title = cluster ? "Its profile in black, over the mean of its cluster" : "Its profile";
  return [profileChart(title, [...mean, ...own], { height: 160 }), quiet(title)];
}
