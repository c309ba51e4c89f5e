// The player with its boxes, above the timeline.

import { get } from "./api.js";
import { Boxes } from "./boxes.js";
import { blank, fill, h, icon, iconButton, set } from "./dom.js";
import { clock } from "./format.js";
import { missingNotice } from "./missing.js";
import { screen, stillAddress } from "./pictures.js";
import { Player } from "./player.js";
import { filmWith, latest, state } from "./store.js";
import { Timeline } from "./timeline.js";
import { toast } from "./toast.js";

/** @import { Source } from "./player.js" */
/** @import { Lane } from "./timeline.js" */

const JUMP_SECONDS = 5;
/** Safari refuses to change the address more than 100 times in 30 seconds. */
const ADDRESS_MILLISECONDS = 400;

/** Where the player was left, to return there from another view. */
let left = { film: NaN, time: 0 };

/**
 * Keeps the player's place in the address, for Back, a reload and a bookmark.
 * @param {AbortSignal} signal
 */
function placeKeeper(signal) {
  let resting = false;
  let entry = location.hash;
  return function keep() {
    const address = `#film/${left.film}/${Number(left.time.toFixed(3))}`;
    // The address changes a moment before the view does.
    if (resting || signal.aborted || location.hash !== entry || address === entry) return;
    history.replaceState(null, "", (entry = address));
    resting = true;
    setTimeout(() => ((resting = false), keep()), ADDRESS_MILLISECONDS);
  };
}

/** @param {Film} film */
function filmChooser(film) {
  if (state.films.length === 1) return false;
  const options = state.films.map(({ id, name }) =>
    h("option", { value: id, selected: id === film.id }, name),
  );
  return h(
    "select",
    { "aria-label": "Film", onchange: ({ target }) => (location.hash = `film/${target.value}`) },
    ...options,
  );
}

/**
 * @param {Film} film
 * @param {Source} source
 * @param {() => void} onfailed
 * @param {AbortSignal} signal
 */
function theatre(film, source, onfailed, signal) {
  const missing = source === "missing";
  const player = new Player(film, source, update, onfailed, signal);
  const keepPlace = placeKeeper(signal);
  const boxes = new Boxes(player);
  const timeline = new Timeline(film.duration, seek);
  /** @type {Lane[]} */
  let lanes = [];

  /** @param {number} time @param {Lane} [lane] */
  async function seek(time, lane) {
    if (!missing) return player.seek(time);
    const spans = lane?.spans ?? lanes.flatMap((one) => one.spans);
    if (spans.length === 0) return;
    const away = (/** @type {number[]} */ [start, end]) => Math.max(start - time, time - end + 0.01);
    const [, , id] = spans.reduce((best, span) => (away(span) < away(best) ? span : best));
    /** @type {Setting} */
    const track = await get(`track/${id}`);
    player.showStill(stillAddress(id), track.still.time);
  }

  const play = set(
    iconButton("play", "Play", () => player.toggle()),
    { disabled: missing },
  );
  const sound = iconButton("sound", "Mute", () => {
    player.video.muted = !player.video.muted;
    set(fill(sound, icon(player.video.muted ? "muted" : "sound")), { "aria-pressed": player.video.muted });
  });
  const now = h("span", { class: "clock" });
  const slider = h("input", {
    type: "range",
    class: "grow",
    max: film.duration,
    step: "any",
    "aria-label": "Position",
  });
  slider.addEventListener("input", () => seek(slider.valueAsNumber));

  function update() {
    if (signal.aborted) return;
    left = { film: film.id, time: player.time };
    keepPlace();
    const label = player.playing ? "Pause" : "Play";
    if (play.title !== label)
      set(fill(play, icon(player.playing ? "pause" : "play")), { title: label, "aria-label": label });
    const text = `${clock(player.time)} / ${clock(film.duration)}`;
    if (now.textContent !== text) set(slider, { "aria-valuetext": (now.textContent = text) });
    slider.valueAsNumber = player.time;
    timeline.point(player.time);
    boxes.update();
  }

  const [zoomIn, zoomOut] = [() => timeline.zoom(2), () => timeline.zoom(0.5)];
  const zooms = [iconButton("minus", "Zoom out", zoomOut), iconButton("plus", "Zoom in", zoomIn)];
  const hint = `Click a box or a person to name them. Drag round a face that has no box.${film.stereo ? " This is the left eye." : ""}`;
  const notice = h("div", { hidden: !missing });
  if (missing) missingNotice(film.id).then((element) => fill(notice, element));
  const stage = h(
    "div",
    { class: "stage" },
    screen(film.id, player.video, player.picture, boxes.element),
    h("div", { class: "row controls" }, play, now, slider, !missing && sound, ...zooms, filmChooser(film)),
  );
  const step = (/** @type {number} */ seconds) => () => seek(player.time + seconds);
  const frame = (/** @type {number} */ frames) => () => (
    player.pause(),
    seek(player.time + frames / film.rate)
  );
  return {
    parts: [
      h("h1", { class: "unseen" }, film.name),
      notice,
      stage,
      timeline.element,
      !missing && h("p", { class: "quiet" }, hint),
    ],
    keys: {
      " ": () => player.toggle(),
      arrowleft: step(-JUMP_SECONDS),
      arrowright: step(JUMP_SECONDS),
      ",": frame(-1),
      ".": frame(1),
      "+": zoomIn,
      "=": zoomIn,
      "-": zoomOut,
    },
    source,
    player,
    seek,
    /** @param {Lane[]} next */
    show(next) {
      timeline.show((lanes = next));
      boxes.reload();
    },
  };
}

/**
 * @param {number} id
 * @param {number} time NaN for where it was left, or else its first face
 * @param {AbortSignal} signal
 * @returns {View}
 */
export function filmView(id, time, signal) {
  const film = filmWith(id) ?? filmWith(left.film) ?? state.films.at(0);
  if (!film) return { element: blank("No film yet", "Add one with castlist scan."), refresh() {} };
  const start = film.id !== id && film.id === left.film ? left.time : time;
  /** @type {ReturnType<typeof theatre> | undefined} */
  let opened;
  let closing = new AbortController();
  signal.addEventListener("abort", () => closing.abort());

  async function onfailed() {
    const failed = opened;
    await view.refresh(true);
    if (opened === failed && !signal.aborted)
      toast("FFmpeg could not read this part of the film.", { failed: true });
  }

  const load = latest((/** @type {{ source: Source, lanes: Lane[] }} */ { source, lanes }) => {
    if (signal.aborted) return;
    if (opened?.source === source) return opened.show(lanes);
    // A film often opens on black: start at the first face of whoever is seen most.
    const at = opened?.player.time ?? (Number.isNaN(start) ? (lanes[0]?.spans[0][0] ?? 0) : start);
    closing.abort();
    closing = new AbortController();
    opened = theatre(film, source, onfailed, closing.signal);
    view.keys = opened.keys;
    fill(view.element, ...opened.parts);
    opened.show(lanes);
    opened.seek(at);
  });
  /** @type {View} */
  const view = {
    element: h("div", { class: "film" }),
    refresh() {
      if (filmWith(film.id)) return load(get(`film/${film.id}`));
      closing.abort();
      view.keys = {};
      return void fill(view.element, blank(`${film.name} is no longer in the project`, ""));
    },
    repeating: ["arrowleft", "arrowright", ",", ".", "+", "=", "-"],
  };
  return view;
}
