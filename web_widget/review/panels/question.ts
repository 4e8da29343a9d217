/**
 * The question that a disagreement opens: by the rule, what should the output have been?
 *
 * An output is a few named values, and each type of value has one way to be corrected. Corrections gather in the
 * item's draft, and are saved together. Only a verdict, which is the whole of an answer, saves at once.
 */

import { html } from "lit-html";
import { checkForChoice, namedForm } from "../../src/checks.js";
import { button, choiceKeys, choices, digitKeys, prompt, scrollBox, TextForm, tool, when } from "../controls.js";
import { parseTyped, same, typeOf, valueText } from "../json.js";
import { capitalized, describe, fieldText, text, verdictName } from "../wording.js";
import { callChoices } from "./calls.js";
import { editorPanel } from "./editor.js";
import { openNote } from "./tools.js";
import { drawGathered, drawPhraseChoices } from "./words.js";
import type { Session } from "../session.js";
import type { Check, Choice, Json, Markup, NamedValue, Panel, Report } from "../types.js";

/** Whether a step of a scale means exactly that step, and not a bound. */
type Scale = { isExact: boolean };

/** Open the question about the current item. */
export function openQuestion(session: Session) {
  const item = session.current;
  const { verdict, reply } = item;
  const scale = { isExact: false };
  const draw = () => {
    if (verdict) {
      const content = drawChoices(session, verdict, scale, (checks) => answerWith(session, checks));
      return drawQuestion(session, text.askVerdict, content);
    }
    if (reply) return drawQuestion(session, text.askWords, drawPhraseChoices(session, reply, item));
    return drawQuestion(session, text.askFields, drawFields(session));
  };
  // Removing every check is no change that could be saved, so the answer's own come back.
  const keep = () => {
    if (!item.draftChecks.length) delete item.draft.checks;
  };
  session.open({ draw, keep, isQuestion: true });
}

/** Confirm what viewers reported. A note alone asserts nothing that can be checked, so it opens the question. */
export function confirmReport(session: Session, report: Report) {
  if (report.checks.length) return session.confirm(report);
  const { decision } = session.current;
  const prose = decision.values.find((value) => value.type === "text");
  openQuestion(session);
  if (prose) session.open(textPanel(session, prose));
}

/** Draw what every question has: the rule, what has been gathered, and the ways out. */
function drawQuestion(session: Session, wording: string, content: Markup) {
  const item = session.current;
  const others = sharedChoices(session);
  const blamesRule = item.fault === "rule";
  const toggleFault = () => (item.fault = blamesRule ? "model" : "rule");
  const report = item.waitingReports.find(({ checks }) => checks.length);
  const rule = html`<h3 class="caption">${text.theRule}</h3>
    <p class="text" dir="auto">${item.rule.trim() || text.noRule}</p>`;
  return html`<div class="panel">
    <div class="question">
      ${scrollBox("rule", text.theRule, rule)}
      <div class="body">
        <h3 class="start" tabindex="-1">${blamesRule ? text.askBetterRule : wording}</h3>
        ${content} ${when(others.length, choices(session, others))} ${drawGathered(session, item)}
        <div class="tools">
          ${tool(text.followedTheRule, ["a"], () => session.agree())}
          ${report && tool(text.confirmReport, ["c"], () => session.confirm(report))}
          ${button(text.ruleIsWrong, toggleFault, { keys: ["r"], look: "quiet", pressed: blamesRule })}
        </div>
      </div>
    </div>
    <div class="tools">
      ${tool(text.back, ["u", "Backspace"], () => session.back())}
      ${tool(text.defer, ["d", "Enter", "Escape"], () => session.defer())}
      ${tool(text.note, ["n"], () => openNote(session))}
      <span class="gap"></span>
      ${saveButton(session)}
    </div>
  </div>`;
}

/** Draw the button that saves the gathered checks, if there are any. */
function saveButton(session: Session) {
  const checks = session.current.draftChecks;
  return when(checks.length, button(text.saveAsCase, () => session.disagree(checks), { keys: ["s"], look: "primary" }));
}

