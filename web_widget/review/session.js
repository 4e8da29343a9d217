/** One list of items under review: where the reviewer is, what they answer, and undoing it. It draws nothing. */

import { isExplicit, Item } from "./item.js";
import { same } from "./json.js";
import { text } from "./strings/index.js";
import { confirmation, describe } from "./wording.js";

/** @import { Outbox } from "./outbox.js" */
/** @import { Answer, Check, Failure, ItemState, Json, Notice, Panel, Pin, Queue, QueueQuery } from "./types.js" */

export class Session {
  /** The index of the current item. One past the last is the summary. */
  position = 0;
  /** @type {Panel[]} The open question and the prompts over it. The last is on the screen. */
  panels = [];
  /** @type {Notice | null} */
  notice = null;
  /** @type {Map<Item, string>} Why the server refused the last answer to each of these items. */
  refusals = new Map();
  /** @type {{item: Item, state: ItemState, handled: boolean}[]} */
  #undoSteps = [];

  /**
   * @param {Queue} queue
   * @param {QueueQuery} query What was asked for.
   * @param {Outbox} outbox
   */
  constructor(queue, query, outbox) {
    this.queue = queue;
    this.query = query;
    this.outbox = outbox;
    this.items = queue.items.map((queued) => new Item(queued, queue.decisions[queued.decision]));
    const group = queue.waiting.directions.find(({ direction }) => direction === query.direction);
    /** Whether the list is of one group of reports, which has more items waiting than the list holds. */
    this.groupHasMore = group !== undefined && group.count > this.items.length;
  }

  get atEnd() {
    return this.position === this.items.length;
  }

  get current() {
    return this.items[this.position];
  }

  /** The item that was changed last, if any was. */
  get lastChanged() {
    return this.#undoSteps.at(-1)?.item;
  }

  /** @param {string} words */
  hint(words) {
    this.notice = { text: words, tone: "hint" };
  }

  // Moving

  /** @param {Panel} panel */
  open(panel) {
    this.panels.push(panel);
    if (this.notice?.tone !== "refused") this.notice = null;
  }

  /** Close the panel that is on the screen. */
  back() {
    this.panels.pop();
  }

  /** @param {number} position */
  goTo(position) {
    this.position = Math.max(0, Math.min(position, this.items.length));
    this.panels = [];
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
    this.#answer({ answer: "agreed" }, this.current.state.pin);
  }

  /** @param {Check[]} checks What the output should have been. */
  disagree(checks) {
    const item = this.current;
    const fault = this.panels.length ? item.fault : "model"; // Only the question shows that the rule is blamed.
    this.#answer({ answer: "disagreed", checks, fault }, null);
  }

  /**
   * Agree with the item and pin it, since only an agreed item can be pinned.
   * @param {Pin} pin
   */
  pin(pin) {
    this.#answer({ answer: "agreed" }, pin, text.savedPin);
  }

  unpin() {
    this.change(this.current, { ...this.current.state, pin: null }, text.savedUnpin);
    this.back();
  }

  /**
   * Say that an answer still holds under today's rule, by giving it again.
   * @param {Answer} standing
   */
  reaffirm(standing) {
    const item = this.current;
    const { answer, checks, fault } = standing;
    const ruling = standing === item.state.answer && standing.ruling;
    const given = { answer, checks, fault, ruling };
    this.#answer(given, item.state.pin, text.savedReaffirmation(describe(item, given)));
  }

  /** Say that the reviewer's own answer no longer holds, by taking it back. */
  withdraw() {
    this.change(this.current, { answer: null, pin: null }, text.savedWithdrawal);
    this.current.handled = true;
    this.moveOn();
  }

