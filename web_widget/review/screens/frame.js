/** What surrounds the item: the header with the progress, the list of items, and the line of status. */

import { button, make } from "../dom.js";
import { openGroups } from "../panels/groups.js";
import { helpPanel, languageButton } from "../panels/help.js";
import { findButton, listName } from "../panels/lists.js";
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
    const row = button(item.queued.title.slice(0, TITLE_CHARS), show, { look: "row", detail: rowDetail(item) });
    row.dataset.name = `row ${position}`;
    row.prepend(drawOutcome(item));
    if (position === session.position) row.setAttribute("aria-current", "true");
    return row;
  });
  const name = make("h2", "caption", listName(session.query));
  return [make("div", "list-head", name, findButton(review, session, "quiet")), ...rows];
}

/**
 * Return the line under an item's title: the answer that it has been given, or else why it is asked about.
 * @param {Item} item
 */
function rowDetail(item) {
  const { answer } = item.state;
  if (answer && item.handled) return capitalized(describe(item, answer));
  const { direction } = item.queued;
  // Only a verdict's direction is wholly in the product's own words, which need no translation.
  if (direction && item.decision.kind === "verdict") return `${whyAsked(item)} · ${direction}`;
  return whyAsked(item);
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
  if (notice) return [make("p", notice.tone, notice.text)];
  const hasNotBegun = !session.atEnd && !session.panels.length && !session.lastChanged;
  if (!hasNotBegun) return [];
  return [make("p", "hint", session.current.queued.rule_change ? text.askStillHolds : text.introduction)];
}
