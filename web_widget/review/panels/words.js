/** Gathering the words that a text must say, or must not say, for a disagreement or for a pin. */

import { html } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { button, digitKeys, prompt, scrollBox, TextForm, when } from "../controls.js";
import { same } from "../json.js";
import { capitalized, claim, text } from "../wording.js";
import { hasWords, withoutMarkdown, WORD } from "../words.js";

/** @import { Session } from "../session.js" */
/** @import { Check, Choice, NamedValue, Panel } from "../types.js" */

/** @typedef {{draftChecks: Check[]}} Gathering Where checks gather: an item, or a pin that is being made. */

/** Of a longer reply only this much can be clicked. Any of its words can still be typed. */
const PICKER_CHARS = 20000;
const MAX_PHRASE_CHARS = 1000;

/**
 * Draw the checks that have been gathered, each with the button that removes it.
 * @param {Session} session
 * @param {Gathering} draft
 */
export function drawGathered(session, draft) {
  const rows = draft.draftChecks.map((check) => {
    const words = capitalized(claim(session.current, check));
    const remove = () => (draft.draftChecks = draft.draftChecks.filter((other) => !same(other, check)));
    const removeButton = button(text.remove, remove, { look: "quiet", name: `${text.remove}: ${words}` });
    return html`<li><span class="claim">${words}</span>${removeButton}</li>`;
  });
  return when(rows.length, html`<ul class="gathered">${rows}</ul>`);
}

/**
 * Return the two choices that add a check on a text.
 * @param {Session} session
 * @param {NamedValue} value
 * @param {Gathering} draft
 * @param {boolean} isPin Whether the text must pass each check. For a disagreement it must fail each.
 * @returns {Choice[]}
 */
export function phraseChoices(session, value, draft, isPin = false) {
  return /** @type {const} */ (["must", "must_not"]).map((op, index) => {
    const isFromReply = (op === "must") === isPin;
    return {
      label: op === "must" ? text.mustSay : text.mustNotSay,
      detail: isFromReply ? text.wordsItHas : text.wordsItLacks,
      action: () => session.open(phrasePanel(session, value, draft, op, isFromReply)),
      keys: digitKeys(index),
      look: "phrase",
    };
  });
}

/**
 * Ask for a phrase, or for several of which any will do.
 * @param {Session} session
 * @param {NamedValue} value
 * @param {Gathering} draft
 * @param {"must" | "must_not"} op
 * @param {boolean} isFromReply Whether the text must have the phrase now, or must lack it.
 * @returns {Panel}
 */
function phrasePanel(session, { name, value }, draft, op, isFromReply) {
  const prose = value ?? "";
  const form = new TextForm((typed) => {
    const phrases = typed.split("|").map((phrase) => phrase.trim()).filter(Boolean);
    const found = phrases.find((phrase) => hasWords(prose, phrase));
    if (!phrases.length) return text.needsWords;
    if (isFromReply && !found) return text.replyLacks;
    if (!isFromReply && found) return text.replyHas(found);
    const check = { op, any: phrases, name };
    draft.draftChecks = [...draft.draftChecks.filter((other) => !same(other, check)), check];
  });
  const drawPicker = picker(withoutMarkdown(prose).slice(0, PICKER_CHARS), form);
  const draw = () => {
    const field = form.draw(text.wordsLabel, text.add, { maxLength: MAX_PHRASE_CHARS, onTaken: () => session.back() });
    return prompt(session, op === "must" ? text.askMustSay : text.askMustNotSay, [when(isFromReply, drawPicker()), field]);
  };
  return { draw, keep: () => form.submit() };
}

/**
 * Return what draws prose whose words can be clicked. One click picks a word, and a second picks all the way to
 * another.
 * @param {string} prose
 * @param {TextForm} form Where the picked words are written.
 */
function picker(prose, form) {
  const words = [...prose.matchAll(WORD)].map(({ 0: word, index }) => ({ word, start: index, end: index + word.length }));
  /** @type {number | null} The word of the first click, until there has been a second. */
  let anchor = null;
  let [first, last] = [-1, -1];

  const pick = (/** @type {MouseEvent} */ event, /** @type {number} */ clicked) => {
    first = Math.min(anchor ?? clicked, clicked);
    last = Math.max(anchor ?? clicked, clicked);
    anchor = anchor === null ? clicked : null;
    form.typed = prose.slice(words[first].start, words[last].end).replace(/\s+/g, " ");
    // So that Enter adds them. On a phone the focus would bring up a keyboard that nobody needs.
    const input = /** @type {Element} */ (event.target).closest(".panel")?.querySelector("input");
    if (matchMedia("(pointer: fine)").matches) input?.focus();
  };
  const drawWords = () => words.map(({ word, start }, index) => {
    const space = prose.slice(words[index - 1]?.end ?? start, start).replace(/\s*\n\s*/, "\n");
    const look = index >= first && index <= last ? "picked" : "";
    return html`${space}<span class=${look} @click=${(/** @type {MouseEvent} */ event) => pick(event, index)}>${word}</span>`;
  });
  return () => html`<p class="remarks">${text.howToPick}</p>
    ${scrollBox("picker", text.modelWrote, html`<p class="text" dir="auto">${guard([first, last], drawWords)}</p>`)}`;
}
