// The project as the server last described it. Nothing is shown as done before the server has saved it.

import { get, post } from "./api.js";
import { button } from "./dom.js";
import { length } from "./format.js";
import { report, toast } from "./toast.js";

const POLL_MILLISECONDS = 1000;

/** @type {State} */
export let state = await get("state");
let people = new Map(state.people.map((person) => [person.id, person]));

/** Fires `change` after every edit, here or elsewhere, and `online` and `offline` at each poll. */
export const events = new EventTarget();

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @param {State} next */
function adopt(next) {
  if (next.revision <= state.revision) return;
  state = next;
  people = new Map(state.people.map((person) => [person.id, person]));
  events.dispatchEvent(new Event("change"));
}

/** @param {number | null} id */
export function personWith(id) {
  return id === null ? undefined : people.get(id);
}

/** The person who has a name, however it is spelled. @param {string} name */
export async function personCalled(name) {
  return personWith(await get(`person?name=${encodeURIComponent(name)}`));
}

/** @param {number} id */
export function filmWith(id) {
  return state.films.find((film) => film.id === id);
}

/**
 * Sends changes in the order they were made, and says what became of each.
 * @param {string} path
 * @param {() => object | number | undefined} body asked for when its turn comes; nothing is sent without one
 * @returns {Promise<boolean>} whether it was saved
 */
function send(path, body) {
  const sent = queue.then(async () => {
    const content = body();
    if (content === undefined) return false;
    try {
      /** @type {{ done: string | null, state: State }} */
      const { done, state: next } = await post(path, content);
      const gained = next.seconds.named - state.seconds.named;
      const gain = gained >= 1 ? ` · ${length(gained)} more named` : "";
      adopt(next);
      if (done === null) toast("Nothing to change");
      else if (path === "undo") toast(`Undone: ${done}`, { action: button("Redo", redo) });
      else
        toast(`Saved: ${done}${gain}`, { action: button("Undo", () => send("undo", () => next.undo?.id)) });
      return true;
    } catch (error) {
      report(error);
      return false;
    }
  });
  queue = sent;
  return sent;
}

/** @param {Edit} change */
export function edit(change) {
  return send("edit", () => change);
}

/** @param {File} file */
export function importCast(file) {
  return send(`cast?name=${encodeURIComponent(file.name)}`, () => file);
}

export function undo() {
  return send("undo", () => state.undo?.id);
}

export function redo() {
  return send("redo", () => state.redo?.id);
}

/** The share of the screen time that has a name. */
export function namedShare() {
  return state.seconds.named / state.seconds.all || 0;
}

/** Follows edits made in another tab or by a command. */
export function follow() {
  let asking = false;
  const poll = async () => {
    if (document.hidden || asking) return;
    asking = true;
    try {
      const revision = await get("revision");
      await queue;
      if (revision > state.revision) adopt(await get("state"));
      events.dispatchEvent(new Event("online"));
    } catch {
      events.dispatchEvent(new Event("offline"));
    }
    asking = false;
  };
  setInterval(poll, POLL_MILLISECONDS);
  document.addEventListener("visibilitychange", poll);
}

/**
 * A loader that drops a reply when a later request has been made.
 * @template T
 * @param {(reply: T) => void} show
 */
export function latest(show) {
  let turn = 0;
  return async (/** @type {string} */ path) => {
    const mine = ++turn;
    const reply = await get(path);
    if (mine === turn) show(reply);
  };
}
