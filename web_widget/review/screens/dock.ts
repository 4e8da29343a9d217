/** Draws the foot of the screen: the open panel, or else the buttons that answer the current item. */

import { html } from "lit-html";
import { button, tool, when } from "../controls.js";
import { isExplicit } from "../item.js";
import { callChoices } from "../panels/calls.js";
import { confirmReport, exactButton, openQuestion } from "../panels/question.js";
import { openNote, pinPanel } from "../panels/tools.js";
import { agreement, capitalized, claims, describe, text } from "../wording.js";
import type { Session } from "../session.js";
import type { Answer, Report } from "../types.js";

export function drawDock(session: Session) {
  const panel = session.panels.at(-1);
  if (panel) return panel.draw();
  if (session.atEnd) return html`<div class="panel">${drawToolsAtEnd(session)}</div>`;
  return html`<div class="panel">${drawAnswers(session)} ${drawTools(session)}</div>`;
}

/** Draw the buttons that answer the current item. */
function drawAnswers(session: Session) {
  const item = session.current;
  const [report] = item.waitingReports;
  const standing = item.standingAnswer;
  const defer = button(text.defer, () => session.defer(), { keys: ["d", "Enter"], detail: text.noOpinion });
  const ask = () => openQuestion(session);
  const otherwise = button(text.answerOtherwise, ask, { keys: ["x"], detail: text.sayWhat });
  if (report) return html`<div class="answers several">${reportButtons(session, report)} ${otherwise} ${defer}</div>`;
  if (item.queued.rule_change && standing) {
    return html`<div class="answers several">${stillHoldsButtons(session, standing)} ${otherwise} ${defer}</div>`;
  }
  return html`<div class="answers">
    ${button(text.agree, () => session.agree(), { keys: ["a"], look: "agree", detail: agreement(item) })}
    ${button(text.disagree, ask, { keys: ["x"], look: "disagree", detail: text.sayWhat })} ${defer}
  </div>`;
}

/** Draw the buttons that confirm and reject a report. "Agree" alone could mean with the viewer. */
function reportButtons(session: Session, report: Report) {
  const item = session.current;
  const detail = report.checks.length ? claims(item, report.checks) : text.sayWhat;
  let standing = item.queued.answered ? text.earlierAnswerStands : agreement(item);
  if (isExplicit(item.answer)) standing = text.yourAnswerStands;
  return [
    button(text.confirmReport, () => confirmReport(session, report), { keys: ["c"], look: "disagree", detail }),
    button(text.rejectReport, () => session.reject(), { keys: ["a"], detail: standing }),
  ];
}

/** Draw the buttons that say whether an answer still holds under a changed rule. */
function stillHoldsButtons(session: Session, standing: Answer) {
  const item = session.current;
  const detail = describe(item, standing);
  const takeBack = () => session.takeBack({ isSettled: true });
  const withdraw = button(text.takeBack, takeBack, { keys: ["w"], detail: text.takesBackWhat });
  const agree = button(capitalized(text.modelWasRight), () => session.agree(), { keys: ["a"] });
  return [
    button(text.stillHolds, () => session.reaffirm(standing), { keys: ["y"], look: "agree", detail }),
    when(isExplicit(item.answer), withdraw), // Only its own reviewer can take an answer back.
    when(standing.answer === "disagreed", agree),
  ];
}

function drawTools(session: Session) {
  const { answer, queued } = session.current;
  const { direction } = queued;
  const move = (label: string, keys: string[], distance: number) =>
    button(label, () => session.goTo(session.position + distance), { keys, look: "quiet wide", repeats: true });
  // Outside its own list, a group is deferred from the panel of groups, or by the key.
  const groupLook = direction === session.query.direction ? "quiet" : "key-only";
  return html`<div class="tools">
    ${tool(text.undo, ["u"], () => session.undo())} ${tool(text.note, ["n"], () => openNote(session))}
    ${tool(text.pin, ["p"], () => openPin(session))}
    ${answer && tool(text.takeBack, ["Backspace", "Delete"], () => session.takeBack())} ${exactButton(session)}
    ${direction && button(text.deferGroup, () => session.deferGroup(direction), { keys: ["G"], look: groupLook })}
    ${drawCallKeys(session)}
    <span class="gap"></span>
    ${move(text.previous, ["k", "ArrowUp"], -1)} ${move(text.next, ["j", "ArrowDown"], 1)}
    ${button(text.deferTheRest, () => session.deferTheRest(), { keys: ["D"], look: "quiet wide" })}
    ${tool(text.finish, ["q"], () => session.finish())}
  </div>`;
}

/** Let the keys that correct a tool call work without opening the question first, as they do in the terminal. */
function drawCallKeys(session: Session) {
  const calls = session.current.values.find((value) => value.type === "calls");
  return calls && callChoices(session, calls).map(({ label, action, keys }) => {
    const ask = () => {
      openQuestion(session);
      action();
    };
    return button(label, ask, { keys, look: "key-only" });
  });
}

/** Draw the tools under the summary. They act on the item that was answered last. */
function drawToolsAtEnd(session: Session) {
  const { lastChanged, items } = session;
  const lookBack = () => session.goTo(items.indexOf(lastChanged ?? items[items.length - 1]));
  const onLast = (action: (session: Session) => void) => () => {
    lookBack();
    action(session);
  };
  const lastTools = [tool(text.note, ["n"], onLast(openNote)), tool(text.pin, ["p"], onLast(openPin))];
  return html`<div class="tools">
    ${when(session.canUndo, tool(text.undo, ["u"], () => session.undo()))}
    ${when(lastChanged, [lastTools, exactButton(session)])}
    <span class="gap"></span>
    ${when(items.length, tool(text.lookBack, ["k", "ArrowUp"], lookBack))}
  </div>`;
}

/** Open the panel that pins the item, or say why it cannot be pinned. */
function openPin(session: Session) {
  const item = session.current;
  if (item.answer?.answer === "disagreed") session.hint(text.cannotPinDisagreement);
  else if (!item.isJudged) session.hint(text.cannotPinUnjudged);
  else session.open(pinPanel(session));
}
