// Elements are built here and nowhere else. Strings become text nodes, so a name is never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes `onclick` and the like are listeners; false and null leave an attribute out
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && typeof value === "boolean")
      element.setAttribute(name, String(value));
    else if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(set(document.createElement(tag), attributes), ...children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

const ICONS = {
  back: "M15 5l-7 7 7 7",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  expand: "M14 5h5v5M10 19H5v-5M19 5l-6 6M5 19l6-6",
  help: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
  ignore: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM5.7 5.7l12.6 12.6",
  minus: "M5 12h14",
  muted: "M4 10v4h4l5 4V6l-5 4zM17 10l4 4M21 10l-4 4",
  next: "M9 5l7 7-7 7",
  pause: "M8 5v14M16 5v14",
  play: "M8 5v14l11-7z",
  plus: "M5 12h14M12 5v14",
  redo: "M15 14l5-5-5-5M20 9H9.5a5.5 5.5 0 0 0 0 11H13",
  sound: "M4 10v4h4l5 4V6l-5 4zM16.5 9a4 4 0 0 1 0 6M19 6.5a8 8 0 0 1 0 11",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  undo: "M9 14L4 9l5-5M4 9h10.5a5.5 5.5 0 0 1 0 11H11",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: ICONS[name] }),
  );
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {{ key?: string, primary?: boolean, disabled?: boolean }} [options] `key` is shown, not bound
 */
export function button(label, onclick, { key, primary, disabled } = {}) {
  const attributes = { type: "button", class: primary ? "button primary" : "button", disabled, onclick };
  return h(
    "button",
    { ...attributes, "aria-keyshortcuts": key },
    h("span", {}, label),
    key && h("kbd", { "aria-hidden": true }, key.replace("ArrowLeft", "←").replace("ArrowRight", "→")),
  );
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  return h(
    "button",
    { type: "button", class: "round", title: label, "aria-label": label, onclick },
    icon(name),
  );
}

/**
 * A tick box with its label.
 * @param {string} label
 * @param {Attributes} attributes
 */
export function checkbox(label, attributes = {}) {
  const input = h("input", { type: "checkbox", ...attributes });
  return { input, element: h("label", { class: "check" }, input, label) };
}

/**
 * Gives a menu its choices, keeping the one that is chosen.
 * @param {HTMLSelectElement} select
 * @param {string} all what no choice means
 * @param {{ id: number | string, name: string }[]} choices
 */
export function offer(select, all, choices, value = select.value) {
  const options = choices.map(({ id, name }) =>
    h("option", { value: id, selected: String(id) === value }, name),
  );
  return fill(select, h("option", { value: "" }, all), ...options);
}

/**
 * What a view shows in place of an empty list.
 * @param {string} title
 * @param {string} text
 * @param {Child[]} actions
 */
export function blank(title, text, ...actions) {
  return h(
    "div",
    { class: "blank" },
    h("h2", {}, title),
    h("p", {}, text),
    h("div", { class: "row" }, ...actions),
  );
}

/** Whether a key press is text for a field. @param {KeyboardEvent} event */
export function isTyping({ target }) {
  const textual = target instanceof HTMLInputElement && !["range", "checkbox"].includes(target.type);
  return textual || target instanceof HTMLTextAreaElement || target instanceof HTMLSelectElement;
}
