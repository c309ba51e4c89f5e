// Faces, stills and the boxes drawn on them.

import { h } from "./dom.js";
import { clock } from "./format.js";
import { filmWith, state } from "./store.js";

const LINGER_MILLISECONDS = 300;

/** A colour that a person keeps in every view. @param {number | null} person */
export function colourOf(person) {
  return person === null ? "#9aa0ab" : `oklch(0.72 0.15 ${(person * 137.508 + 130) % 360})`;
}

/**
 * One of a track's faces; the first is its best. Someone without a face is shown whole.
 * @param {number} track
 */
export function face(track, index = 0, alt = "") {
  return h("img", {
    class: "face",
    src: `face/${track}/${index}?${state.generation}`,
    alt,
    draggable: "false",
  });
}

/** @param {{ name: string, cover: number | null }} person */
export function avatar({ name, cover }) {
  const initial = h("span", { class: "initial", "aria-hidden": true }, [...name][0]);
  return h("span", { class: "avatar" }, cover === null ? initial : face(cover));
}

/**
 * @param {HTMLElement} element
 * @param {Rect} rect
 */
export function place(element, { x, y, width, height }) {
  const [left, top, wide, high] = [x, y, width, height].map((share) => `${share * 100}%`);
  Object.assign(element.style, { left, top, width: wide, height: high });
  return element;
}

/** The box at a time: between sightings it moves evenly. @param {Sighting[]} sightings @param {number} time */
export function rectAt(sightings, time) {
  const next = sightings.findIndex((sighting) => sighting.time >= time);
  if (next <= 0) return sightings[next === 0 ? 0 : sightings.length - 1].rect;
  const [from, to] = [sightings[next - 1], sightings[next]];
  const share = (time - from.time) / (to.time - from.time);
  const mix = (/** @type {keyof Rect} */ side) => from.rect[side] + (to.rect[side] - from.rect[side]) * share;
  return { x: mix("x"), y: mix("y"), width: mix("width"), height: mix("height") };
}

/** The eye that `rectAt` refers to. @param {Sighting[]} sightings @param {number} time */
export function eyeAt(sightings, time) {
  return (sightings.find((sighting) => sighting.time >= time) ?? sightings[sightings.length - 1]).eye;
}

/** @param {number} track */
export function stillAddress(track) {
  return `still/${track}?${state.generation}`;
}

/** @param {number} film @param {number} time */
export function frameAddress(film, time, eye = "left") {
  return `film/${film}/frame?time=${time}&eye=${eye}`;
}

/** A frame of the film's shape. @param {number} film @param {Node[]} children */
export function screen(film, ...children) {
  const { width, height } = filmWith(film) ?? { width: 16, height: 9 };
  const element = h("div", { class: "screen" }, ...children);
  element.style.setProperty("--shape", String(width / height));
  return element;
}

/** The frame that a track is in, with a box round the face or else the person. @param {Setting} track */
export function setting({ id, film, still, faceless, whole }, sharpen = false) {
  const picture = h("img", { src: stillAddress(id), alt: `The frame at ${clock(still.time)}` });
  // The still is small. If the user lingers, the film has a sharper one.
  setTimeout(
    () => sharpen && picture.isConnected && swapIn(picture, frameAddress(film, still.time, still.eye)),
    LINGER_MILLISECONDS,
  );
  return screen(film, picture, place(h("div", { class: "spot" }), faceless ? whole : still.rect));
}

/**
 * Loads a picture out of sight, then shows it. One that cannot be had leaves the last in place.
 * @param {HTMLImageElement} picture
 * @param {string} address
 */
async function swapIn(picture, address) {
  const loaded = await h("img", { src: address })
    .decode()
    .then(
      () => true,
      () => false,
    );
  if (loaded) picture.src = address;
  return loaded;
}

/**
 * Shows frames of a film in a picture. While one loads, only the last of those asked for is kept.
 * @param {HTMLImageElement} picture
 * @param {(time: number) => string} address
 * @param {(time: number) => void} onshown
 * @param {() => unknown} onfailed
 */
export function frameLoader(picture, address, onshown, onfailed) {
  /** @type {number | null} */
  let wanted = null;
  let busy = false;
  return async (/** @type {number} */ time) => {
    wanted = time;
    if (busy) return;
    busy = true;
    while (wanted !== null) {
      const next = wanted;
      wanted = null;
      if (await swapIn(picture, address(next))) onshown(next);
      else onfailed();
    }
    busy = false;
  };
}

/**
 * Adds faces from the film to a strip, for a track of which the scan kept few.
 * @param {HTMLElement} strip
 * @param {Setting} track
 */
export async function addCloseUps(strip, { id, start, end, faces }) {
  await new Promise((resolve) => setTimeout(resolve, LINGER_MILLISECONDS));
  for (const share of [0.15, 0.85].slice(Math.max(0, faces.length - 1))) {
    const picture = h("img", { class: "face", alt: "" });
    if (!strip.isConnected || !(await swapIn(picture, `close-up/${id}/${start + share * (end - start)}`)))
      return;
    strip.append(picture);
  }
}

/** A link to a moment in the player. @param {number} film @param {number} time */
export function whereIs(film, time) {
  const name = state.films.length > 1 ? `${filmWith(film)?.name}, ` : "";
  return h("a", { href: `#film/${film}/${time}` }, `${name}${clock(time)}`);
}
