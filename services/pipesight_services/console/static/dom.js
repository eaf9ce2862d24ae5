// Elements are built here, never parsed from strings, so users' text stays text.

const SVG = "http://www.w3.org/2000/svg";
const SHAPES = {
  pending: "M8 2.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 1 0 0-11",
  accepted: "M3 8.5l3.3 3.3L13 4.5",
  rejected: "M4 4l8 8M12 4l-8 8",
  warning: "M8 2L14.5 13.5h-13zM8 6.5v3M8 11.5v.1",
  play: "M5 3l8 5l-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  down: "M8 2v8M4.5 7L8 10.5L11.5 7M3 13.5h10",
  up: "M8 11V3M4.5 6L8 2.5L11.5 6M3 13.5h10",
};

/** h("p.quiet", { title: "…", onclick }, children…). Empty children, and false attributes, are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const drawn = tag === "svg" || tag === "path";
  const element = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const rule of Object.entries(value)) element.style.setProperty(...rule);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter(Boolean));
  return element;
}

export const icon = (name) =>
  h(`svg.icon.${name}`, { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: SHAPES[name] }));

export const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;

export const meter = (fraction) => h("span.meter", h("span", { style: { width: percent(fraction) } }));

export const button = (text, key, onclick, classes = "") =>
  h(`button${classes}`, { type: "button", onclick }, text, key && h("kbd", key));

export const choice = (label, options, value, onchange) =>
  h(
    "select",
    { "aria-label": label, onchange: (event) => onchange(event.target.value) },
    Object.entries(options).map(([key, text]) => h("option", { value: key, selected: key === value }, text)),
  );

export const state = (title, ...rest) => h(".state", h("h2", title), rest);

/** Keeps one child for each item, and builds again only those that have changed. Gives them by key. */
export function keyed(container, keyOf, build, same = (a, b) => JSON.stringify(a) === JSON.stringify(b)) {
  let known = new Map();
  return (items) => {
    const next = new Map();
    for (const item of items) {
      const [key, old] = [keyOf(item), known.get(keyOf(item))];
      next.set(key, old && same(old.item, item) ? old : { item, element: build(item) });
    }
    for (const [key, old] of known) if (next.get(key) !== old) old.element.remove();
    let place = container.firstChild;
    for (const { element } of next.values()) {
      if (element === place) place = place.nextSibling;
      else container.insertBefore(element, place);
    }
    known = next;
    return (key) => next.get(key)?.element;
  };
}

/** A modal that removes itself when it is closed. */
export function dialog(title, ...children) {
  const close = button("Close", "Esc", () => element.close(), ".plain");
  const element = h("dialog", { "aria-label": title }, h("header", h("h2", title), close), children);
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

/** Whether a key press belongs to a field, a dialog or the browser. */
export const isTaken = (event) =>
  event.defaultPrevented ||
  event.altKey ||
  event.target.matches(":is(input, textarea, select):not(dialog *)") ||
  document.querySelector("dialog[open]") !== null;
