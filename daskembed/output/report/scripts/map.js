// The map's canvas: drawing it, and the mouse, fingers and keys on it.

import { clearSelection, pickRecord } from "report/actions";
import { camera, isSolid, pannedBy, turnedBy, zoomedBy } from "report/camera";
import { data, descriptions, ids, labels } from "report/data";
import { $, counted, element, refill } from "report/dom";
import { paint, shownRecords } from "report/paint";
import { savePicture } from "report/picture";
import { adjust, go, watch } from "report/state";
import {
  COLOR_KEYS,
  MAP_KEYS,
  SELECTION_KEYS,
  colorColumn,
  currentMap,
  selectedSet,
} from "report/view";

const REACH = 10; // pixels from the pointer within which a point counts as under it
const CLICK = 5; // pixels that the pointer may move during a click
const ARROWS = {
  ArrowLeft: [0.1, 0],
  ArrowRight: [-0.1, 0],
  ArrowUp: [0, 0.1],
  ArrowDown: [0, -0.1],
};

const canvas = $("canvas");
export let drawn;
let drawing = false;

function draw() {
  drawing = false;
  if (!$("plot").clientWidth) return; // in a hidden frame
  drawn = paint(canvas, $("plot").clientWidth, $("plot").clientHeight, devicePixelRatio);
  const points = counted(shownRecords().length, data.noun);
  canvas.ariaLabel = `${currentMap().title} of ${points}, coloured by ${colorColumn().name}`;
  // A finger scrolls the page until there is something for it to move.
  canvas.style.touchAction = camera().zoom > 1 ? "none" : "pan-y";
}

// Once for all the changes of one event.
function redraw() {
  if (!drawing) queueMicrotask(draw);
  drawing = true;
}

// Of points in one place, the one on top. A selected set is searched first.
function recordAt({ offsetX, offsetY }) {
  for (const records of [selectedSet()?.records.toReversed() ?? [], shownRecords()]) {
    let [nearest, least] = [null, REACH ** 2];
    for (const record of records) {
      const gap =
        (drawn.frame.left(record) - offsetX) ** 2 + (drawn.frame.top(record) - offsetY) ** 2;
      if (gap <= least) [nearest, least] = [record, gap];
    }
    if (nearest !== null) return nearest;
  }
  return null;
}

function showTip(event) {
  const [record, column] = [recordAt(event), colorColumn()];
  $("tip").hidden = record === null;
  if (record === null) return;
  const colored = column !== labels && `${column.name}: ${column.text(record)}`;
  const lines = [labels.text(record), colored, descriptions?.text(record).slice(0, 200)].filter(
    Boolean,
  );
  refill(
    $("tip"),
    element("b", {}, ids.text(record)),
    lines.map((line) => element("div", {}, line)),
  );
  const beside = (at, size, room) =>
    at + size + 14 > room ? Math.max(at - size - 14, 0) : at + 14;
  $("tip").style.left = `${beside(event.offsetX, $("tip").offsetWidth, canvas.clientWidth)}px`;
  $("tip").style.top = `${beside(event.offsetY, $("tip").offsetHeight, canvas.clientHeight)}px`;
}

// A 3-D map turns, unless Shift is held.
function move(across, down, { shiftKey }) {
  adjust(
    isSolid() && !shiftKey ? { turn: turnedBy(across, down) } : { zoom: pannedBy(across, down) },
  );
}

function zoomAt({ offsetX, offsetY }, factor) {
  $("tip").hidden = true;
  adjust({ zoom: zoomedBy(factor, offsetX / canvas.clientWidth, offsetY / canvas.clientHeight) });
}

function followPointers() {
  const held = new Map();
  let travelled = 0;
  const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    held.set(event.pointerId, event);
    travelled = held.size > 1 ? Infinity : 0;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const last = held.get(event.pointerId);
    if (!last) return showTip(event);
    held.set(event.pointerId, event);
    travelled += gap(event, last);
    const otherFinger = [...held.values()].find((each) => each !== event);
    if (otherFinger) zoomAt(event, gap(event, otherFinger) / gap(last, otherFinger));
    else if (travelled > CLICK) {
      $("tip").hidden = true;
      move(
        (event.clientX - last.clientX) / canvas.clientWidth,
        (event.clientY - last.clientY) / canvas.clientHeight,
        event,
      );
    }
  };
  canvas.onpointerup = (event) => {
    if (!held.delete(event.pointerId) || travelled > CLICK) return;
    const record = recordAt(event);
    if (record !== null) pickRecord(record);
  };
  canvas.onpointercancel = (event) => held.delete(event.pointerId);
  canvas.onpointerleave = () => ($("tip").hidden = true);
  canvas.ondblclick = (event) => zoomAt(event, 2);
  // The wheel scrolls the page until the map has been clicked.
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && document.activeElement !== canvas) return;
    event.preventDefault();
    zoomAt(event, 2 ** (-event.deltaY / 250));
  };
}

export function startMap() {
  const zoomIn = () => adjust({ zoom: zoomedBy(2) });
  const zoomOut = () => adjust({ zoom: zoomedBy(0.5) });
  const reset = () => go({ zoom: "", turn: "" });
  const keys = { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: reset, Escape: clearSelection };
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (ARROWS[event.key]) move(...ARROWS[event.key], event);
    else if (keys[event.key]) keys[event.key]();
    else return;
    event.preventDefault();
  };
  $("zoom-in").onclick = zoomIn;
  $("zoom-out").onclick = zoomOut;
  $("zoom-reset").onclick = reset;
  $("save-picture").onclick = savePicture;
  followPointers();
  watch(
    [...MAP_KEYS, ...COLOR_KEYS, ...SELECTION_KEYS, "zoom", "turn", "names", "rings", "links"],
    redraw,
  );
  new ResizeObserver(() => {
    if (
      drawn?.frame.width !== $("plot").clientWidth ||
      drawn.frame.height !== $("plot").clientHeight
    )
      redraw();
  }).observe($("plot"));
}
