// One track up close: step through it, and split it where it jumps to someone else.

import { get } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, fill, h, set } from "./dom.js";
import { clock, length, percent } from "./format.js";
import { missingNotice } from "./missing.js";
import {
  eyeAt,
  face,
  frameAddress,
  frameLoader,
  place,
  rectAt,
  screen,
  stillAddress,
  whereIs,
} from "./pictures.js";
import { edit, filmWith, personWith } from "./store.js";
import { toast } from "./toast.js";

/** How a track came by its name. @param {Track} track */
export function standing({ person, ignored, confirmed, confidence }) {
  if (person === null) return ignored ? "ignored" : "unnamed";
  return confirmed ? "confirmed" : `inferred, ${percent(confidence)} sure`;
}

/** @param {number} id */
export async function openTrack(id) {
  /** @type {Setting & Path } */
  const track = await get(`track/${id}`);
  const frame = 1 / (filmWith(track.film)?.rate ?? 25);
  const picture = h("img", { src: stillAddress(id), alt: "The frame" });
  const spot = place(h("div", { class: "spot" }), track.still.rect);
  const address = (/** @type {number} */ time) =>
    frameAddress(track.film, time, eyeAt(track.sightings, time));
  const showFrame = frameLoader(
    picture,
    address,
    (time) => place(spot, rectAt(track.sightings, time)),
    showStill,
  );
  const frames = Math.max(1, Math.round((track.end - track.start) / frame));
  const slider = h("input", {
    type: "range",
    class: "grow",
    min: 0,
    max: frames - 1,
    "aria-label": "Frame in the track",
  });
  const time = () => track.start + slider.valueAsNumber * frame;
  const [where, notice] = [h("span"), h("div", { hidden: true })];
  const split = button("Split before this frame", async () => {
    dialog.close();
    await edit({ kind: "split_track", track: id, time: time() });
  });

  /** @param {number} at */
  function goTo(at) {
    slider.valueAsNumber = Math.round((at - track.start) / frame);
    set(slider, { "aria-valuetext": `${clock(at)}, frame ${slider.valueAsNumber + 1} of ${frames}` });
    split.disabled = slider.valueAsNumber === 0;
    fill(where, whereIs(track.film, at));
    showFrame(at);
  }

  /** Without the film there is one picture, and no frame to split at. */
  async function showStill() {
    const missing = await missingNotice(track.film, () => (dialog.close(), openTrack(id)));
    if (!missing) return toast("FFmpeg could not read that frame.", { failed: true });
    set(fill(notice, missing), { hidden: false });
    picture.src = stillAddress(id);
    place(spot, track.still.rect);
    slider.valueAsNumber = Math.round((track.still.time - track.start) / frame);
    fill(where, whereIs(track.film, track.still.time));
    for (const control of [slider, split, ...faces]) control.disabled = true;
  }

  slider.addEventListener("input", () => goTo(time()));
  const inOrder = [...track.faces.entries()].sort(([, a], [, b]) => a - b);
  const faces = inOrder.map(([index, at]) =>
    h("button", { onclick: () => goTo(at) }, face(id, index, `The face at ${clock(at)}`)),
  );
  const dialog = openDialog(
    personWith(track.person)?.name ?? "Unnamed",
    notice,
    screen(track.film, picture, spot),
    h("div", { class: "row" }, slider, where),
    h("div", { class: "faces small" }, ...faces),
    h(
      "div",
      { class: "row" },
      h(
        "p",
        { class: "quiet grow" },
        `${length(track.end - track.start)}, ${standing(track)}. If it jumps to someone else, split it there.`,
      ),
      split,
    ),
  );
  dialog.classList.add("wide");
  goTo(track.still.time);
  slider.focus();
}
