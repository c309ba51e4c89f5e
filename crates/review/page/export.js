// Every export format, one click each.

import { get, post } from "./api.js";
import { askName, openDialog } from "./dialog.js";
import { button, fill, h, icon } from "./dom.js";
import { personCalled, state } from "./store.js";
import { report, toast } from "./toast.js";

/** @typedef {{ files: { name: string, number: number }[], folder: string | null, warnings: string[] }} Exported */

/** A browser drops downloads that start too close together. */
const DOWNLOAD_GAP_MILLISECONDS = 200;

/**
 * Waits for an export, showing its progress once it takes a while.
 * @param {string} title
 * @param {number} job
 * @returns {Promise<Exported | null>} null if the user stopped it
 */
async function finish(title, job) {
  const bar = h("progress", { "aria-label": "Exported so far" });
  /** @type {HTMLDialogElement | undefined} */
  let dialog;
  try {
    while (!dialog || dialog.open) {
      /** @type {Exported | { share: number }} */
      const reply = await post(`export/${job}`, {});
      if ("files" in reply) return reply;
      if (reply.share > 0) bar.value = reply.share;
      dialog ??= openDialog(
        `Exporting: ${title}`,
        bar,
        h(
          "div",
          { class: "row end" },
          button("Stop", () => dialog?.close()),
        ),
      );
    }
    await post(`export/${job}/stop`, {});
    return null;
  } finally {
    dialog?.close();
  }
}

/** @param {Exported} exported */
async function deliver({ files, folder, warnings }) {
  const notes = folder ? [`Saved in ${folder}`, ...warnings] : warnings;
  if (notes.length > 0) openDialog("Exported", ...notes.map((note) => h("p", {}, note)));
  else toast(`Exported ${files.length === 1 ? files[0].name : `${files.length} files`}`);
  for (const { name, number } of files) {
    h("a", { href: `download/${number}/${encodeURIComponent(name)}`, download: name }).click();
    await new Promise((resolve) => setTimeout(resolve, DOWNLOAD_GAP_MILLISECONDS));
  }
}

/**
 * @param {HTMLSelectElement} select
 * @param {string} all what no choice means
 * @param {{ id: number, name: string }[]} choices
 */
function offer(select, all, choices) {
  const { value } = select;
  const options = choices.map(({ id, name }) =>
    h("option", { value: id, selected: String(id) === value }, name),
  );
  fill(select, h("option", { value: "" }, all), ...options);
}

/** @returns {View} */
export function exportView() {
  const [film, person] = [h("select"), h("select")];
  const [gap, shortest] = [0, 1].map(() =>
    h("input", { type: "number", min: 0, step: "any", required: true }),
  );
  const timecode = h("input", { placeholder: "The film's own" });
  const labels = {
    Film: film,
    Person: person,
    "Bridge gaps up to (s)": gap,
    "Shortest appearance (s)": shortest,
    "Start timecode": timecode,
  };
  const options = h(
    "form",
    { class: "row options" },
    ...Object.entries(labels).map(([label, field]) => h("label", {}, label, field)),
  );
  const sections = h("div", { class: "stack" });

  /** @param {Format} format */
  async function run(format) {
    if (!options.reportValidity()) return;
    let who = person.value ? Number(person.value) : null;
    if (format.needsPerson && who === null) {
      const name = await askName("Whose appearances?", { known: true });
      if (!name) return;
      who = (await personCalled(name))?.id ?? null;
    }
    const job = await post("export", {
      format: format.id,
      film: film.value ? Number(film.value) : null,
      person: who,
      gap: gap.valueAsNumber,
      shortest: shortest.valueAsNumber,
      timecode: timecode.value.trim() || null,
    });
    const exported = await finish(format.title, job);
    if (exported) await deliver(exported);
  }

  /** @param {Format} format */
  function card(format) {
    const text = h(
      "span",
      { class: "grow" },
      h("strong", {}, format.title),
      " ",
      h("span", { class: "quiet" }, format.description),
    );
    return h(
      "button",
      { class: "panel format", onclick: () => run(format).catch(report) },
      text,
      icon("download"),
    );
  }

  get("formats").then((/** @type {{ formats: Format[], gap: number, shortest: number }} */ reply) => {
    [gap.valueAsNumber, shortest.valueAsNumber] = [reply.gap, reply.shortest];
    for (const title of new Set(reply.formats.map((format) => format.section))) {
      const cards = reply.formats.filter((format) => format.section === title).map(card);
      sections.append(h("h2", {}, title), h("div", { class: "formats" }, ...cards));
    }
  });

  return {
    element: h(
      "div",
      { class: "stack" },
      h("header", { class: "row heading apart" }, h("h1", {}, "Export"), options),
      sections,
    ),
    refresh() {
      offer(film, "All films", state.films);
      offer(
        person,
        "Everyone",
        state.people.filter(({ tracks }) => tracks > 0),
      );
      /** @type {HTMLElement} */ (film.parentElement).hidden = state.films.length < 2;
    },
  };
}
