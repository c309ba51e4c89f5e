// The form for a person's name and details.

import { openForm } from "./dialog.js";
import { button, checkbox, h, icon } from "./dom.js";
import { avatar } from "./pictures.js";
import { attributeNames, edit, personCalled } from "./store.js";

/**
 * A labelled field that tells whether it was changed.
 * @param {string} label
 * @param {string} was
 * @param {import("./dom.js").Attributes} attributes
 */
function field(label, was, attributes = {}) {
  const input = h("input", { value: was.replaceAll("\n", "; "), ...attributes });
  const changes = () => (input.value === input.defaultValue ? [] : [[label, { was, now: input.value }]]);
  return { input, changes, element: h("label", {}, label, input) };
}

/**
 * Offers a person's faces to the one whose name was typed.
 * @param {Person} person
 * @param {Person} heir
 * @param {Details} details the rest of what was typed
 */
function offerFaces(person, heir, details) {
  const keep = checkbox(`Keep ${person.name} in the cast, without faces`, { checked: true });
  const save = async () => {
    const saved = await edit({
      kind: "describe",
      person: person.id,
      details,
      heir: { person: heir.id, keep_both: keep.input.checked },
    });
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

/** A row in which the user gives an attribute that nobody has yet. */
function newAttribute() {
  const [key, value] = [field("Attribute", "", { placeholder: "Age, role…" }), field("Value", "")];
  value.input.addEventListener("input", () => (key.input.required = value.input.value !== ""));
  const changes = () => value.changes().map(([, change]) => [key.input.value, change]);
  return { input: key.input, changes, element: h("div", { class: "pairs" }, key.element, value.element) };
}

/** @param {Person} person */
export function describe(person) {
  const name = field("Name", person.name, { required: true });
  const own = new Map(Object.entries(person.attributes));
  /** @type {{ element: HTMLElement, changes(): unknown[][] }[]} */
  const fields = [
    field("Note", person.note, { placeholder: "The actor, for example" }),
    field("Identifier", person.identifier, { placeholder: "A Wikidata id, for example" }),
    ...attributeNames().map((key) => field(key, own.get(key) ?? "")),
  ];
  const more = button("Add an attribute", () => {
    const row = newAttribute();
    fields.push(row);
    more.before(row.element);
    row.input.focus();
  });

  async function save() {
    const details = Object.fromEntries(fields.flatMap((one) => one.changes()));
    const owner = name.changes().length > 0 && (await personCalled(name.input.value));
    if (owner && owner.id !== person.id) return offerFaces(person, owner, details);
    return edit({
      kind: "describe",
      person: person.id,
      details: { ...details, ...Object.fromEntries(name.changes()) },
    });
  }

  return openForm("Edit person", "Save", save, name.element, ...fields.map((one) => one.element), more);
}
