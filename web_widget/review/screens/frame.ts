/** What surrounds the item: the header, the list, the line of status, the closing summary, or why there is no list. */

import { html, nothing } from "lit-html";
import { isSelecting } from "../../src/checks.js";
import { button, fold, scrollBox, tool, when } from "../controls.js";
import { findButton, groupsPanel, helpPanel, languageButton, listName, LISTS } from "../panels/tools.js";
import { capitalized, claims, describe, text, whyAsked } from "../wording.js";
import type { Item } from "../item.js";
import type { Review } from "../review.js";
import type { Outbox } from "../server.js";
import type { Session } from "../session.js";

const SYMBOLS = { agreed: "✓", disagreed: "✕", deferred: "–", rejected: "–", withdrawn: "–", unsaved: "…", open: "" };
const TITLE_CHARS = 200;

export function drawHeader(review: Review, session: Session | null) {
  const name = html`<div class="name">
    <h1>${review.feature || "Demur"}</h1>
    ${when(review.reviewer, html`<p>${text.reviewingAs(review.reviewer)}</p>`)}
  </div>`;
  if (!session) return html`${name}<div class="tools">${languageButton("quiet")}</div>`;

  const { items, panels, queue } = session;
  const open = (makePanel: typeof helpPanel) => () => {
    review.isListOpen = false;
    session.open(makePanel(review, session));
  };
  const toggleList = () => (review.isListOpen = !review.isListOpen);
  const groupKeys = panels.length ? [] : ["g"];
  const done = items.filter((item) => item.handled).length;
  const progress = html`<progress max=${items.length} value=${done} aria-label=${text.progress}></progress>
    <span>${text.doneOf(done, items.length)}</span>`;
  return html`${name}
    <div class="progress">${when(items.length, progress)}</div>
    <div class="tools">
      ${when(items.length, button(text.items, toggleList, { look: "quiet narrow", pressed: review.isListOpen }))}
      ${when(queue.waiting.directions.length, tool(text.reports, groupKeys, open(groupsPanel)))}
      ${tool(text.help, ["?"], open(helpPanel))} ${languageButton("quiet wide")}
    </div>`;
}

export function drawList(review: Review, session: Session) {
  const rows = session.items.map((item, position) => {
    const show = () => {
      review.isListOpen = false;
      session.goTo(position);
    };
    const { outcome } = item;
    const look = `mark ${outcome} ${item.waitingReports.length ? "reported" : ""}`;
    return html`<button class="row" aria-current=${position === session.position || nothing} @click=${show}>
      <span class=${look} role="img" aria-label=${text.outcomes[outcome]}>${SYMBOLS[outcome]}</span>
      <span class="words">
        <span class="label" dir="auto">${item.queued.title.slice(0, TITLE_CHARS)}</span>
        <small>${rowDetail(item)}</small>
      </span>
    </button>`;
  });
  return html`<div class="list-head">
      <h2 class="caption">${listName(session.query)}</h2>
      ${findButton(review, session, "quiet")}
    </div>
    ${rows}`;
}

/** Return the line under an item's title: the answer that it has been given, or else why it is asked about. */
function rowDetail(item: Item) {
  const { answer, queued, verdict } = item;
  const isAskedAgain = !item.handled && (item.waitingReports.length > 0 || answer?.answer === "deferred");
  if (answer && !isAskedAgain) return capitalized(describe(item, answer));
  // Only a verdict's group is wholly in the product's own words, which need no translation.
  if (queued.direction && verdict && !isSelecting(verdict)) return `${whyAsked(item)} · ${queued.direction}`;
  return whyAsked(item);
}

/** Draw the line that says whether answers are saved. It says so only when none is waiting. */
export function drawStatus(session: Session) {
  const { notice, outbox } = session;
  const line = (tone: string, content: unknown) => html`<p class=${tone}>${content}</p>`;
  const retry = button(text.tryAgain, () => outbox.send(), { look: "inline" });
  if (outbox.failure) return line("waiting", [unsentText(outbox), " ", retry]);
  if (outbox.waiting && notice?.tone !== "refused") return line("hint", text.saving);
  if (notice) return line(notice.tone, notice.text);
  if (session.atEnd || session.panels.length || session.canUndo) return nothing;
  return line("hint", session.current.queued.rule_change ? text.askStillHolds : text.introduction);
}

