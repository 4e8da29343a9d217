/** A visit through one link: finding its feature, sending what an earlier visit left, and loading lists. */

import { Api } from "./api.js";
import { Outbox } from "./outbox.js";
import { Session } from "./session.js";
import { text } from "./strings/index.js";

/** @import { Failure, Queue, QueueQuery } from "./types.js" */

export class Review {
  feature = "";
  reviewer = "";
  /** Whether single characters are shortcuts. */
  lettersAreOn = true;
  /** Whether a narrow screen shows the list in place of the item. */
  isListOpen = false;
  /** @type {Session | null} Null while a list is loading. */
  session = null;
  /** @type {Outbox | null} */
  outbox = null;
  /** @type {Failure | null} */
  #loadFailure = null;
  /** @type {QueueQuery} The list that is on the screen or on its way. */
  #query = {};
  #isWaitingForOutbox = false;
  #api;
  #isWhole;
  #onChange;

  /**
   * @param {string} server
   * @param {string} secret
   * @param {() => void} onChange Called when the server's reply has changed something.
   */
  constructor(server, secret, onChange) {
    this.#api = new Api(server, secret);
    this.#isWhole = /^demur_[0-9a-f]{64}$/.test(secret);
    this.#onChange = onChange;
  }

  /** Why the review cannot go on, or null. While a list is open, only a dead link stops it. */
  get failure() {
    const failure = this.#loadFailure ?? this.outbox?.failure ?? null;
    if (this.session && failure?.kind !== "unauthorized") return null;
    return failure;
  }

  /**
   * Load a list, by default the same one again. Unsent answers go first, or it would ask their questions again.
   * @param {QueueQuery} query
   */
  async load(query = this.#query) {
    this.#query = query;
    this.session = null;
    this.#loadFailure = null;
    this.isListOpen = false;
    if (this.outbox?.waiting) {
      this.#isWaitingForOutbox = true;
      this.outbox.send();
      return;
    }
    this.#loadFailure = await this.#findFeature();
    this.#loadFailure ??= await this.#openList(query);
    this.#onChange();
  }

  /** Bring the counts of waiting reports up to date. If that fails, the last ones stay. */
  async refreshGroups() {
    const { session } = this;
    const { reply } = await this.#api.send("queue?limit=1");
    if (!session || !reply) return;
    session.queue.waiting = reply.waiting;
    this.#onChange();
  }

  /** @returns {Promise<Failure | null>} */
  async #findFeature() {
    if (this.feature) return null;
    if (!this.#isWhole) return { kind: "unauthorized", code: "no_link" };
    const { reply, failure } = await this.#api.send("");
    if (failure) return failure;
    if (reply.features.length !== 1) return { kind: "unauthorized", code: "no_link" };
    this.feature = reply.features[0].name;
    this.#api.useFeature(this.feature);
    return null;
  }

  /**
   * @param {QueueQuery} query
   * @returns {Promise<Failure | null>}
   */
  async #openList(query) {
    const { reply, failure } = await this.#api.send(`queue?${new URLSearchParams({ ...query })}`);
    if (failure) return failure;
    const queue = /** @type {Queue} */ (reply);
    this.reviewer = queue.reviewer;
    this.outbox ??= new Outbox(this.#api, queue.reviewer, () => this.#onOutboxChange());
    if (this.outbox.waiting) {
      this.load();
      return null;
    }
    this.session = new Session(queue, query, this.outbox);
    const [refusal] = this.outbox.oldRefusals.splice(0);
    if (refusal) this.session.notice = { text: text.earlierNotSaved(refusal), tone: "refused" };
    return null;
  }

  #onOutboxChange() {
    if (this.#isWaitingForOutbox && !this.outbox?.waiting) {
      this.#isWaitingForOutbox = false;
      this.load();
    }
    this.#onChange();
  }
}
