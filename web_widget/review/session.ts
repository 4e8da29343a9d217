/** One list of items under review: where the reviewer is, what they answer, and undoing it. It draws nothing. */

import { namedForm } from "../src/checks.js";
import { saidAt } from "../src/clock.js";
import { isExplicit } from "./item.js";
import { same } from "./json.js";
import { agreement, claims, describe, text } from "./wording.js";
import type { Item } from "./item.js";
import type { Outbox } from "./server.js";
import type { Answer, Check, Failure, ItemState, Json, Notice, Panel, Pin } from "./types.js";
import type { Queue, QueueQuery, Report } from "./types.js";

export class Session {
  /** The index of the current item. One past the last is the summary. */
  position = 0;
  /** The open question and the prompts over it. The last is on the screen. */
  panels: Panel[] = [];
  /** What is typed in the search field of the panel that is on the screen. */
  search = "";
  notice: Notice | null = null;
  /** Why the server refused the last answer to each of these items. */
  refusals: Map<Item, string> = new Map();
  #undoSteps: { item?: Item, undo: () => void }[] = [];

  constructor(readonly queue: Queue, readonly items: Item[], readonly query: QueueQuery, readonly outbox: Outbox) {}

  get atEnd() {
    return this.position === this.items.length;
  }

  get current() {
    return this.items[this.position];
  }

  get canUndo() {
    return this.#undoSteps.length > 0;
  }

  /** The item that was changed last, if the last change was to one. */
  get lastChanged() {
    return this.#undoSteps.at(-1)?.item;
  }

  get isCorrecting() {
    return this.panels.some((panel) => panel.isQuestion);
  }

  hint(words: string) {
    this.notice = { text: words, tone: "hint" };
  }

  // Moving

  open(panel: Panel) {
    this.panels.push(panel);
    this.search = "";
    if (this.notice?.tone !== "refused") this.notice = null;
  }

  /** Close the panel that is on the screen. What was typed in it is kept. */
  back() {
    this.panels.pop()?.keep?.();
    this.search = "";
  }

  closePanels() {
    while (this.panels.length) this.back();
  }

  goTo(position: number) {
    this.closePanels();
    this.position = Math.max(0, Math.min(position, this.items.length));
  }

  /** Show the summary. The items that are left stay unanswered. */
  finish() {
    this.goTo(this.items.length);
  }

  /** Move to the next item that is left, starting again from the top if need be, or else to the summary. */
  moveOn() {
    const later = this.items.findIndex((item, index) => index > this.position && !item.handled);
    const first = this.items.findIndex((item) => !item.handled);
    if (later >= 0) this.goTo(later);
    else if (first >= 0) this.goTo(first);
    else this.finish();
  }

  // Answering

  agree() {
    const item = this.current;
    this.#answer({ answer: "agreed" }, { reports: settled(item, "rejected") }, text.savedAgreement(agreement(item)));
  }

  /** @param checks All that the output should have met. */
  disagree(checks: Check[]) {
    const item = this.current;
    const answer: Answer = { answer: "disagreed", checks, fault: item.fault };
    this.#answer(answer, { pin: null, reports: settled(item, "read") }, text.savedCase(describe(item, answer)));
  }

  /** Add what viewers reported to the reviewer's answer. A report about something else keeps the item on the screen. */
  confirm(report: Report) {
    const item = this.current;
    const { answer, confirm, reports } = item.state;
    const state = {
      // A deferral would make the server ignore the rest.
      answer: { ...(answer && isExplicit(answer) ? answer : { answer: null }), note: item.note },
      confirm: [...confirm, ...report.checks],
      reports: { ...reports, [report.id]: "read" },
      pin: null,
    };
    const unsavedChecks = item.hasUnsavedChecks && item.draftChecks;
    this.change(item, state as ItemState, text.savedCase(claims(item, report.checks)), { isAmendment: true });
    const names = report.checks.map((check) => namedForm(check).name);
    const isAboutOther = (check: Check) => !names.includes(namedForm(check).name);
    delete item.draft.checks;
    if (unsavedChecks) item.draftChecks = [...unsavedChecks.filter(isAboutOther), ...report.checks.map(namedForm)];
    if (item.waitingReports.some((other) => other.checks.every(isAboutOther))) this.closePanels();
    else this.#leave(item);
  }

  /** Dismiss the waiting reports. Where anyone has answered already, that stands. Otherwise this agrees. */
  reject() {
    const item = this.current;
    const { note } = item;
    const agrees = !isExplicit(item.answer) && !item.queued.answered;
    let answer = isExplicit(item.answer) ? item.state.answer : null;
    if (agrees) answer = { answer: "agreed", note };
    const saved = agrees ? text.savedAgreement(agreement(item)) : text.savedRejection;
    this.change(item, { ...item.state, answer, reports: settled(item, "rejected") }, saved, { isAmendment: true });
    if (agrees) item.discardChanges();
    else if (note !== item.note) item.draft.note = note ?? "";
    this.#leave(item);
  }

