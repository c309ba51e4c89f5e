// One question at a time, the most useful first.

import { askName } from "./dialog.js";
import { blank, button, fill, h } from "./dom.js";
import { count, length, percent } from "./format.js";
import { nameField } from "./name-field.js";
import { addCloseUps, avatar, face, setting, stillAddress, whereIs } from "./pictures.js";
import { edit, namedShare, personWith, state } from "./store.js";

const FACES_SHOWN = 4;
const CAST_SHOWN = 16;

/** Whether the user chose to go on after being told that more answers add little. */
let goingOn = false;

/** @param {Setting} track */
function facesOf(track) {
  return track.faces.slice(0, FACES_SHOWN).map((_, index) => face(track.id, index, "The face in question"));
}

/** @param {Setting} track */
function strip(track) {
  const element = h("div", { class: "faces" }, ...facesOf(track));
  addCloseUps(element, track);
  return element;
}

/** @param {string} caption @param {number[]} tracks */
function forComparison(caption, tracks) {
  const faces = h("div", { class: "faces small" }, ...tracks.map((id) => face(id)));
  return h("figure", {}, faces, h("figcaption", { class: "quiet" }, caption));
}

/** @param {Setting} track */
function inFrame(track) {
  const caption = h("figcaption", { class: "quiet" }, "At ", whereIs(track.film, track.still.time));
  return h("figure", {}, setting(track, true), caption);
}

/** @param {Question} question */
function identity({ kind, track, other, person }) {
  return JSON.stringify([state.generation, kind, track.id, other?.id, person, personWith(person)?.name]);
}

/** @param {Question} question */
function preload({ track, other, alike }) {
  for (const one of other ? [track, other] : [track]) {
    facesOf(one);
    new Image().src = stillAddress(one.id);
  }
  alike.forEach((id) => face(id));
}

