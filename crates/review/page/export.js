// Every export format, one click each.

import { get, post } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { followExport } from "./downloads.js";
import { askName } from "./name-field.js";
import { personCalled, state } from "./store.js";
import { report } from "./toast.js";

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
    await followExport(job, format.title);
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
