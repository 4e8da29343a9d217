/** What surrounds the item: the header, the list of items and the line of status, or why there is no list. */

import { html, nothing } from "lit-html";
import { isSelecting } from "../../src/checks.js";
import { button, scrollBox, tool, when } from "../controls.js";
import { findButton, groupsPanel, helpPanel, languageButton, listName, LISTS } from "../panels/tools.js";
import { capitalized, describe, text, whyAsked } from "../wording.js";
import type { Item } from "../item.js";
import type { Review } from "../review.js";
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
  const groupKeys = panels.length ? [] : ["g"]; // In a question, a letter may start a search.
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
  if (outbox.failure) {
    const words = outbox.isKept ? text.waitingKept(outbox.waiting) : text.waitingNotKept(outbox.waiting);
    return line("waiting", [words, " ", button(text.tryAgain, () => outbox.send(), { look: "inline" })]);
  }
  if (outbox.waiting && notice?.tone !== "refused") return line("hint", text.saving);
  if (notice) return line(notice.tone, notice.text);
  if (session.atEnd || session.panels.length || session.canUndo) return nothing;
  return line("hint", session.current.queued.rule_change ? text.askStillHolds : text.introduction);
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
  let [title, advice] = text.unreachable;
  if (needsLink) [title, advice] = text.deadLinks[failure.code ?? ""] ?? text.deadLinks.unauthorized;
  const waiting = outbox?.waiting ?? 0;
  const kept = needsLink ? text.keptForNewLink(waiting) : text.waitingKept(waiting);
  const command = `demur link ${feature || "FEATURE"} --reviewer NAME`;
  const howToMake = html`<p class="remarks">${text.theyRun} <code>${command}</code></p>`;
  const retry = html`<div class="choices">${button(text.tryAgain, () => review.load(), { look: "primary" })}</div>`;
  return page(title, html`<p class="lead">${advice}</p>
    ${when(waiting, html`<p class="card report">${outbox?.isKept ? kept : text.waitingNotKept(waiting)}</p>`)}
    ${needsLink ? howToMake : retry}`);
}
