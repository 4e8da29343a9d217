/**
 * Draws all that is known about the current item: what the model was asked, what it and people said, and what else
 * it had before it. A narrow screen shows them in that order, so the question and the output always come first.
 */

import { html, nothing } from "lit-html";
import { isSelecting } from "../../src/checks.js";
import { drawCalls, drawLink, drawPairs, drawProse, drawText, drawTurns, drawValue, isBrief } from "../content.js";
import { button, fold, scrollBox, when } from "../controls.js";
import { isNested } from "../json.js";
import { isWebAddress } from "../markdown.js";
import { confirmReport } from "../panels/question.js";
import { capitalized, claims, describe, fieldText, language, text, verdictName, whyAsked } from "../wording.js";
import type { Item } from "../item.js";
import type { Session } from "../session.js";
import type { Json, Markup, NamedValue, RuleChange } from "../types.js";

const TITLE_CHARS = 300;
const LONG_TITLE_CHARS = 110;
const LONG_INPUT_CHARS = 400;

/** A prompt is often one long line, which a comparison of lines would only repeat. */
const BETWEEN_SENTENCES = /\n|(?<=\D[.!?])\s|(?<=[。！？])/;

export function drawItem(session: Session) {
  const item = session.current;
  const { title, transcript, fields } = item.queued;
  const entries = Object.entries(fields).filter(([name]) => name !== "id" && !transcript?.item_keys.includes(name));
  const turns = transcript?.turns.slice(transcript.question) ?? [];

  // A text that the title shows whole is not shown again. Otherwise the title is one line, and the text follows.
  const isTitle = (value: Json) => value === title && title.length <= TITLE_CHARS;
  const isWhole = entries.some(([, value]) => isTitle(value)) || isTitle(turns[0]?.text);
  let titleLook = isWhole ? "" : "excerpt";
  if (isWhole && title.length > LONG_TITLE_CHARS) titleLook = "long";
  if (!isWhole && transcript) titleLook = "unseen";
  if (isTitle(turns[0]?.text)) turns[0] = { ...turns[0], text: "" };

  const others = entries.filter(([, value]) => !isTitle(value));
  const isBulky = (value: Json) => isNested(value) && !isBrief(value);
  const asked = others.filter(([, value]) => !isBulky(value));
  const shownTurns = turns.filter((turn) => turn.text || turn.files.length || turn.calls.length);
  const length = fieldText([asked, shownTurns.map((turn) => turn.text)]).length;
  const question = [drawTurns(shownTurns), when(asked.length, drawValue(Object.fromEntries(asked)))];
  const content = html`${drawCaption(item)}
    <h2 class="start ${titleLook}" tabindex="-1" dir="auto">${title.slice(0, TITLE_CHARS)}</h2>
    <div class="columns ${item.reply ? "reply" : ""}">
      ${when(asked.length || shownTurns.length, drawClipped(question, length > LONG_INPUT_CHARS))}
      ${scrollBox("judgements", text.modelDecided, drawJudgements(session))}
      <div class="input">${drawSurroundings(item, others.filter(([, value]) => isBulky(value)))}</div>
    </div>
    <p class="ids">${text.itemOfDecision(item.queued.item, item.queued.decision)}</p>`;
  return scrollBox("sheet", text.currentItem, content);
}

/** Draw what the model was asked. A long question starts clipped where it would push the output off the screen. */
function drawClipped(question: Markup, isLong: boolean) {
  const showAll = html`<label class="unclip"><input type="checkbox" /> ${text.showTheRest}</label>`;
  return html`<div class="asked"><div class="input">${question}</div>${when(isLong, showAll)}</div>`;
}

function drawCaption(item: Item) {
  const { decision, queued } = item;
  const address = [queued.fields.url, queued.fields.link, decision.link].find(isWebAddress);
  return html`<p class="meta">
    <span class="tag ${queued.reports.length ? "reported" : ""}">${whyAsked(item)}</span>
    ${when(decision.domain, html`<span>${decision.domain}</span>`)}
    <span>${new Date(decision.at).toLocaleDateString(language, { dateStyle: "medium" })}</span>
    ${address && drawLink(address, text.openSource, "o")}
  </p>`;
}

/**
 * Draw what else the model had: the rule, earlier turns, lists, the selection, and the context.
 * @param bulky The item's own lists and objects.
 */
function drawSurroundings(item: Item, bulky: [string, Json][]) {
  const { transcript } = item.queued;
  const { selection } = item.decision;
  const earlier = transcript?.turns.slice(0, transcript.question) ?? [];
  const prompts = earlier.filter((turn) => turn.role === "system");
  const spoken = earlier.filter((turn) => turn.role !== "system");

  let { context } = item.decision;
  if (isNested(context) && !Array.isArray(context)) {
    const entries = Object.entries(context).filter(([name]) => !transcript?.context_keys.includes(name));
    context = entries.length ? Object.fromEntries(entries) : null;
  }
  const selected = selection.map(({ title }, index) => {
    return html`<li class=${index === item.rank ? "this" : ""}>${title}</li>`;
  });
  return [
    fold(text.theRule, () => drawText(item.rule.trim() || text.noRule, "rule-text"), "r"),
    when(prompts.length, fold(text.roles.system, () => prompts.map((turn) => drawText(turn.text, "rule-text")))),
    when(spoken.length, fold(text.earlierTurns(spoken.length), () => drawTurns(spoken), "h")),
    when(bulky.length, drawValue(Object.fromEntries(bulky))),
    when(selected.length, section("", text.selection, html`<ol class="selection">${selected}</ol>`)),
    when(context !== null, section("context", text.context, drawValue(context))),
  ];
}

