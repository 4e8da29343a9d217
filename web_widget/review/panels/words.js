/** Gathering the words that prose must say, or must not say, for a disagreement or for a pin. */

import { button, make, scrollBox } from "../dom.js";
import { same } from "../json.js";
import { text } from "../strings/index.js";
import { capitalized, claim } from "../wording.js";
import { hasWords, WORD } from "../words.js";
import { choices, prompt, TextForm } from "./parts.js";

/** @import { Session } from "../session.js" */
/** @import { Check, Panel } from "../types.js" */

/** Of a longer reply only this much can be clicked. Any of its words can still be typed. */
const PICKER_CHARS = 20000;
const MAX_PHRASE_CHARS = 1000;

/**
 * Draw the checks that have been gathered, and the two buttons that add one.
 * @param {Session} session
 * @param {{draftChecks: Check[]}} draft Where the checks gather.
 * @param {boolean} isPin Whether the reply must pass each check. For a disagreement it must fail each.
 */
export function drawWordChecks(session, draft, isPin) {
  const rows = draft.draftChecks.map((check) => {
    const words = capitalized(claim(session.current, check));
    const remove = () => (draft.draftChecks = draft.draftChecks.filter((other) => other !== check));
    const removeButton = button(text.remove, remove, { look: "quiet" });
    removeButton.setAttribute("aria-label", `${text.remove}: ${words}`);
    return make("li", "", make("span", "claim", words), removeButton);
  });
  const ask = (/** @type {"must" | "must_not"} */ op) => session.open(phrasePanel(session, draft, op, isPin));
  const details = [text.wordsItLacks, text.wordsItHas];
  if (isPin) details.reverse();
  const buttons = [
    button(text.mustSay, () => ask("must"), { keys: ["1"], detail: details[0] }),
    button(text.mustNotSay, () => ask("must_not"), { keys: ["2"], detail: details[1] }),
  ];
  return make("div", "stack", choices(buttons, "fields"), rows.length > 0 && make("ul", "gathered", ...rows));
}

/**
 * Ask for a phrase, or for several of which any will do.
 * @param {Session} session
 * @param {{draftChecks: Check[]}} draft
 * @param {"must" | "must_not"} op
 * @param {boolean} isPin
 * @returns {Panel}
 */
function phrasePanel(session, draft, op, isPin) {
  const prose = session.current.decision.prose ?? "";
  const isFromReply = (op === "must") === isPin;
  const form = new TextForm(text.wordsLabel, text.add, (typed) => {
    const phrases = typed.split("|").map((phrase) => phrase.trim()).filter(Boolean);
    const found = phrases.find((phrase) => hasWords(prose, phrase));
    if (!phrases.length) return text.needsWords;
    if (isFromReply && !found) return text.replyLacks;
    if (!isFromReply && found) return text.replyHas(found);
    const check = { op, any: phrases };
    if (!draft.draftChecks.some((other) => same(other, check))) draft.draftChecks = [...draft.draftChecks, check];
    session.back();
  });
  form.input.maxLength = MAX_PHRASE_CHARS;
  const picker = isFromReply && drawPicker(prose.slice(0, PICKER_CHARS), form.input);
  return () => prompt(session, op === "must" ? text.askMustSay : text.askMustNotSay, [picker, form.draw()]);
}

/**
 * Draw prose whose words can be clicked. One click picks a word, and a second picks all the way to another.
 * @param {string} prose
 * @param {HTMLInputElement | HTMLTextAreaElement} input Where the picked words are written.
 */
function drawPicker(prose, input) {
  const paragraph = make("p", { className: "text", dir: "auto" });
  /** @type {{element: HTMLElement, start: number, end: number}[]} */
  const words = [];
  /** @type {number | null} The word of the first click, until there has been a second. */
  let anchor = null;

  const pick = (/** @type {number} */ clicked) => {
    const first = Math.min(anchor ?? clicked, clicked);
    const last = Math.max(anchor ?? clicked, clicked);
    anchor = anchor === null ? clicked : null;
    for (const [index, word] of words.entries()) {
      word.element.classList.toggle("picked", index >= first && index <= last);
    }
    input.value = prose.slice(words[first].start, words[last].end).replace(/\s+/g, " ");
    // So that Enter adds them. On a phone the focus would bring up a keyboard that nobody needs.
    if (matchMedia("(pointer: fine)").matches) input.focus();
  };

  for (const match of prose.matchAll(WORD)) {
    const index = words.length;
    const element = make("span", { onclick: () => pick(index) }, match[0]);
    paragraph.append(prose.slice(words.at(-1)?.end ?? 0, match.index), element);
    words.push({ element, start: match.index, end: match.index + match[0].length });
  }
  return make("div", "stack", make("p", "remarks", text.howToPick), scrollBox("picker", text.modelWrote, paragraph));
}
