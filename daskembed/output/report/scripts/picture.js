// The map as a PNG, with its title and legend.

import { classesOf } from "report/data";
import { $, element, many } from "report/dom";
import { download } from "report/files";
import { paint, shownRecords } from "report/paint";
import { colorColumn, currentMap, isolated } from "report/view";

const [LEGEND_WIDTH, LINE, RATIO] = [260, 19, 2];
const SMALLEST = 640;

function drawLegend(context, room) {
  const [column, alone] = [colorColumn(), isolated()];
  const classes = [...classesOf(column, shownRecords())].sort(([a], [b]) => a - b);
  const write = (text, left, line) =>
    context.fillText(text, left, line * LINE, LEGEND_WIDTH - left - 6);
  Object.assign(context, { font: "600 13px system-ui, sans-serif", fillStyle: "#1d2630" });
  write(`${currentMap().title}, by ${column.name}`, 8, 1);
  context.font = "12px system-ui, sans-serif";
  if (alone) write(`only ${alone.column.name} ${alone.name}`, 8, 2);
  if (classes.length > room) write(`and ${many(classes.length - room)} more`, 26, room + 3);
  for (const [place, [number, records]] of classes.slice(0, room).entries()) {
    context.fillStyle = column.coloring.colors[number];
    context.fillRect(8, (place + 3) * LINE - 10, 12, 12);
    context.fillStyle = "#1d2630";
    write(`${column.coloring.names[number].slice(0, 40)} (${many(records.length)})`, 26, place + 3);
  }
}

export function savePicture() {
  const [width, height] = [$("plot").clientWidth, $("plot").clientHeight].map((side) =>
    Math.max(side, SMALLEST),
  );
  const map = element("canvas");
  paint(map, width, height, RATIO);
  const picture = element("canvas", {
    width: map.width + RATIO * LEGEND_WIDTH,
    height: map.height,
  });
  const context = picture.getContext("2d");
  context.fillStyle = "#fff";
  context.fillRect(0, 0, picture.width, picture.height);
  context.drawImage(map, 0, 0);
  context.setTransform(RATIO, 0, 0, RATIO, map.width, 0);
  drawLegend(context, Math.floor(height / LINE) - 4);
  picture.toBlob((blob) => download(`${currentMap().name}.png`, blob));
}
