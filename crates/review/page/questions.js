// One question at a time, the most useful first.

import { blank, button, fill, h } from "./dom.js";
import { count, length, percent } from "./format.js";
import { nameField } from "./name-field.js";
import {
  addCloseUps,
  avatar,
  face,
  frameAddress,
  screen,
  setting,
  stillAddress,
  whereIs,
} from "./pictures.js";
import { edit, namedShare, personWith, state } from "./store.js";

const FACES_SHOWN = 4;
const CAST_SHOWN = 16;

/** Whether the user chose to go on after being told that more answers add little. */
let goingOn = false;

/** @param {Setting} track */
function facesOf(track) {
  return track.faces
    .slice(0, FACES_SHOWN)
    .map((_, index) => face(track.id, index, `The ${track.faceless ? "person" : "face"} in question`));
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

/** The shots on either side, with who is in them. @param {Question} question */
function shotsAround({ track: asked, neighbours }) {
  const figures = neighbours.map(({ title, time, track }) => {
    const name = personWith(track?.person ?? null)?.name;
    const picture = track
      ? setting(track)
      : screen(asked.film, h("img", { src: frameAddress(asked.film, time), alt: title }));
    return h("figure", {}, picture, h("figcaption", { class: "quiet" }, name ? `${title}: ${name}` : title));
  });
  return figures.length > 0 && h("div", { class: "neighbours" }, ...figures);
}

/** @param {Question} question */
function identity({ kind, track, other, person }) {
  const faces = [track, other].map((one) => [one?.id, one?.version, one?.end]);
  return JSON.stringify([kind, faces, person, personWith(person)?.name]);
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
  /** What a click on someone already named does. @type {((person: Person) => unknown) | null} */
  let pick = null;
  /** The people in the order of their chips. @type {number[]} */
  let order = [];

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
    const tracks = [track];
    const person = personWith(question.person);
    const name = (/** @type {string} */ text) => answer({ kind: "name", tracks, name: text });
    const skip = () => answer({ kind: "skip", tracks });
    const ignore = () =>
      answer({ kind: kind === "who" && track.person === null ? "ignore_groups" : "ignore", tracks });
    // No plain letter answers, since it may be the start of a name.
    const yesOrNo = (/** @type {Edit} */ yes, /** @type {Edit} */ no) => {
      const [sayYes, sayNo] = [() => answer(yes), () => answer(no)];
      view.keys = { ...view.keys, arrowright: sayYes, "alt+y": sayYes, arrowleft: sayNo, "alt+n": sayNo };
      return [
        button("No", sayNo, { key: "ArrowLeft" }),
        button("Yes", sayYes, { key: "ArrowRight", primary: true }),
      ];
    };
    const passes = [
      button("Skip", skip, { key: "Alt+S" }),
      button(other ? "Ignore the first" : "Ignore", ignore, { key: "Alt+I" }),
    ];
    passes[1].title = "An extra, or not a person: leave it out of the cast";
    const title = h(
      "h1",
      { tabindex: -1 },
      other ? "Same person?" : person ? `Is this ${person.name}?` : "Who is this?",
    );
    const worth = h("p", { class: "quiet" }, `Settles about ${length(seconds)} of screen time`);
    const heading = h("header", {}, title, worth);
    view.keys = { "alt+s": skip, "alt+i": ignore };
    view.field = undefined;
    pick = other ? null : ({ id }) => answer({ kind: "confirm", tracks, person: id });

    if (other) {
      const pair = [track, other];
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
    const scene = h("div", { class: "stack" }, inFrame(track), shotsAround(question));
    fill(card, h("div", { class: "panel question" }, scene, side));
    const field = nameField(name);
    view.field = field.input;
    if (person) {
      const choices = yesOrNo(
        { kind: "confirm", tracks, person: person.id },
        { kind: "reject", tracks, person: person.id },
      );
      field.input.placeholder = "Someone else: type their name";
      side.append(h("div", { class: "row" }, ...choices, ...passes), field.element);
      if (alike.length > 0) side.append(forComparison(`${person.name} elsewhere`, alike));
      return title.focus({ preventScroll: true });
    }

    const submit = () => (field.value() ? name(field.value()) : field.input.focus());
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
    const goOn = () => ((goingOn = true), refresh(true));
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
    view.field = undefined;
    pick = null;
    check.focus({ preventScroll: true });
  }

  /** @param {boolean} own */
  function showCast(own) {
    const seen = state.people.filter((person) => person.tracks > 0);
    // A chip is an answer, so another writer must not move it from under the pointer.
    const place = (/** @type {Person} */ { id }) => (order.includes(id) ? order.indexOf(id) : order.length);
    if (!own) seen.sort((a, b) => place(a) - place(b));
    order = seen.slice(0, CAST_SHOWN).map(({ id }) => id);
    const chips = seen.slice(0, CAST_SHOWN).map((person) => {
      const text = h(
        "span",
        { class: "clip" },
        h("span", { class: "name" }, person.name),
        h("small", {}, length(person.seconds)),
      );
      const onclick = () => pick?.(person);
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

  /** @param {boolean} own */
  function refresh(own) {
    const [question, next] = state.questions;
    const wanted = question && (question.worthwhile || goingOn) ? identity(question) : "";
    // The question stays until the user acts, so that their answer goes to the face that they saw.
    if (own || shown === "") {
      if (wanted === "") conclude(Boolean(question));
      else if (wanted !== shown) ask(question);
      shown = wanted;
    }
    showCast(own);
    if (next) preload(next);
    return wanted !== shown;
  }

  return view;
}
