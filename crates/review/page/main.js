// The frame round every view: navigation, progress, undo and the keyboard.

import { auditView } from "./audit.js";
import { conflictsView } from "./conflicts.js";
import { button, fill, h, iconButton, isTyping, set } from "./dom.js";
import { downloads } from "./downloads.js";
import { exportView } from "./export.js";
import { filmView } from "./film.js";
import { length, percent } from "./format.js";
import { showKeys } from "./keys.js";
import { peopleView } from "./people.js";
import { personView } from "./person.js";
import { questionsView } from "./questions.js";
import { shotsView } from "./shots.js";
import { catchUp, editCount, events, follow, namedShare, redo, state, undo } from "./store.js";
import { report, toasts } from "./toast.js";

const TABS = ["Questions", "People", "Film", "Conflicts", "Export", "Shots", "Audit"];

const links = TABS.map((tab) => h("a", { href: `#${tab.toLowerCase()}` }, tab));
const conflictCount = links[3].appendChild(h("span", { class: "count" }));
const undoButton = iconButton("undo", "Undo", undo);
const redoButton = iconButton("redo", "Redo", redo);
const [bar, named] = [h("div"), h("span")];
const meter = h("div", { class: "meter", role: "progressbar", "aria-label": "Screen time named" }, bar);
const progress = h("div", { class: "progress" }, meter, named);
const offline = h(
  "div",
  { class: "offline", role: "alert", hidden: true },
  "castlist has stopped. Your answers are saved: run castlist review and open the address it prints.",
);
const held = h(
  "div",
  { class: "toast", hidden: true },
  "The project has changed elsewhere.",
  button("Show", catchUp),
);
const main = h("main", { tabindex: -1 });

/** @type {View} */
let view;
let address = "";
/** Coming back from a person leads to the same place in the list. */
let peopleScroll = 0;
let leaving = new AbortController();

/**
 * The view at an address, and its tab.
 * @param {string[]} parts
 * @param {AbortSignal} signal
 * @returns {[string, View]}
 */
function viewAt([name, first, second], signal) {
  switch (name) {
    case "people":
      return ["People", peopleView(signal)];
    case "person":
    case "group":
    case "ignored":
    case "unclear":
      return ["People", personView(name, Number(first ?? 0), signal)];
    case "film":
      return ["Film", filmView(Number(first), Number(second), signal)];
    case "shots":
      return ["Shots", shotsView(new URLSearchParams(first), signal)];
    case "audit":
      return ["Audit", auditView()];
    case "conflicts":
      return ["Conflicts", conflictsView()];
    case "export":
      return ["Export", exportView()];
    default:
      return ["Questions", questionsView()];
  }
}

async function navigate() {
  if (address === "#people") peopleScroll = scrollY;
  address = location.hash;
  leaving.abort();
  leaving = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const [tab, next] = viewAt(address.slice(1).split("/"), leaving.signal);
  view = next;
  links.forEach((link, index) => set(link, { "aria-current": TABS[index] === tab ? "page" : null }));
  document.title = `${tab} · ${state.project} · castlist`;
  fill(main, view.element).focus();
  scrollTo(0, 0);
  await refresh(true);
  if (view === next && address === "#people") scrollTo(0, peopleScroll);
}

/** @param {boolean} own whether the user made the change, on this page */
async function refresh(own) {
  const { seconds } = state;
  const share = namedShare();
  bar.style.width = percent(share);
  fill(named, h("strong", {}, percent(share)), " named");
  set(meter, { "aria-valuenow": parseInt(percent(share)) });
  progress.title = `${length(seconds.named)} of ${length(seconds.all)} on screen, not counting the ignored`;
  set(fill(conflictCount, String(state.conflicts)), { hidden: state.conflicts === 0 });
  set(undoButton, {
    disabled: !state.undo,
    title: state.undo ? `Undo: ${state.undo.description}` : "Nothing to undo",
  });
  set(redoButton, {
    disabled: !state.redo,
    title: state.redo ? `Redo: ${state.redo.description}` : "Nothing to redo",
  });
  const shown = view;
  if (own) held.hidden = true;
  if ((await view.refresh(own)) && view === shown) held.hidden = false;
}

function switchTheme() {
  const now = document.documentElement.dataset.theme;
  const dark = now ? now === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = document.documentElement.dataset.theme = dark ? "light" : "dark";
}

/** @param {KeyboardEvent} event */
function actionFor(event) {
  const key = event.key.toLowerCase();
  const typing = isTyping(event);
  if (event.ctrlKey || event.metaKey) {
    // A field with text in it has its own undo.
    if (event.altKey || (typing && /** @type {HTMLInputElement} */ (event.target).value)) return undefined;
    return { z: event.shiftKey ? redo : undo, y: redo }[key];
  }
  // On a Mac, Alt changes the letter that a key types.
  if (event.altKey) return view.keys?.[`alt+${event.code.replace("Key", "").toLowerCase()}`];
  if (typing) {
    const idle = event.target === view.field && view.field.value === "";
    return idle && key.startsWith("arrow") ? view.keys?.[key] : undefined;
  }
  if (key === "?") return showKeys;
  const link = links[Number(key) - 1];
  return link ? () => link.click() : view.keys?.[key];
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const action = actionFor(event);
  const plain = !(event.ctrlKey || event.metaKey || event.altKey);
  if (action) {
    event.preventDefault();
    // A held key must not answer question after question.
    if (!event.repeat || view.repeating?.includes(event.key.toLowerCase())) action();
  } else if (plain && !isTyping(event) && /^(\p{L}|Dead|Process)$/u.test(event.key)) {
    view.field?.focus();
  }
}

/** @type {{ control: Element | null, editCount: number }} */
let firstPress = { control: null, editCount };

/**
 * A double click is one act: its second half counts only on the same control, and not after an edit.
 * @param {MouseEvent} event
 */
function onPress(event) {
  const control = /** @type {Element} */ (event.target).closest("a, button, [role=option]");
  if (event.type === "mousedown" && event.detail === 1) firstPress = { control, editCount };
  if (event.detail > 1 && (control !== firstPress.control || editCount !== firstPress.editCount)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

history.scrollRestoration = "manual";
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
const brand = h("div", { class: "brand" }, h("img", { src: "page/icon.svg", alt: "castlist" }));
brand.append(h("span", { class: "clip" }, state.project));
const tools = h(
  "div",
  { class: "tools" },
  undoButton,
  redoButton,
  iconButton("theme", "Light or dark", switchTheme),
  iconButton("help", "Keyboard shortcuts", showKeys),
);
const top = h(
  "header",
  { class: "top" },
  brand,
  h("nav", { "aria-label": "Views" }, ...links),
  progress,
  tools,
);
fill(document.body, top, offline, main, h("div", { class: "notices" }, downloads, held), toasts);
toasts.showPopover();

addEventListener("hashchange", navigate);
addEventListener("keydown", onKey);
for (const type of /** @type {const} */ (["mousedown", "click", "dblclick"]))
  addEventListener(type, onPress, true);
addEventListener("unhandledrejection", ({ reason }) => report(reason));
events.addEventListener("change", () => refresh(true));
events.addEventListener("elsewhere", () => refresh(false));
events.addEventListener("online", () => (offline.hidden = true));
events.addEventListener("offline", () => (offline.hidden = false));
navigate();
follow();