  /** Agree with the item and pin it, since only an agreed item can be pinned. */
  pin(pin: Pin) {
    this.#answer({ answer: "agreed" }, { pin, reports: settled(this.current, "rejected") }, text.savedPin);
  }

  unpin() {
    this.current.isPinChanged = true;
    this.change(this.current, { ...this.current.state, pin: null }, text.savedUnpin, { isAmendment: true });
    this.back();
  }

  /** Say that an answer still holds under today's rule, by giving it again. */
  reaffirm(standing: Answer) {
    const item = this.current;
    const { answer, checks, fault } = standing;
    const given = { answer, checks, fault, ruling: standing === item.answer && standing.ruling };
    this.#answer(given, {}, text.savedStillHolds(describe(item, given)));
  }

  /** Remove the reviewer's answer to the item, however old it is. If it no longer holds, that settles the item. */
  takeBack({ isSettled = false } = {}) {
    const item = this.current;
    this.change(item, { answer: null, confirm: [], pin: null, reports: item.unsettledReports }, text.savedTakeBack);
    item.handled = false;
    if (isSettled) this.#leave(item);
  }

  /** Pass over the item. An explicit answer that it has already stays as it is, and so do unsaved corrections. */
  defer() {
    const item = this.current;
    const hasChanges = item.hasUnsavedChecks;
    if (!isExplicit(item.answer)) {
      return this.#answer({ answer: "deferred" }, {}, hasChanges ? text.deferredWithChanges : text.savedDeferral);
    }
    this.#addUndoStep(item);
    const words = hasChanges ? text.deferredWithChanges : text.answerStands;
    // What brought an answered item back is put off, or it would come again at once.
    const isBroughtBack = item.waitingReports.length > 0 || item.queued.because === "flagged";
    if (isBroughtBack) this.#send(item, { ...item.state, answer: { answer: "deferred" }, confirm: [] }, words);
    else this.hint(words);
    this.#leave(item);
  }

  /** Defer every item that is left, which leads to the summary. */
  deferTheRest() {
    for (const [position, item] of this.items.entries()) {
      if (item.handled) continue;
      this.goTo(position);
      this.defer();
    }
    this.finish();
  }

  /** Keep a group of reports out of this reviewer's way until it grows. They stay unconfirmed. */
  deferGroup(direction: string) {
    const { position } = this;
    const passed = this.items.filter((item) => !item.handled && item.queued.direction === direction);
    const mark = (isDeferred: boolean) => {
      for (const item of passed) item.handled = isDeferred;
    };
    const send = (undo: boolean, saved: string) => {
      mark(!undo);
      const body = { direction, domain: this.query.domain, undo };
      this.outbox.put({ route: "reports/defer", body }, ({ failure }) => {
        if (!failure) return this.#saySaved(saved);
        mark(undo);
        this.notice = { text: text.notSaved(direction, failure.message ?? ""), tone: "refused" };
      });
    };
    const undo = () => {
      send(true, text.savedUndo);
      this.goTo(position);
    };
    this.#undoSteps.push({ undo });
    send(false, text.savedGroup(direction));
    if (this.atEnd || passed.includes(this.current)) this.moveOn();
    this.closePanels();
  }

  /** Save the note that was typed. If the item has no answer yet, the note waits for one. */
  saveNote() {
    const item = this.current;
    const { state, note } = item;
    if (!state.answer) {
      if (note) this.hint(text.noteWaits);
    } else if (note !== (state.answer.note ?? null)) {
      if (state.pin) item.isPinChanged = true; // A pin has its own copy of the note.
      this.change(item, { ...state, answer: { ...state.answer, note } }, text.savedNote, { isAmendment: true });
    }
  }

  /** Undo the last thing that the reviewer did. */
  undo() {
    const step = this.#undoSteps.pop();
    if (step) step.undo();
    else this.hint(text.nothingToUndo);
  }

