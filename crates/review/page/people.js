// Everyone as a card, longest on screen first: the named, then the unnamed groups.

import { get } from "./api.js";
import { openForm } from "./dialog.js";
import { blank, button, fill, h } from "./dom.js";
import { count, length, totalSeconds } from "./format.js";
import { Grid, showSelection } from "./grid.js";
import { askName, matching } from "./name-field.js";
import { avatar, face } from "./pictures.js";
import { edit, importCast, latest, state } from "./store.js";

const CARD = { width: 136, caption: 44, clickOpens: true };

/** @param {Group[]} groups */
async function ignoreExtras(groups) {
  const limit = h("input", { type: "number", min: 0.1, step: "any", value: 5, required: true });
  const effect = h("p", { "aria-live": "polite" });
  const extras = () => groups.filter((group) => group.seconds < limit.valueAsNumber);
  const preview = () => {
    fill(effect, `${count(extras().length, "unnamed group")}, ${length(totalSeconds(extras()))} in all.`);
  };
  limit.addEventListener("input", preview);
  preview();
  const label = h("label", {}, "Unnamed and on screen for fewer seconds than", limit);
  await openForm(
    "Ignore extras",
    "Ignore",
    () => edit({ kind: "ignore_groups", tracks: extras() }),
    label,
    effect,
  );
}

function castImporter() {
  const chooser = h("input", {
    type: "file",
    accept: ".csv,.tsv,.txt,.xlsx",
    hidden: true,
    "aria-label": "Cast list",
  });
  chooser.addEventListener("change", async () => {
    if (chooser.files?.[0]) await importCast(chooser.files[0]);
    chooser.value = "";
  });
  const open = button("Import a cast list", () => chooser.click());
  open.title =
    "A spreadsheet with a name column. Its other columns are kept, as a note, an identifier or attributes.";
  return [open, chooser];
}

/**
 * @param {AbortSignal} signal
 * @returns {View}
 */
export function peopleView(signal) {
  const bar = h("div");

  /** @type {Grid<Person>} */
  const named = new Grid({
    ...CARD,
    label: "Named people",
    key: (person) => person.id,
    describe: (person) => `${person.name}, ${length(person.seconds)}`,
    draw: (person) => [
      avatar(person),
      h("strong", { class: "name", title: person.name }, person.name),
      h("span", { class: "quiet clip" }, person.tracks > 0 ? length(person.seconds) : "Not seen yet"),
      person.doubtful > 0 && h("span", { class: "badge doubtful" }, `${person.doubtful} to check`),
    ],
    open: (person) => (location.hash = `person/${person.id}`),
    onselect,
    signal,
  });
  /** @type {Grid<Group>} */
  const unnamed = new Grid({
    ...CARD,
    label: "Unnamed groups",
    key: (group) => group.id,
    describe: (group) => `Unnamed, ${length(group.seconds)}`,
    draw: (group) => [
      avatar({ name: "", cover: group.id }),
      h("span", { class: "add", onclick: (event) => (event.stopPropagation(), name([group])) }, "Add a name"),
      h("span", { class: "quiet clip" }, length(group.seconds)),
    ],
    open: (group) => (location.hash = `group/${group.id}`),
    onselect,
    signal,
  });

  function clear() {
    named.select([]);
    unnamed.select([]);
  }

  /** @param {Edit} change */
  async function apply(change) {
    const saved = await edit(change);
    if (saved) clear();
    return saved;
  }

  async function name(groups = unnamed.targets) {
    if (groups.length === 0) return;
    const above = h("div", { class: "faces" }, ...groups.slice(0, 4).map(({ id }) => face(id)));
    const text = await askName("Who is this?", { above });
    if (text) await apply({ kind: "name", tracks: groups, name: text });
  }

  function merge() {
    const [people, tracks] = [named.selected, unnamed.selected];
    if (people.length + tracks.length < 2) return;
    if (people.length === 0) return apply({ kind: "same", tracks });
    const kept = h("select", {}, ...people.map((person) => h("option", { value: person.id }, person.name)));
    const save = () => {
      const into = Number(kept.value);
      return apply({
        kind: "merge",
        into,
        people: people.map(({ id }) => id).filter((id) => id !== into),
        tracks,
      });
    };
    if (people.length === 1) return save();
    return openForm("Merge into one person", "Merge", save, h("label", {}, "Keep the name", kept));
  }

  async function ignore() {
    const tracks = unnamed.targets;
    if (tracks.length > 0) await apply({ kind: "ignore_groups", tracks });
  }

  function onselect() {
    const [people, groups] = [named.selected.length, unnamed.selected.length];
    showSelection(
      bar,
      people + groups,
      "card",
      clear,
      people === 0 && button("Name", () => name(), { key: "N", primary: true }),
      button("Merge", merge, { key: "M", disabled: people + groups < 2 }),
      people === 0 && button("Ignore", ignore, { key: "I" }),
    );
  }

  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the people",
    oninput: () => showNamed(true),
    onkeydown: (event) =>
      event.key === "Enter" && named.items.length > 0 && named.options.open(named.items[0]),
  });
  const bulk = button("Ignore extras", () => ignoreExtras(unnamed.items));
  const [namedCount, unnamedCount] = [h("span", { class: "quiet grow" }), h("span", { class: "quiet grow" })];
  const [nobody, others] = [h("div"), h("span", { class: "row links" })];

  /** @param {boolean} own */
  function showNamed(own) {
    const held = named.show(matching(search.value), own);
    fill(namedCount, `${state.people.length} named`);
    const start = h("a", { class: "button primary", href: "#questions" }, "Answer the questions");
    const empty = search.value
      ? blank("No one by that name", "")
      : blank("No one is named yet", "Name a face below, or let castlist ask.", start);
    fill(nobody, named.items.length === 0 && empty);
    return held;
  }

  const load = latest((/** @type {{  groups: Group[], unclear: number, ignored: number }} */ reply, own) => {
    bulk.disabled = reply.groups.length === 0;
    fill(unnamedCount, count(reply.groups.length, "group"));
    fill(
      others,
      reply.unclear > 0 && h("a", { href: "#unclear" }, `${reply.unclear} unclear`),
      reply.ignored > 0 && h("a", { href: "#ignored" }, `${reply.ignored} ignored`),
    );
    return unnamed.show(reply.groups, own);
  });

  const element = h(
    "div",
    { class: "stack people" },
    h("header", { class: "row heading" }, h("h1", {}, "People"), namedCount, search, ...castImporter()),
    h("div", {}, nobody, named.element),
    h("header", { class: "row heading" }, h("h2", {}, "Unnamed"), unnamedCount, others, bulk),
    unnamed.element,
    bar,
  );
  const enter = () => (named.items.length > 0 ? named : unnamed).element.focus();
  return {
    element,
    refresh: async (own) => [showNamed(own), await load(get("groups"), own)].includes(true),
    keys: {
      n: () => name(),
      m: merge,
      i: ignore,
      escape: clear,
      "/": () => search.focus(),
      arrowright: enter,
    },
  };
}
