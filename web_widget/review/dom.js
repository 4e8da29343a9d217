/** Helpers that build elements. Text always goes in as text, and never as markup. */

/** @import { Child } from "./types.js" */

const NUMERAL = /^-?\d+(\.\d+)?$/;

/** How the keys with long names are shown. */
const KEY_SYMBOLS = new Map([
  ["Enter", "↵"],
  ["Escape", "Esc"],
  ["Backspace", "⌫"],
]);

/**
 * Create an element with a class, or with any properties, and with these children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  if (typeof properties !== "string") Object.assign(element, properties);
  else if (properties) element.className = properties;
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @typedef {object} ButtonOptions
 * @property {string[]} [keys] The keys that press it. The first is shown on it.
 * @property {Child} [detail] A second line, which says what pressing it means.
 * @property {string} [look] Its class.
 * @property {boolean} [pressed] For a button that switches something on and off.
 * @property {boolean} [repeats] Whether a held key and a double click press it again. Never so for an answer.
 */

/**
 * Create a button. The element draws everything again after its action.
 * @param {string} label
 * @param {() => void} action
 * @param {ButtonOptions} options
 */
export function button(label, action, { keys = [], detail, look = "", pressed, repeats = false } = {}) {
  const name = make("span", { className: "label", dir: "auto" }, label);
  const words = make("span", "words", name, detail && make("small", "", detail));
  const element = make("button", { type: "button", className: look }, words);
  element.dataset.name = label;
  element.dataset.keys = keys.join(" ");
  element.toggleAttribute("data-repeats", repeats);
  if (pressed !== undefined) element.setAttribute("aria-pressed", String(pressed));
  if (keys.length) {
    const key = make("kbd", "", KEY_SYMBOLS.get(keys[0]) ?? keys[0]);
    key.setAttribute("aria-hidden", "true");
    element.setAttribute("aria-keyshortcuts", keys[0].replace(/^[A-Z]$/, "Shift+$&"));
    if (keys[0] !== label) element.append(key);
  }
  element.onclick = (event) => {
    // The second half of a double click would land on whatever the first half drew.
    if (event.detail < 2 || repeats || pressed !== undefined) action();
  };
  return element;
}

/**
 * Return the key of the choice at an index: the digits 1 to 9, and then none.
 * @param {number} index
 */
export function digitKeys(index) {
  return index < 9 ? [String(index + 1)] : [];
}

/**
 * Return the keys of each of these choices, as the terminal gives them.
 *
 * A label that is a digit is its own key, and the other labels get the digits that are left. A number such as 10
 * has to be typed, and so has the 1 that it starts with.
 * @param {string[]} labels
 */
export function choiceKeys(labels) {
  const firstCharacters = labels.filter((label) => NUMERAL.test(label)).map((label) => label[0]);
  const freeDigits = [..."123456789"].filter((digit) => !firstCharacters.includes(digit));
  return labels.map((label) => {
    if (!NUMERAL.test(label)) return freeDigits.splice(0, 1);
    const isOwnKey = firstCharacters.filter((character) => character === label).length === 1;
    return isOwnKey ? [label] : [];
  });
}

/**
 * Create a link that opens in a new tab. Return null unless the address is http or https.
 * @param {unknown} address
 * @param {string} label
 */
export function webLink(address, label) {
  if (typeof address !== "string" || !/^https?:\/\/\S+$/i.test(address)) return null;
  return make("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, label);
}

/**
 * Create a heading that takes the focus when its screen opens. There Enter can press no button by accident.
 * @param {"h2" | "h3"} tag
 * @param {string} words
 */
export function heading(tag, words) {
  return make(tag, { tabIndex: -1, className: "start", dir: "auto" }, words);
}

/**
 * Create a box that scrolls, and that the keyboard can reach in order to scroll it.
 * @param {string} className
 * @param {string} label
 * @param {Child[]} children
 */
export function scrollBox(className, label, ...children) {
  const box = make("div", { className, tabIndex: 0 }, ...children);
  box.setAttribute("role", "group");
  box.setAttribute("aria-label", label);
  return box;
}