/** @returns {View} */
export function questionsView() {
  const card = h("section", { "aria-label": "Question" });
  const cast = h("section", { class: "cast", "aria-label": "Named so far" });
  /** @type {View} */
  const view = { element: h("div", { class: "stack questions" }, card, cast), refresh };
  let shown = "";
  let waiting = false;
  /** What a click on someone already named does. @type {((name: string) => unknown) | null} */
  let pick = null;

  /** A second press while the first is being saved would answer the same question twice. @param {Edit} change */
  async function answer(change) {
    if (waiting) return;
    waiting = true;
    await edit(change);
    waiting = false;
  }

  /** @param {Question} question */
  function ask(question) {
    const { kind, track, other, alike, seconds } = question;
    const tracks = [track.id];
    const person = personWith(question.person);
    const name = (/** @type {string} */ text) => answer({ kind: "name", tracks, name: text });
    const skip = () => answer({ kind: "skip", track: track.id });
    const ignore = () =>
      answer(
        kind === "who" && track.person === null
          ? { kind: "ignore_groups", groups: tracks }
          : { kind: "ignore", tracks },
      );
    const yesOrNo = (/** @type {Edit} */ yes, /** @type {Edit} */ no) => {
      view.keys = { ...view.keys, y: () => answer(yes), n: () => answer(no) };
      return [
        button("Yes", view.keys.y, { key: "Y", primary: true }),
        button("No", view.keys.n, { key: "N" }),
      ];
    };
    const alt = kind === "who" ? "Alt+" : "";
    const passes = [
      button("Skip", skip, { key: `${alt}S` }),
      button(other ? "Ignore the left" : "Ignore", ignore, { key: `${alt}I` }),
    ];
    passes[1].title = "An extra, or not a face: leave it out of the cast";
    const title = h(
      "h1",
      { tabindex: -1 },
      other ? "Same person?" : person ? `Is this ${person.name}?` : "Who is this?",
    );
    const worth = h("p", { class: "quiet" }, `Settles about ${length(seconds)} of screen time`);
    const heading = h("header", {}, title, worth);
    view.keys = { s: skip, i: ignore };
    pick = other ? null : name;

    if (other) {
      const pair = [track.id, other.id];
      const choices = yesOrNo({ kind: "same", tracks: pair }, { kind: "different", tracks: pair });
      const sides = [track, other].map((one) => h("div", { class: "stack" }, strip(one), inFrame(one)));
      const top = h(
        "div",
        { class: "row across" },
        h("div", { class: "grow" }, heading),
        ...choices,
        ...passes,
      );
      fill(card, h("div", { class: "panel question pair" }, top, ...sides));
      return title.focus({ preventScroll: true });
    }

    const side = h("div", { class: "stack" }, heading, strip(track));
    fill(card, h("div", { class: "panel question" }, inFrame(track), side));
    if (person) {
      const choices = yesOrNo(
        { kind: "confirm", tracks, person: person.id },
        { kind: "reject", tracks, person: person.id },
      );
      view.keys.o = async () => {
        const text = await askName("Who is this?", { above: strip(track), except: person.id });
        if (text) name(text);
      };
      side.append(h("div", { class: "row" }, ...choices, button("Someone else", view.keys.o, { key: "O" })));
      side.append(h("div", { class: "row" }, ...passes));
      if (alike.length > 0) side.append(forComparison(`${person.name} elsewhere`, alike));
      return title.focus({ preventScroll: true });
    }

    const field = nameField(name);
    const submit = () => (field.input.value.trim() ? name(field.input.value) : field.input.focus());
    side.append(
      field.element,
      h("div", { class: "row" }, button("Name", submit, { key: "Enter", primary: true }), ...passes),
    );
    if (alike.length > 0) side.append(forComparison("Probably the same person", alike));
    field.input.setAttribute("aria-description", "Who is this?");
    field.input.focus({ preventScroll: true });
  }

  /** @param {boolean} more whether there are questions left */
  function conclude(more) {
    const goOn = () => ((goingOn = true), refresh());
    const check = h("a", { class: "button primary", href: "#people" }, "Check the people");
    const actions = [check, h("a", { class: "button", href: "#export" }, "Export")];
    const summary = `${percent(namedShare())} of the screen time is named.`;
    const rest = more
      ? ` The rest is brief appearances and unclear faces: the next answer would settle about ${length(state.questions[0].seconds)}.`
      : "";
    const title = more ? "More answers would add little" : "No more questions";
    const message =
      state.tracks > 0
        ? blank(title, summary + rest, ...actions, more && button("Keep answering", goOn, { key: "K" }))
        : blank("No faces yet", "Add a film with castlist scan, and it will appear here.");
    fill(card, h("div", { class: "panel" }, message));
    view.keys = more ? { k: goOn } : {};
    pick = null;
    check.focus({ preventScroll: true });
  }

  function showCast() {
    const seen = state.people.filter((person) => person.tracks > 0);
    const chips = seen.slice(0, CAST_SHOWN).map((person) => {
      const text = h(
        "span",
        { class: "clip" },
        h("span", { class: "name" }, person.name),
        h("small", {}, length(person.seconds)),
      );
      const onclick = () => pick?.(person.name);
      const label = `This is ${person.name}`;
      return pick
        ? h("button", { class: "chip", onclick, title: label, "aria-label": label }, avatar(person), text)
        : h("a", { class: "chip", href: `#person/${person.id}` }, avatar(person), text);
    });
    const more =
      seen.length > CAST_SHOWN && h("a", { href: "#people" }, count(seen.length - CAST_SHOWN, "other"));
    const hint =
      "Name each person once, and castlist finds them everywhere else. Every answer is saved at once and can be undone.";
    if (seen.length === 0) fill(cast, pick && h("p", { class: "quiet" }, hint));
    else
      fill(
        cast,
        h("p", { class: "quiet" }, pick ? "Named so far. Click one to answer." : "Named so far"),
        h("div", { class: "row" }, ...chips, more),
      );
  }

  function refresh() {
    const [question, next] = state.questions;
    // An edit from elsewhere must not take the question away from under a half-typed name.
    if (!waiting && card.querySelector("input")?.value) return showCast();
    if (!question || !(question.worthwhile || goingOn)) {
      shown = "";
      conclude(Boolean(question));
    } else if (identity(question) !== shown) {
      shown = identity(question);
      ask(question);
    }
    showCast();
    if (next) preload(next);
  }

  return view;
}
