// The smaller plots and the sortable table, and the start of the page.
"use strict";

const STILL = { responsive: true, displayModeBar: false };
const geneValues = data.profiles?.values && unpacked(data.profiles.values);

// Plotly reads a little HTML in its texts.
const asText = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function drawProfiles(plot, traces, range) {
  const { times, timePoints, ticks } = data.profiles;
  const xaxis = {
    tickvals: ticks.map((place) => times[place]),
    ticktext: ticks.map((place) => asText(timePoints[place])),
    automargin: true,
  };
  const layout = {
    ...PLOT_LAYOUT,
    margin: { l: 24, r: 12, t: 6, b: 22 },
    paper_bgcolor: "rgba(0,0,0,0)",
    xaxis: axis("", xaxis),
    yaxis: axis("", { range }),
  };
  const lines = traces.map((trace) => ({ x: times, mode: "lines", ...trace }));
  return Plotly.newPlot(plot, lines, layout, { ...STILL, staticPlot: true });
}

function drawGene(index, parent) {
  if (!geneValues) return;
  const { length } = data.profiles.times;
  const y = [...geneValues.subarray(index * length, (index + 1) * length)];
  const number = valueOf(columns.get("cluster"), index);
  const cluster = data.profiles.clusters.find((each) => `${each.number}` === number);
  const mean = cluster ? [{ y: cluster.mean, line: { color: cluster.color, width: 3 } }] : [];
  const plot = parent.appendChild(element("div", { className: "profile" }));
  drawProfiles(plot, [...mean, { y, line: { color: "#1d2630", width: 1.5 } }]);
}

function drawClusters() {
  const { clusters } = data.profiles;
  const edge = ({ mean, spread }, side) => mean.map((value, place) => value + side * spread[place]);
  return [...document.querySelectorAll(".card .profile")].map((plot, place) => {
    const cluster = clusters[place];
    const traces = [
      { y: edge(cluster, -1), line: { width: 0 } },
      { y: edge(cluster, 1), line: { width: 0 }, fill: "tonexty", fillcolor: `${cluster.color}38` },
      ...cluster.geneProfiles.map((y) => ({ y, line: { color: "#55555588", width: 0.8 } })),
      { y: cluster.mean, line: { color: cluster.color, width: 3 } },
    ];
    return drawProfiles(plot, traces, [-data.profiles.reach, data.profiles.reach]);
  });
}

function drawCurves(plot, curves, more) {
  const traces = curves.map(({ color, ...curve }) => ({
    ...curve,
    mode: "lines+markers",
    line: { color },
  }));
  const legend = { orientation: "h", y: 1, yanchor: "bottom" };
  const layout = { ...PLOT_LAYOUT, showlegend: true, legend, hovermode: "x unified", ...more };
  return Plotly.newPlot(plot, traces, layout, STILL);
}

function drawEvidence() {
  const x = data.evidence.map(({ k }) => k);
  const curve = (name, color) => ({ name, color, x, y: data.evidence.map((tried) => tried[name]) });
  const k = Number($("evidence").dataset.k);
  const chosen = {
    type: "line",
    x0: k,
    x1: k,
    y0: 0,
    y1: 1,
    yref: "paper",
    line: { dash: "dot", width: 1 },
  };
  return drawCurves(
    $("evidence"),
    [curve("silhouette", "#0072b2"), curve("stability", "#e69f00")],
    {
      xaxis: axis("number of clusters, k", { tickvals: x }),
      yaxis: axis("", { hoverformat: ".3f" }),
      shapes: [chosen],
    },
  );
}

function drawDPlot(key) {
  const curves = data.validation.map((map) => ({
    name: map.title,
    color: map.color,
    x: map.b,
    y: map[key],
  }));
  const yaxis = axis(key.toUpperCase(), { hoverformat: ".3f" });
  return drawCurves($(key), curves, { xaxis: axis("b, genes"), yaxis });
}

function sortBy(heading) {
  const ascending = heading.getAttribute("aria-sort") !== "ascending";
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const { compare } = new Intl.Collator("en", { numeric: true });
  const order = (a, b) =>
    a.dataset.sort ? a.dataset.sort - b.dataset.sort || 0 : compare(a.textContent, b.textContent);
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  cells.sort((a, b) => (ascending ? order(a, b) : order(b, a)));
  body.append(...cells.map((cell) => cell.parentElement));
}

for (const heading of document.querySelectorAll(".sortable th"))
  heading.onclick = () => sortBy(heading);
Promise.all([
  data.maps.length && startMap(),
  ...(data.profiles ? drawClusters() : []),
  $("evidence") && drawEvidence(),
  ...($("d1") ? ["d1", "d2"].map(drawDPlot) : []),
]).then(() => document.body.classList.add("drawn"));
