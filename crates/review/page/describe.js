// The form for a person's name and details.

import { openForm } from "./dialog.js";
import { checkbox, h, icon } from "./dom.js";
import { avatar } from "./pictures.js";
import { edit, personCalled } from "./store.js";

/**
 * A labelled field that tells whether it was changed.
 * @param {string} label
 * @param {string} was
 * @param {import("./dom.js").Attributes} attributes
 */
function field(label, was, attributes = {}) {
  const input = h("input", { value: was.replaceAll("\n", "; "), ...attributes });
  const change = () => (input.value === input.defaultValue ? undefined : { was, now: input.value });
  return { input, change, element: h("label", {}, label, input) };
}

/**
 * Offers a person's faces to the one whose name was typed.
 * @param {Person} person
 * @param {Person} heir
 * @param {Extract<Edit, { kind: "describe" }>} details the rest of what was typed
 */
function offerFaces(person, heir, details) {
  const keep = checkbox(`Keep ${person.name} in the cast, without faces`, { checked: true });
  const save = async () => {
    const saved = await edit({ ...details, heir: { person: heir.id, keep_both: keep.input.checked } });
    if (saved) location.replace(`#person/${heir.id}`);
    return saved;
  };
  return openForm(
    `${heir.name} already exists`,
    "Merge",
    save,
    h("div", { class: "row both" }, avatar(person), icon("next"), avatar(heir)),
    h("p", {}, `Give the faces of ${person.name} to ${heir.name}? You can undo it.`),
    keep.element,
  );
}

/** @param {Person} person */
export function describe(person) {
  const name = field("Name", person.name, { required: true });
  const note = field("Note", person.note, { placeholder: "The actor, for example" });
  const identifier = field("Identifier", person.identifier, { placeholder: "A Wikidata id, for example" });

  async function save() {
    /** @type {Edit} */
    const details = {
      kind: "describe",
      person: person.id,
      note: note.change(),
      identifier: identifier.change(),
    };
    const owner = name.change() && (await personCalled(name.input.value));
    if (owner && owner.id !== person.id) return offerFaces(person, owner, details);
    return edit({ ...details, name: name.change() });
  }

  return openForm("Edit person", "Save", save, name.element, note.element, identifier.element);
}
