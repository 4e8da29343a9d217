/** The choices of the question for verdicts, scales and selections. Choosing one answers at once. */

import { button, choiceKeys, digitKeys, make } from "../dom.js";
import { text } from "../strings/index.js";
import { confirmation } from "../wording.js";
import { choices, prompt } from "./parts.js";

/** @import { Item } from "../item.js" */
/** @import { Session } from "../session.js" */
/** @import { Check, Panel } from "../types.js" */

/**
 * Return the function that draws the current item's choices.
 * @param {Session} session
 * @param {() => void} askAboutProse
 */
export function verdictChoices(session, askAboutProse) {
  const item = session.current;
  const { verdicts, ordered, kind, prose } = item.decision;
  const askAboutOrder = () => session.open(orderPanel(session));
  const keysOfVerdicts = choiceKeys(verdicts);
  let isExact = false;

  /** @type {(verdict: string, index: number) => HTMLButtonElement} */
  const drawChoice = (verdict, index) => {
    const check = checkFor(item, verdict, isExact);
    const keys = keysOfVerdicts[index];
    let label = verdict;
    if (kind === "selection") label = verdict === "include" ? text.shouldInclude : text.shouldOmit;
    // Choosing the model's own verdict is agreeing with it.
    if (verdict === item.queued.verdict) {
      return button(label, () => session.agree(), { keys, detail: text.asModelSaid, look: "models" });
    }
    return button(label, () => session.disagree([check]), { keys, detail: remarkOn(item, verdict, check) });
  };

  return () => {
    const buttons = verdicts.map(drawChoice);
    if (item.rank > 0) buttons.push(button(text.shouldComeBefore, askAboutOrder, { keys: ["b"] }));
    if (kind === "selection" && prose) buttons.push(button(text.proseIsWrong, askAboutProse, { keys: ["t"] }));
    if (!ordered) return choices(buttons);
    const exact = button(text.exactly, () => (isExact = !isExact), { keys: ["="], look: "small", pressed: isExact });
    return make("div", "stack", choices(buttons, "scale"), exact);
  };
}

/**
 * Build the check for a chosen verdict. On a scale it is a bound, since "2" mostly means "no more than 2".
 * @param {Item} item
 * @param {string} verdict
 * @param {boolean} isExact
 * @returns {Check}
 */
function checkFor({ decision, queued }, verdict, isExact) {
  if (decision.kind === "selection") return { op: verdict === "include" ? "include" : "omit" };
  if (!decision.ordered || isExact || queued.verdict === null) return { op: "verdict", is: verdict };
  const isLower = decision.verdicts.indexOf(verdict) < decision.verdicts.indexOf(queued.verdict);
  return { op: isLower ? "at_most" : "at_least", is: verdict };
}

/**
 * Return the words under a verdict, which say that it is a bound or that viewers asked for it.
 * @param {Item} item
 * @param {string} verdict
 * @param {Check} check
 */
function remarkOn(item, verdict, check) {
  const { verdicts } = item.decision;
  if (check.op === "at_most" && verdict !== verdicts[0]) return text.orLower;
  if (check.op === "at_least" && verdict !== verdicts.at(-1)) return text.orHigher;
  const reported = item.queued.reports.flatMap((report) => report.checks);
  return reported.some((other) => other.op === verdict || ("is" in other && other.is === verdict)) && text.asReported;
}

/**
 * Ask which item this one should have come before.
 * @param {Session} session
 * @returns {Panel}
 */
function orderPanel(session) {
  const { decision, rank } = session.current;
  return () => {
    const buttons = decision.selection.slice(0, rank).map(({ item, title }, index) => {
      return button(title, () => session.disagree([{ op: "before", other: item }]), { keys: digitKeys(index) });
    });
    return prompt(session, text.beforeWhich, [choices(buttons, "column")]);
  };
}

/**
 * Draw the button that turns the bound just given on a scale into that exact verdict, if one was just given.
 * @param {Session} session
 */
export function exactButton(session) {
  const item = session.lastChanged;
  const answer = item?.state.answer;
  const check = answer?.checks?.[0];
  if (!item || !answer || (check?.op !== "at_most" && check?.op !== "at_least")) return null;
  const exact = { ...answer, checks: [checkFor(item, check.is, true)] };
  const makeExact = () => session.change(item, { answer: exact, pin: null }, confirmation(item, exact));
  return button(text.makeExact(check.is), makeExact, { keys: ["="], look: "quiet" });
}
