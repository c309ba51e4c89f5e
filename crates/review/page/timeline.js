// A lane for each person, showing when they are on screen.

import { fill, h, set, svg } from "./dom.js";
import { clamp, clock, length } from "./format.js";
import { avatar, colourOf } from "./pictures.js";
import { personWith } from "./store.js";

/** @typedef {{ person: number | null, seconds: number, spans: [start: number, end: number, track: number][] }} Lane */

const SHORTEST_VIEW = 10;
const SNAP_PIXELS = 6;
const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];

export class Timeline {
  #ruler = h("div", { class: "ruler", "aria-hidden": true });
  #lanes = h("div", { class: "lanes" });
  #head = h("div", { class: "playhead" });
  /** @type {SVGElement[]} */
  #strips = [];
  #from = 0;
  #time = 0;
  #span;

  /**
   * @param {number} duration
   * @param {(time: number, lane?: Lane) => void} seek
   */
  constructor(duration, seek) {
    this.duration = this.#span = Math.max(duration, 0.1);
    this.seek = seek;
    const over = h("div", { class: "over" }, this.#head);
    this.element = h(
      "section",
      { class: "timeline", "aria-label": "Timeline" },
      this.#ruler,
      this.#lanes,
      over,
    );
    this.#ruler.addEventListener("click", (event) => seek(this.#timeAt(event)));
    this.element.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    this.#look(0, this.#span);
  }

  /** @param {Lane[]} lanes */
  show(lanes) {
    this.#strips = [];
    fill(this.#lanes, ...lanes.map((lane) => this.#row(lane)));
    this.#look(this.#from, this.#span);
  }

  /** Moves the playhead, and turns the page when it leaves the part in view. @param {number} time */
  point(time) {
    const moved = time !== this.#time;
    this.#time = time;
    if (moved && (time < this.#from || time > this.#from + this.#span))
      this.#look(time - this.#span / 10, this.#span);
    this.#head.style.left = `${((time - this.#from) / this.#span) * 100}%`;
  }

  /** @param {number} factor above 1 to look closer */
  zoom(factor, about = this.#time) {
    const span = clamp(this.#span / factor, Math.min(SHORTEST_VIEW, this.duration), this.duration);
    this.#look(about - ((about - this.#from) * span) / this.#span, span);
  }

  /** @param {number} from @param {number} span */
  #look(from, span) {
    this.#span = span;
    this.#from = clamp(from, 0, this.duration - span);
    for (const strip of this.#strips) set(strip, { viewBox: `${this.#from} 0 ${span} 1` });
    const step = TICK_STEPS.find((seconds) => span / seconds <= 9) ?? span / 8;
    const ticks = [];
    for (let at = Math.ceil(this.#from / step) * step; at < this.#from + span * 0.96; at += step) {
      const tick = h("span", {}, clock(at));
      tick.style.left = `${((at - this.#from) / span) * 100}%`;
      ticks.push(tick);
    }
    fill(this.#ruler, ...ticks);
    this.point(this.#time);
  }

  /** @param {MouseEvent} event */
  #timeAt({ clientX }) {
    const { left, width } = this.#ruler.getBoundingClientRect();
    return this.#from + ((clientX - left) / width) * this.#span;
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    if (event.ctrlKey) this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), this.#timeAt(event));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
      this.#look(this.#from + (event.deltaX / this.#ruler.clientWidth) * this.#span, this.#span);
    else return;
    event.preventDefault();
  }

  /**
   * A click beside a short appearance means that appearance; a key press means the next one.
   * @param {Lane} lane
   * @param {MouseEvent} event
   */
  #choose({ spans }, event) {
    if (event.detail === 0) return (spans.find(([start]) => start > this.#time + 0.01) ?? spans[0])[0];
    const time = this.#timeAt(event);
    if (spans.some(([start, end]) => start <= time && time < end)) return time;
    const reach = (SNAP_PIXELS / this.#ruler.clientWidth) * this.#span;
    return spans.find(([start, end]) => start - reach <= time && time < end + reach)?.[0] ?? time;
  }

  /** @param {Lane} lane */
  #row(lane) {
    const person = personWith(lane.person);
    const name = person?.name ?? "Unnamed";
    const outline = lane.spans.map(([start, end]) => `M${start} 0H${end}V1H${start}z`).join("");
    const strip = svg(
      "svg",
      { preserveAspectRatio: "none", "aria-hidden": true },
      svg("path", { d: outline }),
    );
    strip.style.color = colourOf(lane.person);
    this.#strips.push(strip);
    const onclick = (/** @type {MouseEvent} */ event) => this.seek(this.#choose(lane, event), lane);
    return h(
      "div",
      { class: "lane" },
      h(
        "a",
        { href: person ? `#person/${person.id}` : "#people" },
        avatar(person ?? { name: "?", cover: null }),
        h("span", { class: "name grow" }, name),
        h("small", { class: "quiet" }, length(lane.seconds)),
      ),
      h("button", { "aria-label": `Next appearance of ${name}`, onclick }, strip),
    );
  }
}
