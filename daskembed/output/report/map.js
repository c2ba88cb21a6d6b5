// The map panel. Users' text goes into the page as text nodes only, never through Plotly's markup.
// An `index` counts the records on this page, and a `row` those of the store.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const everyIndex = data.rows.map((_, index) => index);
const indexOfRow = new Map(data.rows.map((row, index) => [row, index]));
const columns = new Map(data.columns.map((column) => [column.name, column]));
const state = { marked: [], witnesses: [], alone: null, zooms: 0 };

const MOST_SVG_POINTS = 5000;
const MOST_SLOW_POINTS = 15000; // in 3-D, or without WebGL
const MOST_LISTED = 300;
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));
const PLOT_CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
};
const PLOT_LAYOUT = {
  font: { family: "system-ui, sans-serif", size: 12, color: "#1d2630" },
  margin: { l: 60, r: 15, t: 25, b: 55 },
  showlegend: false,
};

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function unpacked(text) {
  return new Float32Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

function axis(text, more) {
  return { title: { text, standoff: 8 }, zeroline: false, gridcolor: "#eef1f4", ...more };
}

function valueOf(column, index) {
  return column.codes ? column.names[column.codes[index]] : (column.texts ?? column.numbers)[index];
}

const currentMap = () => data.maps[$("map-choice").value];
const isClusters = (name) => data.maps.some((map) => map.clusters === name);

function colorColumn() {
  const { value } = $("color-choice");
  return columns.get(value === "" ? currentMap().clusters : value) ?? columns.get("label");
}

function details(index, most) {
  const lines = data.columns
    .filter(({ name }) => !isClusters(name) || name === currentMap().clusters)
    .filter(({ name }) => name !== "label" || data.labelled)
    .map((column) => [column.name, valueOf(column, index)])
    .filter(
      ([name, value]) => ![null, "", "(none)"].includes(value) && `${name} ${value}` !== "status ok",
    )
    .slice(0, most)
    .flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, ...lines);
}

// Drawing

function visible(map, column, solid) {
  let indices = everyIndex.filter((index) => !Number.isNaN(map.axes[0][index]));
  if (state.alone !== null)
    indices = indices.filter((index) => column.codes[index] === state.alone);
  const thinned = (solid || !hasWebGL) && indices.length > MOST_SLOW_POINTS;
  $("thinned").hidden = !thinned;
  if (thinned) {
    const step = Math.ceil(indices.length / MOST_SLOW_POINTS);
    const suspects = new Set(data.suspects);
    indices = indices.filter((index, place) => place % step === 0 || suspects.has(index));
    $("thinned").textContent =
      `${solid ? "In 3-D" : "Without WebGL"}, 1 point in ${step} is drawn, and any suspects.`;
  }
  // Grey goes below; small classes and high values go on top.
  const height = column.codes
    ? (index) => (column.colors[column.codes[index]] === data.grey ? -1 : column.codes[index])
    : (index) => column.numbers[index] ?? -Number.MAX_VALUE;
  return indices.sort((a, b) => height(a) - height(b));
}

function fill(column, indices) {
  if (column.codes) return { color: indices.map((index) => column.colors[column.codes[index]]) };
  const colorbar = { thickness: 12, len: 0.6, outlinewidth: 0 };
  return { color: indices.map((index) => column.numbers[index]), colorscale: "Viridis", colorbar };
}

