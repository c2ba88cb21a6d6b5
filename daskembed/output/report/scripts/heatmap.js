// The heatmap: a row for each gene, in order of cluster and peak, and a column for each time point.

import { openRecord } from "report/actions";
import { columns, data, ids } from "report/data";
import { element } from "report/dom";

const [LOW, HIGH] = [
  [33, 102, 172],
  [178, 24, 43],
];
const MAX_STRIPS = 480;
const REACH = 2; // standard deviations, at which the colours are full

// Rows thinner than a pixel are averaged, as the browser would keep one and drop the rest.
function picture({ records, values }, width) {
  const height = Math.min(records.length, MAX_STRIPS);
  const [sums, counts] = [new Float32Array(width * height), new Uint32Array(height)];
  records.forEach((_, row) => {
    const strip = Math.floor((row * height) / records.length);
    counts[strip]++;
    for (let point = 0; point < width; point++)
      sums[strip * width + point] += values[row * width + point];
  });
  const image = new ImageData(width, height);
  sums.forEach((sum, at) => {
    const mean = sum / counts[Math.floor(at / width)] / data.genes.steps;
    const strength = Math.min(Math.abs(mean) / REACH, 1);
    const color = (mean < 0 ? LOW : HIGH).map((channel) => 255 - strength * (255 - channel));
    image.data.set([...color, 255], 4 * at);
  });
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// Each cluster's stretch of rows, in its colour.
function strip(records) {
  const column = columns.get("cluster");
  const stretches = Map.groupBy(records, (record) => column.text(record));
  const parts = [...stretches].map(([number, own]) =>
    element(
      "div",
      { style: `flex: ${own.length}; border-color: ${column.color(own[0])}` },
      own.length > records.length / 30 && number,
    ),
  );
  return element("div", { class: "strip" }, parts);
}

function timeAxis() {
  const { courses, timePoints } = data.genes;
  const course = ({ name, points }) => {
    const every = Math.ceil((points.length * courses.length) / 12);
    const names = points.map((point, place) =>
      element("span", {}, place % every ? "" : timePoints[point]),
    );
    return element(
      "div",
      { style: `flex: ${points.length}` },
      element("div", { class: "times" }, names),
      name,
    );
  };
  return element("div", { class: "axis" }, courses.map(course));
}

export function drawHeatmap(parent) {
  const { heatmap, timePoints } = data.genes;
  const canvas = picture(heatmap, timePoints.length);
  const recordAt = ({ offsetY }) =>
    heatmap.records[Math.floor((offsetY / (canvas.clientHeight + 1)) * heatmap.records.length)];
  Object.assign(canvas, { role: "img", ariaLabel: "Heatmap of the clustered genes" });
  canvas.onpointermove = (event) => (canvas.title = ids.text(recordAt(event)));
  canvas.onclick = (event) => openRecord(recordAt(event));
  parent.append(strip(heatmap.records), canvas, timeAxis());
}
