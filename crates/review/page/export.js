// Every export format, one click each.

import { get } from "./api.js";
import { openForm } from "./dialog.js";
import { checkbox, h, icon, offer } from "./dom.js";
import { startExport } from "./downloads.js";
import { askName } from "./name-field.js";
import { attributeNames, personCalled, personWith, state } from "./store.js";
import { report } from "./toast.js";

/**
 * Asks whom a blurred copy may show. Nobody is ticked at first, since a slip here shows a face.
 * @param {Format} format
 * @param {{ person: number | null }} order
 */
function askWhomToKeep(format, order) {
  const only = personWith(order.person);
  const people = only ? [] : state.people.filter(({ tracks }) => tracks > 0);
  const boxes = people.map(({ name }) => checkbox(name));
  const keep = () => people.filter((_, index) => boxes[index].input.checked).map(({ id }) => id);
  const save = () => startExport(format, { ...order, keep: keep() }).then(() => true);
  const text = only
    ? `Only ${only.name} is to be hidden. Set Person to Everyone to hide all but a few.`
    : "Everyone is hidden, named or not, except those whom you tick.";
  return openForm(format.title, "Export", save, h("p", {}, text), ...boxes.map((box) => box.element));
}

/** @returns {View} */
export function exportView() {
  const [film, person, by] = [h("select"), h("select"), h("select")];
  const [gap, shortest, handles] = [0, 1, 2].map(() =>
    h("input", { type: "number", min: 0, step: "any", value: 0, required: true }),
  );
  const facesOnly = checkbox("Count only the time in which a face is seen");
  const timecodeColumns = checkbox("Timecodes in tables");
  const timecode = h("input", { placeholder: "The film's own" });
  const labels = {
    Film: film,
    Person: person,
    "Screen time by": by,
    "Bridge gaps up to (s)": gap,
    "Shortest appearance (s)": shortest,
    "Handles of clips (s)": handles,
    "Start timecode": timecode,
  };
  const options = h(
    "form",
    { class: "row options" },
    ...Object.entries(labels).map(([label, field]) => h("label", {}, label, field)),
    h("div", { class: "row links" }, facesOnly.element, timecodeColumns.element),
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
    const order = {
      film: film.value ? Number(film.value) : null,
      person: who,
      gap: gap.valueAsNumber,
      shortest: shortest.valueAsNumber,
      timecode: timecode.value.trim() || null,
      timecode_columns: timecodeColumns.input.checked,
      faces_only: facesOnly.input.checked,
      handles: handles.valueAsNumber,
      by: by.value || null,
    };
    await (format.takesKeep ? askWhomToKeep : startExport)(format, order);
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
    element: h("div", { class: "stack" }, h("h1", {}, "Export"), options, sections),
    refresh() {
      offer(film, "All films", state.films);
      offer(
        person,
        "Everyone",
        state.people.filter(({ tracks }) => tracks > 0),
      );
      offer(
        by,
        "Person",
        attributeNames().map((name) => ({ id: name, name })),
      );
      /** @type {HTMLElement} */ (by.parentElement).hidden = by.length < 2;
      /** @type {HTMLElement} */ (film.parentElement).hidden = state.films.length < 2;
    },
  };
}
