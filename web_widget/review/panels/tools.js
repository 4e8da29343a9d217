/** The panels beside the question: a note, a pin, the groups of reports, the other lists, and the help. */

import { html } from "lit-html";
import { drawPairs } from "../content.js";
import { button, choices, digitKeys, onEnter, onTyping, prompt, scrollBox, TextForm, tool, when } from "../controls.js";
import { WHOLE_LIST } from "../review.js";
import { setLanguage, text } from "../wording.js";
import { drawGathered, phraseChoices } from "./words.js";

/** @import { Review } from "../review.js" */
/** @import { Session } from "../session.js" */
/** @import { Check, NamedValue, Panel, QueueQuery } from "../types.js" */

const NOTE_CHARS = 4000;
const PIN_NAME_CHARS = 255;
const SEARCH_CHARS = 200;
const UNNAMED_PIN = "agreed";
const CASE_ID = /^c_[0-9a-f]{24}$/;

/**
 * The lists that a reviewer can ask for, as the flags of `demur review` do. An item stays in some of them when it
 * is passed over, so asking again would never reach a second page.
 * @type {Record<string, QueueQuery>}
 */
export const LISTS = {
  open: {},
  answered: { answered: "true", limit: WHOLE_LIST },
  deferred: { deferred: "true", limit: WHOLE_LIST },
  contested: { contested: "true", limit: WHOLE_LIST },
  rule_changed: { rule_changed: "true", limit: WHOLE_LIST },
  since: { since: "all" },
  overlap: { overlap: "true" },
};

/**
 * Ask for a note. It is in the item's draft from its first letter.
 * @param {Session} session
 * @returns {Panel}
 */
export function notePanel(session) {
  const { draft, answer } = session.current;
  const start = draft.note ?? answer?.note ?? "";
  const save = () => {
    session.saveNote();
    session.back();
  };
  const draw = () => {
    const field = html`<label>
      ${text.noteLabel}
      <textarea
        rows="3"
        dir="auto"
        maxlength=${NOTE_CHARS}
        .value=${start}
        @input=${onTyping((typed) => (draft.note = typed))}
        @keydown=${onEnter(save)}
      ></textarea>
    </label>`;
    return prompt(session, text.yourNote, field, button(text.keepNote, save, { keys: ["Enter"], look: "primary" }));
  };
  return { draw };
}

/**
 * Ask what the pin is an example of.
 * @param {Session} session
 * @returns {Panel}
 */
export function pinPanel(session) {
  const item = session.current;
  const [first, second] = item.queued.values;
  const pin = (/** @type {string} */ shape) => {
    if (first?.type === "text" && !second) session.open(keptWordsPanel(session, first, shape));
    else session.pin({ shape });
  };
  const form = new TextForm((typed) => (typed ? pin(typed) : text.needsName));
  const draw = () => {
    const shapes = Object.entries(text.shapes).map(([shape, [label, detail]], index) => {
      return { label, detail, action: () => pin(shape), keys: digitKeys(index) };
    });
    // The focus starts outside the field, where digits choose.
    const field = form.draw(text.ownShape, text.pin, { maxLength: PIN_NAME_CHARS, takesFocus: false });
    const content = [html`<p class="remarks">${text.aboutPins}</p>`, choices(session, shapes, "fields"), field];
    return prompt(session, text.askShape, content, [
      item.state.pin && tool(text.removePin, ["0"], () => session.unpin()),
      button(text.pinUnnamed, () => pin(UNNAMED_PIN), { keys: ["Enter"], look: "primary" }),
    ]);
  };
  return { draw };
}

/**
 * Ask which words a pinned reply must keep, since prose is never repeated exactly.
 * @param {Session} session
 * @param {NamedValue} prose
 * @param {string} shape
 * @returns {Panel}
 */
function keptWordsPanel(session, prose, shape) {
  const draft = { draftChecks: /** @type {Check[]} */ ([]) };
  const pin = () => session.pin({ shape, checks: draft.draftChecks.length ? draft.draftChecks : undefined });
  const draw = () => {
    const content = [choices(session, phraseChoices(session, prose, draft, true), "fields"), drawGathered(session, draft)];
    return prompt(session, text.askKeptWords, content, button(text.pin, pin, { keys: ["s"], look: "primary" }));
  };
  return { draw };
}

