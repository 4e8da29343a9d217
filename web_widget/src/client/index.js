/** `demur`: the client for a product's server. types/client.d.ts describes it, and docs/javascript.md is its manual. */

/** @import * as api from "../../types/client.js" */
import { Connection, DemurError } from "./connection.js";

export { DemurError };

/** @implements {api.Client} */
export class Client {
  #connection;

  /** @param {api.ClientOptions} [options] */
  constructor(options = {}) {
    if (typeof options !== "object") throw new TypeError("Give the client's options as { url, key, timeout }.");
    const env = /** @type {{process?: {env: Record<string, string>}}} */ (globalThis).process?.env;
    this.#connection = new Connection(options.url ?? env?.DEMUR_URL, options.key ?? env?.DEMUR_KEY, options.timeout);
  }

  /**
   * @param {string} name
   * @param {api.Declaration} [declaration]
   * @returns {api.Feature}
   */
  feature(name, declaration) {
    return new Feature(this.#connection, name, declaration);
  }
}

/**
 * Copy a call, with its `id` and `at` fixed, as they must be before it is first sent.
 *
 * The id makes a retry a repeat, and not a second decision. The time lets the server refuse a decision that arrives
 * after its subject was erased. The copy keeps out whatever the caller changes while the request waits.
 * @param {api.Call} call
 */
function freeze(call) {
  const now = new Date();
  // Ids that sort by time land together in the server's index.
  const id = `d_${now.getTime().toString(16)}${crypto.randomUUID().replaceAll("-", "")}`;
  return JSON.parse(JSON.stringify({ ...call, id: call.id ?? id, at: call.at ?? now }));
}

/** @implements {api.Feature} */
class Feature {
  #connection;
  #path;
  #declaration;

  /**
   * The version that this client declared. In a rolling deploy it is not the latest, which the server would assume.
   * @type {number | undefined}
   */
  #version;

  /**
   * @param {Connection} connection
   * @param {string} name
   * @param {api.Declaration | undefined} declaration
   */
  constructor(connection, name, declaration) {
    this.name = name;
    this.#connection = connection;
    this.#path = `/api/v1/features/${encodeURIComponent(name)}`;
    this.#declaration = structuredClone(declaration);
  }

  /** @param {api.TimeLimit} [options] */
  async declare({ timeout } = {}) {
    await this.#declare(this.#connection.deadline(timeout));
  }

  /** @param {api.Call & api.TimeLimit} options */
  async record({ timeout, ...call }) {
    const decision = freeze(call);
    return this.#postDecision("/decisions", () => ({ ...decision, version: this.#version }), timeout);
  }

  /**
   * @param {api.Id} decision
   * @param {api.Id} item
   * @param {string} did
   * @param {api.TimeLimit} [options]
   */
  async acted(decision, item, did, { timeout } = {}) {
    const reply = await this.#post("/actions", () => ({ decision, item, did }), this.#connection.deadline(timeout));
    return reply.differs;
  }

  /**
   * @param {api.Id} decision
   * @param {api.TicketOptions} options
   */
  async ticket(decision, { timeout, ...request }) {
    const reply = await this.#post("/tickets", () => ({ ...request, decision }), this.#connection.deadline(timeout));
    return reply.ticket;
  }

  /** @param {api.Call & api.TicketOptions} options */
  async seal({ timeout, viewer, show_hidden, expires_in, ...call }) {
    const decision = freeze(call);
    const makeBody = () => ({ viewer, show_hidden, expires_in, decision: { ...decision, version: this.#version } });
    const reply = await this.#postDecision("/tickets", makeBody, timeout);
    return reply.ticket;
  }

  /**
   * Send the declaration, unless there is none or it has been answered.
   * @param {number} deadline
   */
  async #declare(deadline) {
    if (!this.#declaration || this.#version) return;
    const reply = await this.#connection.request("PUT", this.#path, this.#declaration, deadline);
    this.#version = reply.version;
  }

  /**
   * Write to one of the feature's routes.
   * @param {string} route
   * @param {() => object} makeBody Called once the feature is declared, when its version is known.
   * @param {number} deadline
   */
  async #post(route, makeBody, deadline) {
    await this.#declare(deadline);
    return this.#connection.request("POST", this.#path + route, makeBody(), deadline);
  }

  /**
   * Send a whole decision. If the server lacks its version, as after restoring an older backup, declare it again.
   * @param {string} route
   * @param {() => object} makeBody
   * @param {number | undefined} timeout
   */
  async #postDecision(route, makeBody, timeout) {
    const deadline = this.#connection.deadline(timeout);
    try {
      return await this.#post(route, makeBody, deadline);
    } catch (error) {
      const isForgotten = error instanceof DemurError && error.code === "not_found" && this.#declaration;
      if (!isForgotten) throw error;
      this.#version = undefined;
      return this.#post(route, makeBody, deadline);
    }
  }
}
