/** The panels beside the question: a note, a pin, the groups of reports, the other lists, and the help. */

import { html } from "lit-html";
import { drawPairs } from "../content.js";
import { button, choices, digitKeys, onEnter, onTyping, prompt, scrollBox, TextForm, tool, when } from "../controls.js";
import { WHOLE_LIST } from "../review.js";
import { language, text } from "../wording.js";
import { drawGathered, drawPhraseChoices } from "./words.js";
import type { Review } from "../review.js";
import type { Session } from "../session.js";
import type { NamedValue, Panel, QueueQuery } from "../types.js";

const NOTE_CHARS = 4000;
const PIN_NAME_CHARS = 255;
const SEARCH_CHARS = 200;
const UNNAMED_PIN = "agreed";
const CASE_ID = /^c_[0-9a-f]{24}$/;

/**
 * The lists that a reviewer can ask for, as the flags of `demur review` do. An item stays in some of them when it
 * is passed over, so asking again would never reach a second page.
 */
export const LISTS: Record<string, QueueQuery> = {
  open: {},
  answered: { answered: "true", limit: WHOLE_LIST },
  deferred: { deferred: "true", limit: WHOLE_LIST },
  contested: { contested: "true", limit: WHOLE_LIST },
  rule_changed: { rule_changed: "true", limit: WHOLE_LIST },
  since: { since: "all" },
  overlap: { overlap: "true" },
};

/** Ask for a note. It is in the item's draft from its first letter. */
export function openNote(session: Session) {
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
  session.open({ draw });
}

/** Ask what the pin is an example of. */
export function pinPanel(session: Session): Panel {
  const item = session.current;
  const pin = (shape: string) => {
    if (item.reply) session.open(keptWordsPanel(session, item.reply, shape));
    else session.pin({ shape });
  };
  const form = new TextForm((typed) => (typed ? pin(typed) : text.needsWords));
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

/** Ask which words a pinned reply must keep, since prose is never repeated exactly. */
function keptWordsPanel(session: Session, prose: NamedValue, shape: string): Panel {
  const draft = (session.current.draft.pin ??= { draftChecks: [] });
  const pin = () => session.pin({ shape, checks: draft.draftChecks.length ? draft.draftChecks : undefined });
  const draw = () => {
    const content = [drawPhraseChoices(session, prose, draft, true), drawGathered(session, draft)];
    return prompt(session, text.askKeptWords, content, button(text.pin, pin, { keys: ["s"], look: "primary" }));
  };
  return { draw };
}

/** List the groups of viewers' reports that say the same thing, to review one group or to defer it. */
export function groupsPanel(review: Review, session: Session): Panel {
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

/** Name the list that a query asks for. */
export function listName(query: QueueQuery) {
  const list = Object.keys(LISTS).find((name) => name in query) ?? "open";
  const name = query.direction ?? query.case ?? (query.find ? text.quoted(query.find) : text.lists[list][0]);
  return query.domain ? `${name} · ${query.domain}` : name;
}

/** Draw the button that opens the search and the other lists. */
export function findButton(review: Review, session: Session, look: string) {
  const open = () => {
    review.isListOpen = false;
    session.open(listsPanel(review, session));
  };
  const keys = session.panels.length ? [] : ["/"]; // In a question, that key searches the choices.
  return button(text.find, open, { keys, look });
}

function listsPanel(review: Review, session: Session): Panel {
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
    const domains = [...review.domains].sort().map((domain) => {
      return button(domain, () => review.load({ domain }), { look: "small" });
    });
    const narrowing = html`<p class="remarks">${text.onlyDomain}</p><div class="choices">${domains}</div>`;
    const content = html`${form.draw(text.findLabel, text.search, { maxLength: SEARCH_CHARS, takesFocus })}
      <div class="choices fields">${lists}</div>
      ${when(domains.length > 1, narrowing)}`;
    return prompt(session, text.findTitle, content);
  };
  return { draw };
}

/** Say what the answers mean, with the switches for the keys and the language. */
export function helpPanel(review: Review, session: Session): Panel {
  const toggleKeys = () => (review.lettersAreOn = !review.lettersAreOn);
  const draw = () => {
    const content = scrollBox("help", text.help, drawPairs(text.meanings as [string, string][]));
    const keys = button(text.useKeys, toggleKeys, { look: "quiet wide", pressed: review.lettersAreOn });
    return prompt(session, text.helpTitle, content, [keys, languageButton("quiet narrow")]);
  };
  return { draw };
}

/** Draw the button that loads the page again in the other language. */
export function languageButton(look: string) {
  const other = language === "es" ? "en" : "es";
  const switchLanguage = () => (location.search = `lang=${other}`);
  return html`<span lang=${other}>${button(text.otherLanguageName, switchLanguage, { look })}</span>`;
}
