// The audit: the user says who is in random frames, which gives screen time its error bars.

import { get } from "./api.js";
import { openForm } from "./dialog.js";
import { blank, button, fill, h, offer, set } from "./dom.js";
import { count, length } from "./format.js";
import { missingNotice } from "./missing.js";
import { nameField } from "./name-field.js";
import { avatar, colourOf, frameAddress, place, screen, whereIs } from "./pictures.js";
import { editAudit, filmWith, latest, personCalled, personWith, state } from "./store.js";
import { toast } from "./toast.js";

const CAST_SHOWN = 12;

/** @param {number} usual */
function drawFrames(usual) {
  const frames = h("input", { type: "number", min: 1, value: usual, required: true });
  const film = offer(h("select"), "All films", state.films);
  const save = () =>
    editAudit("draw", { count: frames.valueAsNumber, film: film.value ? Number(film.value) : null });
  const choice = state.films.length > 1 && h("label", {}, "From", film);
  return openForm("Draw random frames", "Draw", save, h("label", {}, "Frames", frames), choice);
}

/** The frame, with a box on everyone whom the project names in it. @param {AuditFrame} frame @param {HTMLElement} picture */
function withBoxes({ film, boxes }, picture) {
  const marks = boxes.map(({ track, head }) => {
    const name = h("span", { class: "name" }, personWith(track.person)?.name);
    const box = place(h("div", { class: head.eye === "right" ? "box other-eye" : "box" }, name), head.rect);
    box.style.setProperty("--colour", colourOf(track.person));
    return box;
  });
  return screen(film, picture, ...marks);
}

/** @param {Audit} audit */
function estimateTable({ estimates, checked }) {
  const several = state.films.length > 1;
  const row = (/** @type {"td" | "th"} */ tag, /** @type {(string | false | undefined)[]} */ ...cells) =>
    h("tr", {}, ...cells.map((cell) => cell !== false && h(tag, {}, cell)));
  const rows = estimates.map(({ film, person, measured, seconds, low, high }) =>
    row(
      "td",
      several && filmWith(film)?.name,
      personWith(person)?.name,
      length(measured),
      length(seconds),
      `${length(low)} to ${length(high)}`,
    ),
  );
  const caption = h("caption", {}, `Screen time, from ${count(checked, "checked frame")}`);
  const headings = row("th", several && "Film", "Person", "Measured", "Corrected", "95% interval");
  return h("table", { class: "estimates" }, caption, h("thead", {}, headings), h("tbody", {}, ...rows));
}

/** @returns {View} */
export function auditView() {
  const [card, results] = [h("section", { "aria-label": "Frame to check" }), h("section")];
  let shown = "";

  /** @param {AuditFrame} frame @param {string} progress */
  function ask(frame, progress) {
    const [present, newcomers] = [new Set(frame.predicted), /** @type {Set<string>} */ (new Set())];
    const picture = h("img", { src: frameAddress(frame.film, frame.time), alt: "The frame to check" });
    const notice = h("div", { hidden: true });
    const chips = h("div", { class: "row", role: "group", "aria-label": "In this frame" });

    /** @template T @param {Set<T>} ticked @param {T} key @param {{ name: string, cover: number | null }} person */
    function addChip(ticked, key, person) {
      const onclick = () => set(chip, { "aria-pressed": !ticked.delete(key) && Boolean(ticked.add(key)) });
      const attributes = {
        class: "chip",
        "aria-label": person.name,
        "aria-pressed": ticked.has(key),
        onclick,
      };
      /** @type {HTMLElement} */
      const chip = h("button", attributes, avatar(person), h("span", { class: "name" }, person.name));
      chips.append(chip);
    }

    // A name that is typed is ticked, or unticked if it was.
    const field = nameField(async (name) => {
      field.clear();
      const person = await personCalled(name);
      const label = person?.name ?? name;
      const find = () =>
        [...chips.querySelectorAll("button")].find((chip) => chip.getAttribute("aria-label") === label);
      if (!find() && person) addChip(present, person.id, person);
      else if (!find()) addChip(newcomers, name, { name, cover: null });
      find()?.click();
    });
    field.input.placeholder = "Type a name to tick or untick it";
    state.people
      .filter((person, rank) => rank < CAST_SHOWN || present.has(person.id))
      .forEach((person) => addChip(present, person.id, person));

    async function confirm() {
      if (accept.disabled) return;
      accept.disabled = true;
      const { film, time } = frame;
      if (!(await editAudit("check", { film, time, people: [...present], newcomers: [...newcomers] })))
        accept.disabled = false;
    }

    // Nobody can vouch for a frame that they have not seen.
    const accept = button("That is everyone", confirm, { key: "ArrowRight", primary: true, disabled: true });
    picture.addEventListener("load", () => (accept.disabled = false));
    picture.addEventListener("error", async () => {
      const missing = await missingNotice(frame.film, () => ask(frame, progress));
      if (missing) set(fill(notice, missing), { hidden: false });
      else toast("FFmpeg could not read this frame.", { failed: true });
    });
    const title = h("h1", { tabindex: -1 }, "Who is in this frame?");
    const help = `${progress}. Tick everyone of the cast who can be seen at all, from any side.`;
    const caption = h("figcaption", { class: "quiet" }, "At ", whereIs(frame.film, frame.time));
    const heading = h("header", {}, title, h("p", { class: "quiet" }, help));
    const side = h(
      "div",
      { class: "stack" },
      heading,
      notice,
      chips,
      field.element,
      h("div", { class: "row" }, accept),
    );
    fill(
      card,
      h("div", { class: "panel question" }, h("figure", {}, withBoxes(frame, picture), caption), side),
    );
    [view.keys, view.field] = [{ arrowright: confirm }, field.input];
    title.focus({ preventScroll: true });
  }

  /** @param {Audit} audit */
  function conclude({ drawn, usual }) {
    const draw = button(drawn > 0 ? "Draw more frames" : "Draw frames", () => drawFrames(usual), {
      primary: true,
    });
    const why =
      "Name the cast first. Then say who is in some random frames, and each screen time gets a corrected estimate and a 95% interval.";
    const done =
      "The screen time table and the report now have these figures. More frames narrow the intervals.";
    const message =
      drawn > 0
        ? blank("Every frame is checked", done, draw)
        : blank("How wrong may the figures be?", why, draw);
    fill(card, h("div", { class: "panel" }, message));
    [view.keys, view.field] = [{}, undefined];
  }

  const load = latest((/** @type {Audit} */ audit, own) => {
    const frame = audit.next;
    const wanted = frame ? JSON.stringify([frame.film, frame.time, frame.predicted]) : "";
    if (own || shown === "") {
      if (!frame) conclude(audit);
      else if (wanted !== shown) ask(frame, `Frame ${audit.checked + 1} of ${audit.drawn}`);
      shown = wanted;
    }
    fill(results, audit.estimates.length > 0 && estimateTable(audit));
    return wanted !== shown;
  });
  /** @type {View} */
  const view = {
    element: h("div", { class: "stack questions" }, card, results),
    refresh: (own) => load(get("audit"), own),
  };
  return view;
}
