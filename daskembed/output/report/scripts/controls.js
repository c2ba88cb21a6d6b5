// The menus over the map. They show the state and change it, and keep none of their own.

import { find } from "report/actions";
import { withVerdict } from "report/audit";
import { columns, data, isLabelled, labels, ranks } from "report/data";
import { $, element } from "report/dom";
import { MAX_RINGS } from "report/paint";
import { get, go, watch } from "report/state";
import { colorColumn, currentAxes, currentMap } from "report/view";

const option = (value, text = value) => element("option", { value }, text);

function colorOptions() {
  const colorable = [...columns.values()].filter(
    (column) => column.coloring && (isLabelled || column !== labels),
  );
  const options = (list) => list.map(({ name }) => option(name));
  if (!ranks.length) return options(colorable);
  const others = colorable.filter((column) => !ranks.includes(column));
  return [
    element("optgroup", { label: "Ranks" }, options(ranks)),
    element("optgroup", { label: "Other columns" }, options(others)),
  ];
}

export function startSearch() {
  $("search").oninput = () => {
    clearTimeout(startSearch.timer);
    startSearch.timer = setTimeout(() => find($("search").value), 200);
  };
  $("search").onkeydown = ({ key }) => key === "Enter" && find($("search").value);
  watch(["find"], () => $("search").value === get("find") || ($("search").value = get("find")));
}

export function startControls() {
  $("map-choice").append(...data.maps.map((map) => option(map.name, map.title)));
  $("color-choice").append(...colorOptions());
  $("map-choice").onchange = ({ target }) => go({ map: target.value, zoom: "" });
  $("axes-choice").onchange = ({ target }) => go({ axes: target.value, zoom: "" });
  $("color-choice").onchange = ({ target }) => go({ color: target.value });
  $("show-names").onchange = ({ target }) => go({ names: target.checked ? "" : "off" });
  $("show-rings").onchange = ({ target }) => go({ rings: target.checked ? "" : "off" });
  $("show-links").onchange = ({ target }) => go({ links: target.checked ? "on" : "" });

  const suspects = withVerdict("suspect").length;
  $("show-rings").parentElement.hidden = !suspects;
  $("show-rings").after(
    suspects > MAX_RINGS ? ` Ring the top ${MAX_RINGS} suspects in view` : " Ring the suspects",
  );
  $("show-links").parentElement.hidden = !data.neighbors;

  watch(["map", "axes", "color", "names", "rings", "links"], () => {
    $("map-choice").value = currentMap().name;
    $("axes-choice").value = currentAxes();
    $("axes-choice").parentElement.hidden = currentMap().axes.length < 3;
    $("color-choice").value = colorColumn().name;
    $("show-names").checked = get("names") !== "off";
    $("show-rings").checked = get("rings") !== "off";
    $("show-links").checked = Boolean(get("links"));
    $("links-note").hidden = !get("links");
  });
}
