/** One item of the queue, what this reviewer has said about it, and what they have yet to save. */

import { namedForm, verdictAmong } from "../src/checks.js";
import { same } from "./json.js";
import type { Answer, Check, Decision, Draft, Fault, ItemState, QueueItem, Standing } from "./types.js";

/** Return whether an answer agrees or disagrees, as opposed to deferring or being absent. */
export function isExplicit(answer: Answer | null) {
  return answer !== null && answer.answer !== "deferred";
}

export class Item {
  /** Whether the reviewer has dealt with it in this review. */
  handled = false;
  unsavedWrites = 0;
  /** Until the reviewer changes its pin, writes leave the pin alone, since it may be someone else's. */
  isPinChanged = false;
  /** Its own named values, and then those of the whole output. */
  readonly values;
  readonly verdict;
  /** What the screen shows. */
  state;
  /** What the server has acknowledged. */
  savedState;
  /** What the next disagreement will blame. */
  fault: Fault;

  /** @param knownAt The server's time at which `state` was last known to be all that the reviewer had said. */
  constructor(readonly queued: QueueItem, readonly decision: Decision, readonly draft: Draft, public knownAt: number) {
    this.values = [...queued.values, ...decision.values];
    this.verdict = verdictAmong(queued.values);
    this.state = stateOf(queued, this.unsettledReports);
    this.savedState = this.state;
    this.fault = queued.mine?.fault ?? "model";
  }

  /** The state of its reports before the reviewer has settled any. */
  get unsettledReports(): ItemState["reports"] {
    return Object.fromEntries(this.queued.reports.map(({ id }) => [id, "waiting"]));
  }

  /** Its text, if that is all that the model wrote. */
  get reply() {
    const [first, second] = this.queued.values;
    return first?.type === "text" && !second ? first : undefined;
  }

  /** The reviewer's answer, with the reports that they have just confirmed. */
  get answer(): Answer | null {
    const { answer, confirm } = this.state;
    if (!confirm.length) return answer;
    return { ...answer, answer: "disagreed", checks: [...(answer?.checks ?? []), ...confirm] };
  }

  /** The reviewer's own explicit answer or, without one, the last that another reviewer gave. */
  get standingAnswer() {
    if (isExplicit(this.answer)) return this.answer;
    return this.queued.others.at(-1) ?? null;
  }

  /** What has become of it. */
  get outcome() {
    const { answer } = this;
    if (this.unsavedWrites) return "unsaved";
    if (answer && (this.handled || isExplicit(answer))) return answer.answer;
    if (!this.handled) return "open";
    if (Object.values(this.state.reports).includes("rejected")) return "rejected";
    return isExplicit(this.queued.mine) ? "withdrawn" : "deferred";
  }

  /** The viewers' reports that the reviewer has not settled. */
  get waitingReports() {
    return this.queued.reports.filter(({ id }) => this.state.reports[id] === "waiting");
  }

  /** The note that the next answer will carry. */
  get note() {
    return (this.draft.note ?? this.answer?.note)?.trim() || null;
  }

  /** The corrections that the question has gathered. They assert nothing until they are saved. */
  get draftChecks() {
    return this.draft.checks ?? this.#answeredChecks;
  }

  set draftChecks(checks) {
    const sorted = (some: Check[]) => some.map((check) => JSON.stringify(check)).sort();
    this.draft.checks = same(sorted(checks), sorted(this.#answeredChecks)) ? undefined : checks;
  }

  get #answeredChecks() {
    return this.answer?.checks?.map(namedForm) ?? [];
  }

  get hasUnsavedChecks() {
    return this.draftChecks.length > 0 && !same(this.draftChecks, this.#answeredChecks);
  }

  get hasUnsavedChanges() {
    return this.hasUnsavedChecks || this.note !== (this.answer?.note || null);
  }

  /** Forget the note and the corrections that were not saved. */
  discardChanges() {
    delete this.draft.note;
    delete this.draft.checks;
    delete this.draft.pin;
  }

  /** Replace the gathered corrections of one named value. */
  correct(name: string, checks: Check[]) {
    this.draftChecks = [...this.draftChecks.filter((check) => check.name !== name), ...checks];
  }

  /** The rule to judge by: the decision's own or, where an answer is in doubt, today's. */
  get rule() {
    return this.queued.rule_change?.new ?? this.decision.rule;
  }

  /** Whether the model decided anything about it. */
  get isJudged() {
    return !this.verdict || this.verdict.value !== null;
  }

  /** Its index in the model's selection, or -1. */
  get rank() {
    return this.decision.selection.findIndex((selected) => selected.item === this.queued.item);
  }

  /**
   * Return the fields of the request that gives the item a state. It says everything, so no order of writes matters.
   */
  requestFor({ answer, confirm, pin, reports }: ItemState) {
    const { decision, item, why } = this.queued;
    const said = { answer: answer?.answer ?? null, note: answer?.note };
    const fields = { decision, item, why, source: "browser", ...said, reports };
    if (answer?.answer === "disagreed") Object.assign(fields, { checks: answer.checks, fault: answer.fault });
    if (confirm.length) Object.assign(fields, { confirm });
    // A link cannot renew its reviewer's final answer. The server's refusal is better than making it a plain one.
    if (answer?.ruling) Object.assign(fields, { ruling: true });
    if (this.isPinChanged) Object.assign(fields, { pin });
    return fields;
  }

  /** Take note of what the server says now stands. The screen follows, unless a later write is on its way. */
  acknowledge(standing: Standing & { now: number }, sent: ItemState) {
    const reports = { ...sent.reports };
    // Confirming one report dismisses those that contradict it.
    for (const id of Object.keys(reports)) {
      const isDismissed = sent.confirm.length > 0 && !standing.reports.some((report) => report.id === id);
      if (reports[id] === "waiting" && isDismissed) reports[id] = "read";
    }
    this.savedState = stateOf(standing, reports);
    if (this.unsavedWrites) return;
    this.state = this.savedState;
    this.knownAt = standing.now;
  }
}

function stateOf({ mine, pin, pin_checks }: Standing, reports: ItemState["reports"]): ItemState {
  const checks = pin_checks.length ? pin_checks : undefined;
  return { answer: mine, confirm: [], pin: pin ? { shape: pin, checks } : null, reports };
}
