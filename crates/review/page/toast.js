// The one line that says what just happened, to the eye and to a screen reader.

import { fill, h } from "./dom.js";

export const toasts = h("div", { class: "toasts", role: "status", popover: "manual" });
let timer = 0;

/**
 * @param {string} text
 * @param {{ failed?: boolean, action?: HTMLElement }} [options]
 */
export function toast(text, { failed = false, action } = {}) {
  // The last to be shown is on top, so this lifts it above a dialog.
  if (document.querySelector("dialog[open]")) toasts.hidePopover();
  toasts.togglePopover(true);
  fill(toasts, h("div", { class: failed ? "toast failed" : "toast" }, h("span", {}, text), action));
  clearTimeout(timer);
  timer = setTimeout(() => fill(toasts), failed ? 10000 : 4000);
}

/** @param {unknown} error */
export function report(error) {
  toast(error instanceof Error ? error.message : String(error), { failed: true });
}
