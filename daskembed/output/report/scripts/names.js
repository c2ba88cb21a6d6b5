// The classes' names, on their islands. Zooming into a taxonomy brings out the ranks below.

import { ranks, ranksBelow } from "report/data";
import { colorColumn, currentMap, isShown, isolated } from "report/view";

const AREA_FOR_A_NAME = 11000; // pixels
const ZOOM_FOR_A_RANK = 2.5;
const MAX_LETTERS = 28;
const LINE = 15;

function namedColumns(zoom) {
  const [column, alone] = [colorColumn(), isolated()];
  const depth = Math.max(ranks.indexOf(alone?.column) + 1 - ranks.indexOf(column), 0);
  const deeper = Math.floor(Math.log(zoom) / Math.log(ZOOM_FOR_A_RANK));
  return [column, ...ranksBelow(column).slice(0, depth + deeper)];
}

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 + 6 && Math.abs(a.y - b.y) < LINE + 2;

// Larger classes are named first, and a name that would cover another is left out.
export function writeNames(context, frame) {
  const [written, places] = [[], new Map(currentMap().namePlaces)];
  const room = (frame.width * frame.height) / AREA_FOR_A_NAME;
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(context, { lineWidth: 3.5, strokeStyle: "#ffffffdd", fillStyle: "#111820" });
  for (const [depth, column] of namedColumns(frame.zoom).entries()) {
    context.font = `${depth ? "italic 11px" : "600 12px"} system-ui, sans-serif`;
    for (const record of places.get(column.name) ?? []) {
      if (written.length >= room) break;
      if (!frame.holds(record) || !isShown(record)) continue;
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
