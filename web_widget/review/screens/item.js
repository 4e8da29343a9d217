/** Draws all that is known about the current item, apart from the rule. */

import { button, heading, make, scrollBox, webLink } from "../dom.js";
import { confirmReport } from "../panels/question.js";
import { text } from "../strings/index.js";
import { capitalized, claims, describe, verdictName, whyAsked } from "../wording.js";
import { drawRuleChange } from "./rule_change.js";
import { drawPairs, drawText, drawValue, folded } from "./values.js";

/** @import { Item } from "../item.js" */
/** @import { Session } from "../session.js" */
/** @import { Child, Json } from "../types.js" */

const TITLE_CHARS = 300;
const LONG_TITLE_CHARS = 110;
const LONG_INPUT_CHARS = 400;

/** @param {Session} session */
export function drawItem(session) {
  const item = session.current;
  const { queued, decision } = item;
  const fields = { ...queued.fields };
  delete fields.id;
  const titleField = Object.keys(fields).find((name) => fields[name] === queued.title);
  const title = heading("h2", queued.title.slice(0, TITLE_CHARS));
  if (titleField !== undefined && queued.title.length <= TITLE_CHARS) {
    delete fields[titleField];
    title.classList.toggle("long", queued.title.length > LONG_TITLE_CHARS);
  } else {
    title.classList.add("excerpt"); // Its text is shown whole below.
  }

  const input = Object.keys(fields).length > 0 && make("div", "input", drawFields(fields));
  const surroundings = make(
    "div",
    "input",
    decision.selection.length > 0 && drawSelection(item),
    decision.context !== null && folded(text.context, () => drawValue(decision.context)),
  );
  const ids = make("p", "ids", text.itemOfDecision(queued.item, queued.decision));
  const columns = make("div", "columns", input, drawJudgements(session), surroundings.hasChildNodes() && surroundings);
  return scrollBox("sheet", text.currentItem, drawCaption(item), title, columns, ids);
}

/**
 * Draw the item's own fields. On a narrow screen long ones start clipped, to leave the model's answer in view.
 * @param {Record<string, Json>} fields
 */
function drawFields(fields) {
  const drawn = drawValue(fields);
  if (drawn.textContent.length <= LONG_INPUT_CHARS) return drawn;
  const box = make("div", "clipped", drawn);
  box.append(button(text.showTheRest, () => box.classList.remove("clipped"), { look: "small unclip" }));
  return box;
}

/**
 * Draw what the model and people have said. Fields and text may fill the screen, so there the people come first.
 * @param {Session} session
 */
function drawJudgements(session) {
  const item = session.current;
  const { rule_change } = item.queued;
  const ruleChange = rule_change && card("", text.ruleHasChanged, ...drawRuleChange(rule_change));
  const people = [...drawPeople(session), drawOwnAnswer(item)];
  const hasLongOutput = item.decision.kind === "fields" || item.decision.kind === "text";
  const cards = hasLongOutput ? [...people, drawModel(item)] : [drawModel(item), ...people];
  return make("div", "judgements", ruleChange, ...cards, drawUnsavedChanges(item));
}

/** @param {Item} item */
function drawCaption(item) {
  const { decision, queued } = item;
  const day = new Date(decision.at).toLocaleDateString(text.language, { dateStyle: "medium" });
  const addresses = [queued.fields.url, queued.fields.link, decision.link];
  const link = addresses.map((address) => webLink(address, text.openSource)).find(Boolean);
  if (link) link.dataset.keys = "o";
  return make(
    "p",
    "meta",
    make("span", queued.reports.length ? "tag reported" : "tag", whyAsked(item)),
    decision.domain && make("span", "", decision.domain),
    make("span", "", day),
    link,
  );
}

/**
 * @param {string} look
 * @param {string} caption
 * @param {Child[]} children
 */
function card(look, caption, ...children) {
  return make("div", `card ${look}`, make("h3", "caption", caption), ...children);
}

