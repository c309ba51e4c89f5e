// A grid of tiles that holds only the rows in sight, with selection by mouse, touch and keyboard.

import { fill, h, icon, iconButton, set } from "./dom.js";
import { clamp, count } from "./format.js";

/** @import { Child } from "./dom.js" */

const GAP = 12;
const SPARE_ROWS = 2;
let grids = 0;

/**
 * @template Item
 * @typedef {object} GridOptions
 * @property {string} label
 * @property {number} width the least width of a tile, in pixels
 * @property {number} [shape] its picture's width over height, if not 1
 * @property {number} caption the height of a tile beyond its picture's
 * @property {(item: Item) => string | number} key
 * @property {(item: Item) => string} describe for screen readers
 * @property {(item: Item) => Child[]} draw
 * @property {(item: Item) => unknown} open
 * @property {boolean} clickOpens whether a click opens an item while nothing is selected
 * @property {() => void} [onselect] without it, nothing can be selected
 * @property {AbortSignal} signal
 */

/** @template Item */
export class Grid {
  /** @type {Item[]} */
  items = [];
  /** @type {Set<string | number>} */
  #chosen = new Set();
  /** @type {Map<number, HTMLElement>} */
  #tiles = new Map();
  #id = `grid-${++grids}`;
  #cursor = 0;
  #anchor = 0;
  #columns = 1;
  #rowHeight = 1;

