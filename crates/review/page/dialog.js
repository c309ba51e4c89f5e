// Modal dialogs.

import { button, h, iconButton } from "./dom.js";
import { report } from "./toast.js";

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
  dialog.onmousedown = ({ target }) => void (target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form in a dialog. It stays open, with all that was typed, until `save` succeeds or the user cancels.
 * @param {string} title
 * @param {string} action the label of the button that accepts it
 * @param {() => Promise<boolean>} save
 * @param {Child[]} children
 * @returns {Promise<boolean>} whether it was saved
 */
export function openForm(title, action, save, ...children) {
  return new Promise((resolve) => {
    const accept = h("button", { class: "button primary" }, action);
    const cancel = button("Cancel", () => dialog.close());
    const form = h("form", {}, ...children, h("div", { class: "row end" }, cancel, accept));
    let saving = false;
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      if (saving) return;
      saving = true;
      if (await save().catch(report)) {
        resolve(true);
        dialog.close();
      }
      saving = false;
    });
    const dialog = openDialog(title, form);
    // A stray click must not cost what was typed.
    dialog.onmousedown = null;
    dialog.addEventListener("close", () => resolve(false));
    /** @type {HTMLElement} */ (form.querySelector("input:not([type=checkbox])") ?? accept).focus();
  });
}

/**
 * Tells the user what another writer has said, and lets them choose.
 * @param {string} news
 * @returns {Promise<boolean>} whether their own edit should replace it
 */
export function askToReplace(news) {
  return new Promise((resolve) => {
    const keep = button("Keep that", () => dialog.close(), { primary: true });
    const replace = button("Use mine", () => (resolve(true), dialog.close()));
    const text = h("p", {}, `In another tab or by a command, ${news}.`);
    const dialog = openDialog("Changed elsewhere", text, h("div", { class: "row end" }, replace, keep));
    dialog.addEventListener("close", () => resolve(false));
    keep.focus();
  });
}
