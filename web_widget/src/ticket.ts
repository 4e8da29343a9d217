/** What the buttons that share a ticket have in common: its renewal, and which items the viewer has answered. */

import type { Item } from "./types.js";
import { post } from "./api.js";

/**
 * The tickets that have been used or looked up, by their text. A renewed ticket is here under its old text and its new
 * one, so it makes no difference whether the page also changes the `ticket` attribute.
 */
export const tickets: Map<string | undefined, Ticket> = new Map();

/** How a ticket starts if its decision is about one item. See server/demur/tickets.py. */
export const ONE_ITEM_PREFIX = "d1.one.";

/** The most that one request may ask about. */
const MAX_TICKETS = 100;
const MAX_LENGTH = 1000000;

/** Say whether the viewer has agreed or disagreed about an item. A deferral leaves the question open. */
export function hasAnswer(item: Item) {
  return item.mine && item.mine.answer !== "deferred";
}

/**
 * Ask in one request which items of these tickets the viewer has answered. If it fails, the marks wait for a click.
 * @param all In the page's order. If they are too many, a chat's latest replies matter most.
 */
export async function loadAnswers(all: Ticket[]) {
  let length = 0;
  const asked = all.slice(-MAX_TICKETS).reverse().filter(({ text = "" }) => (length += text.length) < MAX_LENGTH);
  const { reply } = await post("views", { tickets: asked.map(({ text = "" }) => text) });
  for (const [index, ticket] of asked.entries()) {
    // What the viewer has opened meanwhile is newer.
    if (ticket.isRead) continue;
    for (const item of reply?.results[index]?.items ?? []) ticket.remember(item);
  }
}

/** One viewer's access to one decision. */
export class Ticket {
  /** What to send again when the page renews the ticket. */
  resends: (() => void)[] = [];

  /** Whether the server has told of any of its items. */
  isRead = false;

  #answered: Map<string, Item> = new Map();

  constructor(public text: string | undefined) {
    tickets.set(text, this);
  }

  /** Use a new text from now on, and send again what the old one was refused. */
  renew(text: string) {
    this.text = text;
    tickets.set(text, this);
    for (const resend of this.resends.splice(0)) resend();
  }

  /** Take note of the viewer's answer about an item, as the server has reported or confirmed it. */
  remember(item: Item) {
    this.isRead = true;
    if (hasAnswer(item)) this.#answered.set(item.item, item);
    else this.#answered.delete(item.item);
  }

  /** Say whether the viewer has disagreed about an item, as far as this page knows. */
  hasReport(itemId: string | undefined) {
    return this.#answered.get(itemId ?? "")?.mine?.answer === "disagreed";
  }

  /** Say whether a button should be marked as answered. "Something missing?" stands for every hidden item. */
  isAnswered(itemId: string | undefined, isForMissing: boolean) {
    if (itemId) return this.#answered.has(itemId);
    return [...this.#answered.values()].some((item) => item.hidden || !isForMissing);
  }
}
