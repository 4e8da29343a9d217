/** The pages that stand in place of an item: the closing summary, and whatever interrupts the review. */

import { button, heading, make, scrollBox } from "../dom.js";
import { text } from "../strings/index.js";
import { capitalized, claims } from "../wording.js";
import { folded } from "./values.js";

/** @import { Item } from "../item.js" */
/** @import { Review } from "../review.js" */
/** @import { Session } from "../session.js" */

/**
 * Draw the summary. It counts only what the server has acknowledged.
 * @param {Review} review
 * @param {Session} session
 */
export function drawSummary(review, session) {
  const { items } = session;
  const saved = items.filter((item) => item.handled && !item.unsavedWrites && !session.refusals.has(item));
  const answered = (/** @type {string} */ value) => saved.filter((item) => item.savedState.answer?.answer === value);
  const agreed = answered("agreed");
  const left = items.filter((item) => !item.handled).length;
  const pinned = saved.filter((item) => item.savedState.pin && !item.queued.pin).length;
  const disagreed = answered("disagreed");

  const totals = make(
    "div",
    "totals",
    total("agreed", agreed.length),
    total("disagreed", disagreed.length),
    total("deferred", saved.length - agreed.length - disagreed.length), // one by one, or with their group
  );
  const nextSteps = make(
    "div",
    "choices",
    left > 0 && button(text.carryOn, () => session.moveOn(), { look: "primary" }),
    !left && button(items.length ? text.reviewMore : text.lookAgain, () => review.load({}), { look: "primary" }),
    left > 0 && button(text.deferTheRest, () => session.deferTheRest(), { keys: ["D"] }),
    button(text.seeDeferred, () => review.load({ deferred: "true" })),
    button(text.seeContested, () => review.load({ contested: "true" })),
  );
  const [title, explanation] = summaryWords(session, left);
  return scrollBox(
    "sheet summary",
    text.summary,
    heading("h2", title),
    make("p", "lead", explanation),
    ...[...session.refusals.values()].map((refusal) => make("p", "card report", refusal)),
    items.length > 0 && totals,
    disagreed.length > 0 && drawDisagreements(disagreed),
    pinned > 0 && make("p", "remarks", text.pinnedCount(pinned)),
    nextSteps,
    drawUnreviewable(session),
  );
}

/**
 * Return the summary's title and first sentence.
 * @param {Session} session
 * @param {number} left
 */
function summaryWords({ items, outbox, query, refusals }, left) {
  if (!items.length) return [text.nothingHere, Object.keys(query).length ? text.listIsEmpty : text.nothingToAsk];
  if (outbox.waiting) return [text.almostDone, text.stillSending(outbox.waiting)];
  if (left) return [text.soFar, text.itemsLeft(left)];
  if (refusals.size) return [text.soFar, text.someRefused];
  return [text.done, text.mayClose];
}

/**
 * @param {"agreed" | "disagreed" | "deferred"} outcome
 * @param {number} count
 */
function total(outcome, count) {
  return make("p", outcome, make("strong", "", String(count)), " ", text.outcomes[outcome]);
}

/** @param {Item[]} items */
function drawDisagreements(items) {
  const rows = items.map((item) => {
    const words = capitalized(claims(item, item.savedState.answer?.checks ?? []));
    return make("li", "", make("span", { dir: "auto" }, item.queued.title), make("span", "claim", words));
  });
  return make("div", "", make("h3", "caption", text.yourCorrections), make("ul", "corrections", ...rows));
}

/**
 * Draw the decisions that have nothing to ask about, because the call failed or its output was unusable.
 * @param {Session} session
 */
function drawUnreviewable({ queue }) {
  const { failed, invalid, prose_only, latest } = queue.unreviewable;
  if (!latest.length) return null;
  const rows = latest.map(({ decision, problems }) => make("li", { lang: "en" }, `${decision}: ${problems.join(" ")}`));
  return folded(text.unreviewable(failed + invalid + prose_only), () => make("ul", "values", ...rows));
}

/**
 * Draw the page that says that a list is loading, or why it cannot be shown and what to do.
 * @param {Review} review
 */
export function drawInterruption(review) {
  const { failure, outbox } = review;
  if (!failure) return make("div", "sheet summary", make("p", "lead loading", text.loading));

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
    failure.kind === "refused" && make("p", { lang: "en" }, failure.message),
    waiting > 0 && make("p", "card report", outbox?.isKept ? keptWords : text.waitingNotKept(waiting)),
    needsLink && drawCommand(review),
    !needsLink && make("div", "choices", button(text.tryAgain, () => review.load(), { look: "primary" })),
  );
}

/** @param {Review} review */
function drawCommand({ feature }) {
  const command = make("code", "", `demur link ${feature || "FEATURE"} --reviewer NAME`);
  return make("p", "remarks", text.theyRun, " ", command);
}