/** Return the choices that correct what belongs to the whole output: its order, its prose and its tool calls. */
function sharedChoices(session: Session): Choice[] {
  const item = session.current;
  return item.decision.values.flatMap((value) => {
    if (value.type === "calls") return callChoices(session, value);
    const action = () => session.open(valuePanel(session, value));
    if (value.type === "text") return { label: text.proseIsWrong, action, keys: ["t"], look: "small" };
    return item.rank > 0 ? { label: text.shouldComeBefore, action, keys: ["b"], look: "small" } : [];
  });
}

/**
 * Answer with a check on the item's verdict or its place, which replaces any earlier one on either.
 * @param checks None means that the model's verdict was right.
 */
function answerWith(session: Session, checks: Check[]) {
  const others = session.current.draftChecks.filter(({ op, name }) => name !== "verdict" && op !== "before");
  if (others.length || checks.length) session.disagree([...others, ...checks]);
  else session.agree();
}

/** Draw a button for each of the item's values. */
function drawFields(session: Session) {
  const item = session.current;
  const fields = item.queued.values.map((value, index) => ({
    label: value.name,
    action: () => session.open(valuePanel(session, value)),
    keys: digitKeys(index),
    detail: fieldText(value.value),
    look: item.draftChecks.some((check) => check.name === value.name) ? "changed" : "",
  }));
  return choices(session, fields, "fields");
}

/** Return the panel that corrects one named value, in the way that its type needs. */
function valuePanel(session: Session, value: NamedValue): Panel {
  if (value.type === "text") return textPanel(session, value);
  if (value.type === "order") return orderPanel(session);
  if (value.type === "set") return setPanel(session, value);
  if (value.choices) return choicePanel(session, value);
  if ((value.value_type ?? typeOf(value.value)) === "boolean") {
    return choicePanel(session, { ...value, choices: [true, false] });
  }
  const item = session.current;
  const corrected = item.draftChecks.find((check) => check.name === value.name && check.op === "field");
  const start = corrected ? corrected.is : value.value;
  const accept = (typed: Json) => item.correct(value.name, equalsCheck(value, typed));
  return editorPanel(session, text.askField(value.name), start, accept, { type: value.value_type, canBeEmpty: true });
}

/** Return the check that a value should have been another, or none if it is the model's. */
function equalsCheck({ name, value, value_type }: NamedValue, wanted: Json): Check[] {
  const isSameDecimal = value_type === "decimal" && wanted && value && Number(wanted) === Number(value);
  return same(wanted, value) || isSameDecimal ? [] : [{ op: "field", name, is: wanted }];
}

/** Ask for one of a field's choices, or for a step of its scale. */
function choicePanel(session: Session, value: NamedValue): Panel {
  const scale = { isExact: false };
  const choose = (checks: Check[]) => {
    session.current.correct(value.name, checks);
    session.back();
  };
  const keys = value.choices?.map(valueText).some((label) => label.startsWith("0")) ? [] : ["0"];
  const draw = () => {
    const clear = tool(text.shouldBeEmpty, keys, () => choose(equalsCheck(value, null)));
    return prompt(session, text.askField(value.name), drawChoices(session, value, scale, choose), clear);
  };
  return { draw };
}

/**
 * Draw a value's choices. On a scale each is a bound, since "2" mostly means "no more than 2", unless made exact.
 * @param choose Gets no check for the model's own choice.
 */
function drawChoices(session: Session, value: NamedValue, scale: Scale, choose: (checks: Check[]) => void) {
  const item = session.current;
  const all = value.choices ?? [];
  const keys = choiceKeys(all.map(valueText));
  const options = all.map((choice, index) => {
    const label = value === item.verdict ? verdictName(item, choice) : valueText(choice);
    if (same(choice, value.value)) {
      return { label, action: () => choose([]), keys: keys[index], detail: text.asModelSaid, look: "models" };
    }
    const [check] = scale.isExact ? equalsCheck(value, choice) : [checkForChoice(value, choice)];
    return { label, action: () => choose([check]), keys: keys[index], detail: boundText(all, check) };
  });
  if (value.type !== "scale") return choices(session, options);
  const toggle = () => (scale.isExact = !scale.isExact);
  const exact = button(text.exactly, toggle, { keys: ["="], look: "small", pressed: scale.isExact });
  return [choices(session, options, "scale"), exact];
}

