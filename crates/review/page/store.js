// The project as the server last described it. Nothing is shown as done before the server has saved it.

import { get, post, Refusal } from "./api.js";
import { askToReplace, openDialog } from "./dialog.js";
import { button, h } from "./dom.js";
import { length } from "./format.js";
import { report, toast } from "./toast.js";

const POLL_MILLISECONDS = 1000;

/** @type {State} */
export let state = await get("state");
let people = new Map(state.people.map((person) => [person.id, person]));

/** Fires `change` after an edit here, `elsewhere` after any other, and `online` and `offline` at each poll. */
export const events = new EventTarget();

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** How many edits this page has sent. */
export let editCount = 0;

/** @param {State} next @param {"change" | "elsewhere"} event */
function adopt(next, event) {
  if (next.revision > state.revision) {
    state = next;
    people = new Map(state.people.map((person) => [person.id, person]));
  } else if (event === "elsewhere") return;
  events.dispatchEvent(new Event(event));
}

/** Shows the project as it is now, whatever a view was holding still. */
export async function catchUp() {
  adopt(await get("state"), "change");
}

/** @param {number | null} id */
export function personWith(id) {
  return id === null ? undefined : people.get(id);
}

/** The person who has a name, however it is spelled. @param {string} name */
export async function personCalled(name) {
  return personWith(await get(`person?name=${encodeURIComponent(name)}`));
}

/** The attributes that anyone has. */
export function attributeNames() {
  return [...new Set(state.people.flatMap((person) => Object.keys(person.attributes)))].sort();
}

/** @param {number} id */
export function filmWith(id) {
  return state.films.find((film) => film.id === id);
}

/**
 * Sends a change, and says what became of it.
 * @param {string} path
 * @param {object | number} body
 * @returns {Promise<boolean>} whether it was saved
 */
async function save(path, body) {
  try {
    /** @type {{ done: string | null, notes?: string[], state: State }} */
    const { done, notes = [], state: next } = await post(path, body);
    const gained = next.seconds.named - state.seconds.named;
    const gain = gained >= 1 ? ` · ${length(gained)} more named` : "";
    adopt(next, "change");
    const [verb, label, back] =
      path === "undo"
        ? ["Undone", "Redo", next.redo]
        : [path === "redo" ? "Redone" : "Saved", "Undo", next.undo];
    const action = button(label, () => send(label.toLowerCase(), () => back?.id));
    if (done === null) toast("Nothing to change");
    else toast(`${verb}: ${done}${gain}`, { action });
    if (notes.length > 0) openDialog("Imported", ...notes.map((note) => h("p", {}, note)));
    return true;
  } catch (error) {
    const { unseen, gone, message } = error instanceof Refusal ? error : new Refusal("", 0);
    if (!unseen) report(error);
    else if (await askToReplace(message)) return save(path, { ...Object(body), replace: true });
    if (unseen || gone) await catchUp().catch(report);
    return false;
  }
}

/**
 * Sends changes in the order they were made.
 * @param {string} path
 * @param {() => object | number | undefined} body asked for when its turn comes; nothing is sent without one
 */
function send(path, body) {
  const sent = queue.then(() => {
    const content = body();
    return content !== undefined && save(path, content);
  });
  queue = sent;
  return sent;
}

/** @param {Edit} change */
export function edit(change) {
  editCount++;
  const tracks = "tracks" in change ? change.tracks : [];
  const seen = tracks.map(({ id, version, frame, time }) => ({ id, version, frame, time }));
  return send("edit", () => ({ ...change, tracks: seen.map(({ id }) => id), seen }));
}

/** @param {"draw" | "check"} action @param {object} body */
export function editAudit(action, body) {
  editCount++;
  return send(`audit/${action}`, () => body);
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
      if (revision > state.revision) adopt(await get("state"), "elsewhere");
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
 * @param {(reply: T, own: boolean) => boolean | void} show
 */
export function latest(show) {
  let turn = 0;
  return async (/** @type {Promise<T>} */ request, own = true) => {
    const mine = ++turn;
    const reply = await request;
    return mine === turn && show(reply, own);
  };
}
