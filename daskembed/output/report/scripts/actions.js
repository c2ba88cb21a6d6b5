// The steps that several parts of the page can take.

import { witnessesOf } from "report/audit";
import { cameraFor } from "report/camera";
import { data } from "report/data";
import { $ } from "report/dom";
import { adjust, get, go } from "report/state";
import { isShown, setFor, shownAmong } from "report/view";

const NOTHING_SELECTED = {
  find: "",
  set: "",
  record: "",
  "selection.find": "",
  "selection.page": "",
};
const ALL_SHOWN = { only: "", is: "" };

const inView = (records) => (data.maps.length ? { zoom: cameraFor(records) } : {});

function recordInView(record) {
  const witnesses = witnessesOf(record).map((witness) => witness.record);
  const shown = [record, ...witnesses].every(isShown);
  return { record, ...inView([record, ...witnesses]), ...(shown ? {} : ALL_SHOWN) };
}

function goToPanel() {
  $("panel").focus({ preventScroll: true });
  const besideMap = $("panel").offsetTop === $("stage").offsetTop;
  $(besideMap ? "explore" : "plot").scrollIntoView();
}

// Keeps the set that the record was chosen from.
export const pickRecord = (record) => go(recordInView(record));

export function openRecord(record) {
  go({ ...NOTHING_SELECTED, ...recordInView(record) });
  goToPanel();
}

export function openSet(set) {
  go({ ...NOTHING_SELECTED, ...ALL_SHOWN, set, ...inView(setFor("", set).all) });
  goToPanel();
}

// Typing on is one step for Back.
export function find(text) {
  const found = setFor(text, "");
  const changes = { ...NOTHING_SELECTED, find: text, ...inView(shownAmong(found?.all ?? [])) };
  (get("find") && text ? adjust : go)(changes);
}

export const clearSelection = () => go(NOTHING_SELECTED);
export const showAll = () => go({ ...ALL_SHOWN, "selection.page": "" });
export const showOnly = (column, name) => go({ only: column.name, is: name, "selection.page": "" });