/** Return the words under a choice that say that it is a bound. The ends of a scale need none. */
function boundText(all: Json[], check: Check) {
  if (check.op === "at_most" && check.is !== all[0]) return text.orLower;
  if (check.op === "at_least" && check.is !== all.at(-1)) return text.orHigher;
}

/** Ask which values a set should have. Only those that are added or removed become checks. */
function setPanel(session: Session, set: NamedValue): Panel {
  const item = session.current;
  const { name } = set;
  const recorded: Json[] = set.value ?? [];
  const changes = () => item.draftChecks.filter((check) => check.name === name && "value" in check);
  const wasThere = (value: Json) => recorded.some((other) => same(other, value));
  const isOn = (value: Json) => wasThere(value) !== changes().some((check) => same(check.value, value));
  const toggle = (value: Json) => {
    const others = changes().filter((check) => !same(check.value, value));
    const change = { op: wasThere(value) ? "has_not" : "has", name, value };
    item.correct(name, others.length < changes().length ? others : [...others, change]);
  };

  const type = set.value_type ?? typeOf(recorded[0] ?? "");
  const form = new TextForm((typed) => {
    const value = parseTyped(typed, type);
    if (value === undefined) return text.notOfType(text.types[type]);
    if (value !== null && !isOn(value)) toggle(value);
  });
  const draw = () => {
    const added = changes().filter(({ op }) => op === "has").map((check) => check.value);
    const offered = set.choices ?? [...recorded, ...added];
    const keys = choiceKeys(offered.map(valueText));
    const toggles = offered.map((value, index) => {
      return { label: fieldText(value), action: () => toggle(value), keys: keys[index], pressed: isOn(value) };
    });
    // The focus starts outside the field, where digits switch tags.
    const field = when(!set.choices, form.draw(capitalized(text.types[type]), text.add, { takesFocus: false }));
    const done = button(text.doneEditing, () => form.submit() && session.back(), { keys: ["Enter"], look: "primary" });
    return prompt(session, text.askTags(name), [choices(session, toggles), field], done);
  };
  return { draw, keep: () => form.submit() };
}

/** Ask what a text must say, or must not say. */
function textPanel(session: Session, value: NamedValue): Panel {
  const item = session.current;
  const draw = () => {
    const content = [drawPhraseChoices(session, value, item), drawGathered(session, item)];
    const done = tool(text.doneEditing, ["Enter"], () => session.back());
    return prompt(session, text.askWords, content, [done, saveButton(session)]);
  };
  return { draw };
}

/** Ask which item this one should have come before. */
function orderPanel(session: Session): Panel {
  const { decision, rank } = session.current;
  const earlier = decision.selection.slice(0, rank).map(({ item, title }, index) => {
    return { label: title, action: () => answerWith(session, [{ op: "before", other: item }]), keys: digitKeys(index) };
  });
  return { draw: () => prompt(session, text.beforeWhich, choices(session, earlier, "column")) };
}

/** Draw the button that turns the bound just given on a scale into that exact verdict, if one was just given. */
export function exactButton(session: Session) {
  const item = session.lastChanged;
  const checks = item?.answer?.checks?.map(namedForm) ?? [];
  const bound = checks.find(({ op, name }) => name === item?.verdict?.name && op.startsWith("at_"));
  if (!item?.answer || !bound) return null;
  const exact = checks.map((check) => (check === bound ? { ...bound, op: "field" } : check));
  const answer = { ...item.answer, checks: exact };
  const saved = text.savedCase(describe(item, answer));
  const makeExact = () => session.change(item, { ...item.state, answer, confirm: [] }, saved, { isAmendment: true });
  return tool(text.makeExact(bound.is), ["="], makeExact);
}
