// A name field that completes from the people and the cast list. Enter gives the row that is marked.

import { openDialog } from "./dialog.js";
import { button, fill, h, icon, set } from "./dom.js";
import { avatar } from "./pictures.js";
import { state } from "./store.js";

/** @import { Child } from "./dom.js" */

const MOST_SHOWN = 6;
/** Letters that Unicode does not take apart into a plain letter and an accent. @type {Record<string, string>} */
const PLAIN = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" };
let fields = 0;

/** For searching only: the server decides which names are the same. @param {string} text */
function searchKey(text) {
  const bare = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}'’.]/gu, "");
  return bare
    .replace(/./gu, (letter) => PLAIN[letter] ?? letter)
    .replace(/[\s,-]+/g, " ")
    .trim();
}

/** Whether each word of `key` begins a word of the name. @param {string} name @param {string} key */
function hasWords(name, key) {
  const own = ` ${searchKey(name)}`;
  return key.split(" ").every((word) => own.includes(` ${word}`));
}

/**
 * People who match, best first: the whole name, its start, the starts of its words, then anywhere, the note too.
 * @param {string} typed
 */
export function matching(typed) {
  const key = searchKey(typed);
  if (!key) return typed.trim() ? [] : state.people;
  const rank = (/** @type {Person} */ { name, note }) => {
    const own = searchKey(name);
    const tests = [
      own === key,
      own.startsWith(key),
      hasWords(name, key),
      searchKey(`${name} ${note}`).includes(key),
    ];
    return tests.indexOf(true);
  };
  const ranked = state.people
    .map((person) => ({ person, order: rank(person) }))
    .filter(({ order }) => order >= 0);
  return ranked.sort((a, b) => a.order - b.order).map(({ person }) => person);
}

/**
 * @param {(name: string) => unknown} choose
 * @param {{ alwaysOpen?: boolean, except?: number, known?: boolean }} [options] `known` allows no new name
 */
export function nameField(choose, { alwaysOpen = false, except, known = false } = {}) {
  const id = `names-${++fields}`;
  const list = h("ul", {
    id,
    class: alwaysOpen ? "names" : "names floating",
    role: "listbox",
    "aria-label": "Names",
  });
  const input = h("input", {
    role: "combobox",
    placeholder: "Type a name",
    autocomplete: "off",
    spellcheck: "false",
    enterkeyhint: "done",
    "aria-label": "Name",
    "aria-autocomplete": "both",
    "aria-controls": id,
  });
  /** @type {{ name: string, person?: Person }[]} */
  let options = [];
  let active = -1;

  function show() {
    const rows = options.map(({ name, person }, index) =>
      h(
        "li",
        {
          id: `${id}-${index}`,
          role: "option",
          "aria-selected": index === active,
          onclick: () => choose(name),
        },
        person ? avatar(person) : h("span", { class: "avatar" }, icon("plus")),
        h("span", { class: "name" }, name),
        h("span", { class: "quiet" }, person ? person.note : "New person"),
      ),
    );
    set(fill(list, ...rows), { hidden: rows.length === 0 });
    set(input, {
      "aria-expanded": rows.length > 0,
      "aria-activedescendant": active >= 0 ? `${id}-${active}` : null,
    });
  }

  function search(complete = false, open = alwaysOpen) {
    const typed = input.value;
    const found = typed.trim() || open ? matching(typed).filter((person) => person.id !== except) : [];
    options = found.slice(0, MOST_SHOWN).map((person) => ({ name: person.name, person }));
    const exact = options.findIndex(({ name }) => name.toLowerCase() === typed.trim().toLowerCase());
    if (typed.trim() && exact < 0 && !known) options.push({ name: typed.trim() });
    active = exact >= 0 ? exact : !typed.trim() ? -1 : known ? 0 : options.length - 1;
    const best = options[0]?.person?.name;
    if (best && exact < 0 && typed.trim()) {
      // The start of a name that was not completed, or whose completion was deleted, is a name of its own.
      const begins = best.toLowerCase().startsWith(typed.toLowerCase());
      if (begins ? complete : hasWords(best, searchKey(typed))) active = 0;
      if (begins && complete) {
        input.value = typed + best.slice(typed.length);
        input.setSelectionRange(typed.length, input.value.length);
      }
    }
    show();
  }

  /** The marked row's name, or else what was typed. */
  function value() {
    return options[active]?.name ?? (known ? "" : input.value.trim());
  }

  function close() {
    if (alwaysOpen) return;
    input.value = value();
    [options, active] = [[], -1];
    show();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (options.length === 0) search(false, true);
      if (options.length === 0) return;
      active =
        event.key === "ArrowDown"
          ? (active + 1) % options.length
          : (active > 0 ? active : options.length) - 1;
      input.value = options[active].name;
      show();
    } else if (event.key === "Enter") {
      event.preventDefault();
      if (value() && !event.repeat) choose(value());
    } else if (event.key === "Escape" && !alwaysOpen) {
      if (options.length === 0) input.blur();
      active = -1;
      close();
    }
  }

  /** Completes after a letter typed at the end, never after a paste or a deletion. @param {InputEvent} event */
  function oninput({ inputType, data }) {
    search(inputType === "insertText" && data?.length === 1 && input.selectionEnd === input.value.length);
  }

  function clear() {
    input.value = "";
    search();
  }

  set(input, { onkeydown, oninput, onblur: close });
  set(list, { onmousedown: (event) => event.preventDefault() });
  search();
  return { element: h("div", { class: "name-field" }, input, list), input, value, clear };
}

/**
 * Asks for a name. Other answers can be offered below the field.
 * @param {string} title
 * @param {{ above?: Child, others?: [string, () => unknown][], except?: number, known?: boolean }} [options]
 * @returns {Promise<string | null>}
 */
export function askName(title, { above, others = [], ...limits } = {}) {
  return new Promise((resolve) => {
    const finish = (/** @type {string | null} */ name) => {
      resolve(name);
      dialog.close();
    };
    const field = nameField(finish, { alwaysOpen: true, ...limits });
    const buttons = others.map(([label, act]) => button(label, () => (finish(null), act())));
    const dialog = openDialog(
      title,
      above,
      field.element,
      others.length > 0 && h("div", { class: "row" }, ...buttons),
    );
    dialog.addEventListener("close", () => resolve(null));
    field.input.focus();
  });
}
