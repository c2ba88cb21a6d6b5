// The legend. A class can be shown alone, and a taxon unfolds into the ranks below it.

import { openSet, showAll, showOnly } from "report/actions";
import { classesOf, everyRecord, ranks, ranksBelow } from "report/data";
import { $, button, dot, element, focusOn, many, quiet, refill, roving } from "report/dom";
import { derived, watch } from "report/state";
import { COLOR_KEYS, SHOWN_KEYS, colorColumn, isolated } from "report/view";

const AT_A_TIME = 100;
const unfolded = new Set();
const lengthened = new Map();

// A taxon with no name at the next rank is passed over, so that those below it can be reached.
function entriesOf(column, records, parent) {
  const classes = [...classesOf(column, records)];
  classes.sort(([a, ofA], [b, ofB]) => (parent ? ofB.length - ofA.length : a - b));
  return classes.flatMap(([number, members]) => {
    const [next] = ranksBelow(column);
    if (parent && number === column.blank) return next ? entriesOf(next, members, parent) : [];
    const key = `${parent?.key ?? "legend"}/${column.name}/${number}`;
    return {
      key,
      column,
      number,
      members,
      level: (parent?.level ?? 0) + 1,
      color: parent?.color ?? column.coloring.colors[number],
    };
  });
}

const topEntries = derived(COLOR_KEYS, () => entriesOf(colorColumn(), everyRecord));

function childrenOf(entry) {
  const [next] = ranksBelow(entry.column);
  return (entry.children ??= next ? entriesOf(next, entry.members, entry) : []);
}

function fold(entry, open) {
  unfolded[open ? "add" : "delete"](entry.key);
  render();
}

function item(entry) {
  const { key, column, number, level } = entry;
  const name = column.coloring.names[number];
  const alone = isolated()?.column === column && isolated().number === number;
  const unfolds = ranksBelow(column).length > 0;
  const open = unfolded.has(key);
  const toggle = (event) => {
    event.stopPropagation();
    fold(entry, !open);
  };
  const attributes = {
    role: "treeitem",
    tabindex: -1,
    title: `${column.name} ${name}`,
    style: `padding-left: ${(level - 1) * 0.7}rem`,
    "data-key": key,
    "aria-level": level,
    "aria-selected": alone,
    "aria-expanded": unfolds ? open : null,
    onclick: () => (alone ? showAll() : showOnly(column, name)),
    onkeydown: (event) => {
      if (unfolds && event.key === (open ? "ArrowLeft" : "ArrowRight")) toggle(event);
    },
  };
  const arrow =
    unfolds &&
    element("span", { class: "arrow", "aria-hidden": true, onclick: toggle }, open ? "▾" : "▸");
  const line = element(
    "div",
    attributes,
    arrow,
    dot(entry.color),
    element("span", { class: "name" }, name),
    quiet(many(entry.members.length)),
  );
  return [line, open && items(childrenOf(entry), key)];
}

function items(entries, key) {
  const length = lengthened.get(key) ?? AT_A_TIME;
  const lengthen = () => {
    lengthened.set(key, 4 * length);
    render();
    focusOn(entries[length].key);
  };
  const more = { role: "treeitem", class: "more", tabindex: -1, onclick: lengthen };
  return [
    entries.slice(0, length).map(item),
    entries.length > length && element("div", more, `and ${many(entries.length - length)} more…`),
  ];
}

// Classes whose name holds the text, at any rank.
function entriesNamed(text) {
  const searched = ranks.includes(colorColumn()) ? ranks : [colorColumn()];
  return searched.flatMap((column) => {
    const wanted = column.coloring.names.map((name) => name.toLowerCase().includes(text));
    const entries = entriesOf(
      column,
      everyRecord.filter((record) => wanted[column.classOf(record)]),
    );
    if (column === colorColumn()) return entries;
    const below = ranksBelow(colorColumn()).includes(column);
    return entries.map((entry) => ({
      ...entry,
      color: below ? colorColumn().color(entry.members[0]) : "transparent",
    }));
  });
}

function render() {
  const text = $("legend-filter").value.trim().toLowerCase();
  const entries = text ? entriesNamed(text) : topEntries();
  $("legend-title").textContent = colorColumn().name;
  $("legend-filter").hidden = !text && topEntries().length < 15 && !ranks.includes(colorColumn());
  refill($("classes"), items(entries, "legend"));
  if (!$("classes").querySelector("[tabindex='0']"))
    $("classes").firstElementChild?.setAttribute("tabindex", 0);
}

function renderIsolation() {
  const alone = isolated();
  const leave = () => {
    showAll();
    $("classes").querySelector("[tabindex='0']")?.focus({ preventScroll: true });
  };
  $("isolation").hidden = !alone;
  refill(
    $("isolation"),
    alone && [
      element("span", {}, `Only ${alone.column.name} `, element("b", {}, alone.name)),
      button("show-all", "Show all", leave),
      button("list-class", "List these", () => openSet(`${alone.column.name}:${alone.name}`)),
    ],
  );
}

export function startLegend() {
  roving($("classes"), "[role=treeitem]");
  $("legend-filter").oninput = render;
  watch([...COLOR_KEYS, ...SHOWN_KEYS], render);
  watch(SHOWN_KEYS, renderIsolation);
}
