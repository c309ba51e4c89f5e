// A film whose file has gone or changed, and pointing to where it is now.

import { get, post } from "./api.js";
import { openForm } from "./dialog.js";
import { button, h } from "./dom.js";
import { catchUp, filmWith } from "./store.js";

/**
 * Says why only stills are shown, and offers to find the file.
 * @param {number} film
 * @param {() => unknown} [onfound]
 * @returns {Promise<HTMLElement | null>} null if the film is where it should be
 */
export async function missingNotice(film, onfound) {
  /** @type {{ path: string, problem: string | null }} */
  const { path, problem } = await get(`film/${film}/file`);
  if (problem === null) return null;
  const name = filmWith(film)?.name;

  async function find() {
    // A browser does not tell a page where a chosen file is, so the path is typed.
    const field = h("input", { value: path, required: true, spellcheck: "false" });
    // Windows copies a path with quotes round it.
    const save = () =>
      post(`film/${film}/file`, field.value.trim().replace(/^"(.*)"$/, "$1")).then(() => true);
    const label = h("label", {}, "Its path on the machine where castlist runs", field);
    if (!(await openForm(`Find ${name}`, "Use this file", save, h("p", { class: "quiet" }, problem), label)))
      return;
    await catchUp();
    onfound?.();
  }

  const text = `${name} is not where it was scanned, or has changed, so only stills are shown.`;
  return h(
    "div",
    { class: "row missing", role: "alert" },
    h("p", { class: "grow" }, text),
    button("Find the film", find),
  );
}
