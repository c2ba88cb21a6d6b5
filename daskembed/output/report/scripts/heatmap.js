// The heatmap: a row for each gene, in order of cluster and peak, and a column for each time point.

import { openRecord } from "report/actions";
import { columns, data, ids } from "report/data";
import { element } from "report/dom";

const [LOW, HIGH] = [
  [33, 102, 172],
  [178, 24, 43],
];
const REACH = 2; // standard deviations, at which the colours are full

function picture({ records, values }, width) {
  const canvas = element("canvas", { width, height: records.length });
  const image = new ImageData(width, records.length);
  values.forEach((value, at) => {
    const strength = Math.min(Math.abs(value) / data.genes.steps / REACH, 1);
    image.data.set(
      [...(value < 0 ? LOW : HIGH).map((channel) => 255 - strength * (255 - channel)), 255],
      4 * at,
    );
  });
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
    heatmap.records[
      Math.min(Math.floor((offsetY / canvas.clientHeight) * canvas.height), canvas.height - 1)
    ];
  Object.assign(canvas, { role: "img", ariaLabel: "Heatmap of the clustered genes" });
  canvas.onpointermove = (event) => (canvas.title = ids.text(recordAt(event)));
  canvas.onclick = (event) => openRecord(recordAt(event));
  parent.append(strip(heatmap.records), canvas, timeAxis());
}
