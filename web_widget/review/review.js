/** A visit through one link: finding its feature, sending what an earlier visit left, and loading lists. */

import { Api } from "./api.js";
import { Outbox } from "./outbox.js";
import { Session } from "./session.js";
import { text } from "./strings/index.js";

/** @import { Item } from "./item.js" */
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
  /** @type {Map<string, Item>} Every item that this visit has listed, by its decision and id. */
  #listedItems = new Map();
  #isWaitingForOutbox = false;
  #api;
  #isSecretWhole;
  #onChange;

  /**
   * @param {string} server
   * @param {string} secret
   * @param {() => void} onChange Called when the server's reply has changed something.
   */
  constructor(server, secret, onChange) {
    this.#api = new Api(server, secret);
    this.#isSecretWhole = /^demur_[0-9a-f]{64}$/.test(secret);
    this.#onChange = onChange;
  }

  /** Why the review cannot go on, or null. While a list is open, only a dead link stops it. */
  get failure() {
    const failure = this.#loadFailure ?? this.outbox?.failure ?? null;
    if (this.session && failure?.kind !== "unauthorized") return null;
    return failure;
  }

  /** The domains of the items that this visit has listed. */
  get domains() {
    const domains = new Set(/** @type {string[]} */ ([]));
    for (const { decision } of this.#listedItems.values()) {
      if (decision.domain) domains.add(decision.domain);
    }
    return domains;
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
    const { reply } = await this.#fetchQueue({ limit: "1", domain: this.#query.domain });
    if (!session || !reply) return;
    session.queue.waiting = reply.waiting;
    this.#onChange();
  }

  /** @param {QueueQuery} query */
  #fetchQueue(query) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    return this.#api.send(`queue?${new URLSearchParams(given)}`);
  }

  /** @returns {Promise<Failure | null>} */
  async #findFeature() {
    if (this.feature) return null;
    if (!this.#isSecretWhole) return { kind: "unauthorized", code: "no_link" };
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
    const { reply, failure } = await this.#fetchQueue(query);
    if (failure) return failure;
    const queue = /** @type {Queue} */ (reply);
    this.reviewer = queue.reviewer;
    this.outbox ??= new Outbox(this.#api, queue.reviewer, () => this.#onOutboxChange());
    if (this.outbox.waiting) {
      this.load();
      return null;
    }
    this.session = new Session(queue, query, this.outbox);
    for (const item of this.session.items) this.#remember(item);
    const [refusal] = this.outbox.oldRefusals.splice(0);
    if (refusal) this.session.notice = { text: text.earlierNotSaved(refusal), tone: "refused" };
    return null;
  }

  /**
   * Add an item to those that were listed. If an earlier list had it, it keeps what was left unsaved there.
   * @param {Item} item
   */
  #remember(item) {
    const ids = JSON.stringify([item.queued.decision, item.queued.item]);
    const earlier = this.#listedItems.get(ids);
    if (earlier) item.inheritDrafts(earlier);
    this.#listedItems.set(ids, item);
  }

  #onOutboxChange() {
    if (this.#isWaitingForOutbox && !this.outbox?.waiting) {
      this.#isWaitingForOutbox = false;
      this.load();
    }
    this.#onChange();
  }
}