function section(look: string, caption: string, content: Markup) {
  return html`<div class=${look}><h3 class="caption">${caption}</h3>${content}</div>`;
}

/**
 * Draw what the model and people have said. Any output but a verdict may fill the screen, so there the people come
 * first.
 */
function drawJudgements(session: Session) {
  const item = session.current;
  const { rule_change } = item.queued;
  const people = [drawPeople(session), drawOwnAnswer(item)];
  return [
    rule_change && section("card", text.ruleHasChanged, drawRuleChange(rule_change)),
    item.verdict ? [drawModel(item), people] : [people, drawModel(item)],
    drawUnsavedChanges(item),
  ];
}

function drawModel(item: Item) {
  const { queued, decision, verdict } = item;
  const number = (value: number) => value.toLocaleString(language, { maximumSignificantDigits: 3 });
  const remarks = [];
  if (item.rank >= 0) remarks.push(text.rankOf(item.rank + 1, decision.selection.length));
  if (verdict?.type === "scale") remarks.push(text.scale(verdict.choices?.[0], verdict.choices?.at(-1)));
  if (verdict && !isSelecting(verdict) && decision.hidden.includes(verdict.value)) remarks.push(text.hidden);
  if (queued.confidence !== null) remarks.push(text.confidence(number(queued.confidence)));
  if (queued.score !== null) remarks.push(text.score(number(queued.score)));

  let caption = text.modelDecided;
  let output: Markup = drawPairs(queued.values.map((value) => [value.name, drawNamedValue(value)]));
  if (verdict) output = html`<p class="verdict">${verdictName(item, verdict.value)}</p>`;
  if (item.reply) [caption, output] = [text.modelWrote, drawNamedValue(item.reply)];
  if (decision.calls.length) caption += ` · ${text.callCount(decision.calls.length)}`;
  const prose = decision.values.find((value) => value.type === "text");
  return section("card model", caption, [
    output,
    when(remarks.length, html`<p class="remarks">${remarks.join(" · ")}</p>`),
    queued.reason && html`<div class="reason">${drawText(queued.reason)}</div>`,
    prose && html`<div class="reason">${drawNamedValue(prose)}</div>`,
    when(decision.calls.length, section("reason", text.toolCalls, drawCalls(decision.calls))),
  ]);
}

function drawNamedValue({ type, value }: NamedValue) {
  return type === "text" && value ? drawProse(value) : drawValue(value, 1);
}

function quote(note: string | null | undefined) {
  return when(note, html`<blockquote dir="auto">${note}</blockquote>`);
}

function drawClaim(words: string) {
  return html`<p class="claim">${capitalized(words)}</p>`;
}

/** Draw what viewers reported, what someone did with the item, and what other reviewers answered. */
function drawPeople(session: Session) {
  const item = session.current;
  const { marks, others, did, verdict, why } = item.queued;
  const reports = item.waitingReports;
  const cards = reports.map((report) => {
    const confirm = button(text.confirmThis, () => confirmReport(session, report), { look: "small" });
    const content = [drawClaim(claims(item, report.checks)), report.notes.map(quote)];
    return section("card report", text.viewersSay(report.count), [content, when(reports.length > 1, confirm)]);
  });
  if (did !== null && did !== verdict) {
    cards.push(section("card", text.someoneActed, html`<p>${text.treatedAs(verdictName(item, did))}</p>`));
  }
  for (const mark of marks) {
    if (mark.note) cards.push(section("card", text.reasons[mark.because], quote(mark.note)));
  }
  for (const other of others) {
    cards.push(section("card", other.reviewer, [drawClaim(describe(item, other)), quote(other.note)]));
  }
  return [cards, when(why === "contested", html`<p class="remarks">${text.aboutContests}</p>`)];
}

function drawOwnAnswer(item: Item) {
  const { answer } = item;
  const { pin } = item.state;
  if (!answer && !pin) return nothing;
  return section("card own", text.yourAnswer, [
    answer && drawClaim(describe(item, answer)),
    quote(answer?.note),
    pin && html`<p class="remarks">${text.pinnedAs(pin.shape)}</p>`,
  ]);
}

function drawUnsavedChanges(item: Item) {
  if (!item.hasUnsavedChanges) return nothing;
  return section("card own unsaved", text.unsavedChanges, [
    when(item.hasUnsavedChecks, drawClaim(claims(item, item.draftChecks))),
    when(item.note !== item.answer?.note, quote(item.note)),
    button(text.discard, () => item.discardChanges(), { look: "small" }),
  ]);
}

/** Draw the sentences that were removed from the rule since the item was judged, and those that were added. */
function drawRuleChange(change: RuleChange) {
  const [before, after] = [change.old, change.new].map((rule) => {
    return rule.split(BETWEEN_SENTENCES).map((part) => part.trim().replace(/\s+/g, " ")).filter(Boolean);
  });
  const removed = before.filter((sentence) => !after.includes(sentence));
  const added = after.filter((sentence) => !before.includes(sentence));
  if (!removed.length && !added.length) return html`<p>${text.sameSentences}</p>`;
  return [
    when(removed.length, html`<p class="remarks">${text.ruleRemoved}</p>`),
    removed.map((sentence) => html`<del dir="auto">${sentence}</del>`),
    when(added.length, html`<p class="remarks">${text.ruleAdded}</p>`),
    added.map((sentence) => html`<ins dir="auto">${sentence}</ins>`),
  ];
}