  /**
   * Give the current item an answer, with its note, and move on.
   * @param rest What else changes with it.
   */
  #answer(given: Answer, rest: Partial<ItemState>, saved: string) {
    const item = this.current;
    this.change(item, { ...item.state, answer: { ...given, note: item.note }, confirm: [], ...rest }, saved);
    this.#leave(item);
    if (isExplicit(given)) item.discardChanges();
  }

  #leave(item: Item) {
    item.handled = true;
    this.moveOn();
  }

  // Saving

  /**
   * Give an item a new state, in a way that can be undone, and send it to the server.
   * @param saved What to say once the server has it.
   * @param isAmendment Whether it only repeats the item's answer, or adds to it. It then counts as said when that
   * answer was last known to stand, so the server turns it down if the reviewer has answered again in another tab.
   */
  change(item: Item, state: ItemState, saved: string, { isAmendment = false } = {}) {
    this.#addUndoStep(item, true);
    this.#save(item, state, saved, isAmendment);
  }

  /** Remember how to put an item back as it is now, and move to it. */
  #addUndoStep(item: Item, isChange = false) {
    const { state, handled } = item;
    const undo = () => {
      this.goTo(this.items.indexOf(item));
      item.handled = handled;
      if (!isChange) return this.hint(text.answerStands);
      const { note, draftChecks } = item;
      this.#save(item, state, text.savedUndo);
      // What was typed waits for the next answer, so that it need not be typed again.
      if (!state.answer && note) item.draft.note = note;
      if (!isExplicit(state.answer) && !item.verdict && draftChecks.length) item.draftChecks = draftChecks;
    };
    this.#undoSteps.push({ item, undo });
  }

  #save(item: Item, state: ItemState, saved: string, isAmendment = false) {
    if (state.pin && !same(state.pin, item.state.pin)) item.isPinChanged = true;
    // A deferral never replaces an explicit answer, so the explicit one has to be taken back first.
    const isBackToDeferred = isExplicit(item.answer) && state.answer?.answer === "deferred";
    if (isBackToDeferred) this.#send(item, { ...state, answer: null }, saved);
    if (item.note === (state.answer?.note ?? null)) delete item.draft.note;
    item.state = state;
    this.#send(item, state, saved, isAmendment);
  }

  #send(item: Item, state: ItemState, saved: string, isAmendment = false) {
    item.knownAt = Math.max(item.knownAt + 1, isAmendment ? 0 : saidAt());
    const body = { ...item.requestFor(state), said_at: item.knownAt };
    this.refusals.delete(item);
    this.notice = null;
    item.unsavedWrites++;
    this.outbox.put({ route: "answers/set", body }, ({ reply, failure }) => {
      item.unsavedWrites--;
      if (failure) return this.#onRefused(item, failure);
      const isUnseen = !item.unsavedWrites && !isExplicit(item.answer) && isExplicit(reply.mine);
      const newNote = item.note !== item.savedState.answer?.note && item.note;
      item.acknowledge(reply, reply.superseded ? item.savedState : state);
      if (!reply.superseded && !isUnseen) return this.#saySaved(caveat(reply) ?? saved);
      if (newNote) item.draft.note = newNote;
      if (reply.superseded && item.waitingReports.length) item.handled = false;
      // Undoing would take back an answer that was given elsewhere, such as in another tab.
      this.#forgetUndoSteps(item);
      this.notice = { text: text.answeredElsewhere, tone: "refused" };
    });
  }

  #forgetUndoSteps(item: Item) {
    this.#undoSteps = this.#undoSteps.filter((step) => step.item !== item);
  }

  /** Say that something is saved. A refusal stays up instead, so that a later success cannot hide it. */
  #saySaved(words: string) {
    if (this.notice?.tone !== "refused") this.notice = { text: words, tone: "saved" };
  }

  /** Say why a write was refused, and show the item as the store holds it. What was refused is kept as a draft. */
  #onRefused(item: Item, failure: Failure) {
    const isGone = failure.code === "not_found";
    const cause = isGone ? text.itemGone : (failure.message ?? "");
    this.notice = { text: text.notSaved(item.queued.title.slice(0, 60), cause), tone: "refused" };
    this.refusals.set(item, this.notice.text);
    if (item.unsavedWrites) return; // A later write about this item may still be taken.
    if (!isGone) Object.assign(item.draft, { note: item.note ?? "", checks: item.draftChecks });
    item.state = item.savedState;
    item.handled = isGone;
    this.#forgetUndoSteps(item);
  }
}

/**
 * Return the state of an item's reports once the waiting ones are settled. Of those that are `read`, the server
 * confirms the ones that the reviewer's answer covers, and dismisses the rest.
 */
function settled(item: Item, how: "read" | "rejected") {
  return { ...item.state.reports, ...Object.fromEntries(item.waitingReports.map(({ id }) => [id, how])) };
}

/** Return what to say in place of the usual words, if a saved answer gives no case. */
function caveat({ mine, contested, case: caseId }: Json) {
  if (contested && isExplicit(mine)) return text.savedContested;
  if (mine?.answer === "disagreed" && caseId === null) return text.savedOverruled;
  return null;
}
