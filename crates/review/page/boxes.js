// The named boxes over the player: click a head or a body to name it, or draw one round a missed face.

import { get } from "./api.js";
import { h } from "./dom.js";
import { clamp } from "./format.js";
import { askName } from "./name-field.js";
import { colourOf, eyeAt, face, place, rectAt } from "./pictures.js";
import { edit, latest, personWith } from "./store.js";
import { standing } from "./track.js";

/** @import { Player } from "./player.js" */

const WINDOW_SECONDS = 20;
const LEAST_DRAWN_PIXELS = 12;
/** Times are rounded on their way here. */
const SLACK = 0.002;

/** @param {Rect} rect @param {number[]} point */
function contains({ x, y, width, height }, [across, down]) {
  return across >= x && across <= x + width && down >= y && down <= y + height;
}

/**
 * What can be said of a track besides its name.
 * @param {Path & { time: number }} path
 * @param {Film} film
 */
function answersTo(path, film) {
  const [tracks, person] = [[path], personWith(path.person)];
  /** @type {[string, Edit][]} */
  const edits = [];
  if (person && !path.confirmed) edits.push(["Confirm", { kind: "confirm", tracks, person: person.id }]);
  if (person) edits.push(["Reject", { kind: "reject", tracks, person: person.id }]);
  for (const id of path.rejected)
    edits.push([`Take back “not ${personWith(id)?.name}”`, { kind: "unreject", tracks, person: id }]);
  edits.push(
    path.ignored ? ["Restore", { kind: "restore", tracks }] : ["Ignore", { kind: "ignore", tracks }],
  );
  if (path.time >= path.start + 1 / film.rate - SLACK)
    edits.push(["Split here", { kind: "split_track", track: path.id, time: path.time }]);
  if (path.version > 0) edits.push(["Clear answer", { kind: "clear", tracks }]);
  return edits;
}

export class Boxes {
  /** @type {HTMLElement} */
  element = h("div", {
    class: "boxes",
    onpointerdown: (event) => this.#draw(event),
    onclick: (event) => event.target === this.element && this.#onclick?.(),
  });
  /** What the press that is under way does if it ends as a click. @type {(() => unknown) | null} */
  #onclick = null;
  /** @type {Path[]} */
  #paths = [];
  /** @type {Map<Path, [head: HTMLElement, body: HTMLElement]>} */
  #shown = new Map();
  #from = NaN;

