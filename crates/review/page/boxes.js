// The named boxes over the player: click one to name it, or draw one round a missed face.

import { askName } from "./dialog.js";
import { h } from "./dom.js";
import { clamp } from "./format.js";
import { colourOf, eyeAt, face, place, rectAt } from "./pictures.js";
import { edit, latest, personWith } from "./store.js";
import { standing } from "./track.js";

/** @import { Player } from "./player.js" */

const WINDOW_SECONDS = 20;
const LEAST_DRAWN_PIXELS = 12;
/** Times are rounded on their way here. */
const SLACK = 0.002;

export class Boxes {
  element = h("div", { class: "boxes", onpointerdown: (event) => this.#draw(event) });
  /** @type {Path[]} */
  #paths = [];
  /** @type {Map<Path, HTMLElement>} */
  #shown = new Map();
  #from = NaN;

  #load = latest((/** @type {Path[]} */ paths) => {
    this.#paths = paths;
    this.update();
  });

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
  }

  /** Fetches the tracks round the playhead. */
  reload() {
    this.#from = this.player.time - WINDOW_SECONDS / 4;
    return this.#load(
      `film/${this.player.film.id}/paths?from=${this.#from}&to=${this.#from + WINDOW_SECONDS}`,
    );
  }

  update() {
    const into = this.player.time - this.#from;
    if (!(into >= 0 && into < WINDOW_SECONDS * 0.8)) this.reload();
    const time = this.player.shownTime + SLACK;
    const visible = new Set(this.#paths.filter(({ start, end }) => start <= time && time < end));
    for (const [path, box] of this.#shown) {
      if (!visible.has(path)) {
        box.remove();
        this.#shown.delete(path);
      }
    }
    for (const path of visible) {
      const rect = rectAt(path.sightings, time);
      const { classList } = place(this.#shown.get(path) ?? this.#add(path), rect);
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
        "aria-label": name ? `${name}, ${standing(path)}` : `Face, ${standing(path)}`,
        onclick: () => this.#name(path),
      },
      !path.ignored && h("span", { class: name ? "name" : "name prompt" }, name ?? "Who is this?"),
    );
    box.style.setProperty("--colour", colourOf(path.person));
    this.#shown.set(path, box);
    return this.element.appendChild(box);
  }

  /** @param {Path} path */
  async #name(path) {
    this.player.pause();
    const [tracks, person, time] = [[path.id], personWith(path.person), this.player.shownTime];
    /** @type {[string, Edit][]} */
    const edits = [];
    if (person && !path.confirmed) edits.push(["Confirm", { kind: "confirm", tracks, person: person.id }]);
    if (person) edits.push(["Reject", { kind: "reject", tracks, person: person.id }]);
    edits.push(
      path.ignored ? ["Restore", { kind: "restore", tracks }] : ["Ignore", { kind: "ignore", tracks }],
    );
    if (time >= path.start + 1 / this.player.film.rate)
      edits.push(["Split here", { kind: "split_track", track: path.id, time }]);
    if (path.confirmed) edits.push(["Clear answer", { kind: "clear", tracks }]);
    const now = h(
      "p",
      { class: "quiet grow" },
      person ? `Now ${person.name}: ${standing(path)}` : `Now ${standing(path)}`,
    );
    const name = await askName("Who is this?", {
      above: h("div", { class: "row both" }, h("span", { class: "avatar" }, face(path.id)), now),
      others: edits.map(([label, change]) => [label, () => edit(change)]),
    });
    if (name) await edit({ kind: "name", tracks, name });
  }

  /** A drag draws a box; a click plays or pauses. @param {PointerEvent} down */
  #draw(down) {
    const { element, player } = this;
    if (down.target !== element || down.button !== 0 || player.source === "missing") return;
    const wasPlaying = player.playing;
    player.pause();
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
    const outline = h("div", { class: "spot" });
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => element.append(place(outline, rectTo(event)));
    element.onpointerup = element.onpointercancel = async (event) => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      const rect = rectTo(event);
      const sides = [rect.width * bounds.width, rect.height * bounds.height];
      if (event.type === "pointerup" && Math.min(...sides) >= LEAST_DRAWN_PIXELS) {
        const name = await askName("Who is in this box?");
        if (name) await edit({ kind: "draw", film: player.film.id, time: player.shownTime, rect, name });
      } else if (!wasPlaying && Math.max(...sides) < LEAST_DRAWN_PIXELS) {
        player.play();
      }
      outline.remove();
    };
  }
}
