/** A visit through one link: finding its feature, sending what an earlier visit left, and loading lists. */

import { Item } from "./item.js";
import { tryParse } from "./json.js";
import { Api, Outbox, tryStorage } from "./server.js";
import { Session } from "./session.js";
import { text } from "./wording.js";
import type { Draft, Failure, Queue, QueueQuery } from "./types.js";

/** The most items that the server gives in one list. */
export const WHOLE_LIST = "200";

const WHOLE_SECRET = /^demur_[0-9a-f]{64}$/;

export class Review {
  feature = "";
  reviewer = "";
  /** Whether single characters are shortcuts. */
  lettersAreOn = true;
  /** Whether a narrow screen shows the list in place of the item. */
  isListOpen = false;
  /** Null while a list is loading. */
  session: Session | null = null;
  outbox: Outbox | null = null;
  /** The domains of the items that this visit has listed. */
  domains: Set<string> = new Set();
  #loadFailure: Failure | null = null;
  /** The list that is on the screen or on its way. */
  #query: QueueQuery = {};
  /** What is not saved yet, for the items of any list. */
  #drafts: Draft[] = [];
  #isWaitingForOutbox = false;
  #isFirstList = true;
  #api;

  /** @param onChange Called when the server's reply has changed something. */
  constructor(server: string, private readonly secret: string, private readonly onChange: () => void) {
    this.#api = new Api(server, secret);
  }

  /** Why the review cannot go on, or null. While a list is open, only a dead link stops it. */
  get failure() {
    const failure = this.#loadFailure ?? this.outbox?.failure ?? null;
    if (this.session && failure?.kind !== "unauthorized") return null;
    return failure;
  }

  /** The name under which the browser keeps this reviewer's unsent answers and drafts. */
  get #storageName() {
    return `demur-review ${JSON.stringify([this.#api.address, this.reviewer])} `;
  }

  /** Load a list, by default the same one again. Unsent answers go first, or it would ask their questions again. */
  async load(query: QueueQuery = this.#query) {
    this.session?.closePanels();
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
    this.onChange();
  }

  /** Bring the counts of what waits for the reviewer up to date. If that fails, the last ones stay. */
  async refreshCounts() {
    const { session } = this;
    const { reply } = await this.#api.get("queue", { limit: "1", domain: this.#query.domain });
    if (!session || !reply) return;
    session.queue.waiting = reply.waiting;
    this.onChange();
  }

  /** Fetch a file that the queue left out. Return it as a data: URI, or undefined if that failed. */
  async fetchFile(decision: string, number: string): Promise<string | undefined> {
    const { reply } = await this.#api.get("file", { decision, number });
    return reply?.file;
  }

  /** Keep the drafts for as long as this tab lives. */
  keepDrafts() {
    if (!this.reviewer) return;
    const drafts = this.#drafts.filter((draft) => draft.note !== undefined || draft.checks || draft.pin);
    tryStorage(() => sessionStorage.setItem(this.#storageName, JSON.stringify(drafts)));
  }

  async #findFeature(): Promise<Failure | null> {
    if (this.feature) return null;
    if (!WHOLE_SECRET.test(this.secret)) return { kind: "unauthorized", code: "no_link" };
    const { reply, failure } = await this.#api.send("");
    if (failure) return failure;
    if (reply.features.length !== 1) return { kind: "unauthorized", code: "no_link" };
    this.feature = reply.features[0].name;
    this.#api.address += `/${this.feature}/`;
    return null;
  }

  async #openList(query: QueueQuery): Promise<Failure | null> {
    const { reply: queue, failure } = await this.#api.get("queue", query);
    if (failure) return failure;
    if (!this.outbox) {
      this.reviewer = queue.reviewer;
      this.outbox = new Outbox(this.#api, this.#storageName, () => this.#onOutboxChange());
      this.#drafts = tryParse(tryStorage(() => sessionStorage.getItem(this.#storageName)) ?? "") ?? [];
    }
    if (this.outbox.waiting) {
      this.load();
      return null;
    }
    const unfinished = this.#isFirstList ? await this.#unfinishedItems() : [];
    this.#isFirstList = false;
    const others = this.#itemsOf(queue).filter((item) => !unfinished.some(({ draft }) => draft === item.draft));
    this.session = new Session(queue, [...unfinished, ...others], query, this.outbox);
    const [refusal] = this.outbox.oldRefusals.splice(0);
    if (refusal) this.session.notice = { text: text.earlierNotSaved(refusal), tone: "refused" };
    return null;
  }

  /** Fetch the items that had unsaved changes before a reload. They come first, whichever list they were in. */
  async #unfinishedItems() {
    const items = [];
    for (const decision of new Set(this.#drafts.map((draft) => draft.decision))) {
      const { reply } = await this.#api.get("queue", { decision, limit: WHOLE_LIST });
      if (reply) items.push(...this.#itemsOf(reply).filter((item) => item.hasUnsavedChanges));
    }
    return items;
  }

  /** Make a queue's items, each with the draft that it had in any earlier list. */
  #itemsOf(queue: Queue) {
    return queue.items.map((queued) => {
      const { decision, item } = queued;
      let draft = this.#drafts.find((other) => other.decision === decision && other.item === item);
      if (!draft) {
        draft = { decision, item };
        this.#drafts.push(draft);
      }
      const { domain } = queue.decisions[decision];
      if (domain) this.domains.add(domain);
      return new Item(queued, queue.decisions[decision], draft, queue.now);
    });
  }

  #onOutboxChange() {
    if (this.#isWaitingForOutbox && !this.outbox?.waiting) {
      this.#isWaitingForOutbox = false;
      this.load();
    }
    if (this.session?.atEnd && !this.outbox?.waiting) this.refreshCounts();
    this.onChange();
  }
}