  #load = latest((/** @type {Path[]} */ paths) => {
    const focused = [...this.#shown].find(([, [head]]) => head === document.activeElement)?.[0];
    this.#paths = paths;
    this.update();
    for (const [path, [head]] of this.#shown) if (path.id === focused?.id) head.focus();
  });

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
  }

  /** Fetches the tracks round the playhead. */
  reload() {
    this.#from = this.player.time - WINDOW_SECONDS / 4;
    return this.#load(
      get(`film/${this.player.film.id}/paths?from=${this.#from}&to=${this.#from + WINDOW_SECONDS}`),
    );
  }

  update() {
    const into = this.player.time - this.#from;
    if (!(into >= 0 && into < WINDOW_SECONDS * 0.8)) this.reload();
    const time = this.player.shownTime + SLACK;
    const visible = new Set(this.#paths.filter(({ start, end }) => start <= time && time < end));
    for (const [path, boxes] of this.#shown) {
      if (!visible.has(path)) {
        boxes.forEach((box) => box.remove());
        this.#shown.delete(path);
      }
    }
    for (const path of visible) {
      const rect = rectAt(path.sightings, time);
      const [head, body] = this.#shown.get(path) ?? this.#add(path);
      if (path.body.length > 0) place(body, rectAt(path.body, time));
      const { classList } = place(head, rect);
      classList.toggle("faceless", !path.faceSpans.some(([start, end]) => start <= time && time < end));
      classList.toggle("low", rect.y + rect.height > 0.92);
      classList.toggle("other-eye", eyeAt(path.sightings, time) === "right");
    }
  }

  /** @param {Path} path */
  #add(path) {
    const name = personWith(path.person)?.name;
    const box = h(
      "button",
      {
        class: `box${path.confirmed ? " confirmed" : ""}${path.ignored ? " ignored" : ""}`,
        title: standing(path),
        "aria-label": name
          ? `${name}, ${standing(path)}`
          : `${path.faceless ? "Person" : "Face"}, ${standing(path)}`,
        onclick: () => this.#name(path),
      },
      !path.ignored && h("span", { class: name ? "name" : "name prompt" }, name ?? "Who is this?"),
    );
    /** @type {[HTMLElement, HTMLElement]} */
    const boxes = [box, h("div", { class: "whole", hidden: path.body.length === 0 })];
    for (const { style } of boxes) style.setProperty("--colour", colourOf(path.person));
    this.#shown.set(path, boxes);
    this.element.append(...boxes);
    return boxes;
  }

  /** The person at a point. Where bodies overlap, it is the one whose head is nearest above it. @param {number[]} point */
  #personAt(point) {
    const time = this.player.shownTime;
    const aside = (/** @type {Path} */ { sightings }) => {
      const { x, width } = rectAt(sightings, time);
      return Math.abs(point[0] - x - width / 2) / width;
    };
    const there = [...this.#shown.keys()].filter(
      ({ body }) => body.length > 0 && contains(rectAt(body, time), point),
    );
    return there.sort((a, b) => aside(a) - aside(b)).at(0);
  }

  /** @param {Path} path */
  async #name(path) {
    // The moment is that of the box which was clicked; pausing may show a later one.
    const seen = { ...path, time: this.player.shownTime };
    this.player.pause();
    const person = personWith(path.person);
    const now = h(
      "p",
      { class: "quiet grow" },
      person ? `Now ${person.name}: ${standing(path)}` : `Now ${standing(path)}`,
    );
    const name = await askName("Who is this?", {
      above: h("div", { class: "row both" }, h("span", { class: "avatar" }, face(path.id)), now),
      others: answersTo(seen, this.player.film).map(([label, change]) => [label, () => edit(change)]),
    });
    if (name) await edit({ kind: "name", tracks: [seen], name });
  }

  /** A drag draws a box. A click names the person there, or else plays or pauses. @param {PointerEvent} down */
  #draw(down) {
    const { element, player } = this;
    if (down.target !== element || down.button !== 0) return;
    const bounds = element.getBoundingClientRect();
    const at = (/** @type {PointerEvent} */ { clientX, clientY }) => [
      clamp((clientX - bounds.left) / bounds.width, 0, 1),
      clamp((clientY - bounds.top) / bounds.height, 0, 1),
    ];
    const rectTo = (/** @type {PointerEvent} */ event) => {
      const [[x, y], [toX, toY]] = [at(down), at(event)];
      return {
        x: Math.min(x, toX),
        y: Math.min(y, toY),
        width: Math.abs(toX - x),
        height: Math.abs(toY - y),
      };
    };
    const [wasPlaying, person] = [player.playing, this.#personAt(at(down))];
    this.#onclick = person ? () => this.#name(person) : () => wasPlaying || player.play();
    player.pause();
    if (player.source === "missing") return;
    const outline = h("div", { class: "spot" });
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => element.append(place(outline, rectTo(event)));
    element.onpointerup = element.onpointercancel = async (event) => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      const [rect, time] = [rectTo(event), player.shownTime];
      const sides = [rect.width * bounds.width, rect.height * bounds.height];
      if (Math.max(...sides) >= LEAST_DRAWN_PIXELS) this.#onclick = null;
      if (event.type === "pointerup" && Math.min(...sides) >= LEAST_DRAWN_PIXELS) {
        const name = await askName("Who is in this box?");
        if (name) await edit({ kind: "draw", film: player.film.id, time, rect, name });
      }
      outline.remove();
    };
  }
}
