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

  /** @type {api.Client["feature"]} */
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

  /** @type {api.Feature["declare"]} */
  async declare({ timeout } = {}) {
    await this.#declare(this.#connection.deadline(timeout));
  }

  /** @type {api.Feature["record"]} */
  async record({ timeout, ...call }) {
    return this.#post("/decisions", freeze(call), timeout);
  }

  /** @type {api.Feature["acted"]} */
  async acted(decision, item, did, { timeout } = {}) {
    const reply = await this.#post("/actions", { decision, item, did }, timeout);
    return reply.differs;
  }

  /** @type {api.Feature["ticket"]} */
  async ticket(decision, { timeout, ...request }) {
    const reply = await this.#post("/tickets", { ...request, decision }, timeout);
    return reply.ticket;
  }

  /** @type {api.Feature["seal"]} */
  async seal({ timeout, viewer, show_hidden, expires_in, ...call }) {
    const reply = await this.#post("/tickets", { viewer, show_hidden, expires_in, decision: freeze(call) }, timeout);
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
   * Write to one of the feature's routes. A whole decision in the body gets the declared version. If the server lacks
   * that, as after restoring an older backup, the feature is declared again.
   * @param {string} route
   * @param {Record<string, any>} body
   * @param {number | undefined} timeout
   */
  async #post(route, body, timeout) {
    const deadline = this.#connection.deadline(timeout);
    const decision = [body, body.decision].find((part) => part?.input);
    const send = async () => {
      await this.#declare(deadline);
      if (decision) decision.version = this.#version;
      return this.#connection.request("POST", this.#path + route, body, deadline);
    };
    return send().catch((error) => {
      if (error.code !== "not_found" || !decision || !this.#declaration) throw error;
      this.#version = undefined;
      return send();
    });
  }
}
