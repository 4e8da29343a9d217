/**
 * Sending one button's requests, one at a time, so that the viewer's last click wins.
 *
 * The outbox holds at most one request for each item. Suppose that the viewer clicks "skip", and then "It was
 * right" before the reply has come. The second request takes the place of the first, and is sent once the first
 * has ended. A request that fails stays for "Try again" or a renewed ticket, unless it could never work.
 */

import type { Failure, Fields, Owner, Replies, Route } from "./types.js";
import type { Ticket } from "./ticket.js";
import { post } from "./api.js";

/** After this many expiries in a row the page is not told again, or one that hands back stale tickets would loop. */
const MAX_EXPIRIES = 3;

export class Outbox {
  isSending = false;

  /** Why the latest request failed, if it did. */
  failure: Failure | undefined;

  /** The requests that the server has not confirmed, by the id of their item. */
  #requests: Map<string | undefined, { route: Route, fields: Fields, onReply: (reply: any) => unknown }> = new Map();

  #expiries = 0;

  constructor(private readonly ticket: Ticket, private readonly owner: Owner) {}

  /** Whether nothing is unsent. In an `onReply`, false means that the viewer has clicked again since. */
  get isEmpty() {
    return this.#requests.size === 0;
  }

  /**
   * Add a request in place of any earlier one about its item, and start sending.
   * @param onReply Called if the server confirms the request.
   */
  send<R extends Route>(route: R, fields: Fields, onReply: (reply: Replies[R]) => unknown) {
    this.#expiries = 0;
    this.#requests.set(fields.item, { route, fields, onReply });
    return this.flush();
  }

  /** Send the requests in turn, until none is left or one has to wait. */
  async flush() {
    const [request] = this.#requests.values();
    if (!request || this.isSending) return;
    const { item } = request.fields;
    this.isSending = true;
    this.owner.redraw();
    const { reply, failure } = await post(request.route, { ticket: this.ticket.text, ...request.fields });
    this.isSending = false;
    this.failure = failure;

    const isExpired = failure?.code === "ticket_expired";
    const isLatest = this.#requests.get(item) === request;
    const mustWait = isLatest && (isExpired || failure?.canRetry);
    if (isLatest && !mustWait) this.#requests.delete(item);

    this.#expiries = isExpired ? this.#expiries + 1 : 0;
    if (isExpired) {
      const renew = (text: string) => this.ticket.renew(text);
      this.ticket.resends.push(() => this.flush());
      if (this.#expiries <= MAX_EXPIRIES) this.owner.emit("expired", { item, renew });
    } else if (failure) {
      const { code, status, message } = failure;
      this.owner.emit("error", { item, code, status, message });
    } else {
      await request.onReply(reply);
    }
    if (mustWait || this.isEmpty) this.owner.redraw();
    else await this.flush();
  }
}
