// A small line chart in SVG, which scales with its box and prints.
//
// A curve is { x, y, color, width, dash }; with `spread`, it has a band either side.

import { dot, element, shape } from "report/dom";

const LEFT = 34;
const BOTTOM = 34;

function roundTicks(low, high) {
  const rough = (high - low) / 4 || 1;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((times) => times * unit >= rough);
  const first = Math.ceil(low / step);
  const values = Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, place) => (first + place) * step,
  );
  return values.map((value) => [value, `${Number(value.toPrecision(6))}`]);
}

function rangeOf(values) {
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  return high > low ? [low, high] : [low - 0.5, low + 0.5];
}

export function chart({ curves, title, xTitle, xTicks, yRange, mark, width = 330, height = 190 }) {
  const [left, right] = rangeOf(curves.flatMap(({ x }) => x));
  const [low, high] = yRange ?? rangeOf(curves.flatMap(({ y }) => y));
  const across = (x) => LEFT + ((x - left) / (right - left)) * (width - LEFT - 18);
  const down = (y) => 8 + ((high - y) / (high - low)) * (height - BOTTOM - 8);
  const points = (x, y) =>
    x.flatMap((value, at) =>
      y[at] === null ? [] : `${across(value).toFixed(1)},${down(y[at]).toFixed(1)}`,
    );
  const rule = (x1, y1, x2, y2, more) =>
    shape("line", { x1, y1, x2, y2, stroke: "#e4e8ec", ...more });
  const text = (x, y, anchor, words) => shape("text", { x, y, "text-anchor": anchor }, words);

  const band = ({ x, y, spread, color }) => {
    const edge = (side) =>
      points(
        x,
        y.map((value, at) => value + side * spread[at]),
      );
    return shape("polygon", {
      points: [...edge(1), ...edge(-1).reverse()].join(" "),
      fill: color,
      opacity: 0.18,
    });
  };
  const line = ({ x, y, color, width = 2, dash }) =>
    shape("polyline", {
      points: points(x, y).join(" "),
      fill: "none",
      stroke: color,
      "stroke-width": width,
      "stroke-dasharray": dash,
    });

  return shape(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    roundTicks(low, high).map(([y, words]) => [
      rule(LEFT, down(y), across(right), down(y)),
      text(LEFT - 5, down(y) + 4, "end", words),
    ]),
    (xTicks ?? roundTicks(left, right)).map(([x, words]) =>
      text(across(x), height - BOTTOM + 15, "middle", words),
    ),
    text((LEFT + across(right)) / 2, height - 3, "middle", xTitle),
    mark !== undefined &&
      rule(across(mark), down(low), across(mark), down(high), {
        stroke: "#1d2630",
        "stroke-dasharray": "2 3",
      }),
    curves.filter(({ spread }) => spread).map(band),
    curves.map(line),
  );
}

export const chartKey = (curves) =>
  element(
    "p",
    { class: "key quiet" },
    curves.map(({ name, color }) => element("span", {}, dot(color), name)),
  );