/** Say how many answers are unsent, and what will become of them. */
function unsentText({ waiting, isKept, failure }: Outbox) {
  const fate = failure?.kind === "unauthorized" ? text.keptForNewLink : text.kept;
  return `${text.unsent(waiting)} ${isKept ? fate : text.notKept}`;
}

/** Draw the page that says that a list is loading, or why it cannot be shown and what to do. */
export function drawInterruption(review: Review) {
  const { failure, outbox, feature } = review;
  if (!failure) return html`<div class="sheet summary"><p class="lead loading">${text.loading}</p></div>`;
  const page = (title: string, content: unknown) => {
    return scrollBox("sheet summary", title, html`<h2 class="start" tabindex="-1">${title}</h2>${content}`);
  };
  // Asking again for a list that the server refused would not help.
  if (failure.kind === "refused") {
    return page(text.listRefused, html`<p class="lead" lang="en">${failure.message}</p>
      <div class="choices">${button(text.allItems, () => review.load(LISTS.open), { look: "primary" })}</div>`);
  }

  const needsLink = failure.kind === "unauthorized";
  const deadLink = text.deadLinks[failure.code ?? ""] ?? text.deadLinks.unauthorized;
  const [title, advice] = needsLink ? [deadLink, text.askForLink] : text.unreachable;
  const command = `demur link ${feature || "FEATURE"} --reviewer NAME`;
  const howToMake = html`<p class="remarks">${text.theyRun} <code>${command}</code></p>`;
  const retry = html`<div class="choices">${button(text.tryAgain, () => review.load(), { look: "primary" })}</div>`;
  return page(title, html`<p class="lead">${advice}</p>
    ${when(outbox?.waiting, outbox && html`<p class="card report">${unsentText(outbox)}</p>`)}
    ${needsLink ? howToMake : retry}`);
}

/** Draw the summary. It counts only what the server has acknowledged. */
export function drawSummary(review: Review, session: Session) {
  const { items } = session;
  const saved = items.filter((item) => item.handled && !session.refusals.has(item));
  const having = (outcome: Item["outcome"]) => saved.filter((item) => item.outcome === outcome);
  const left = items.filter((item) => !item.handled).length;
  const totals = (["agreed", "disagreed", "deferred"] as const).map((outcome) => {
    return html`<p class=${outcome}><strong>${having(outcome).length}</strong> ${text.outcomes[outcome]}</p>`;
  });
  const listButton = (name: string) => button(text.lists[name][0], () => review.load(LISTS[name]), { look: "small" });
  const [title, explanation] = summaryWords(session, left);
  const content = html`<h2 class="start" tabindex="-1">${title}</h2>
    <p class="lead">${explanation}</p>
    ${[...session.refusals.values()].map((refusal) => html`<p class="card report">${refusal}</p>`)}
    ${when(items.length, html`<div class="totals">${totals}</div>`)} ${drawNeeds(review, session)}
    <div class="choices">${drawNextSteps(review, session, left)}</div>
    ${drawCorrections(text.unsavedChanges, items.filter((item) => item.hasUnsavedChanges))}
    ${drawCorrections(text.yourCorrections, having("disagreed"))}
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
  if (left) {
    return [
      button(text.carryOn, () => session.moveOn(), { look: "primary" }),
      button(text.deferTheRest, () => session.deferTheRest(), { keys: ["D"] }),
    ];
  }
  const { direction, domain, since, overlap } = session.query;
  const more = button(text.reviewMore, () => review.load({ direction, domain, since, overlap }), { look: "primary" });
  if (!direction) return more;
  const deferGroup = button(text.deferGroup, () => session.deferGroup(direction), { keys: ["G"] });
  return [more, deferGroup, button(text.allItems, () => review.load({ domain }))];
}

/** Return the summary's title and first sentence. */
function summaryWords({ items, outbox, query, queue, refusals }: Session, left: number) {
  if (!items.length) {
    if (Object.values(query).some(Boolean)) return [text.nothingHere, text.listIsEmpty];
    const { contested, rule_changed } = queue.waiting;
    return [text.nothingNew, contested || rule_changed ? text.butTheseNeedYou : text.nothingToAsk];
  }
  if (outbox.waiting) return [text.almostDone, text.unsent(outbox.waiting)];
  if (left) return [text.soFar, text.itemsLeft(left)];
  if (refusals.size) return [text.soFar, text.someRefused];
  if (items.some((item) => item.hasUnsavedChanges)) return [text.soFar, text.someUnsaved];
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