function drawMap() {
  const map = currentMap();
  const column = colorColumn();
  const view = [...(map.axes.length === 3 ? $("view-choice").value : "01")].map(Number);
  const solid = view.length === 3;
  const indices = visible(map, column, solid);
  const many = hasWebGL && data.rows.length > MOST_SVG_POINTS;
  const type = solid ? "scatter3d" : many ? "scattergl" : "scatter";
  const size = Math.max(2.5, Math.min(9, 48 / indices.length ** 0.27)) * (solid ? 0.6 : 1);

  const trace = (chosen, style) => {
    const [x, y, z] = view.map((a) => chosen.map((index) => map.axes[a][index] ?? null));
    return { type, x, y, ...(solid && { z }), customdata: chosen, hoverinfo: "none", ...style };
  };
  const dots = (chosen, marker) => trace(chosen, { mode: "markers", marker });
  const rings = (chosen, extra, color, width) =>
    dots(chosen, { symbol: "circle-open", size: size + extra, color, line: { width } });
  const lines = (pairs, line) =>
    trace(
      pairs.flatMap((pair) => [...pair, -1]),
      { mode: "lines", hoverinfo: "skip", line },
    );

  const traces = [];
  if ($("show-links").checked) {
    for (const [rank, color] of [
      [1, "rgba(0,90,200,0.45)"],
      [0, "rgba(215,25,28,0.55)"],
    ]) {
      const pairs = indices.map((index) => [index, data.links[rank][index]]);
      traces.push(
        lines(
          pairs.filter((pair) => pair[1] >= 0),
          { color, width: 1 },
        ),
      );
    }
  }
  const opacity = state.marked.length ? Math.min(0.3, size / 25) : 0.85;
  const known = column.codes ? indices : indices.filter((index) => column.numbers[index] !== null);
  traces.push(
    dots(indices.slice(0, indices.length - known.length), { size, opacity, color: data.grey }),
  );
  traces.push(dots(known, { size, opacity, ...fill(column, known) }));
  if ($("ring-suspects").checked && !state.marked.length) {
    const drawn = new Set(indices);
    traces.push(
      rings(
        data.suspects.filter((index) => drawn.has(index)),
        5,
        "#1d2630",
        1,
      ),
    );
  }
  const evidence = state.witnesses.map((index) => [state.marked[0], index]);
  traces.push(lines(evidence, { color: "#1d2630", width: 1.5, dash: "dot" }));
  for (const [chosen, extra] of [
    [state.witnesses, 6],
    [state.marked, state.marked.length > 50 ? 2 : 10],
  ]) {
    const shown = chosen.slice(0, hasWebGL ? undefined : MOST_SVG_POINTS);
    const colors = column.codes ? fill(column, shown) : { color: "#d55e00" };
    traces.push(
      dots(shown, {
        size: size + extra,
        opacity: 1,
        line: { color: "#000", width: extra / 4 },
        ...colors,
      }),
    );
  }

  const [xaxis, yaxis, zaxis] = view.map((a) => axis(map.axisTitles[a]));
  const frame = solid
    ? { scene: { xaxis, yaxis, zaxis, aspectmode: "cube" }, margin: { l: 0, r: 0, t: 0, b: 0 } }
    : { xaxis, yaxis };
  const layout = {
    ...PLOT_LAYOUT,
    ...frame,
    hovermode: "closest",
    uirevision: `${map.title} ${view} ${state.zooms}`,
  };
  $("links-note").hidden = !$("show-links").checked;
  $("view-choice").parentElement.hidden = map.axes.length < 3;
  drawLegend(column);
  return Plotly.react(
    $("plot"),
    traces,
    layout,
    solid ? { ...PLOT_CONFIG, modeBarButtons: [["toImage", "resetCameraDefault3d"]] } : PLOT_CONFIG,
  );
}

function entry(color, name, note, onclick) {
  return element(
    "button",
    { className: "entry", title: name, onclick },
    element("span", { className: "dot", style: `background: ${color}` }),
    element("span", { className: "name" }, name),
    element("span", { className: "quiet" }, note),
  );
}

function more(count) {
  return count > MOST_LISTED
    ? [
        element(
          "p",
          { className: "quiet" },
          `and ${(count - MOST_LISTED).toLocaleString("en")} more`,
        ),
      ]
    : [];
}

function drawLegend(column) {
  const counts = (column.names ?? []).map(() => 0);
  const [x] = currentMap().axes;
  column.codes?.forEach((code, index) => (counts[code] += !Number.isNaN(x[index])));
  const present = [...counts.keys()].filter((code) => counts[code]);
  const entries = present.slice(0, MOST_LISTED).map((code) => {
    const button = entry(
      column.colors[code],
      column.names[code],
      counts[code].toLocaleString("en"),
      () => {
        state.alone = state.alone === code ? null : code;
        drawMap();
      },
    );
    button.setAttribute("aria-pressed", state.alone === code);
    return button;
  });
  $("legend").replaceChildren(element("h3", {}, column.name), ...entries, ...more(present.length));
}

// Selecting

function recordEntry(index, note = "") {
  const labels = columns.get("label");
  const color = labels.colors[labels.codes[index]];
  return entry(color, data.ids[index], note, () => mark([index]));
}

