// Drawing the map as the state has it, for the page and for a saved picture.

import { witnessesOf, withVerdict } from "report/audit";
import { frame as frameOf, isSolid, projected } from "report/camera";
import { data, everyRecord } from "report/data";
import { writeNames } from "report/names";
import { stacked, stamp } from "report/points";
import { derived, get } from "report/state";
import {
  COLOR_KEYS,
  SHOWN_KEYS,
  colorColumn,
  currentAxes,
  currentMap,
  isShown,
  selectedRecord,
  selectedSet,
  shownAmong,
} from "report/view";

export const MAX_RINGS = 40;
const MAX_OUTLINED = 60;
const MAX_LINKS = 30000;
const INK = "#1d2630";

export const shownRecords = derived([...COLOR_KEYS, ...SHOWN_KEYS], () =>
  stacked(shownAmong(everyRecord), colorColumn().coloring),
);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function radiusFor(count, { width, height, zoom }) {
  const spacing = Math.sqrt((width * height * zoom) / count);
  return clamp(0.62 * spacing ** 0.55, 0.7, 4.5);
}

function circle(context, frame, record, radius, fill) {
  context.beginPath();
  context.arc(frame.left(record), frame.top(record), radius, 0, 2 * Math.PI);
  context.fillStyle = fill ?? "transparent";
  context.fill();
  context.stroke();
}

function lines(context, frame, pairs, strokeStyle, lineWidth) {
  Object.assign(context, { strokeStyle, lineWidth });
  context.beginPath();
  for (const [from, to] of pairs) {
    if (to < 0 || Number.isNaN(frame.left(from) + frame.left(to))) continue;
    context.moveTo(frame.left(from), frame.top(from));
    context.lineTo(frame.left(to), frame.top(to));
  }
  context.stroke();
}

function drawLinks(context, frame) {
  const { records, each } = data.neighbors;
  const inView = shownRecords().filter(frame.holds);
  const step = Math.ceil(inView.length / MAX_LINKS);
  const starts = Array.from(inView.filter((_, place) => place % step === 0));
  for (const [rank, color] of [
    [1, "#005ac855"],
    [0, "#d7191c77"],
  ]) {
    lines(
      context,
      frame,
      starts.map((record) => [record, records[record * each + rank]]),
      color,
      0.8,
    );
  }
}

function drawRings(context, frame, radius) {
  const inView = withVerdict("suspect").filter((record) => frame.holds(record) && isShown(record));
  Object.assign(context, { strokeStyle: INK, lineWidth: 1 });
  const ringed = inView.slice(0, MAX_RINGS);
  for (const record of ringed) circle(context, frame, record, radius + 2.5);
  return ringed;
}

function drawRecord(context, frame, record) {
  const witnesses = witnessesOf(record)
    .map((witness) => witness.record)
    .filter(isShown);
  context.setLineDash([4, 3]);
  lines(
    context,
    frame,
    witnesses.map((other) => [record, other]),
    INK,
    1.3,
  );
  context.setLineDash([]);
  for (const other of witnesses) circle(context, frame, other, 5, colorColumn().color(other));
  context.lineWidth = 2.5;
  circle(context, frame, record, 8, colorColumn().color(record));
}

function drawAxes(context, frame) {
  const titles = [...currentAxes()].map((axis) => currentMap().axisTitles[axis - 1]);
  Object.assign(context, { font: "11px system-ui, sans-serif", fillStyle: "#5f6b76" });
  Object.assign(context, { textAlign: "left", textBaseline: "bottom", lineWidth: 1 });
  if (!isSolid()) {
    context.fillText(`↑ ${titles[1]}`, 6, frame.height - 18);
    context.fillText(`→ ${titles[0]}`, 6, frame.height - 4);
    return;
  }
  // From one corner of the box, along each of its edges.
  const corners = [0, 1, 2].map((axis) => [
    -0.5,
    ...[0, 1, 2].map((edge) => (edge === axis ? 0.5 : -0.5)),
  ]);
  const { xs, ys } = projected(corners);
  const box = { left: (at) => frame.across(xs[at]), top: (at) => frame.down(ys[at]) };
  lines(
    context,
    box,
    [
      [0, 1],
      [0, 2],
      [0, 3],
    ],
    "#9aa5af",
    1,
  );
  titles.forEach((title, axis) => {
    const room = frame.width - context.measureText(title).width - 4;
    context.fillText(title, clamp(box.left(axis + 1), 4, room), box.top(axis + 1));
  });
}

// The size is in CSS pixels, and `ratio` of the canvas's pixels go to each. Returns what was drawn.
export function paint(canvas, width, height, ratio) {
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const [context, frame] = [canvas.getContext("2d"), frameOf(width, height)];
  const [column, records, record] = [colorColumn(), shownRecords(), selectedRecord()];
  const marked = selectedSet()?.records ?? [];
  const radius = radiusFor(records.length, frame);
  const selecting = Boolean(selectedSet()) || record !== null;

  const image = context.createImageData(canvas.width, canvas.height);
  image.data.fill(255);
  stamp(image, frame, records, column.coloring, radius, selecting);
  // A set lists its odd records first, so they are drawn last, and on top.
  const onTop = marked.toReversed();
  stamp(
    image,
    frame,
    onTop,
    column.coloring,
    Math.max(radius, radiusFor(marked.length * 4, frame)),
    false,
  );
  context.putImageData(image, 0, 0);
  context.scale(ratio, ratio);

  drawAxes(context, frame);
  if (get("links") && data.neighbors) drawLinks(context, frame);
  const ringed = selecting || get("rings") === "off" ? [] : drawRings(context, frame, radius);
  const names = get("names") === "off" ? [] : writeNames(context, frame);
  Object.assign(context, { strokeStyle: INK, lineWidth: 1 });
  for (const each of onTop.slice(marked.length > MAX_OUTLINED ? -1 : 0))
    circle(context, frame, each, 5, column.color(each));
  if (record !== null) drawRecord(context, frame, record);
  return { frame, ringed, names };
}
