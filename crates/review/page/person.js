// The tracks of one person or unnamed group, or the ignored or unclear ones: doubtful first.

import { get } from "./api.js";
import { describe } from "./describe.js";
import { blank, button, fill, h, icon } from "./dom.js";
import { clock, count, length, percent } from "./format.js";
import { Grid, showSelection } from "./grid.js";
import { askName } from "./name-field.js";
import { avatar, face } from "./pictures.js";
import { edit, latest, personCalled, personWith } from "./store.js";
import { toast } from "./toast.js";
import { openTrack, standing } from "./track.js";

/** A tile shows its confidence only below this. */
const GOES_WITHOUT_SAYING = 0.95;
const TITLES = { group: "Unnamed", ignored: "Ignored", unclear: "Unclear" };

/** @type {Record<string, (track: Track) => boolean>} */
const FILTERS = {
  All: () => true,
  "To check": (track) => track.doubtful,
  Inferred: (track) => !track.confirmed,
  Confirmed: (track) => track.confirmed,
};

/** @param {Person} person */
async function mergeInto(person) {
  const name = await askName(`Merge ${person.name} into`, { except: person.id, known: true });
  const into = name && (await personCalled(name));
  if (into) await edit({ kind: "merge", into: into.id, people: [person.id], tracks: [] });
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
  let lastName = (kind === "person" && personWith(id)?.name) || "That person";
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

  /** @param {(chosen: Track[]) => Edit | null | Promise<Edit | null>} make */
  const onTargets = (make) => async () => {
    const chosen = grid.targets;
    const change = chosen.length > 0 && (await make(chosen));
    if (!change) return;
    // A group is known by one of its tracks, so follow one that stays.
    const ids = new Set(chosen.map((track) => track.id));
    if (kind === "group" && ids.has(id)) id = tracks.find((track) => !ids.has(track.id))?.id ?? id;
    if (!(await edit(change))) return;
    clear();
    grid.element.focus({ preventScroll: true });
  };

  /** @param {Track[]} chosen @returns {Promise<Edit | null>} */
  async function move(chosen) {
    const above = h("div", { class: "faces" }, ...chosen.slice(0, 4).map((track) => face(track.id)));
    const name = await askName("Who is this?", { above, except: kind === "person" ? id : undefined });
    return name === null ? null : { kind: "name", tracks: chosen, name };
  }

  /** @typedef {[string, string, Parameters<typeof onTargets>[0]]} Action its key, its label and its edit */
  /** @type {Action} */
  const ignore = ["I", "Ignore", (chosen) => ({ kind: "ignore", tracks: chosen })];
  /** @type {Record<typeof kind, Action[]>} */
  const choices = {
    person: [
      ["C", "Confirm", (chosen) => ({ kind: "confirm", tracks: chosen, person: id })],
      ["R", "Reject", (chosen) => ({ kind: "reject", tracks: chosen, person: id })],
      ["M", "Move to", move],
      ignore,
    ],
    group: [
      ["N", "Name", move],
      [
        "S",
        "Split off",
        (chosen) => ({ kind: "split_group", tracks: chosen, rest: grid.items.map((track) => track.id) }),
      ],
      ignore,
    ],
    ignored: [
      ["R", "Restore", (chosen) => ({ kind: "restore", tracks: chosen })],
      ["N", "Name", move],
    ],
    unclear: [["N", "Name", move], ignore],
  };
  const actions = choices[kind];

  const cover = () => tracks.filter((track) => track.id === id);

  async function nameGroup() {
    const change = await move(cover());
    if (change) await edit(change);
  }

  function showHeader() {
    const person = kind === "person" ? personWith(id) : undefined;
    const seconds = person?.seconds ?? tracks.reduce((sum, track) => sum + track.end - track.start, 0);
    const attributes = Object.entries(person?.attributes ?? {}).map(([key, value]) => `${key}: ${value}`);
    const facts = [
      person?.note,
      person?.identifier,
      ...attributes,
      length(seconds),
      count(tracks.length, "track"),
    ];
    const title = kind === "person" ? (person?.name ?? "") : TITLES[kind];
    const ignoreGroup = () => edit({ kind: "ignore_groups", tracks: cover() });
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
      person && h("a", { class: "button", href: `#shots/with=${id}` }, "Shots"),
      person && button("Edit", () => describe(person)),
      person && button("Merge into", () => mergeInto(person)),
      person && button("Remove name", () => edit({ kind: "remove", person: id })),
      kind === "group" && button("Add a name", nameGroup, { primary: true }),
      kind === "group" && button("Ignore all", ignoreGroup),
    );
  }

  function showTracks(own = true) {
    const held = grid.show(tracks.filter(FILTERS[filter]), own);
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
    return held;
  }

  const body = h("div", { class: "stack tracks" }, header, filters, grid.element, nothing, bar);
  const gone = h("div");

  const load = latest((/** @type {{  tracks: Track[], person: number | null }} */ reply, own) => {
    if (signal.aborted) return false;
    const now = personWith(reply.person);
    if (now && (kind === "group" || now.id !== id)) {
      if (!own)
        toast(kind === "group" ? `That group is now ${now.name}` : `${lastName} was merged into ${now.name}`);
      return location.replace(`#person/${now.id}`);
    }
    body.hidden = kind === "person" ? !now : kind === "group" && reply.tracks.length === 0;
    const back = h("a", { class: "button primary", href: "#people" }, "All people");
    const news = kind === "person" ? `${lastName} has been removed` : "That group is gone";
    const why = kind === "person" ? "" : "Its faces were ignored, regrouped or scanned again.";
    fill(gone, body.hidden && blank(news, why, back));
    if (body.hidden) return own && tracks.length > 0 ? location.replace("#people") : grid.show((tracks = []));
    [tracks, lastName] = [reply.tracks, now?.name ?? lastName];
    showHeader();
    return showTracks(own);
  });

  const keys = Object.fromEntries(actions.map(([key, , act]) => [key.toLowerCase(), onTargets(act)]));
  const escape = () => (grid.selected.length > 0 ? clear() : (location.hash = "people"));
  return {
    element: h("div", {}, body, gone),
    refresh: (own) => load(get(`tracks/${kind}/${id}`), own),
    keys: { ...keys, escape, arrowright: () => grid.element.focus() },
  };
}
