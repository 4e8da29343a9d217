/** Draws the page that stands in place of a list while it loads, or when it cannot be shown. */

import { button, heading, make, scrollBox } from "../dom.js";
import { LISTS } from "../panels/lists.js";
import { text } from "../strings/index.js";

/** @import { Review } from "../review.js" */

/**
 * Draw the page that says that a list is loading, or why it cannot be shown and what to do.
 * @param {Review} review
 */
export function drawInterruption(review) {
  const { failure, outbox } = review;
  if (!failure) return make("div", "sheet summary", make("p", "lead loading", text.loading));
  if (failure.kind === "refused") return drawRefusedList(review, failure.message ?? "");

  const needsLink = failure.kind === "unauthorized";
  let [title, advice] = text.unreachable;
  if (needsLink) [title, advice] = text.deadLinks[failure.code ?? ""] ?? text.deadLinks.unauthorized;
  const waiting = outbox?.waiting ?? 0;
  const keptWords = needsLink ? text.keptForNewLink(waiting) : text.waitingKept(waiting);
  return scrollBox(
    "sheet summary",
    title,
    heading("h2", title),
    make("p", "lead", advice),
    waiting > 0 && make("p", "card report", outbox?.isKept ? keptWords : text.waitingNotKept(waiting)),
    needsLink && drawCommand(review),
    !needsLink && make("div", "choices", button(text.tryAgain, () => review.load(), { look: "primary" })),
  );
}

/**
 * Draw the page that says why the server would not give a list. Asking again would not help.
 * @param {Review} review
 * @param {string} cause
 */
function drawRefusedList(review, cause) {
  return scrollBox(
    "sheet summary",
    text.listRefused,
    heading("h2", text.listRefused),
    make("p", { className: "lead", lang: "en" }, cause),
    make("div", "choices", button(text.allItems, () => review.load(LISTS.open), { look: "primary" })),
  );
}

/** @param {Review} review */
function drawCommand({ feature }) {
  const command = make("code", "", `demur link ${feature || "FEATURE"} --reviewer NAME`);
  return make("p", "remarks", text.theyRun, " ", command);
}
