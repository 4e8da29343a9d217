/** One item of the queue, what this reviewer has said about it, and the writes that a change to it needs. */

import { same } from "./json.js";

/** @import { Answer, Check, Decision, Fault, ItemState, Json, QueueItem, Write } from "./types.js" */

/**
 * Return whether an answer agrees or disagrees, as opposed to deferring or being absent.
 * @param {Answer | null} answer
 */
export function isExplicit(answer) {
  return answer !== null && answer.answer !== "deferred";
}

/**
 * Return whether a check is one that the question gathers before saving: about a field, or about words.
 * @param {Check} check
 */
function isGathered(check) {
  return "name" in check || "any" in check;
}

export class Item {
  /** Whether the reviewer has dealt with it in this review. */
  handled = false;
  unsavedWrites = 0;
  /** @type {string | null} A note that waits for an answer to carry it. */
  draftNote = null;
  /** @type {Check[] | null} */
  #editedChecks = null;

  /**
   * @param {QueueItem} queued
   * @param {Decision} decision
   */
  constructor(queued, decision) {
    this.queued = queued;
    this.decision = decision;
    /** @type {ItemState} What the screen shows. */
    this.state = { answer: queued.mine, pin: queued.pin ? { shape: queued.pin, checks: queued.pin_checks } : null };
    /** What the server has acknowledged. */
    this.savedState = this.state;
    /** @type {Fault} What the next disagreement will blame. */
    this.fault = queued.mine?.fault ?? "model";
  }

  /** The note that the next answer will carry. */
  get note() {
    return this.draftNote ?? this.state.answer?.note ?? null;
  }

  /** The corrections that the question has gathered. They assert nothing until they are saved. */
  get draftChecks() {
    return this.#editedChecks ?? this.#answeredChecks;
  }

  set draftChecks(checks) {
    this.#editedChecks = checks;
  }

  get #answeredChecks() {
    return this.state.answer?.checks?.filter(isGathered) ?? [];
  }

  /** Whether the question holds corrections that the answer lacks. */
  get hasUnsavedChanges() {
    return this.draftChecks.length > 0 && !same(this.draftChecks, this.#answeredChecks);
  }

  /** Forget the corrections that were not saved. */
  dropChanges() {
    this.#editedChecks = null;
  }

  /**
   * Take over the unsaved note and corrections that this item had in an earlier list.
   * @param {Item} earlier
   */
  inheritDrafts(earlier) {
    this.draftNote = earlier.draftNote;
    if (earlier.hasUnsavedChanges) this.draftChecks = earlier.draftChecks;
  }

  /** The rule to judge by: the decision's own or, where an answer is in doubt, today's. */
  get rule() {
    return this.queued.rule_change?.new ?? this.decision.rule;
  }

  /** The reviewer's own explicit answer or, without one, the last that another reviewer gave. */
  get standingAnswer() {
    if (isExplicit(this.state.answer)) return this.state.answer;
    return this.queued.others.at(-1) ?? null;
  }

  /** Whether the model decided anything about it. */
  get isJudged() {
    return this.queued.verdict !== null || this.queued.output_fields !== null || this.decision.kind === "text";
  }

  /** Its index in the model's selection, or -1. */
  get rank() {
    return this.decision.selection.findIndex((selected) => selected.item === this.queued.item);
  }

  /**
   * Return the model's value of a field, or null.
   * @param {string} name
   * @returns {Json}
   */
  fieldValue(name) {
    const values = this.queued.output_fields ?? {};
    return Object.hasOwn(values, name) ? values[name] : null;
  }

  /**
   * List the writes that take the store from the item's state to `next`, in order, each with the state after it.
   *
   * With `answering`, the answer is sent even if it is unchanged, because answering again is what deals with
   * viewers' later reports.
   * @param {ItemState} next
   * @param {boolean} answering
   */
  planWrites(next, answering) {
    const old = this.state;
    const about = { decision: this.queued.decision, item: this.queued.item };
    /** @type {{write: Write, after: ItemState}[]} */
    const plan = [];

    // The store itself removes the pin of an item that is no longer agreed, unless someone else agrees with it.
    const keepsAnswer = same(old.answer, next.answer);
    if (old.pin && !next.pin && (keepsAnswer || old.pin.shape !== this.queued.pin)) {
      plan.push({ write: { route: "pins/remove", body: about }, after: { ...old, pin: null } });
    }

    // A deferral never replaces an explicit answer, so the explicit one has to be retracted first.
    if ((old.answer && !next.answer) || (isExplicit(old.answer) && !isExplicit(next.answer))) {
      plan.push({ write: { route: "answers/retract", body: about }, after: { answer: null, pin: null } });
    }

    if (next.answer && (answering || !keepsAnswer)) {
      const { answer, checks, fault, note, ruling } = next.answer;
      const body = { ...about, answer, note, why: this.queued.why, source: "browser" };
      if (answer === "disagreed") Object.assign(body, { checks, fault });
      // A link cannot renew its reviewer's ruling. The server's refusal is better than making it a plain answer.
      if (ruling) Object.assign(body, { ruling });
      plan.push({ write: { route: "answers", body }, after: { ...next, pin: next.pin && old.pin } });
    }

    // A pin has its own copy of the note.
    const isNoteNew = next.answer?.answer === "agreed" && (old.answer?.note ?? null) !== (next.answer.note ?? null);
    if (next.pin && (!same(old.pin, next.pin) || isNoteNew)) {
      const body = { ...about, shape: next.pin.shape, note: next.answer?.note };
      if (next.pin.checks?.length) Object.assign(body, { checks: next.pin.checks });
      plan.push({ write: { route: "pins", body }, after: next });
    }
    return plan;
  }
}
