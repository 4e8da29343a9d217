/** What surrounds the item: the header with the progress, the list of items, and the line of status. */

import { button, make } from "../dom.js";
import { openGroups } from "../panels/groups.js";
import { helpPanel, languageButton } from "../panels/help.js";
import { text } from "../strings/index.js";
import { capitalized, describe, whyAsked } from "../wording.js";

/** @import { Item } from "../item.js" */
/** @import { Review } from "../review.js" */
/** @import { Session } from "../session.js" */

const SYMBOLS = { agreed: "✓", disagreed: "✕", deferred: "–", unsaved: "…", open: "" };
const TITLE_CHARS = 200;

/** @param {Review} review */
export function drawHeader(review) {
  const session = review.failure ? null : review.session;
  const name = make(
    "div",
    "name",
    make("h1", "", review.feature || "Demur"),
    review.reviewer && make("p", "", text.reviewingAs(review.reviewer)),
  );
  if (!session) return [name, make("div", "tools", languageButton("quiet"))];

  const groupKeys = session.panels.length ? [] : ["g"]; // In a question, a letter may start a search.
  const toggleList = () => (review.isListOpen = !review.isListOpen);
  const openHelp = () => {
    review.isListOpen = false;
    session.open(helpPanel(review, session));
  };
  const hasGroups = session.queue.waiting.directions.length > 0;
  const tools = make(
    "div",
    "tools",
    session.items.length > 0 && button(text.items, toggleList, { look: "quiet narrow", pressed: review.isListOpen }),
    hasGroups && button(text.reports, () => openGroups(review, session), { look: "quiet", keys: groupKeys }),
    button(text.help, openHelp, { look: "quiet", keys: ["?"] }),
    languageButton("quiet wide"),
  );
  return [name, drawProgress(session), tools];
}

/** @param {Session} session */
function drawProgress({ items }) {
  if (!items.length) return make("div", "progress");
  const value = items.filter((item) => item.handled).length;
  const bar = make("progress", { max: items.length, value });
  bar.setAttribute("aria-label", text.progress);
  return make("div", "progress", bar, make("span", "", text.doneOf(value, items.length)));
}

/** @param {Review} review */
export function drawList(review) {
  const { session } = review;
  if (!session || review.failure) return [];
  const rows = session.items.map((item, position) => {
    const show = () => {
      review.isListOpen = false;
      session.goTo(position);
    };
    const { answer } = item.state;
    const detail = answer && item.handled ? capitalized(describe(item, answer)) : whyAsked(item);
    const row = button(item.queued.title.slice(0, TITLE_CHARS), show, { look: "row", detail });
    row.dataset.name = `row ${position}`;
    row.prepend(drawOutcome(item));
    if (position === session.position) row.setAttribute("aria-current", "true");
    return row;
  });
  return [make("h2", "caption", listName(session)), ...rows];
}

/** @param {Session} session */
function listName({ query }) {
  if (query.deferred) return text.deferredList;
  if (query.contested) return text.contestedList;
  return query.direction ?? text.openList;
}

/**
 * Draw the mark that shows what has become of an item.
 * @param {Item} item
 */
function drawOutcome(item) {
  /** @type {keyof typeof SYMBOLS} */
  let outcome = "open";
  if (item.unsavedWrites) outcome = "unsaved";
  else if (item.handled) outcome = item.state.answer?.answer ?? "deferred";
  const mark = make("span", `mark ${outcome}`, SYMBOLS[outcome]);
  mark.classList.toggle("reported", item.queued.reports.length > 0);
  mark.setAttribute("role", "img");
  mark.setAttribute("aria-label", text.outcomes[outcome]);
  return mark;
}

/**
 * Draw the line that says whether answers are saved. It says so only when none is waiting.
 * @param {Review} review
 */
export function drawStatus({ session, outbox, failure }) {
  if (!session || !outbox || failure) return [];
  const { notice } = session;
  if (outbox.failure) {
    const words = outbox.isKept ? text.waitingKept(outbox.waiting) : text.waitingNotKept(outbox.waiting);
    return [make("p", "waiting", words, " ", button(text.tryAgain, () => outbox.send(), { look: "inline" }))];
  }
  if (outbox.waiting && notice?.tone !== "refused") return [make("p", "hint", text.saving)];
  return notice ? [make("p", notice.tone, notice.text)] : [];
}