/** @param {Item} item */
function drawModel(item) {
  const { queued, decision } = item;
  const number = (/** @type {number} */ value) => value.toLocaleString(text.language, { maximumSignificantDigits: 3 });
  const remarks = [];
  if (item.rank >= 0) remarks.push(text.rankOf(item.rank + 1, decision.selection.length));
  if (decision.ordered) remarks.push(text.scale(decision.verdicts[0], decision.verdicts.at(-1) ?? ""));
  if (decision.kind === "verdict" && decision.hidden.includes(queued.verdict ?? "")) remarks.push(text.hidden);
  if (queued.confidence !== null) remarks.push(text.confidence(number(queued.confidence)));
  if (queued.score !== null) remarks.push(text.score(number(queued.score)));
  return card(
    "model",
    decision.kind === "text" ? text.modelWrote : text.modelDecided,
    drawOutput(item),
    remarks.length > 0 && make("p", "remarks", remarks.join(" · ")),
    queued.reason && make("div", "reason", drawText(queued.reason)),
    decision.kind === "selection" && decision.prose && make("div", "reason", drawText(decision.prose)),
  );
}

/**
 * @param {Item} item
 * @returns {HTMLElement}
 */
function drawOutput(item) {
  switch (item.decision.kind) {
    case "verdict":
    case "selection":
      return make("p", "verdict", verdictName(item, item.queued.verdict));
    case "fields": {
      const names = Object.keys(item.decision.fields ?? {});
      return drawPairs(names.map((name) => [name, drawValue(item.fieldValue(name), 1)]));
    }
    case "text":
      return drawText(item.decision.prose ?? "");
  }
}

/** @param {string | null | undefined} note */
function quote(note) {
  return note && make("blockquote", { dir: "auto" }, note);
}

/**
 * Draw what viewers reported, what someone did with the item, and what other reviewers answered.
 * @param {Session} session
 */
function drawPeople(session) {
  const item = session.current;
  const { reports, marks, others, did, verdict } = item.queued;
  const cards = [];
  for (const report of reports) {
    const canChoose = reports.length > 1 && report.checks.length > 0;
    cards.push(
      card(
        "report",
        text.viewersSay(report.count),
        make("p", "claim", capitalized(claims(item, report.checks))),
        ...report.notes.map(quote),
        canChoose && button(text.confirmThis, () => confirmReport(session, report), { look: "small" }),
      ),
    );
  }
  if (did !== null && did !== verdict) {
    cards.push(card("", text.someoneActed, make("p", "", text.treatedAs(verdictName(item, did)))));
  }
  for (const mark of marks) {
    if (mark.note) cards.push(card("", text.reasons[mark.because], quote(mark.note)));
  }
  for (const other of others) {
    cards.push(card("", other.reviewer, make("p", "claim", capitalized(describe(item, other))), quote(other.note)));
  }
  if (item.queued.why === "contested") cards.push(make("p", "remarks", text.aboutContests));
  return cards;
}

/** @param {Item} item */
function drawOwnAnswer(item) {
  const { answer, pin } = item.state;
  if (!answer && !pin && !item.note) return null;
  return card(
    "own",
    answer ? text.yourAnswer : text.yourNote,
    answer && make("p", "claim", capitalized(describe(item, answer))),
    quote(item.note),
    pin && make("p", "remarks", text.pinnedAs(pin.shape)),
  );
}

/** @param {Item} item */
function drawUnsavedChanges(item) {
  if (!item.hasUnsavedChanges) return null;
  return card("own", text.unsavedChanges, make("p", "claim", capitalized(claims(item, item.draftChecks))));
}

/** @param {Item} item */
function drawSelection({ decision, rank }) {
  const rows = decision.selection.map(({ title }, index) => make("li", index === rank ? "this" : "", title));
  return make("div", "", make("h3", "caption", text.selection), make("ol", "selection", ...rows));
}
