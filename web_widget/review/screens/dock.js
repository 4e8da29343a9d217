/** Draws the foot of the screen: the open panel, or else the buttons that answer the current item. */

import { button, make } from "../dom.js";
import { isExplicit } from "../item.js";
import { notePanel } from "../panels/note.js";
import { pinPanel } from "../panels/pin.js";
import { confirmReport, openQuestion } from "../panels/question.js";
import { exactButton } from "../panels/verdicts.js";
import { text } from "../strings/index.js";
import { agreement, capitalized, claims, describe } from "../wording.js";

/** @import { Session } from "../session.js" */
/** @import { Answer, Report } from "../types.js" */

/** @param {Session} session */
export function drawDock(session) {
  const panel = session.panels.at(-1);
  if (panel) return panel();
  if (session.atEnd) return make("div", "panel", drawToolsAtEnd(session));
  return make("div", "panel", drawAnswers(session), drawTools(session));
}

/**
 * Draw the buttons that answer the current item.
 * @param {Session} session
 */
function drawAnswers(session) {
  const item = session.current;
  const [report] = item.queued.reports;
  const standing = item.standingAnswer;
  const defer = button(text.defer, () => session.defer(), { keys: ["d", "Enter"], detail: text.noOpinion });
  const ask = () => openQuestion(session);
  const seeTheRule = button(text.seeTheRule, ask, { keys: ["x"], detail: text.answerOtherwise });
  if (report) return make("div", "answers several", ...reportButtons(session, report), seeTheRule, defer);
  if (item.queued.rule_change && standing) {
    return make("div", "answers several", ...reaffirmingButtons(session, standing), seeTheRule, defer);
  }
  return make(
    "div",
    "answers",
    button(text.agree, () => session.agree(), { keys: ["a"], look: "agree", detail: agreement(item) }),
    button(text.disagree, ask, { keys: ["x"], look: "disagree", detail: text.sayWhat }),
    defer,
  );
}

/**
 * Create the buttons that confirm and reject a report. "Agree" alone could mean with the viewer.
 * @param {Session} session
 * @param {Report} report
 */
function reportButtons(session, report) {
  const item = session.current;
  const detail = report.checks.length ? claims(item, report.checks) : text.sayWhat;
  return [
    button(text.confirmReport, () => confirmReport(session, report), { keys: ["c"], look: "disagree", detail }),
    button(text.rejectReport, () => session.agree(), { keys: ["a"], detail: agreement(item) }),
  ];
}

/**
 * Create the buttons that say whether an answer still holds under a changed rule.
 * @param {Session} session
 * @param {Answer} standing
 */
function reaffirmingButtons(session, standing) {
  const item = session.current;
  const detail = describe(item, standing);
  const buttons = [button(text.reaffirm, () => session.reaffirm(standing), { keys: ["y"], look: "agree", detail })];
  // Only its own reviewer can withdraw an answer. Another can contest it.
  if (isExplicit(item.state.answer)) {
    buttons.push(button(text.withdraw, () => session.withdraw(), { keys: ["w"], detail: text.withdrawsWhat }));
  }
  if (standing.answer === "disagreed") {
    buttons.push(button(capitalized(text.modelWasRight), () => session.agree(), { keys: ["a"] }));
  }
  return buttons;
}

/**
 * @param {string} label
 * @param {string[]} keys
 * @param {() => void} action
 */
function tool(label, keys, action) {
  return button(label, action, { keys, look: "quiet" });
}

/** @param {Session} session */
function drawTools(session) {
  const { state, queued } = session.current;
  const { direction } = queued;
  const move = (/** @type {string} */ label, /** @type {string[]} */ keys, /** @type {number} */ distance) =>
    button(label, () => session.goTo(session.position + distance), { keys, look: "quiet wide", repeats: true });
  const deferGroup = direction && tool(text.deferGroup, ["G"], () => session.deferGroup(direction));
  // Outside its own list, a group is deferred from the panel of groups, or by the key.
  if (deferGroup) deferGroup.hidden = direction !== session.query.direction;
  return make(
    "div",
    "tools",
    tool(text.undo, ["u"], () => session.undo()),
    tool(text.note, ["n"], () => session.open(notePanel(session))),
    tool(text.pin, ["p"], () => openPin(session)),
    state.answer && tool(text.takeBack, ["Backspace", "Delete"], () => session.takeBack()),
    exactButton(session),
    deferGroup,
    make("span", "gap"),
    move(text.previous, ["k", "ArrowUp"], -1),
    move(text.next, ["j", "ArrowDown"], 1),
    button(text.deferTheRest, () => session.deferTheRest(), { keys: ["D"], look: "quiet wide" }),
    tool(text.finish, ["q"], () => session.finish()),
  );
}

/**
 * Draw the tools under the summary. They act on the item that was answered last.
 * @param {Session} session
 */
function drawToolsAtEnd(session) {
  const { lastChanged, items } = session;
  const lookBack = () => session.goTo(items.indexOf(lastChanged ?? items[items.length - 1]));
  const writeNote = () => {
    lookBack();
    session.open(notePanel(session));
  };
  const pin = () => {
    lookBack();
    openPin(session);
  };
  return make(
    "div",
    "tools",
    lastChanged && tool(text.undo, ["u"], () => session.undo()),
    lastChanged && tool(text.note, ["n"], writeNote),
    lastChanged && tool(text.pin, ["p"], pin),
    exactButton(session),
    make("span", "gap"),
    items.length > 0 && tool(text.lookBack, ["k", "ArrowUp"], lookBack),
  );
}

/**
 * Open the panel that pins the item, or say why it cannot be pinned.
 * @param {Session} session
 */
function openPin(session) {
  const item = session.current;
  if (item.state.answer?.answer === "disagreed") session.hint(text.cannotPinDisagreement);
  else if (!item.isJudged) session.hint(text.cannotPinUnjudged);
  else session.open(pinPanel(session));
}
