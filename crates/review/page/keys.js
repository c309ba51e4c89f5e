// The list of keyboard shortcuts.

import { openDialog } from "./dialog.js";
import { h } from "./dom.js";

const KEYS = {
  Everywhere: [
    ["1 to 7", "Go to a view"],
    ["Ctrl+Z", "Undo"],
    ["Ctrl+Shift+Z", "Redo"],
    ["Esc", "Leave a field, a dialog or a selection"],
    ["?", "This list"],
  ],
  Questions: [
    ["Enter", "Give the name"],
    ["↓ ↑", "Choose among the names"],
    ["→ ←", "Yes, no; also Alt+Y, Alt+N"],
    ["Letters", "Type a name"],
    ["Alt+S, Alt+I", "Skip, ignore"],
  ],
  People: [
    ["Arrows", "Move; with Shift, select"],
    ["Space, Ctrl+A", "Select one, select all"],
    ["Enter", "Open"],
    ["C, R", "Confirm, reject"],
    ["N, M", "Name; move tracks or merge cards"],
    ["S, I", "Split off, ignore"],
    ["/", "Search"],
  ],
  Audit: [
    ["Letters, Enter", "Tick or untick a name"],
    ["→", "That is everyone"],
  ],
  Film: [
    ["Space", "Play or pause"],
    ["← →", "Five seconds back or on"],
    [", .", "One frame back or on"],
    ["+ −", "Zoom the timeline"],
    ["Tab, Enter", "Name a face, or go to a lane's next appearance"],
  ],
};

export function showKeys() {
  const sections = Object.entries(KEYS).map(([title, keys]) => {
    const rows = keys.flatMap(([key, does]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, does)]);
    return h("section", {}, h("h3", {}, title), h("dl", { class: "keys" }, ...rows));
  });
  openDialog("Keyboard shortcuts", h("div", { class: "columns" }, ...sections)).classList.add("wide");
}
