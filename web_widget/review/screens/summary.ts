/** Draws the closing summary, which follows the last item of a list. */

import { html, nothing } from "lit-html";
import { button, fold, scrollBox, when } from "../controls.js";
import { findButton, LISTS } from "../panels/tools.js";
import { capitalized, claims, text } from "../wording.js";
import type { Item } from "../item.js";
import type { Review } from "../review.js";
import type { Session } from "../session.js";

/** Draw the summary. It counts only what the server has acknowledged. */
export function drawSummary(review: Review, session: Session) {
  const { items } = session;
  const saved = items.filter((item) => item.handled && !session.refusals.has(item));
  const having = (outcome: Item["outcome"]) => saved.filter((item) => item.outcome === outcome);
  const left = items.filter((item) => !item.handled).length;
  const pinned = saved.filter((item) => item.savedState.pin && !item.queued.pin).length;
  const totals = (["agreed", "disagreed", "deferred"] as const).map((outcome) => {
    return html`<p class=${outcome}><strong>${having(outcome).length}</strong> ${text.outcomes[outcome]}</p>`;
  });
  const remark = (count: number, words: (count: number) => string) => {
    return when(count, html`<p class="remarks">${words(count)}</p>`);
  };
  const listButton = (name: string) => button(text.lists[name][0], () => review.load(LISTS[name]), { look: "small" });
  const [title, explanation] = summaryWords(session, left);
  const content = html`<h2 class="start" tabindex="-1">${title}</h2>
    <p class="lead">${explanation}</p>
    ${[...session.refusals.values()].map((refusal) => html`<p class="card report">${refusal}</p>`)}
    ${when(items.length, html`<div class="totals">${totals}</div>`)} ${drawNeeds(review, session)}
    <div class="choices">${drawNextSteps(review, session, left)}</div>
    ${drawCorrections(text.unsavedChanges, items.filter((item) => item.hasUnsavedChanges))}
    ${drawCorrections(text.yourCorrections, having("disagreed"))} ${remark(pinned, text.pinnedCount)}
    ${remark(having("withdrawn").length, text.takenBackCount)} ${remark(having("rejected").length, text.rejectedCount)}
    <div class="choices">${["answered", "deferred"].map(listButton)} ${findButton(review, session, "small")}</div>
    ${drawUnreviewable(session)}`;
  return scrollBox("sheet summary", text.summary, content);
}

/** Draw a button for each other list that needs the reviewer. */
function drawNeeds(review: Review, { queue, query }: Session) {
  const needs = (["contested", "rule_changed"] as const).filter((name) => queue.waiting[name] && !query[name]);
  const buttons = needs.map((name) => button(text.needs[name](queue.waiting[name]), () => review.load(LISTS[name])));
  return when(needs.length, html`<div class="choices column">${buttons}</div>`);
}

/** Draw the buttons that go on with this list, or with the next one like it. */
function drawNextSteps(review: Review, session: Session, left: number) {
  const { direction, domain, since, overlap } = session.query;
  if (left) {
    return [
      button(text.carryOn, () => session.moveOn(), { look: "primary" }),
      button(text.deferTheRest, () => session.deferTheRest(), { keys: ["D"] }),
    ];
  }
  if (!session.items.length) return button(text.lookAgain, () => review.load(LISTS.open), { look: "primary" });
  const loadMore = () => review.load({ domain, since, overlap });
  if (!direction || !session.groupHasMore) return button(text.reviewMore, loadMore, { look: "primary" });
  return [
    button(text.deferGroup, () => session.deferGroup(direction), { keys: ["G"], look: "primary" }),
    button(text.moreOfGroup, () => review.load()),
    button(text.allItems, loadMore),
  ];
}

/** Return the summary's title and first sentence. */
function summaryWords({ items, outbox, query, queue, refusals, groupHasMore }: Session, left: number) {
  if (!items.length) {
    if (Object.values(query).some(Boolean)) return [text.nothingHere, text.listIsEmpty];
    const { contested, rule_changed } = queue.waiting;
    return [text.nothingNew, contested || rule_changed ? text.butTheseNeedYou : text.nothingToAsk];
  }
  if (outbox.waiting) return [text.almostDone, text.stillSending(outbox.waiting)];
  if (left) return [text.soFar, text.itemsLeft(left)];
  if (refusals.size) return [text.soFar, text.someRefused];
  if (items.some((item) => item.hasUnsavedChanges)) return [text.soFar, text.someUnsaved];
  if (groupHasMore) return [text.soFar, text.groupHasMore];
  return [text.done, text.mayClose];
}

/** Draw items with what the reviewer said about them, if there are any. */
function drawCorrections(caption: string, items: Item[]) {
  const rows = items.map((item) => {
    const words = item.draftChecks.length ? capitalized(claims(item, item.draftChecks)) : item.note;
    return html`<li><span dir="auto">${item.queued.title}</span><span class="claim">${words}</span></li>`;
  });
  return when(rows.length, html`<div><h3 class="caption">${caption}</h3><ul class="corrections">${rows}</ul></div>`);
}

/** Draw the decisions that have nothing to ask about, because the call failed or its output was unusable. */
function drawUnreviewable({ queue }: Session) {
  const { failed, invalid, prose_only, latest } = queue.unreviewable;
  if (!latest.length) return nothing;
  const rows = latest.map(({ decision, problems }) => html`<li lang="en">${decision}: ${problems.join(" ")}</li>`);
  return fold(text.unreviewable(failed + invalid + prose_only), () => html`<ul class="corrections">${rows}</ul>`);
}
