/** Talking to the server: calling its API with a link's secret, and the outbox that sees each write through. */

import { saidAt, setServerTime } from "../src/clock.js";
import { parse, tryParse } from "./json.js";
import type { Failure, Json, Outcome, Write } from "./types.js";

const TIMEOUT_MS = 20000;
const FILE_TIMEOUT_MS = 180000;
const RETRY_PAUSE_MS = 2000;

/** A reply is Demur's own acknowledgement if it has one of these fields. */
const ACKNOWLEDGEMENTS = ["mine", "deferred", "answer", "retracted", "cases", "removed"];

export class Api {
  /** The list of features, and once the link's feature is known, that feature's own address. */
  address;

  /** @param server Its address, with a slash at the end. */
  constructor(server: string, private readonly secret: string) {
    this.address = `${server}api/v1/features`;
  }

  /** Read from a route. Parameters that are undefined are left out. */
  get(route: string, query: object) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    return this.send(`${route}?${new URLSearchParams(given)}`);
  }

  /** Send a GET, or with a body a POST. Return either the reply or why it failed, and never throw. */
  async send(route: string, body?: Json): Promise<Outcome> {
    let response;
    let reply;
    try {
      response = await fetch(this.address + route, {
        method: body ? "POST" : "GET",
        headers: { Authorization: `Bearer ${this.secret}` },
        body: JSON.stringify(body),
        redirect: "error",
        signal: AbortSignal.timeout(route.startsWith("file?") ? FILE_TIMEOUT_MS : TIMEOUT_MS),
      });
      reply = parse(await response.text());
    } catch {
      // The request failed or timed out, or its reply was a proxy's page and not JSON.
      return { failure: { kind: "unavailable" } };
    }
    if (reply?.now) setServerTime(reply.now);
    if (response.ok) return { reply };

    const isDemursRefusal = reply?.code && response.status < 500 && response.status !== 429;
    if (!isDemursRefusal) return { failure: { kind: "unavailable" } };
    const kind = response.status === 401 ? "unauthorized" : "refused";
    return { failure: { kind, code: reply.code, message: reply.detail } };
  }
}

interface Entry {
  write: Write;
  /** Where the browser keeps it, or null if it would not. */
  key: string | null;
  /** Absent if an earlier visit left it. */
  onDone?(outcome: Outcome): void;
}

/**
 * Sends writes in order, and keeps each in the browser until the server has answered it.
 *
 * They are kept by server, feature and reviewer, and never with the link's secret. So a new link for the same
 * reviewer sends what an expired one could not. Each says when it was given, so one that is sent late, or by two
 * tabs, replaces nothing that the reviewer said since.
 */
export class Outbox {
  #entries: Entry[] = [];
  #isSending = false;
  #timer = 0;

  /** Why the oldest write is still waiting, if it has been tried. */
  failure: Failure | null = null;

  /** Why the server refused writes that an earlier visit had left. */
  oldRefusals: string[] = [];

  /**
   * @param prefix How this reviewer's keys start in the browser's storage.
   * @param onChange Called after each attempt to send.
   */
  constructor(private readonly api: Api, private readonly prefix: string, private readonly onChange: () => void) {
    for (const key of tryStorage(() => Object.keys(localStorage).sort()) ?? []) {
      const write = key.startsWith(prefix) && tryParse(localStorage[key]);
      if (write?.body) this.#entries.push({ write, key });
    }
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
   * @param onDone Called when the server has taken it or refused it.
   */
  put(write: Write, onDone: (outcome: Outcome) => void) {
    const key = tryStorage(() => {
      const name = `${this.prefix}${saidAt()} ${Math.random()}`; // so that the keys sort in order
      localStorage.setItem(name, JSON.stringify(write));
      return name;
    });
    this.#entries.push({ write, key, onDone });
    this.send();
  }

  /** Send what is waiting, until all has gone or the server cannot take the next. */
  async send() {
    if (this.#isSending) return;
    this.#isSending = true;
    clearTimeout(this.#timer);
    while (this.#entries.length) {
      const [entry] = this.#entries;
      const outcome = await this.api.send(entry.write.route, entry.write.body);
      const isAcknowledged = ACKNOWLEDGEMENTS.some((field) => outcome.reply?.[field] !== undefined);
      const isAnswered = isAcknowledged || outcome.failure?.kind === "refused";
      this.failure = isAnswered ? null : (outcome.failure ?? { kind: "unavailable" });
      if (isAnswered) this.#finish(entry, outcome);
      this.onChange();
      if (this.failure) break;
    }
    if (this.failure?.kind === "unavailable") this.#timer = setTimeout(() => this.send(), RETRY_PAUSE_MS);
    this.#isSending = false;
  }

  #finish(entry: Entry, outcome: Outcome) {
    this.#entries.shift();
    if (entry.key) localStorage.removeItem(entry.key);
    if (entry.onDone) entry.onDone(outcome);
    else if (outcome.failure) this.oldRefusals.push(outcome.failure.message ?? "");
  }
}

/** Use the browser's storage. Return null if it is full, or if the browser's settings forbid it. */
export function tryStorage<Result>(use: () => Result) {
  try {
    return use();
  } catch {
    return null;
  }
}
