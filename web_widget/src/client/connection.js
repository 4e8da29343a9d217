/** Sending a request to a Demur server within a time limit. Every write is safe to send again, so any is retried. */

/** @import { FieldError } from "../../types/client.js" */

const DEFAULT_TIMEOUT_SECONDS = 10;
const MAX_TIMEOUT_SECONDS = 86_400;
const RETRY_PAUSES_MS = [200, 600, 1500];
const NEEDS_URL = "Give `url`, or set DEMUR_URL, to the address of `demur serve`: https://demur.example.";

/** Keeps many clients from coming back at one instant. */
const MAX_JITTER = 0.25;

export class DemurError extends Error {
  name = "DemurError";

  /**
   * @param {string} message
   * @param {{code: string, status: number, errors?: FieldError[], cause?: unknown}} details
   */
  constructor(message, { code, status, errors = [], ...options }) {
    super(message, options);
    this.code = code;
    this.status = status;
    this.errors = errors;
  }
}

/** @param {number} seconds */
function validateTimeout(seconds) {
  if (typeof seconds === "number" && seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS) return seconds;
  throw new RangeError(`timeout must be a number of seconds above 0, and at most ${MAX_TIMEOUT_SECONDS}.`);
}

/**
 * Parse a reply's body. Return undefined unless it is a JSON object.
 * @param {string} text
 */
function parseObject(text) {
  try {
    const value = JSON.parse(text);
    if (value && typeof value === "object") return value;
  } catch {
    // A proxy's page, which the caller reports.
  }
}

export class Connection {
  #url;
  #timeout;

  /** @type {Record<string, string>} */
  #headers = { "Content-Type": "application/json" };

  /**
   * @param {string | undefined} url
   * @param {string | undefined} key
   * @param {number | undefined} timeout
   */
  constructor(url = "", key = "", timeout = DEFAULT_TIMEOUT_SECONDS) {
    // No address at all is refused only at a request, since a build may load the product's code without its settings.
    if (url && !(/^https?:\/\/[^@?#]+$/i.test(url) && URL.canParse(url))) throw new TypeError(NEEDS_URL);
    // The error that fetch would throw for such a key repeats it.
    if (/[^ -~]/.test(key.trim())) throw new TypeError("The key has characters that no key has. Copy it again.");
    if (key.trim()) this.#headers.Authorization = `Bearer ${key.trim()}`;
    this.#url = url.replace(/\/$/, "");
    this.#timeout = validateTimeout(timeout);
  }

  /**
   * Return the time, by `performance.now()`, at which a call that starts now must end.
   * @param {number | undefined} timeout The call's own limit in seconds, if it has one.
   */
  deadline(timeout = this.#timeout) {
    return performance.now() + validateTimeout(timeout) * 1000;
  }

  /**
   * Send a request and return its reply, or throw a DemurError. An outage is retried while there is time.
   * @param {"PUT" | "POST"} method
   * @param {string} path
   * @param {object} fields
   * @param {number} deadline
   * @returns {Promise<any>}
   */
  async request(method, path, fields, deadline) {
    if (!this.#url) throw new TypeError(NEEDS_URL);
    const body = JSON.stringify(fields);
    for (let attempt = 0; ; attempt++) {
      const { reply, error, retryAfter = 0 } = await this.#exchange(method, path, body, deadline);
      if (!error) return reply;
      const isOutage = error.status === 0 || error.status >= 500;
      if (!isOutage || attempt === RETRY_PAUSES_MS.length) throw error;
      const pause = Math.max(RETRY_PAUSES_MS[attempt], retryAfter * 1000) * (1 + Math.random() * MAX_JITTER);
      if (performance.now() + pause >= deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  /**
   * Send a request once.
   * @param {string} method
   * @param {string} path
   * @param {string} body
   * @param {number} deadline
   * @returns {Promise<{reply?: object, error?: DemurError, retryAfter?: number}>}
   */
  async #exchange(method, path, body, deadline) {
    const signal = AbortSignal.timeout(Math.max(0, Math.ceil(deadline - performance.now())));
    let response, reply;
    try {
      response = await fetch(this.#url + path, { method, body, signal, headers: this.#headers, redirect: "manual" });
      reply = parseObject(await response.text());
    } catch (cause) {
      const reason = signal.aborted ? "no reply in time" : "the connection failed";
      const message = `Cannot reach ${this.#url}: ${reason}. Check the URL and that Demur is running.`;
      return { error: new DemurError(message, { code: "unavailable", status: 0, cause }) };
    }
    if (response.ok && reply) return { reply };

    const { status } = response;
    const retryAfter = Number(response.headers.get("Retry-After")) || 0;
    if (reply?.code && reply.detail) {
      return { error: new DemurError(reply.detail, { code: reply.code, status, errors: reply.errors }), retryAfter };
    }
    const message = `${this.#url} replied ${status}, and not as Demur. Check the URL, and any proxy.`;
    return { error: new DemurError(message, { code: "not_demur", status }), retryAfter };
  }
}
