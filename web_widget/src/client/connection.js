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
      const reply = await this.#exchange(method, path, body, deadline);
      if (!(reply instanceof DemurError)) return reply;
      const isOutage = reply.status === 0 || reply.status >= 500;
      if (!isOutage || attempt === RETRY_PAUSES_MS.length) throw reply;
      const pause = RETRY_PAUSES_MS[attempt] * (1 + Math.random() * MAX_JITTER);
      if (performance.now() + pause >= deadline) throw reply;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  /**
   * Send a request once, and return its reply or a DemurError.
   * @param {string} method
   * @param {string} path
   * @param {string} body
   * @param {number} deadline
   */
  async #exchange(method, path, body, deadline) {
    const signal = AbortSignal.timeout(Math.max(0, Math.ceil(deadline - performance.now())));
    let status = 0;
    try {
      const options = { method, body, signal, headers: this.#headers };
      const response = await fetch(this.#url + path, { ...options, redirect: "manual" });
      status = response.status;
      const reply = await response.json();
      if (response.ok && reply) return reply;
      if (reply?.code) return new DemurError(reply.detail, { code: reply.code, status, errors: reply.errors });
    } catch (cause) {
      const reason = signal.aborted ? "no reply in time" : "the connection failed";
      const message = `Cannot reach ${this.#url}: ${reason}. Check the URL and that Demur is running.`;
      // A reply that is not JSON is a proxy's page.
      if (!(cause instanceof SyntaxError)) return new DemurError(message, { code: "unavailable", status: 0, cause });
    }
    const message = `${this.#url} replied ${status}, and not as Demur. Check the URL, and any proxy.`;
    return new DemurError(message, { code: "not_demur", status });
  }
}