  /** Pass over the item. An explicit answer that it has already stays as it is, and so do unsaved corrections. */
  defer() {
    const item = this.current;
    if (isExplicit(item.state.answer)) {
      this.#addUndoStep(item);
      item.handled = true;
      this.hint(item.hasUnsavedChanges ? text.deferredWithChanges : text.answerStands);
      this.moveOn();
    } else {
      const saved = item.hasUnsavedChanges ? text.deferredWithChanges : text.savedDeferral;
      this.#answer({ answer: "deferred" }, item.state.pin, saved);
    }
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

  /**
   * Keep a group of reports out of this reviewer's way until it grows. They stay unconfirmed.
   * @param {string} direction
   */
  deferGroup(direction) {
    const passed = this.items.filter((item) => !item.handled && item.queued.direction === direction);
    for (const item of passed) {
      item.handled = true;
      item.unsavedWrites++;
    }
    const body = { direction, domain: this.query.domain };
    this.outbox.put({ route: "reports/defer", body }, ({ failure }) => {
      for (const item of passed) item.unsavedWrites--;
      if (failure) {
        for (const item of passed) item.handled = false;
        this.notice = { text: text.notSaved(direction, failure.message ?? ""), tone: "refused" };
        return;
      }
      if (direction === this.query.direction) this.groupHasMore = false;
      this.#confirm(text.savedGroup(direction));
    });
    if (this.atEnd || passed.includes(this.current)) this.moveOn();
    this.panels = [];
  }

  /** Remove the reviewer's answer to the item, however old it is. */
  takeBack() {
    this.change(this.current, { answer: null, pin: null }, text.savedTakeBack);
    this.current.handled = false;
  }

  /**
   * Set the item's note. If the item has no answer yet, the note waits for one.
   * @param {string} typed
   */
  writeNote(typed) {
    const item = this.current;
    const { answer } = item.state;
    const note = typed.trim() || null;
    if (!answer) {
      item.draftNote = note;
      if (note) this.hint(text.noteWaits);
    } else if (note !== answer.note) {
      this.change(item, { ...item.state, answer: { ...answer, note } }, text.savedNote);
    }
  }

  /** Put the item that was changed last back as it was, and move to it. */
  undo() {
    const step = this.#undoSteps.pop();
    if (!step) return this.hint(text.nothingToUndo);
    const { item, state, handled } = step;
    const { note, draftChecks } = item;
    if (same(state, item.state)) this.hint(text.nothingChanged);
    else this.#save(item, state, text.savedUndo, false);
    item.handled = handled;
    // What was typed waits for the next answer, so that it need not be typed again.
    if (!state.answer) item.draftNote = note;
    if (!isExplicit(state.answer) && draftChecks.length) item.draftChecks = draftChecks;
    this.goTo(this.items.indexOf(item));
  }

  /**
   * Give the current item an answer, with its note, and move on.
   * @param {Answer} given
   * @param {Pin | null} pin
   */
  #answer(given, pin, saved = confirmation(this.current, given)) {
    const item = this.current;
    this.change(item, { answer: { ...given, note: item.note }, pin }, saved, true);
    if (isExplicit(given)) item.dropChanges();
    item.handled = true;
    this.moveOn();
  }

  // Saving

  /**
   * Give an item a new state, in a way that can be undone, and send it to the server.
   * @param {Item} item
   * @param {ItemState} state
   * @param {string} saved What to say once the server has it.
   */
  change(item, state, saved, answering = false) {
    this.#addUndoStep(item);
    this.#save(item, state, saved, answering);
  }

  /** @param {Item} item */
  #addUndoStep(item) {
    this.#undoSteps.push({ item, state: item.state, handled: item.handled });
  }

  /** @param {Item} item */
  #forgetUndoSteps(item) {
    this.#undoSteps = this.#undoSteps.filter((step) => step.item !== item);
  }

  /**
   * @param {Item} item
   * @param {ItemState} state
   * @param {string} saved
   * @param {boolean} answering
   */
  #save(item, state, saved, answering) {
    const plan = item.planWrites(state, answering);
    this.refusals.delete(item);
    item.state = state;
    item.draftNote = null;
    item.unsavedWrites += plan.length;
    this.notice = null;
    for (const planned of plan) {
      this.outbox.put(planned.write, ({ reply, failure }) => {
        item.unsavedWrites--;
        if (failure) return this.#onRefused(item, failure);
        const { route, body } = planned.write;
        if (route === "answers" && reply && reply.answer !== body.answer) return this.#onAnsweredElsewhere(item);
        item.savedState = planned.after;
        if (planned === plan.at(-1)) this.#confirm(caveat(state, reply) ?? saved);
      });
    }
  }

  /**
   * Say that something is saved. A refusal stays up instead, so that a later success cannot hide it.
   * @param {string} words
   */
  #confirm(words) {
    if (this.notice?.tone !== "refused") this.notice = { text: words, tone: "saved" };
  }

  /**
   * Say that a deferral left standing an answer that this page never saw, such as one from another tab.
   *
   * The deferral can no longer be undone, because that would retract the answer.
   * @param {Item} item
   */
  #onAnsweredElsewhere(item) {
    this.#confirm(text.answeredElsewhere);
    if (item.unsavedWrites) return; // A later answer from this page replaces it.
    item.draftNote = item.note;
    item.state = { answer: null, pin: item.state.pin };
    item.savedState = item.state;
    this.#forgetUndoSteps(item);
  }

  /**
   * Say why a write was refused, and show the item as the store holds it.
   * @param {Item} item
   * @param {Failure} failure
   */
  #onRefused(item, failure) {
    const isGone = failure.code === "not_found";
    const cause = isGone ? text.itemGone : (failure.message ?? "");
    this.notice = { text: text.notSaved(item.queued.title.slice(0, 60), cause), tone: "refused" };
    this.refusals.set(item, this.notice.text);
    if (item.unsavedWrites) return; // A later write about this item may still be taken.
    item.draftNote = item.note;
    item.state = item.savedState;
    item.handled = isGone;
    this.#forgetUndoSteps(item);
  }
}

/**
 * Return what to say in place of the usual words, if a saved answer gives no case or another tab sent it.
 * @param {ItemState} state
 * @param {Json} reply
 */
function caveat({ answer }, reply) {
  if (!reply) return text.sentElsewhere;
  if (reply.contested && isExplicit(answer)) return text.savedContested;
  if (answer?.answer === "disagreed" && reply.case === null) return text.savedOverruled;
  return null;
}