function mark(
  indices,
  witnesses = [],
  heading = `${indices.length.toLocaleString("en")} on this page`,
) {
  Object.assign(state, { marked: indices, witnesses });
  $("selection")
    .querySelectorAll(".profile")
    .forEach((plot) => Plotly.purge(plot));
  const clear = element("button", { className: "group", onclick: clearMarks }, "Clear");
  if (indices.length === 1) {
    const [index] = indices;
    const label = (other) => valueOf(columns.get("label"), other);
    $("selection").replaceChildren(clear, element("h3", {}, data.ids[index]), details(index));
    if (witnesses.length) $("selection").append(element("h3", {}, "Evidence"));
    for (const other of witnesses) $("selection").append(recordEntry(other, label(other)));
    drawGene(index, $("selection"));
  } else {
    const entries = indices.slice(0, MOST_LISTED).map((index) => recordEntry(index));
    $("selection").replaceChildren(
      clear,
      element("h3", {}, heading),
      ...entries,
      ...more(indices.length),
    );
  }
  $("selection").parentElement.scrollTop = 0;
  drawMap();
}

function clearMarks() {
  Object.assign(state, { marked: [], witnesses: [] });
  $("search").value = "";
  $("selection").replaceChildren();
  drawMap();
}

let searchTexts;

function search() {
  const query = $("search").value.trim().toLowerCase();
  if (!query) return clearMarks();
  const searched = data.columns.filter(
    ({ name, numbers }) =>
      !numbers && !isClusters(name) && !["status", "suggested_label"].includes(name),
  );
  searchTexts ??= everyIndex.map((index) =>
    [data.ids[index], ...searched.map((column) => valueOf(column, index))].join("\n").toLowerCase(),
  );
  const isExact = (index) => data.ids[index].toLowerCase() === query;
  const found = everyIndex.filter((index) => searchTexts[index].includes(query));
  found.sort((a, b) => isExact(b) - isExact(a));
  mark(found, [], found.length ? `${found.length.toLocaleString("en")} matches` : "No match");
}

function showTip(index) {
  $("tip").replaceChildren(element("b", {}, data.ids[index]), details(index, 8));
  $("tip").hidden = false;
}

function followPointer({ clientX, clientY }) {
  const [right, low] = [clientX > innerWidth / 2, clientY > innerHeight / 2];
  const transform = `translate(${right ? "calc(-100% - 14px)" : "14px"}, ${low ? "calc(-100% - 8px)" : "8px"})`;
  Object.assign($("tip").style, { left: `${clientX}px`, top: `${clientY}px`, transform });
}

function indicesOf(rows = "") {
  return rows
    .split(" ")
    .filter(Boolean)
    .map((row) => indexOfRow.get(Number(row)))
    .filter((index) => index !== undefined);
}

function followLink({ target }) {
  const link = target.closest("[data-rows]");
  if (!link) return;
  document.querySelector(".chosen")?.classList.remove("chosen");
  link.closest("tr")?.classList.add("chosen");
  Object.assign(state, { alone: null, zooms: state.zooms + 1 }); // so that it is in view
  mark(indicesOf(link.dataset.rows), indicesOf(link.dataset.witnesses));
  $("map").scrollIntoView();
}

async function startMap() {
  for (const map of data.maps) map.axes = map.axes.map(unpacked);
  const colorings = data.columns
    .filter(
      ({ name, texts }) =>
        !texts && !isClusters(name) && name !== "status" && (name !== "label" || data.labelled),
    )
    .map(({ name }) => new Option(name, name));
  if (data.maps.some((map) => map.clusters))
    colorings.splice(Number(data.labelled), 0, new Option("cluster", ""));
  const views = [
    ["3-D", "012"],
    ["Axes 1 and 2", "01"],
    ["Axes 1 and 3", "02"],
    ["Axes 2 and 3", "12"],
  ];
  $("map-choice").append(...data.maps.map((map, place) => new Option(map.title, place)));
  $("view-choice").append(...views.slice(hasWebGL ? 0 : 1).map((view) => new Option(...view)));
  if (data.rows.length > MOST_SVG_POINTS) $("view-choice").value = "01"; // quick to open
  $("color-choice").append(...colorings);

  for (const id of ["view-choice", "ring-suspects", "show-links"]) $(id).onchange = drawMap;
  $("map-choice").onchange = $("color-choice").onchange = () => {
    state.alone = null;
    drawMap();
  };
  let typing;
  $("search").oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(search, 150);
  };
  document.addEventListener("click", followLink);
  $("plot").addEventListener("pointermove", followPointer);
  $("plot").addEventListener("pointerleave", () => ($("tip").hidden = true));
  const plot = await drawMap();
  plot.on("plotly_hover", ({ points }) => showTip(points[0].customdata));
  plot.on("plotly_unhover", () => ($("tip").hidden = true));
  // A 3-D plot reports a click again each time that it is redrawn.
  plot.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (`${state.marked}` !== `${customdata}`) setTimeout(() => mark([customdata]));
  });
}
