// The tracks of one person or unnamed group, or the ignored or unclear ones: doubtful first.

import { askName, confirmed } from "./dialog.js";
import { blank, button, fill, h, icon } from "./dom.js";
import { clock, count, length, percent } from "./format.js";
import { Grid, showSelection } from "./grid.js";
import { avatar, face } from "./pictures.js";
import { edit, latest, personCalled, personWith } from "./store.js";

import { openTrack, standing } from "./track.js";

/** A tile shows its confidence only below this. */
const GOES_WITHOUT_SAYING = 0.95;
const TITLES = { group: "Unnamed", ignored: "Ignored", unclear: "Unclear faces" };

/** @type {Record<string, (track: Track) => boolean>} */
const FILTERS = {
  All: () => true,
  "To check": (track) => track.doubtful,
  Inferred: (track) => !track.confirmed,
  Confirmed: (track) => track.confirmed,
};

/** @param {Person} person @param {Person} into */
async function merge(person, into) {
  if (await edit({ kind: "merge", into: into.id, people: [person.id], groups: [] }))
    location.replace(`#person/${into.id}`);
}

/** Edits the name, note and identifier. A name that someone else has leads to an offer to merge. @param {Person} person */
async function describe(person) {
  const name = h("input", { value: person.name, required: true });
  const note = h("input", {
    value: person.note.replaceAll("\n", "; "),
    placeholder: "The actor, for example",
  });
  const identifier = h("input", { value: person.identifier, placeholder: "A Wikidata id, for example" });
  const labels = Object.entries({ Name: name, Note: note, Identifier: identifier });
  if (
    !(await confirmed("Edit person", "Save", ...labels.map(([label, field]) => h("label", {}, label, field))))
  )
    return;
  const changed = (/** @type {HTMLInputElement} */ field) =>
    field.value === field.defaultValue ? undefined : field.value;
  const owner = await personCalled(name.value);
  if (!owner || owner.id === person.id) {
    await edit({
      kind: "describe",
      person: person.id,
      name: changed(name),
      note: changed(note),
      identifier: changed(identifier),
    });
    return;
  }
  const both = h("div", { class: "row both" }, avatar(person), icon("next"), avatar(owner));
  const offer = h("p", {}, `Merge ${person.name} into ${owner.name}? You can undo it.`);
  if (await confirmed(`${owner.name} already exists`, "Merge", both, offer)) await merge(person, owner);
}

/** @param {Person} person */
async function mergeInto(person) {
  const name = await askName(`Merge ${person.name} into`, { except: person.id, known: true });
  const into = name && (await personCalled(name));
  if (into) await merge(person, into);
}

/** @param {Track} track */
function tile(track) {
  const className = track.confirmed ? "badge confirmed" : track.doubtful ? "badge doubtful" : "badge";
  const mark = track.confirmed ? icon("check") : percent(track.confidence);
  const onclick = (/** @type {Event} */ event) => (event.stopPropagation(), openTrack(track.id));
  return [
    face(track.id),
    (track.confirmed || (track.person !== null && track.confidence < GOES_WITHOUT_SAYING)) &&
      h("span", { class: className, title: standing(track) }, mark),
    h("span", { class: "peek", title: "Look closer", onclick }, icon("expand")),
    h("small", { class: "quiet clip" }, `${clock(track.start)} · ${length(track.end - track.start)}`),
  ];
}

/**
 * @param {"person" | "group" | "ignored" | "unclear"} kind
 * @param {number} id the person, or one of the group's tracks
 * @param {AbortSignal} signal
 * @returns {View}
 */
