/** Calling the server's API with a link's secret. */

import { parse } from "./json.js";

/** @import { Json, Outcome } from "./types.js" */

const TIMEOUT_MS = 20000;

export class Api {
  #secret;

  /**
   * @param {string} server Its address, with a slash at the end.
   * @param {string} secret
   */
  constructor(server, secret) {
    /** The list of features, and after `useFeature` the feature's own address. */
    this.address = `${server}api/v1/features`;
    this.#secret = secret;
  }

  /**
   * Send all later requests to one feature's routes.
   * @param {string} name
   */
  useFeature(name) {
    this.address += `/${name}/`;
  }

  /**
   * Send a GET, or with a body a POST. Return either the reply or why it failed, and never throw.
   * @param {string} route
   * @param {Json} [body]
   * @returns {Promise<Outcome>}
   */
  async send(route, body) {
    let response;
    let reply;
    try {
      response = await fetch(this.address + route, {
        method: body ? "POST" : "GET",
        headers: { Authorization: `Bearer ${this.#secret}` },
        body: JSON.stringify(body),
        redirect: "error",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      reply = parse(await response.text());
    } catch {
      // The request failed or timed out, or its reply was a proxy's page and not JSON.
      return { failure: { kind: "unavailable" } };
    }
    if (response.ok) return { reply };

    const isDemursRefusal = reply?.code && response.status < 500 && response.status !== 429;
    if (!isDemursRefusal) return { failure: { kind: "unavailable" } };
    const kind = response.status === 401 ? "unauthorized" : "refused";
    return { failure: { kind, code: reply.code, message: reply.detail } };
  }
}
