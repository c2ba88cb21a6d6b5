// The classes' names, on their islands. Zooming into a taxonomy brings out the ranks below.

import { ranksBelow } from "report/data";
import { colorColumn, currentMap, isShown, isolated } from "report/view";

const AREA_FOR_A_NAME = 14000; // pixels
const ZOOM_FOR_LOWER_RANKS = 1.5;
const BOLD = 16; // the largest classes
const MAX_LETTERS = 28;
const LINE = 15;

function namedColumns(zoom) {
  // One taxon alone is better told by the ranks within it.
  const within = ranksBelow(isolated()?.column);
  const all = [colorColumn(), ...ranksBelow(colorColumn())];
  const named = within.length && all.includes(isolated().column) ? within : all;
  return zoom > ZOOM_FOR_LOWER_RANKS ? named : named.slice(0, 1);
}

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 + 6 && Math.abs(a.y - b.y) < LINE + 2;

// Larger classes are named first, and a name that would cover another is left out.
export function writeNames(context, frame) {
  const [written, places] = [[], new Map(currentMap().namePlaces)];
  const room = Math.max((frame.width * frame.height) / AREA_FOR_A_NAME, BOLD);
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(context, { lineWidth: 3.5, strokeStyle: "#ffffffdd", fillStyle: "#111820" });
  for (const [depth, column] of namedColumns(frame.zoom).entries()) {
    for (const [order, record] of (places.get(column.name) ?? []).entries()) {
      if (written.length >= room) break;
      if (!frame.holds(record) || !isShown(record)) continue;
      const style = depth ? "italic 11px" : order < BOLD ? "600 12px" : "11px";
      context.font = `${style} system-ui, sans-serif`;
      const whole = column.className(record);
      const text = whole.length > MAX_LETTERS ? `${whole.slice(0, MAX_LETTERS - 1)}…` : whole;
      const { width } = context.measureText(text);
      const x = Math.min(Math.max(frame.left(record), width / 2 + 2), frame.width - width / 2 - 2);
      const name = { text, width, x, y: Math.max(frame.top(record) - 9, LINE / 2) };
      if (written.some((other) => overlap(name, other))) continue;
      context.strokeText(text, name.x, name.y);
      context.fillText(text, name.x, name.y);
      written.push(name);
    }
  }
  return written;
}