  /** @param {GridOptions<Item>} options */
  constructor(options) {
    this.options = options;
    this.element = h("div", {
      class: "grid",
      role: "listbox",
      tabindex: 0,
      "aria-label": options.label,
      "aria-multiselectable": Boolean(options.onselect),
      onkeydown: (event) => this.#onKey(event),
    });
    const { signal } = options;
    const sizes = new ResizeObserver(() => requestAnimationFrame(() => this.#layOut()));
    sizes.observe(this.element);
    sizes.observe(document.body);
    signal.addEventListener("abort", () => sizes.disconnect());
    addEventListener("scroll", () => this.#layOut(), { passive: true, signal });
  }

  get selected() {
    return this.items.filter((item) => this.#chosen.has(this.options.key(item)));
  }

  /** The selection or, without one, the item under the keyboard's cursor. */
  get targets() {
    const pointed = this.element.matches(":focus-visible")
      ? this.items.slice(this.#cursor, this.#cursor + 1)
      : [];
    return this.#chosen.size > 0 ? this.selected : pointed;
  }

  /**
   * @param {Item[]} items
   * @param {boolean} own false for a change from elsewhere, which moves no tile under the cursor or a selection
   * @returns {boolean} whether there is a change that it has not shown
   */
  show(items, own = true) {
    if (!own && (document.activeElement === this.element || this.#chosen.size > 0))
      return JSON.stringify(items) !== JSON.stringify(this.items);
    this.items = items;
    this.#cursor = clamp(this.#cursor, 0, items.length - 1);
    this.#tiles.clear();
    set(fill(this.element), { hidden: items.length === 0 });
    this.select(this.selected);
    return false;
  }

  /** @param {Item[]} items */
  select(items) {
    this.#chosen = new Set(items.map(this.options.key));
    this.#changed();
  }

  #changed() {
    if (!this.options.onselect) this.#chosen.clear();
    this.element.classList.toggle("selecting", this.#chosen.size > 0);
    this.#layOut();
    this.options.onselect?.();
  }

  #layOut() {
    const { top, width } = this.element.getBoundingClientRect();
    if (width === 0) return;
    const columns = (this.#columns = Math.max(1, Math.floor((width + GAP) / (this.options.width + GAP))));
    const side = (width + GAP) / columns - GAP;
    const rowHeight = (this.#rowHeight = side / (this.options.shape ?? 1) + this.options.caption + GAP);
    this.element.style.height = `${Math.ceil(this.items.length / columns) * rowHeight}px`;
    const first = Math.max(0, Math.floor(-top / rowHeight) - SPARE_ROWS) * columns;
    const end = Math.min(
      this.items.length,
      (Math.ceil((innerHeight - top) / rowHeight) + SPARE_ROWS) * columns,
    );
    for (const [index, tile] of this.#tiles) {
      if (index < first || index >= end) {
        tile.remove();
        this.#tiles.delete(index);
      }
    }
    for (let index = first; index < end; index++) {
      const tile = this.#tiles.get(index) ?? this.#addTile(index);
      tile.style.width = `${side}px`;
      tile.style.translate = `${(index % columns) * (side + GAP)}px ${Math.floor(index / columns) * rowHeight}px`;
      tile.classList.toggle("cursor", index === this.#cursor);
      set(tile, { "aria-selected": this.#chosen.has(this.options.key(this.items[index])) });
    }
    set(this.element, { "aria-activedescendant": this.#tiles.get(this.#cursor)?.id });
  }

  /** @param {number} index */
  #addTile(index) {
    const item = this.items[index];
    const tick = h("span", { class: "tick" }, icon("check"));
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      const ticked = event.composedPath().includes(tick) || event.ctrlKey || event.metaKey;
      this.#cursor = index;
      if (event.shiftKey) this.#extend();
      else if (ticked || this.#chosen.size > 0 || !this.options.clickOpens) this.#toggle();
      else this.options.open(item);
    };
    const position = { "aria-posinset": index + 1, "aria-setsize": this.items.length };
    const attributes = { id: `${this.#id}-${index}`, class: "tile", role: "option", ...position, onclick };
    const tile = h(
      "div",
      { ...attributes, "aria-label": this.options.describe(item) },
      ...this.options.draw(item),
      this.options.onselect && tick,
    );
    if (!this.options.clickOpens) tile.addEventListener("dblclick", () => this.options.open(item));
    this.#tiles.set(index, tile);
    return this.element.appendChild(tile);
  }

  #toggle() {
    const key = this.options.key(this.items[this.#cursor]);
    if (!this.#chosen.delete(key)) this.#chosen.add(key);
    this.#anchor = this.#cursor;
    this.#changed();
  }

  #extend() {
    const range = this.items.slice(
      Math.min(this.#anchor, this.#cursor),
      Math.max(this.#anchor, this.#cursor) + 1,
    );
    for (const item of range) this.#chosen.add(this.options.key(item));
    this.#changed();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const [row, all] = [this.#columns, this.items.length];
    /** @type {Record<string, number>} */
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row, Home: -all, End: all };
    if (event.key in steps && !event.altKey) this.#move(steps[event.key], event.shiftKey);
    else if (event.key === " ") this.#toggle();
    else if (event.key === "Enter") this.options.open(this.items[this.#cursor]);
    else if (event.key === "a" && (event.ctrlKey || event.metaKey)) this.select(this.items);
    else return;
    event.preventDefault();
  }

  /** @param {number} step @param {boolean} extend */
  #move(step, extend) {
    this.#cursor = clamp(this.#cursor + step, 0, this.items.length - 1);
    const top =
      this.element.getBoundingClientRect().top + Math.floor(this.#cursor / this.#columns) * this.#rowHeight;
    const bars = 90;
    scrollBy(0, top - clamp(top, bars, innerHeight - bars - this.#rowHeight));
    if (extend) this.#extend();
    else this.#anchor = this.#cursor;
    this.#layOut();
  }
}

/**
 * Fills the bar of things to do with a selection, or hides it.
 * @param {HTMLElement} bar
 * @param {number} selected
 * @param {string} noun
 * @param {() => void} clear
 * @param {Child[]} actions
 */
export function showSelection(bar, selected, noun, clear, ...actions) {
  set(bar, { class: "selection", role: "toolbar", "aria-label": "Selection", hidden: selected === 0 });
  fill(
    bar,
    iconButton("close", "Clear the selection", clear),
    h("strong", {}, count(selected, noun)),
    ...actions,
  );
}
