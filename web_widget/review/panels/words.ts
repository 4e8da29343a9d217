/** Gathering the words that a text must say, or must not say, for a disagreement or for a pin. */

import { html } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { button, choices, digitKeys, prompt, scrollBox, TextForm, when } from "../controls.js";
import { same } from "../json.js";
import { capitalized, claim, text } from "../wording.js";
import { hasWords, withoutMarkdown, WORD } from "../words.js";
import type { Session } from "../session.js";
import type { Check, NamedValue } from "../types.js";

/** Where checks gather: an item, or a pin that is being made. */
type Gathering = { draftChecks: Check[] };

/** Of a longer reply only this much can be clicked. Any of its words can still be typed. */
const PICKER_CHARS = 20000;
const MAX_PHRASE_CHARS = 1000;

/** Draw the checks that have been gathered, each with the button that removes it. */
export function drawGathered(session: Session, draft: Gathering) {
  const rows = draft.draftChecks.map((check) => {
    const words = capitalized(claim(session.current, check));
    const remove = () => (draft.draftChecks = draft.draftChecks.filter((other) => !same(other, check)));
    const removeButton = button(text.remove, remove, { look: "quiet", name: `${text.remove}: ${words}` });
    return html`<li><span class="claim">${words}</span>${removeButton}</li>`;
  });
  return when(rows.length, html`<ul class="gathered">${rows}</ul>`);
}

/**
 * Draw the two choices that add a check on a text.
 * @param isPin Whether the text must pass each check. For a disagreement it must fail each.
 */
export function drawPhraseChoices(session: Session, value: NamedValue, draft: Gathering, isPin = false) {
  const both = (["must", "must_not"] as const).map((op, index) => {
    const isFromReply = (op === "must") === isPin;
    return {
      label: op === "must" ? text.mustSay : text.mustNotSay,
      detail: isFromReply ? text.wordsItHas : text.wordsItLacks,
      action: () => session.open(phrasePanel(session, value, draft, op, isFromReply)),
      keys: digitKeys(index),
      look: "phrase",
    };
  });
  return choices(session, both, "fields");
}

/**
 * Ask for a phrase, or for several of which any will do.
 * @param isFromReply Whether the text must have the phrase now, or must lack it.
 */
function phrasePanel(session: Session, value: NamedValue, draft: Gathering, op: string, isFromReply: boolean) {
  const prose = value.value ?? "";
  const form = new TextForm((typed) => {
    const phrases = typed.split("|").map((phrase) => phrase.trim()).filter(Boolean);
    const found = phrases.find((phrase) => hasWords(prose, phrase));
    if (!phrases.length) return text.needsWords;
    if (isFromReply && !found) return text.replyLacks;
    if (!isFromReply && found) return text.replyHas(found);
    const check = { op, any: phrases, name: value.name };
    draft.draftChecks = [...draft.draftChecks.filter((other) => !same(other, check)), check];
  });
  const drawPicker = picker(withoutMarkdown(prose).slice(0, PICKER_CHARS), form);
  const draw = () => {
    const field = form.draw(text.wordsLabel, text.add, { maxLength: MAX_PHRASE_CHARS, onTaken: () => session.back() });
    const title = op === "must" ? text.askMustSay : text.askMustNotSay;
    return prompt(session, title, [when(isFromReply, drawPicker()), field]);
  };
  return { draw, keep: () => form.submit() };
}

/**
 * Return what draws prose whose words can be clicked. One click picks a word, and a second picks all the way to
 * another.
 * @param form Where the picked words are written.
 */
function picker(prose: string, form: TextForm) {
  const words = [...prose.matchAll(WORD)].map(({ 0: word, index }) => {
    return { word, start: index, end: index + word.length };
  });
  /** The word of the first click, until there has been a second. */
  let anchor: number | null = null;
  let [first, last] = [-1, -1];

  const pick = (event: MouseEvent, clicked: number) => {
    first = Math.min(anchor ?? clicked, clicked);
    last = Math.max(anchor ?? clicked, clicked);
    anchor = anchor === null ? clicked : null;
    form.typed = prose.slice(words[first].start, words[last].end).replace(/\s+/g, " ");
    // So that Enter adds them. On a phone the focus would bring up a keyboard that nobody needs.
    const input = (event.target as Element).closest(".panel")?.querySelector("input");
    if (matchMedia("(pointer: fine)").matches) input?.focus();
  };
  const drawWords = () => words.map(({ word, start }, index) => {
    const space = prose.slice(words[index - 1]?.end ?? start, start).replace(/\s*\n\s*/, "\n");
    const look = index >= first && index <= last ? "picked" : "";
    return html`${space}<span class=${look} @click=${(event: MouseEvent) => pick(event, index)}>${word}</span>`;
  });
  return () => html`<p class="remarks">${text.howToPick}</p>
    ${scrollBox("picker", text.modelWrote, html`<p class="text" dir="auto">${guard([first, last], drawWords)}</p>`)}`;
}
