// A list that is whole: it pages, sorts, filters and downloads, and is one stop for the Tab key.
//
// A list is described by
//   name                 its key in the state
//   items()              all of them, in their first order; `keys` are what else they depend on
//   columns              { title, width, cell(item), sortBy(item) }
//   filter(text, items)  optional: those that match
//   kinds                optional: { value: title } for a menu, whose choice is `<name>.kind`
//   open(item)           what a click or Enter does
//   fields()             the columns of its CSV file
//   records(items)       optional: whose IDs to copy

import { button, element, many, quiet, refill, roving, unlessSelecting } from "report/dom";
import { copyIds, downloadTable } from "report/files";
import { adjust, derived, get, go, watch } from "report/state";

const MAX_PRINTED = 2000;
const { compare } = new Intl.Collator("en", { numeric: true });

// `sort` is a column's place from 1, and negative for descending. No value comes last either way.
function sorted(items, columns, sort) {
  const sortBy = columns[Math.abs(sort) - 1]?.sortBy;
  if (!sortBy) return items;
  const missing = (value) => value === "" || Number.isNaN(value);
  const order = (a, b) => (typeof a === "number" ? a - b : compare(a, b));
  return items
    .map((item) => [sortBy(item), item])
    .sort(([a], [b]) => missing(a) - missing(b) || Math.sign(sort) * order(a, b) || 0)
    .map(([, item]) => item);
}

export class List {
  constructor(description) {
    Object.assign(this, { keys: [], pageSize: 10 }, description);
    const keys = [...this.keys, ...["kind", "find", "sort"].map((part) => this.key(part))];
    this.listed = derived(keys, () => {
      const text = get(this.key("find")).trim();
      const items = text && this.filter ? this.filter(text, this.items()) : this.items();
      return sorted(items, this.columns, Number(get(this.key("sort"))));
    });
    [this.head, this.body, this.pager] = [
      element("thead"),
      element("tbody"),
      element("div", { class: "bar pager" }),
    ];
    this.element = element(
      "div",
      { class: "list" },
      this.toolbar(),
      element("table", {}, this.head, this.body),
      this.pager,
    );
    roving(this.body, "tr");
    watch([...keys, this.key("page")], () => this.render(this.pageSize));
    addEventListener("beforeprint", () =>
      this.render(this.printsWhole ? MAX_PRINTED : this.pageSize),
    );
    addEventListener("afterprint", () => this.render(this.pageSize));
  }

  key(part) {
    return `${this.name}.${part}`;
  }

  toolbar() {
    const restart = (part, value) => ({ [this.key(part)]: value, [this.key("page")]: "" });
    if (this.kinds) {
      const options = Object.entries(this.kinds).map(([value, title]) =>
        element("option", { value }, title),
      );
      this.menu = element(
        "select",
        { "aria-label": "Which to list", onchange: () => go(restart("kind", this.menu.value)) },
        options,
      );
    }
    if (this.filter) {
      const oninput = () => adjust(restart("find", this.input.value));
      this.input = element("input", {
        type: "search",
        placeholder: "Filter",
        "aria-label": `Filter the ${this.name}`,
        oninput,
      });
    }
    const copy =
      this.records &&
      button(this.key("copy"), "Copy IDs", () => copyIds(this.records(this.listed())));
    const save = button(this.key("csv"), "Download CSV", () =>
      downloadTable(this.name, this.listed(), this.fields()),
    );
    return element("div", { class: "bar" }, this.menu, this.input, copy, save);
  }

  heading({ title, width, sortBy }, place) {
    const sort = Number(get(this.key("sort")));
    const next = sort === place ? -place : sort === -place ? "" : place;
    const resort = () => go({ [this.key("sort")]: next, [this.key("page")]: "" });
    const direction = { [place]: "ascending", [-place]: "descending" }[sort];
    const style = width && `width: ${width}`;
    return element(
      "th",
      { scope: "col", style, "aria-sort": direction },
      sortBy ? button(this.key(title), title, resort) : title,
    );
  }

  row(item, place, isFirst) {
    const onclick = unlessSelecting(() => this.open(item));
    const cells = this.columns.map(({ title, cell }) =>
      element("td", { "data-title": title }, element("div", {}, cell(item))),
    );
    return element(
      "tr",
      { tabindex: isFirst ? 0 : -1, "data-key": this.key(place), onclick },
      cells,
    );
  }

  render(size) {
    const items = this.listed();
    const last = Math.max(Math.ceil(items.length / size), 1);
    const page =
      size === this.pageSize
        ? Math.min(Math.max(parseInt(get(this.key("page"))) || 1, 1), last)
        : 1;
    const start = (page - 1) * size;
    if (this.menu) this.menu.value = kindOf(this.name, this.kinds);
    if (this.input && this.input.value !== get(this.key("find")))
      this.input.value = get(this.key("find"));
    refill(
      this.head,
      element(
        "tr",
        {},
        this.columns.map((column, place) => this.heading(column, place + 1)),
      ),
    );
    refill(
      this.body,
      items.slice(start, start + size).map((item, place) => this.row(item, start + place, !place)),
    );

    const turn = (text, to) => {
      const made = button(
        this.key(text),
        text,
        () => to >= 1 && to <= last && adjust({ [this.key("page")]: to }),
      );
      made.ariaDisabled = to < 1 || to > last || to === page;
      return made;
    };
    const span = `${many(start + 1)}–${many(Math.min(start + size, items.length))} of ${many(items.length)}`;
    refill(
      this.pager,
      quiet(items.length ? span : "None"),
      last > 1 && [
        turn("Previous", page - 1),
        turn("Next", page + 1),
        last > 2 && turn("Last", last),
      ],
    );
  }
}

export function kindOf(name, kinds) {
  const chosen = get(`${name}.kind`);
  return Object.hasOwn(kinds, chosen) ? chosen : Object.keys(kinds)[0];
}
