// The search for shots by who is in them and by their scale. The search is kept in the address.

import { get, post } from "./api.js";
import { openDialog } from "./dialog.js";
import { blank, button, fill, h, icon, offer, set } from "./dom.js";
import { startExport } from "./downloads.js";
import { clock, count, length } from "./format.js";
import { Grid } from "./grid.js";
import { missingNotice } from "./missing.js";
import { askName } from "./name-field.js";
import { avatar, frameAddress, screen, stillAddress, whereIs } from "./pictures.js";
import { Player } from "./player.js";
import { filmWith, latest, personCalled, personWith, state } from "./store.js";
import { toast } from "./toast.js";

const SCALES = { close: "Close", medium: "Medium", wide: "Wide" };

/** @param {Shot} shot */
function pictureOf({ film, start, end, track }) {
  return track === null ? frameAddress(film, (start + end) / 2) : stillAddress(track);
}

/** @param {Shot} shot */
function castOf({ people, track }) {
  return people.map((id) => personWith(id)?.name).join(", ") || (track === null ? "Nobody" : "Unnamed");
}

/** @param {Shot} shot */
function factsOf({ film, start, end, scale }) {
  const name = state.films.length > 1 && filmWith(film)?.name;
  return [clock(start), length(end - start), scale, name].filter(Boolean).join(" · ");
}

/** Plays a shot in a dialog, and stops on its last frame. @param {Shot} shot */
async function play(shot) {
  const film = /** @type {Film} */ (filmWith(shot.film));
  const { source } = await get(`film/${film.id}/file`);
  const last = shot.end - 1 / film.rate;
  const closing = new AbortController();
  const notice = h("div", { hidden: true });

  function stopAtEnd() {
    if (!player.playing || player.time < last) return;
    player.pause();
    player.seek(last);
  }

  async function showStill() {
    const missing = await missingNotice(film.id, () => (dialog.close(), play(shot)));
    if (!missing) return toast("FFmpeg could not read this shot.", { failed: true });
    set(fill(notice, missing), { hidden: false });
    player.showStill(pictureOf(shot), shot.start);
    again.disabled = true;
  }

  const player = new Player(film, source, stopAtEnd, showStill, closing.signal);
  const start = () => (player.seek(shot.start), player.play());
  const again = button("Play again", start);
  const where = h(
    "p",
    { class: "quiet grow" },
    "At ",
    whereIs(film.id, shot.start),
    ` for ${length(shot.end - shot.start)}`,
  );
  const stage = screen(film.id, player.video, player.picture);
  const dialog = openDialog(castOf(shot), notice, stage, h("div", { class: "row" }, where, again));
  dialog.classList.add("wide");
  dialog.addEventListener("close", () => closing.abort());
  player.showStill(pictureOf(shot), shot.start);
  if (source === "missing") await showStill();
  else start();
}

/**
 * @param {URLSearchParams} search
 * @param {AbortSignal} signal
 * @returns {View}
 */
export function shotsView(search, signal) {
  const [filters, found, nothing] = [
    h("div", { class: "row filters" }),
    h("span", { class: "quiet grow" }),
    h("div"),
  ];
  const exports = h("div", { class: "row options" });
  const handles = h("input", { type: "number", min: 0, step: "any", value: 0, required: true });

  /** @type {Grid<Shot>} */
  const grid = new Grid({
    label: "Shots",
    width: 160,
    shape: 16 / 9,
    caption: 46,
    clickOpens: true,
    key: (shot) => `${shot.film} ${shot.start}`,
    describe: (shot) => `${castOf(shot)}, at ${factsOf(shot)}`,
    draw: (shot) => [
      h("img", { class: "shot", src: pictureOf(shot), alt: "", draggable: "false" }),
      h("strong", { class: "name", title: castOf(shot) }, castOf(shot)),
      h("small", { class: "quiet clip", title: factsOf(shot) }, factsOf(shot)),
    ],
    open: play,
    signal,
  });

  const ids = (/** @type {string} */ key) => search.getAll(key).map(Number);
  const filter = () => ({
    film: ids("film").at(0),
    with: ids("with"),
    without: ids("without"),
    scales: search.getAll("scale"),
  });

  /** Adds a value to the search, or takes it out. @param {string} key @param {string} value */
  function toggle(key, value) {
    if (search.has(key, value)) search.delete(key, value);
    else if (value) search.append(key, value);
    history.replaceState(null, "", `#shots/${search}`);
    return refresh(true);
  }

  /** @param {"with" | "without"} key @param {string} label */
  function peopleFilter(key, label) {
    const chips = ids(key).map((id) => {
      const person = personWith(id) ?? { name: "Someone who is gone", cover: null };
      const attributes = {
        class: "chip",
        "aria-label": `Remove: ${key} ${person.name}`,
        onclick: () => toggle(key, `${id}`),
      };
      return h(
        "button",
        attributes,
        avatar(person),
        h("span", { class: "name" }, person.name),
        icon("close"),
      );
    });
    const add = async () => {
      const name = await askName(`Shots ${key}`, { known: true });
      const person = name && (await personCalled(name));
      if (person && !search.has(key, `${person.id}`)) await toggle(key, `${person.id}`);
    };
    return h("div", { class: "row" }, button(label, add), ...chips);
  }

  function showFilters() {
    const focused = filters.contains(document.activeElement) && document.activeElement?.textContent;
    const scales = Object.entries(SCALES).map(([scale, label]) =>
      set(
        button(label, () => toggle("scale", scale)),
        { "aria-pressed": search.has("scale", scale) },
      ),
    );
    const film = offer(
      h("select", { "aria-label": "Film" }),
      "All films",
      state.films,
      search.get("film") ?? "",
    );
    film.addEventListener("change", () => (search.delete("film"), toggle("film", film.value)));
    const people = [peopleFilter("with", "With…"), peopleFilter("without", "Without…")];
    fill(filters, ...people, h("div", { class: "row" }, ...scales), state.films.length > 1 && film);
    const controls = /** @type {NodeListOf<HTMLElement>} */ (filters.querySelectorAll("button, select"));
    [...controls].find((control) => control.textContent === focused)?.focus();
  }

  const load = latest((/** @type {Shot[]} */ shots, own) => {
    fill(
      found,
      `${count(shots.length, "shot")}, ${length(shots.reduce((sum, { start, end }) => sum + end - start, 0))}`,
    );
    fill(nothing, shots.length === 0 && blank("No such shot", "Take something out of the search."));
    exports.hidden = shots.length === 0;
    return grid.show(shots, own);
  });

  /** @param {boolean} own */
  function refresh(own) {
    showFilters();
    const stale = [...ids("with"), ...ids("without")].some((id) => !personWith(id));
    return load(stale ? Promise.resolve([]) : post("shots", filter()), own);
  }

  get("formats").then((/** @type {{ formats: Format[] }} */ { formats }) => {
    const buttons = formats
      .filter((format) => format.takesHandles || format.id === "shots")
      .map((format) => {
        const run = () =>
          handles.reportValidity() && startExport(format, { ...filter(), handles: handles.valueAsNumber });
        return set(button(format.title, run), { title: format.description });
      });
    fill(exports, h("label", {}, "Export, with handles (s)", handles), ...buttons);
  });

  const heading = h("header", { class: "row heading" }, h("h1", {}, "Shots"), found);
  return {
    element: h("div", { class: "stack shots" }, heading, filters, exports, grid.element, nothing),
    refresh,
    keys: { arrowright: () => grid.element.focus() },
  };
}
