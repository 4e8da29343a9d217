/** The question that a disagreement opens: by the rule, what should the output have been? */

import { button, heading, make, scrollBox } from "../dom.js";
import { text } from "../strings/index.js";
import { drawFields } from "./fields.js";
import { notePanel } from "./note.js";
import { verdictChoices } from "./verdicts.js";
import { drawWordChecks } from "./words.js";

/** @import { Session } from "../session.js" */
/** @import { Child, Panel, Report } from "../types.js" */

/**
 * Open the question about the current item, in the form that its kind needs.
 * @param {Session} session
 */
export function openQuestion(session) {
  session.open(questionOf(session));
}

/**
 * Disagree as viewers did. A note alone asserts nothing that can be checked, so it opens the question.
 * @param {Session} session
 * @param {Report} report
 */
export function confirmReport(session, report) {
  if (report.checks.length) session.disagree(report.checks);
  else if (session.current.decision.kind === "selection") session.open(proseQuestion(session));
  else openQuestion(session);
}

/**
 * @param {Session} session
 * @returns {Panel}
 */
function questionOf(session) {
  switch (session.current.decision.kind) {
    case "verdict":
    case "selection": {
      const drawChoices = verdictChoices(session, () => session.open(proseQuestion(session)));
      return () => drawQuestion(session, text.askVerdict, drawChoices());
    }
    case "fields":
      return () => drawQuestion(session, text.askFields, drawFields(session), drawSave(session));
    case "text":
      return proseQuestion(session);
  }
}

/**
 * @param {Session} session
 * @returns {Panel}
 */
function proseQuestion(session) {
  const item = session.current;
  return () => drawQuestion(session, text.askWords, drawWordChecks(session, item, false), drawSave(session));
}

/**
 * Draw the button that saves the gathered corrections, once there is one.
 * @param {Session} session
 */
function drawSave(session) {
  const checks = session.current.draftChecks;
  if (!checks.length) return null;
  return button(text.saveAsCase, () => session.disagree(checks), { keys: ["s"], look: "primary" });
}

/**
 * Draw what every kind shares: the rule, the question, and the ways out of it.
 * @param {Session} session
 * @param {string} wording
 * @param {HTMLElement} content
 * @param {Child} [save]
 */
function drawQuestion(session, wording, content, save) {
  const item = session.current;
  const blamesRule = item.fault === "rule";
  const toggleFault = () => (item.fault = blamesRule ? "model" : "rule");
  const [report] = item.queued.reports;
  const confirm = report?.checks.length > 0 && button(text.confirmReport, () => confirmReport(session, report), {
    keys: ["c"],
    look: "quiet",
  });

  const ruleText = make("p", { className: "text", dir: "auto" }, item.rule.trim() || text.noRule);
  const rule = scrollBox("rule", text.theRule, make("h3", "caption", text.theRule), ruleText);
  const question = make("div", "body", heading("h3", blamesRule ? text.askBetterRule : wording), content);
  const tools = make(
    "div",
    "tools",
    button(text.back, () => session.back(), { keys: ["u", "Backspace"], look: "quiet" }),
    button(text.followedTheRule, () => session.agree(), { keys: ["a"], look: "quiet" }),
    confirm,
    button(text.ruleIsWrong, toggleFault, { keys: ["r"], look: "quiet", pressed: blamesRule }),
    button(text.note, () => session.open(notePanel(session)), { keys: ["n"], look: "quiet" }),
    button(text.defer, () => session.defer(), { keys: ["d", "Enter", "Escape"], look: "quiet" }),
    make("span", "gap"),
    save,
  );
  return make("div", "panel", make("div", "question", rule, question), tools);
}
