/** Draws users' JSON for a person to read. Whatever is long is folded, so that a huge item opens at once. */

import { make, webLink } from "../dom.js";
import { isNested, valueText } from "../json.js";
import { text } from "../strings/index.js";
import { fieldText } from "../wording.js";

/** @import { Json } from "../types.js" */

const FIRST_CHARS = 6000;
const FIRST_ENTRIES = 50;
const MAX_DEPTH = 3; // Deeper values are shown as JSON.
const BRIEF_CHARS = 40;

/**
 * Draw any value.
 * @param {Json} value
 * @returns {HTMLElement}
 */
export function drawValue(value, depth = 0) {
  if (isBrief(value)) {
    const line = drawText(fieldText(value));
    line.classList.add("brief");
    return line;
  }
  if (!isNested(value) || depth > MAX_DEPTH) return drawText(valueText(value));
  if (isChatMessage(value)) {
    const message = drawPairs([[value.role, drawValue(value.content, depth + 1)]]);
    message.className = "message";
    return message;
  }
  const entries = Object.entries(value);
  const drawEntries = (/** @type {[string, Json][]} */ some) => {
    if (!Array.isArray(value)) return drawPairs(some.map(([name, inner]) => [name, drawValue(inner, depth + 1)]));
    return make("ul", "values", ...some.map(([, inner]) => make("li", "", drawValue(inner, depth + 1))));
  };
  const first = drawEntries(entries.slice(0, FIRST_ENTRIES));
  if (entries.length <= FIRST_ENTRIES) return first;
  return make("div", "", first, folded(text.showTheRest, () => drawEntries(entries.slice(FIRST_ENTRIES))));
}

/**
 * Return whether a value fits on the line of its name: an empty or a short one, or a short list of those.
 * @param {Json} value
 */
function isBrief(value) {
  if (isNested(value) && Object.keys(value).length === 0) return true;
  const parts = Array.isArray(value) ? value : [value];
  if (parts.some(isNested)) return false;
  const line = fieldText(value);
  return line.length <= BRIEF_CHARS && !line.includes("\n");
}

/**
 * Return whether an object is a role with its content, and nothing else.
 * @param {Json} value
 */
function isChatMessage(value) {
  return typeof value.role === "string" && "content" in value && Object.keys(value).length === 2;
}

/**
 * Draw names, each with what belongs to it.
 * @param {[string, Node][]} pairs
 */
export function drawPairs(pairs) {
  return make("dl", "", ...pairs.map(([name, node]) => make("div", "", make("dt", "", name), make("dd", "", node))));
}

/**
 * Draw users' text. If it is an http or https address, it is a link.
 * @param {string} words
 * @returns {HTMLElement}
 */
export function drawText(words) {
  const paragraph = (/** @type {Node | string} */ content) => make("p", { className: "text", dir: "auto" }, content);
  if (words.length <= FIRST_CHARS) return paragraph(webLink(words, words) ?? words);
  const cut = words.lastIndexOf(" ", FIRST_CHARS) + 1 || FIRST_CHARS;
  return make("div", "", paragraph(words.slice(0, cut)), folded(text.showTheRest, () => paragraph(words.slice(cut))));
}

/**
 * Create a fold whose content is drawn when it is first opened.
 * @param {string} label
 * @param {() => Node} draw
 */
export function folded(label, draw) {
  const details = make("details", "", make("summary", "", label));
  details.addEventListener("toggle", () => details.append(draw()), { once: true });
  return details;
}
