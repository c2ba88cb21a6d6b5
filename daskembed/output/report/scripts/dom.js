// Making elements. Users' text enters the page as text nodes only, never as markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else if (value !== undefined && value !== null) made.setAttribute(name, value);
  }
  made.append(...present(children));
  return made;
}

export const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// `key` names a control, so that it keeps the focus when it is made anew.
export const button = (key, text, onclick) =>
  element("button", { type: "button", "data-key": key, onclick }, text);

export const dot = (color) => element("span", { class: "dot", style: `background: ${color}` });
export const quiet = (...children) => element("span", { class: "quiet" }, children);

export const many = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${many(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export const focusedKey = () => document.activeElement?.dataset?.key;

export function focusOn(key, within = document) {
  const found = key && within.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (found) found.focus({ preventScroll: true });
  return Boolean(found);
}

// Replace what `parent` holds. The focus stays on its control, or failing that, in `parent`.
export function refill(parent, ...children) {
  const [key, hadFocus] = [focusedKey(), parent.contains(document.activeElement)];
  parent.replaceChildren(...present(children));
  if (hadFocus && !focusOn(key, parent)) {
    parent.tabIndex = -1;
    parent.focus({ preventScroll: true });
  }
}

// Make a list one stop for the Tab key. The arrows, Home and End move within it.
export function roving(parent, selector) {
  const items = () => [...parent.querySelectorAll(selector)];
  parent.addEventListener("focusin", ({ target }) => {
    if (target.matches(selector))
      for (const item of items()) item.tabIndex = item === target ? 0 : -1;
  });
  parent.addEventListener("keydown", (event) => {
    const all = items();
    const at = all.indexOf(event.target);
    if (at < 0) return;
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key];
    if (to !== undefined) all[to]?.focus();
    else if (event.key === "Enter" || event.key === " ") event.target.click();
    else return;
    event.preventDefault();
  });
}

// A click that ends a drag over text is there to select it, and not to act.
export function unlessSelecting(action) {
  return (event) => {
    const selection = getSelection();
    const dragged = event.detail > 0 && !selection.isCollapsed;
    if (!(dragged && event.currentTarget.contains(selection.anchorNode))) action(event);
  };
}

export function announce(text) {
  $("said").textContent = text;
  clearTimeout(announce.timer);
  announce.timer = setTimeout(() => ($("said").textContent = ""), 4000);
}