/**
 * List the groups of viewers' reports that say the same thing, to review one group or to defer it.
 * @param {Review} review
 * @param {Session} session
 * @returns {Panel}
 */
export function groupsPanel(review, session) {
  review.refreshCounts();
  const { domain } = session.query;
  const draw = () => {
    const { reports, directions } = session.queue.waiting;
    const rows = directions.map(({ direction, count, deferred }, index) => {
      const detail = deferred ? `${text.itemCount(count)} · ${text.outcomes.deferred}` : text.itemCount(count);
      const name = `${text.defer}: ${direction}`;
      return html`<li>
        ${button(direction, () => review.load({ direction, domain }), { keys: digitKeys(index), detail })}
        ${when(!deferred, button(text.defer, () => session.deferGroup(direction), { look: "quiet", name }))}
      </li>`;
    });
    const content = html`<p class="remarks">${text.aboutGroups}</p>
      <ul class="groups">${rows}</ul>`;
    const showAll = tool(text.allItems, ["0"], () => review.load(LISTS.open));
    return prompt(session, text.reportsWaiting(reports), content, when(session.query.direction, showAll));
  };
  return { draw };
}

/**
 * Name the list that a query asks for.
 * @param {QueueQuery} query
 */
export function listName(query) {
  const list = Object.keys(LISTS).find((name) => name in query) ?? "open";
  const name = query.direction ?? query.case ?? (query.find ? text.quoted(query.find) : text.lists[list][0]);
  return query.domain ? `${name} · ${query.domain}` : name;
}

/**
 * Draw the button that opens the search and the other lists.
 * @param {Review} review
 * @param {Session} session
 * @param {string} look
 */
export function findButton(review, session, look) {
  const open = () => {
    review.isListOpen = false;
    session.open(listsPanel(review, session));
  };
  const keys = session.panels.length ? [] : ["/"]; // In a question, that key searches the choices.
  return button(text.find, open, { keys, look });
}

/**
 * @param {Review} review
 * @param {Session} session
 * @returns {Panel}
 */
function listsPanel(review, session) {
  const form = new TextForm((words) => {
    if (!words) return text.needsWords;
    review.load(CASE_ID.test(words) ? { case: words } : { find: words, limit: WHOLE_LIST });
  });
  // On a phone the focus would bring up a keyboard over the lists.
  const takesFocus = !matchMedia("(pointer: coarse)").matches;
  const draw = () => {
    const lists = Object.entries(LISTS).map(([name, query]) => {
      const [label, detail] = text.lists[name];
      return button(label, () => review.load(query), { detail });
    });
    const domains = [...review.domains].sort().map((domain) => button(domain, () => review.load({ domain }), { look: "small" }));
    const content = html`${form.draw(text.findLabel, text.search, { maxLength: SEARCH_CHARS, takesFocus })}
      <div class="choices fields">${lists}</div>
      ${when(domains.length > 1, html`<p class="remarks">${text.onlyDomain}</p><div class="choices">${domains}</div>`)}`;
    return prompt(session, text.findTitle, content);
  };
  return { draw };
}

/**
 * Say what the answers mean, with the switches for the keys and the language.
 * @param {Review} review
 * @param {Session} session
 * @returns {Panel}
 */
export function helpPanel(review, session) {
  const toggleKeys = () => (review.lettersAreOn = !review.lettersAreOn);
  const hasReports = session.queue.waiting.reports > 0;
  const draw = () => {
    const meanings = hasReports ? [...text.meanings, text.meaningOfReport] : text.meanings;
    const content = scrollBox("help", text.help, drawPairs(meanings.map(([name, meaning]) => [name, meaning])));
    const keys = button(text.useKeys, toggleKeys, { look: "quiet wide", pressed: review.lettersAreOn });
    return prompt(session, text.helpTitle, content, [keys, languageButton("quiet narrow")]);
  };
  return { draw };
}

/**
 * Draw the button that switches to the other language.
 * @param {string} look
 */
export function languageButton(look) {
  const { otherLanguage, otherLanguageName } = text;
  return html`<span lang=${otherLanguage}>${button(otherLanguageName, () => setLanguage(otherLanguage), { look })}</span>`;
}
