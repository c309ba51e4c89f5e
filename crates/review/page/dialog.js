// Modal dialogs.

import { button, h, iconButton } from "./dom.js";
import { nameField } from "./name-field.js";

/** @import { Child } from "./dom.js" */

/**
 * Shows a dialog, which removes itself when it closes.
 * @param {string} title
 * @param {Child[]} children
 */
export function openDialog(title, ...children) {
  const close = iconButton("close", "Close", () => dialog.close());
  const body = h("div", { class: "dialog-body" }, h("h2", {}, title), ...children, close);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, body);
  dialog.addEventListener("mousedown", ({ target }) => target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form in a dialog.
 * @param {string} title
 * @param {string} action the label of the button that accepts it
 * @param {Child[]} children
 * @returns {Promise<boolean>} whether it was accepted
 */
export function confirmed(title, action, ...children) {
  return new Promise((resolve) => {
    const accept = h("button", { class: "button primary" }, action);
    const cancel = button("Cancel", () => dialog.close());
    const form = h("form", { method: "dialog" }, ...children, h("div", { class: "row end" }, cancel, accept));
    form.addEventListener("submit", () => resolve(true));
    const dialog = openDialog(title, form);
    dialog.addEventListener("close", () => resolve(false));
    (form.querySelector("input") ?? accept).focus();
  });
}

/**
 * Asks for a name. Other answers can be offered below the field.
 * @param {string} title
 * @param {{ above?: Child, others?: [string, () => unknown][], except?: number, known?: boolean }} [options]
 * @returns {Promise<string | null>}
 */
export function askName(title, { above, others = [], ...limits } = {}) {
  return new Promise((resolve) => {
    const finish = (/** @type {string | null} */ name) => {
      resolve(name);
      dialog.close();
    };
    const field = nameField(finish, { alwaysOpen: true, ...limits });
    const buttons = others.map(([label, act]) => button(label, () => (finish(null), act())));
    const dialog = openDialog(
      title,
      above,
      field.element,
      others.length > 0 && h("div", { class: "row" }, ...buttons),
    );
    dialog.addEventListener("close", () => resolve(null));
    field.input.focus();
  });
}
