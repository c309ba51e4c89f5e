// The one line that says what just happened, to the eye and to a screen reader.

import { fill, h } from "./dom.js";

export const toasts = h("div", { class: "toasts", role: "status" });
let timer = 0;

/**
 * @param {string} text
 * @param {{ failed?: boolean, action?: HTMLElement }} [options]
 */
export function toast(text, { failed = false, action } = {}) {
  fill(toasts, h("div", { class: failed ? "toast failed" : "toast" }, h("span", {}, text), action));
  clearTimeout(timer);
  timer = setTimeout(() => fill(toasts), failed ? 10000 : 4000);
}

/** @param {unknown} error */
export function report(error) {
  toast(error instanceof Error ? error.message : String(error), { failed: true });
}
