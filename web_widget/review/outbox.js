/* eslint no-restricted-globals: off -- Unlike the widget, the review keeps unsent answers in the browser. */

/**
 * Sends writes in order, and keeps each in the browser until the server has answered it.
 *
 * They are kept by server, feature and reviewer, and never with the link's secret. So a new link for the same
 * reviewer sends what an expired one could not.
 */

import { tryParse } from "./json.js";

/** @import { Api } from "./api.js" */
/** @import { Failure, Outcome, Write } from "./types.js" */

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15000;

/** The field that shows a reply to be Demur's own acknowledgement. */
const REPLY_FIELDS = {
  answers: "answer",
  "answers/retract": "retracted",
  pins: "cases",
  "pins/remove": "removed",
  "reports/defer": "deferred",
};

/**
 * @typedef {object} Entry
 * @property {Write} write
 * @property {string | null} key Where the browser keeps it, or null if it would not.
 * @property {(outcome: Outcome) => void} [onDone] Absent if an earlier visit left it.
 * @property {boolean} [isSentElsewhere] Whether another tab has sent it.
 */

export class Outbox {
  /** @type {Entry[]} */
  #entries = [];
  #api;
  #prefix;
  #onChange;
  #isSending = false;
  #timer = 0;
  #pause = FIRST_PAUSE_MS;
  #lastStamp = 0;

  /** @type {Failure | null} Why the oldest write is still waiting, if it has been tried. */
  failure = null;

  /** @type {string[]} Why the server refused writes that an earlier visit had left. */
  oldRefusals = [];

  /**
   * @param {Api} api
   * @param {string} reviewer
   * @param {() => void} onChange Called after each attempt to send.
   */
  constructor(api, reviewer, onChange) {
    this.#api = api;
    this.#prefix = `demur-review ${JSON.stringify([api.address, reviewer])} `;
    this.#onChange = onChange;
    for (const key of Object.keys(storage() ?? {}).sort()) {
      if (!key.startsWith(this.#prefix)) continue;
      const write = tryParse(localStorage[key]);
      if (write?.route in REPLY_FIELDS && write.body) this.#entries.push({ write, key });
    }
    addEventListener("storage", (event) => this.#onStorageChange(event));
  }

  /** How many answers are waiting. The writes about one item count as one. */
  get waiting() {
    const items = this.#entries.map(({ write }) => JSON.stringify([write.body.decision, write.body.item]));
    return new Set(items).size;
  }

  /** Whether all that is waiting would outlast a reload. */
  get isKept() {
    return this.#entries.every((entry) => entry.key);
  }

  /**
   * Add a write, and start sending.
   * @param {Write} write
   * @param {(outcome: Outcome) => void} onDone Called when the server has taken it or refused it. The outcome is
   *   empty if another tab sent it.
   */
  put(write, onDone) {
    this.#entries.push({ write, key: this.#keep(write), onDone });
    this.send();
  }

  /** Send what is waiting, until all has gone or the server cannot take the next. */
  async send() {
    if (this.#isSending) return;
    this.#isSending = true;
    clearTimeout(this.#timer);
    while (this.#entries.length) {
      const [entry] = this.#entries;
      const outcome = await this.#attempt(entry);
      if (outcome.failure && outcome.failure.kind !== "refused") {
        this.#tryLater(outcome.failure);
        break;
      }
      this.#finish(entry, outcome);
    }
    this.#isSending = false;
  }

  /**
   * Note that another tab has sent one of these writes, as a tab does with all that it finds when it opens.
   * @param {StorageEvent} event
   */
  #onStorageChange({ key, newValue }) {
    const entry = this.#entries.find((candidate) => candidate.key === key);
    if (!entry || key === null || newValue !== null) return;
    entry.isSentElsewhere = true;
    this.send();
  }

  /**
   * Send one write, unless another tab has. That tab may have sent a later answer too, which this must not replace.
   * @param {Entry} entry
   * @returns {Promise<Outcome>}
   */
  async #attempt({ write, isSentElsewhere }) {
    if (isSentElsewhere) return {};
    const outcome = await this.#api.send(write.route, write.body);
    const isAcknowledged = outcome.reply?.[REPLY_FIELDS[write.route]] !== undefined;
    if (outcome.failure || isAcknowledged) return outcome;
    return { failure: { kind: "unavailable" } };
  }

  /**
   * @param {Entry} entry
   * @param {Outcome} outcome
   */
  #finish(entry, outcome) {
    this.#entries.shift();
    if (entry.key) localStorage.removeItem(entry.key);
    this.failure = null;
    this.#pause = FIRST_PAUSE_MS;
    if (entry.onDone) entry.onDone(outcome);
    else if (outcome.failure) this.oldRefusals.push(outcome.failure.message ?? "");
    this.#onChange();
  }

  /** @param {Failure} failure */
  #tryLater(failure) {
    this.failure = failure;
    if (failure.kind === "unavailable") {
      this.#timer = setTimeout(() => this.send(), this.#pause);
      this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE_MS);
    }
    this.#onChange();
  }

  /**
   * Store a write under a key that sorts after the earlier ones, and return the key.
   * @param {Write} write
   */
  #keep(write) {
    this.#lastStamp = Math.max(Date.now(), this.#lastStamp + 1);
    const key = `${this.#prefix}${this.#lastStamp} ${Math.random()}`;
    try {
      localStorage.setItem(key, JSON.stringify(write));
      return key;
    } catch {
      return null; // The storage is full or forbidden.
    }
  }
}

/** Return the browser's storage, or null where its settings forbid it. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}