export function personView(kind, id, signal) {
  const [header, filters, bar, nothing] = [
    h("header", { class: "row profile" }),
    h("div", { class: "row" }),
    h("div"),
    h("div"),
  ];
  /** @type {Track[]} */
  let tracks = [];

  let filter = "All";

  /** @type {Grid<Track>} */
  const grid = new Grid({
    label: "Tracks",
    width: 104,
    caption: 20,
    clickOpens: false,
    key: (track) => track.id,
    describe: (track) => `At ${clock(track.start)}, ${standing(track)}`,
    draw: tile,
    open: (track) => openTrack(track.id),
    onselect: () =>
      showSelection(
        bar,
        grid.selected.length,
        "track",
        clear,
        ...actions.map(([key, label, act], index) =>
          button(label, onTargets(act), { key, primary: index === 0 }),
        ),
      ),
    signal,
  });
  const clear = () => grid.select([]);

  /** @param {(ids: number[]) => Edit | null | Promise<Edit | null>} make */
  const onTargets = (make) => async () => {
    const ids = new Set(grid.targets.map((track) => track.id));
    const change = ids.size > 0 && (await make([...ids]));
    if (!change) return;
    // A group is known by one of its tracks, so follow one that stays.
    if (kind === "group" && ids.has(id)) id = tracks.find((track) => !ids.has(track.id))?.id ?? id;
    if (!(await edit(change))) return;
    clear();
    grid.element.focus({ preventScroll: true });
  };

  /** @param {number[]} ids @returns {Promise<Edit | null>} */
  async function move(ids) {
    const above = h("div", { class: "faces" }, ...ids.slice(0, 4).map((track) => face(track)));
    const name = await askName("Who is this?", { above, except: kind === "person" ? id : undefined });
    return name === null ? null : { kind: "name", tracks: ids, name };
  }

  /** @typedef {[string, string, Parameters<typeof onTargets>[0]]} Action its key, its label and its edit */
  /** @type {Action} */
  const ignore = ["I", "Ignore", (ids) => ({ kind: "ignore", tracks: ids })];
  /** @type {Record<typeof kind, Action[]>} */
  const choices = {
    person: [
      ["C", "Confirm", (ids) => ({ kind: "confirm", tracks: ids, person: id })],
      ["R", "Reject", (ids) => ({ kind: "reject", tracks: ids, person: id })],
      ["M", "Move to", move],
      ignore,
    ],
    group: [
      ["N", "Name", move],
      [
        "S",
        "Split off",
        (ids) => ({ kind: "split_group", tracks: ids, rest: tracks.map((track) => track.id) }),
      ],
      ignore,
    ],
    ignored: [
      ["R", "Restore", (ids) => ({ kind: "restore", tracks: ids })],
      ["N", "Name", move],
    ],
    unclear: [["N", "Name", move], ignore],
  };
  const actions = choices[kind];

  async function nameGroup() {
    const name = await askName("Who is this?");
    if (name) await edit({ kind: "name", tracks: [id], name });
  }

  function showHeader() {
    const person = kind === "person" ? personWith(id) : undefined;
    const seconds = person?.seconds ?? tracks.reduce((sum, track) => sum + track.end - track.start, 0);
    const facts = [person?.note, person?.identifier, length(seconds), count(tracks.length, "track")];
    const title = kind === "person" ? (person?.name ?? "") : TITLES[kind];
    const ignoreGroup = () => edit({ kind: "ignore_groups", groups: [id] });
    fill(
      header,
      h("a", { class: "round", href: "#people", "aria-label": "All people" }, icon("back")),
      person ? avatar(person) : kind === "group" && avatar({ name: "", cover: id }),
      h(
        "div",
        { class: "grow" },
        h("h1", {}, title),
        h("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
      ),
      person && button("Edit", () => describe(person)),
      person && button("Merge into", () => mergeInto(person)),
      person && button("Remove name", () => edit({ kind: "remove", person: id })),
      kind === "group" && button("Add a name", nameGroup, { primary: true }),
      kind === "group" && button("Ignore all", ignoreGroup),
    );
  }

  function showTracks() {
    grid.show(tracks.filter(FILTERS[filter]));
    const tabs = Object.entries(kind === "person" ? FILTERS : {}).map(([label, test], index) => {
      const onclick = () => {
        filter = label;
        showTracks();
        filters.querySelectorAll("button")[index].focus();
      };
      const number = h("span", { class: "quiet" }, tracks.filter(test).length.toLocaleString("en"));
      return h("button", { class: "button", "aria-pressed": label === filter, onclick }, label, " ", number);
    });
    const hint = h("span", { class: "quiet grow clip hint" }, "Click to select, Shift-click for a range");
    const all = button("Select all", () => grid.select(grid.items), { disabled: grid.items.length === 0 });
    fill(filters, ...tabs, hint, all);
    fill(
      nothing,
      grid.items.length === 0 && blank(filter === "To check" ? "Nothing to check" : "No tracks here", ""),
    );
  }

  const load = latest((/** @type {{  tracks: Track[], person: number | null }} */ reply) => {
    if (signal.aborted) return;
    const gone = kind === "person" ? !personWith(id) : kind === "group" && reply.tracks.length === 0;
    if (gone) return location.replace(reply.person === null ? "#people" : `#person/${reply.person}`);
    tracks = reply.tracks;
    showHeader();
    showTracks();
  });

  const keys = Object.fromEntries(actions.map(([key, , act]) => [key.toLowerCase(), onTargets(act)]));
  const escape = () => (grid.selected.length > 0 ? clear() : (location.hash = "people"));
  return {
    element: h("div", { class: "stack tracks" }, header, filters, grid.element, nothing, bar),
    refresh: () => load(`tracks/${kind}/${id}`),
    keys: { ...keys, escape, arrowright: () => grid.element.focus() },
  };
}
