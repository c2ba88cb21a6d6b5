// The one state of the page. It lives in the URL, so that Back works and a view can be sent.
//
//   map, axes, color        what is drawn; zoom and turn, from where
//   only, is                the column and the class that are shown alone
//   find, set, record       the selection: a search or a listed set, and one record
//   names, rings, links     what is drawn over the points
//   <list>.find, .sort, .page, .kind     how each list is shown

import { focusOn, focusedKey } from "report/dom";

const fromUrl = () =>
  new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
const watchers = [];
let state = fromUrl();

export const get = (key) => state.get(key) ?? "";

// Call `render` now, and whenever one of these keys changes.
export function watch(keys, render) {
  watchers.push({ keys, render });
  render();
}

function become(next) {
  const last = state;
  state = next;
  for (const { keys, render } of watchers) {
    if (keys.some((key) => last.get(key) !== next.get(key))) render();
  }
}

function changed(changes) {
  const next = new URLSearchParams(state);
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") next.delete(key);
    else next.set(key, value);
  }
  return next;
}

const urlOf = (next) => `${location.href.split("#")[0]}#${next}`;

// A step that Back undoes. An empty value is the default, and leaves the URL.
export function go(changes) {
  const next = changed(changes);
  if (`${next}` === `${state}`) return;
  history.replaceState({ focus: focusedKey() }, "", urlOf(state));
  history.pushState(null, "", urlOf(next));
  become(next);
}

// A small change, such as a drag or one more letter. Browsers refuse many URLs in a row.
export function adjust(changes) {
  become(changed(changes));
  clearTimeout(adjust.timer);
  adjust.timer = setTimeout(() => history.replaceState(history.state, "", urlOf(state)), 120);
}

// What follows from some keys, worked out again only when they change.
export function derived(keys, compute) {
  let [seen, value] = [];
  return () => {
    const now = JSON.stringify(keys.map(get));
    if (now !== seen) [seen, value] = [now, compute()];
    return value;
  };
}

addEventListener("popstate", (event) => {
  become(fromUrl());
  focusOn(event.state?.focus);
});
