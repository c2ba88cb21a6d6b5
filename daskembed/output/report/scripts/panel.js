// The panel beside the map: the selected set as a list, or one record.

import { clearSelection, pickRecord } from "report/actions";
import { withVerdict } from "report/audit";
import { data, ids } from "report/data";
import { $, button, counted, element, many, quiet, refill } from "report/dom";
import { recordFields } from "report/files";
import { List } from "report/list";
import { classOf, descriptionOf, idOf, recordDetails } from "report/record";
import { search } from "report/search";
import { go, watch } from "report/state";
import {
  COLOR_KEYS,
  SELECTION_KEYS,
  SHOWN_KEYS,
  isolated,
  selectedRecord,
  selectedSet,
} from "report/view";

function selectionList() {
  const cell = (record) => [idOf(record), " ", classOf(record), descriptionOf(record)];
  return new List({
    name: "selection",
    keys: ["find", "set", ...SHOWN_KEYS, ...COLOR_KEYS],
    pageSize: 25,
    items: () => selectedSet()?.records ?? [],
    columns: [{ title: "ID", cell, sortBy: (record) => ids.text(record) }],
    filter: (text, records) => search(text, records).records,
    open: pickRecord,
    fields: () => recordFields,
    records: (records) => records,
  });
}

// Through the set that the record was chosen from, or else through the suspects.
function stepper(record, set) {
  const records =
    set?.records.length > 1 && set.records.includes(record) ? set.records : withVerdict("suspect");
  const at = records.indexOf(record);
  if (at < 0) return null;
  const step = (text, by) =>
    button(`step${by}`, text, () => pickRecord(records.at((at + by) % records.length)));
  const place = `${records === set?.records ? "" : "Suspect "}${many(at + 1)} of ${many(records.length)}`;
  return [step("Previous", -1), step("Next", 1), quiet(place)];
}

function aboutSet({ title, all, records, missing = [] }) {
  const hidden =
    records.length < all.length && `, of ${many(all.length)} with those outside ${isolated().name}`;
  return [
    element("h3", {}, title),
    element("p", { id: "set-size" }, counted(records.length, data.noun), hidden),
    missing.length > 0 && element("p", { class: "notice" }, `Not found: ${missing.join(", ")}`),
  ];
}

export function startPanel() {
  const [list, hint] = [selectionList(), [...$("panel").children]];
  watch([...SELECTION_KEYS, ...COLOR_KEYS], () => {
    const [record, set] = [selectedRecord(), selectedSet()];
    const clear = button("clear", "Clear", clearSelection);
    if (record !== null) {
      const back = set?.records.length > 1 && button("back", "List", () => go({ record: "" }));
      const missing = set?.missing?.length > 0 && aboutSet(set).at(-1);
      refill(
        $("panel"),
        element("div", { class: "bar" }, back, stepper(record, set), clear),
        missing,
        recordDetails(record),
      );
    } else if (set) {
      refill(
        $("panel"),
        element("div", { class: "bar" }, clear),
        aboutSet(set),
        set.records.length > 0 && list.element,
      );
    } else refill($("panel"), hint);
    $("panel").scrollTop = 0;
  });
}
