// Starts each part of the page that the store has results for.

import { startControls, startSearch } from "report/controls";
import { data } from "report/data";
import { $ } from "report/dom";
import { startGenes } from "report/genes";
import { startGroups } from "report/groups";
import { startLegend } from "report/legend";
import { startMap } from "report/map";
import { startPanel } from "report/panel";
import { get } from "report/state";
import { startFindings, startSuspects } from "report/suspects";

// The URL's fragment holds the state, so a link to a section must leave it alone.
for (const link of document.querySelectorAll("a[href^='#']:not([href*='='])")) {
  link.onclick = (event) => {
    event.preventDefault();
    const section = $(link.hash.slice(1));
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  };
}

startSearch();
startPanel();
if (data.maps.length) {
  startControls();
  startLegend();
  startMap();
}
if ($("suspects")) startSuspects();
if ($("findings")) startFindings();
if ($("groups")) startGroups("group");
if (data.genes) startGenes();
else if ($("clusters")) startGroups("cluster");

const wasSent = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (wasSent && ["map", "color", "only", "find", "set", "record", "zoom"].some(get))
  $("explore").scrollIntoView();
queueMicrotask(() => document.body.classList.add("drawn"));
