// Answers that cannot all be true, each with the ways to settle it.

import { get } from "./api.js";
import { blank, button, fill, h } from "./dom.js";
import { count } from "./format.js";
import { askName } from "./name-field.js";
import { face, frameAddress, place, screen, setting, whereIs } from "./pictures.js";
import { edit, latest, personWith, state } from "./store.js";
import { openTrack } from "./track.js";

/** @param {number | null} id */
function nameOf(id) {
  return personWith(id)?.name ?? "";
}

/**
 * An imported answer against this project's.
 * @param {Conflict} conflict
 * @returns {[string, string, [string, Edit][]]}
 */
function explainDispute({ tracks, people: [person], theirs }) {
  const { id, kind } = /** @type {NonNullable<Conflict["theirs"]>} */ (theirs);
  const said = {
    confirm: `this is ${nameOf(person)}`,
    reject: `this is not ${nameOf(person)}`,
    ignore: "this face should be ignored",
    same: "these are the same person",
    different: "these are different people",
  };
  const [{ ignored, confirmed, person: own }] = tracks;
  const ours = ignored ? "it is ignored" : confirmed ? `it is ${nameOf(own)}` : `it is not ${nameOf(person)}`;
  return [
    `An imported project says that ${said[kind]}`,
    `${tracks.length > 1 ? "This project says the opposite" : `Here ${ours}`}, and that holds until you choose.`,
    [
      ["Keep mine", { kind: "dismiss", answers: [id] }],
      ["Take theirs", { kind, tracks, person }],
    ],
  ];
}

/**
 * What is wrong, and the ways out that concern both tracks.
 * @param {Conflict} conflict
 * @returns {[string, string, [string, Edit][]]}
 */
function explain(conflict) {
  const { kind, tracks, people } = conflict;
  const [one, other] = people.map(nameOf);
  switch (kind) {
    case "disputed":
      return explainDispute(conflict);
    case "twice":
      return [
        `${one} is twice in one frame`,
        "One of the two is someone else, unless this is a mirror or a split screen.",
        [["Yes, twice in this frame", { kind: "same", tracks }]],
      ];
    case "named_alike":
      return [
        `Two different people are both ${one}`,
        "You said that these two are different people.",
        [["They are the same person", { kind: "same", tracks }]],
      ];
    case "named_apart":
      return [
        `One person is both ${one} and ${other}`,
        "You said that these two are the same person.",
        [
          ["They are different people", { kind: "different", tracks }],
          [`Merge ${other} into ${one}`, { kind: "merge", into: people[0], people: [people[1]], tracks: [] }],
        ],
      ];
    case "two_names":
      return [
        `One track is ${people.map(nameOf).join(" and ")}`,
        "Choose a name, or split the track where it jumps to someone else.",
        people.map((person) => [`It is ${nameOf(person)}`, { kind: "confirm", tracks, person }]),
      ];
  }
}

/** Both faces in their shared frame or, without the film, each in its own still. @param {Conflict} conflict */
function evidence({ tracks, together }) {
  const numbered = (/** @type {HTMLElement} */ frame, first = 1) => {
    frame
      .querySelectorAll(".spot")
      .forEach((spot, index) => tracks.length > 1 && spot.append(h("b", {}, `${first + index}`)));
    return frame;
  };
  const stills = () =>
    h("div", { class: "row stills" }, ...tracks.map((track, index) => numbered(setting(track), index + 1)));
  if (together.length === 0) return stills();
  const picture = h("img", {
    loading: "lazy",
    src: frameAddress(tracks[0].film, together[0].time),
    alt: "The frame",
  });
  const spots = together.map(({ rect }) => place(h("div", { class: "spot" }), rect));
  const frame = numbered(screen(tracks[0].film, picture, ...spots));
  picture.addEventListener("error", () => frame.replaceWith(stills()));
  return frame;
}

/** @param {Conflict} conflict */
function card(conflict) {
  const [title, text, ways] = explain(conflict);
  const rows = conflict.tracks.map((track, index) => {
    const [tracks, { person }] = [[{ ...track, time: conflict.together[index]?.time }], track];
    const rename = async () => {
      const name = await askName("Who is this?", { above: h("div", { class: "faces" }, face(track.id)) });
      if (name) await edit({ kind: "name", tracks, name });
    };
    const alone = conflict.tracks.length === 1;
    return h(
      "div",
      { class: "row", role: "group", "aria-label": `Face ${index + 1}` },
      !alone && h("b", { class: "quiet" }, `${index + 1}`),
      face(track.id),
      !alone &&
        person !== null &&
        button(`Not ${nameOf(person)}`, () => edit({ kind: "reject", tracks, person })),
      button("Someone else", rename),
      alone && button("Split the track", () => openTrack(track.id)),
      whereIs(track.film, conflict.together[index]?.time ?? track.still.time),
    );
  });
  const settle = h(
    "div",
    { class: "row" },
    ...ways.map(([label, change]) => button(label, () => edit(change))),
  );
  const heading = h("header", {}, h("h2", {}, title), h("p", { class: "quiet" }, text));
  return h(
    "section",
    { class: "panel conflict" },
    evidence(conflict),
    h("div", { class: "stack" }, heading, ...rows, settle),
  );
}

/** @param {LostAnswer[]} lost */
function lostAnswers(lost) {
  const rows = lost.map(({ id, at, said, person }) =>
    h(
      "div",
      { class: "row" },
      whereIs(at.film, at.time),
      h("span", { class: "grow clip" }, `${said} ${nameOf(person)}`),
      button("Dismiss", () => edit({ kind: "dismiss", answers: [id] })),
    ),
  );
  const text =
    "The last scan found no face where these were given. Each is kept, and applies again as soon as one is found or drawn there.";
  const heading = h("header", {}, h("h2", {}, "Answers without a face"), h("p", { class: "quiet" }, text));
  return h("section", { class: "panel stack" }, heading, ...rows);
}

/** @returns {View} */
export function conflictsView() {
  const element = h("div", { class: "stack" });
  let shown = "";
  const load = latest((/** @type {{ conflicts: Conflict[], lost: LostAnswer[] }} */ reply, own) => {
    // The next click must meet the button that the user is about to press.
    if (!own && element.querySelector(".panel:hover, .panel:focus-within"))
      return JSON.stringify(reply) !== shown;
    shown = JSON.stringify(reply);
    const { conflicts, lost } = reply;
    const unlisted = state.conflicts - conflicts.length - lost.length;
    fill(
      element,
      h("h1", {}, "Conflicts"),
      ...conflicts.map(card),
      lost.length > 0 && lostAnswers(lost),
      unlisted > 0 &&
        h("p", { class: "quiet" }, `${count(unlisted, "more conflict")} will move up as you settle these.`),
      state.conflicts === 0 &&
        blank(
          "No conflicts",
          "If answers disagree, such as one person twice in a frame, you can settle it here.",
        ),
    );
    return false;
  });
  return { element, refresh: (own) => load(get("conflicts"), own) };
}
