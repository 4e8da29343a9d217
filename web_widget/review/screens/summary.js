/** Draws the closing summary, which follows the last item of a list. */

import { button, heading, make, scrollBox } from "../dom.js";
import { isExplicit } from "../item.js";
import { findButton, LISTS } from "../panels/lists.js";
import { text } from "../strings/index.js";
import { capitalized, claims } from "../wording.js";
import { folded } from "./values.js";

/** @import { Item } from "../item.js" */
/** @import { Review } from "../review.js" */
/** @import { Session } from "../session.js" */
/** @import { Check } from "../types.js" */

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
  const withdrawn = saved.filter((item) => isExplicit(item.queued.mine) && !item.savedState.answer);
  // An item is deferred by itself, or with its group.
  const deferred = saved.length - agreed.length - disagreed.length - withdrawn.length;

  const totals = make(
    "div",
    "totals",
    total("agreed", agreed.length),
    total("disagreed", disagreed.length),
    total("deferred", deferred),
  );
  const otherLists = make(
    "div",
    "choices",
    button(text.lists.deferred[0], () => review.load(LISTS.deferred), { look: "small" }),
    button(text.lists.contested[0], () => review.load(LISTS.contested), { look: "small" }),
    findButton(review, session, "small"),
  );
  const unsaved = items.filter((item) => item.hasUnsavedChanges);
  const [title, explanation] = summaryWords(session, left);
  return scrollBox(
    "sheet summary",
    text.summary,
    heading("h2", title),
    make("p", "lead", explanation),
    ...[...session.refusals.values()].map((refusal) => make("p", "card report", refusal)),
    items.length > 0 && totals,
    make("div", "choices", ...drawNextSteps(review, session, left)),
    drawCorrections(text.unsavedChanges, unsaved, (item) => item.draftChecks),
    drawCorrections(text.yourCorrections, disagreed, (item) => item.savedState.answer?.checks ?? []),
    pinned > 0 && make("p", "remarks", text.pinnedCount(pinned)),
    withdrawn.length > 0 && make("p", "remarks", text.withdrawnCount(withdrawn.length)),
    otherLists,
    drawUnreviewable(session),
  );
}

/**
 * Draw the buttons that go on with this list, or with the next one like it.
 * @param {Review} review
 * @param {Session} session
 * @param {number} left
 */
function drawNextSteps(review, session, left) {
  const { direction, domain, since, overlap } = session.query;
  if (left) {
    return [
      button(text.carryOn, () => session.moveOn(), { look: "primary" }),
      button(text.deferTheRest, () => session.deferTheRest(), { keys: ["D"] }),
    ];
  }
  if (!session.items.length) return [button(text.lookAgain, () => review.load(LISTS.open), { look: "primary" })];
  const loadMore = () => review.load({ domain, since, overlap });
  if (!direction || !session.groupHasMore) return [button(text.reviewMore, loadMore, { look: "primary" })];
  return [
    button(text.deferGroup, () => session.deferGroup(direction), { keys: ["G"], look: "primary" }),
    button(text.moreOfGroup, () => review.load()),
    button(text.allItems, loadMore),
  ];
}

/**
 * Return the summary's title and first sentence.
 * @param {Session} session
 * @param {number} left
 */
function summaryWords({ items, outbox, query, refusals, groupHasMore }, left) {
  const isOtherList = Object.values(query).some(Boolean);
  if (!items.length) return [text.nothingHere, isOtherList ? text.listIsEmpty : text.nothingToAsk];
  if (outbox.waiting) return [text.almostDone, text.stillSending(outbox.waiting)];
  if (left) return [text.soFar, text.itemsLeft(left)];
  if (refusals.size) return [text.soFar, text.someRefused];
  if (items.some((item) => item.hasUnsavedChanges)) return [text.soFar, text.someUnsaved];
  if (groupHasMore) return [text.soFar, text.groupHasMore];
  return [text.done, text.mayClose];
}

/**
 * @param {"agreed" | "disagreed" | "deferred"} outcome
 * @param {number} count
 */
function total(outcome, count) {
  return make("p", outcome, make("strong", "", String(count)), " ", text.outcomes[outcome]);
}

/**
 * Draw items with what the reviewer said that they should have been, if there are any.
 * @param {string} caption
 * @param {Item[]} items
 * @param {(item: Item) => Check[]} checksOf
 */
function drawCorrections(caption, items, checksOf) {
  if (!items.length) return null;
  const rows = items.map((item) => {
    const words = capitalized(claims(item, checksOf(item)));
    return make("li", "", make("span", { dir: "auto" }, item.queued.title), make("span", "claim", words));
  });
  return make("div", "", make("h3", "caption", caption), make("ul", "corrections", ...rows));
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
