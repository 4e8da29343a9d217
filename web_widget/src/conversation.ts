/**
 * What one button and the viewer have said to each other, about one ticket and one item.
 *
 * A conversation decides which screen and which status come next, and the element draws them. It shows an answer
 * only once the server has confirmed it.
 */

import type { Answer, Item, Owner, Screen, StringName, Topic, View } from "./types.js";
import type { Settings } from "./settings.js";
import type { Ticket } from "./ticket.js";
import { verdictAmong } from "./checks.js";
import { saidAt } from "./clock.js";
import { Outbox } from "./outbox.js";
import { answerScreen, claimOf, hasAskedFor, hasClaim, listScreen, offerScreen, questionScreen } from "./screens.js";
import { hasAnswer } from "./ticket.js";

/** An item's id. It is undefined for "Something missing?", and for a decision's only item. */
type ItemId = string | undefined;

/** Whether an action has raised the question on this page. Unless `ask` is "always", that happens once. */
let hasOffered = false;

/** Say whether the answer that stands asks for the same as the one on the screen. */
function isSameClaim(mine: Answer | null, shown: Answer) {
  return mine && JSON.stringify(claimOf(mine)) === JSON.stringify(claimOf(shown));
}

export class Conversation {
  isOpen = false;

  screen: Screen | undefined;

  /** How the latest step ended, such as "saved". */
  #outcome: StringName | undefined;

  /** The viewer's latest action. The replies about earlier ones raise no question. */
  #latestAction: string | undefined;

  /** A note that is not saved, and that the next screen with a note starts with. */
  #carriedNote = "";

  readonly outbox;

  constructor(readonly ticket: Ticket, readonly itemId: ItemId, readonly settings: Settings, readonly owner: Owner) {
    this.outbox = new Outbox(ticket, owner);
  }

  /** The string to show beside the button. Whatever is unsent comes before any word of success. */
  get status(): StringName | undefined {
    const { isSending, failure } = this.outbox;
    if (isSending) return "wait";
    // The ticket has expired or is void. A reload brings a new one.
    if (failure?.status === 410) return "expired";
    if (failure?.route === "view") return "unavailable";
    // Without a refusal from Demur, the answer may well have been stored.
    if (failure) return failure.canRetry ? "unconfirmed" : "failed";
    if (this.isOpen && this.#outcome === "describe") return "describe";
    const unsaved = this.screen?.unsaved?.();
    if (unsaved) return this.isOpen ? undefined : unsaved;
    return this.#outcome;
  }

  /** Whether the screen holds something that the server has not confirmed. */
  get #hasUnsent() {
    return !this.outbox.isEmpty || this.screen?.unsaved?.();
  }

  /** Open the widget. It loads the view afresh, unless the screen holds something that is unsent. */
  open() {
    this.isOpen = true;
    if (!this.screen || !this.#hasUnsent) {
      this.screen = undefined;
      this.#load(this.itemId);
    }
    this.owner.redraw();
  }

  /** Close the widget. This sends nothing, and discards nothing. */
  close() {
    this.isOpen = false;
    if (this.#outcome === "offer" || this.#outcome === "describe") this.#outcome = undefined;
    this.owner.redraw();
  }

  /** Send again what failed. */
  retry() {
    this.isOpen = true;
    this.outbox.flush();
  }

  /**
   * Report what the viewer did, and offer the question if that differs from the model's verdict, or from
   * what they had reported.
   */
  reportAction(did: string) {
    this.#latestAction = did;
    // An open offer is about the previous action. It is taken back, and so the page may make another.
    if (this.status === "offer") {
      hasOffered = false;
      this.close();
    }
    // An outbox of its own sends the action at once, and keeps its failure out of the viewer's status.
    const outbox = new Outbox(this.ticket, this.owner);
    const report = (item: string | undefined) => outbox.send("actions", { item, did }, ({ differs }) => {
      const needsAsking = differs ? this.#mayOffer : this.ticket.hasReport(item);
      if (needsAsking) return outbox.send("view", { item }, (view) => this.#offer(view, did));
    });
    if (this.itemId || this.owner.isForMissing()) return report(this.itemId);
    // Only the view has the id of a decision's only item.
    return outbox.send("view", {}, (view) => report(view.items[0]?.item));
  }

  get #asksAlways() {
    return this.settings.get("ask") === "always";
  }

  /** Whether an action may raise the question now. */
  get #mayOffer() {
    return this.#asksAlways || !(hasOffered || this.isOpen);
  }

  /** Open the question unasked. The page's one offer is not spent on a button that is answered, hidden or in use. */
  #offer(view: View, did: string) {
    const item = this.#readView(view, this.itemId);
    const isBusy = this.#hasUnsent || this.outbox.failure;
    if (!item || isBusy || did !== this.#latestAction || !this.owner.isVisible()) return;
    const topic = this.#topic(view, item);
    const { verdict } = topic;
    const isSettled = this.#asksAlways ? hasAskedFor(topic, did) : item.mine;
    // Going back to the model's verdict is no answer either, so a report stands until the viewer is asked.
    const needsAsking = did === verdict?.value ? this.ticket.hasReport(item.item) : this.#mayOffer && !isSettled;
    if (!verdict || !needsAsking) return;
    hasOffered = true;
    this.isOpen = true;
    this.#show(offerScreen(topic, verdict, did), "offer");
  }

  /**
   * Take note of the answers in a view, which marks their buttons. Return the item with this id, or without an id
   * the decision's only item, if that is what the button is about.
   */
  #readView(view: View, itemId: ItemId) {
    for (const item of view.items) this.ticket.remember(item);
    if (!itemId && !this.owner.isForMissing()) return view.items[0];
    return view.items.find((item) => item.item === itemId);
  }

  /** Load the view, and show the item with this id. Without an id, show the only item or the hidden ones. */
  #load(itemId: ItemId) {
    this.outbox.send("view", { item: itemId }, (view) => {
      const item = this.#readView(view, itemId);
      if (!this.outbox.isEmpty) return;
      if (item) {
        this.#showItem(view, item);
      } else if (view.show_hidden) {
        this.#showHiddenItems(view);
      } else {
        this.#show(undefined, "unavailable");
        this.owner.emit("error", { code: "forbidden", message: "The ticket needs show_hidden." });
      }
    });
  }

  #show(screen: Screen | undefined, outcome?: StringName) {
    this.screen = screen;
    this.#outcome = outcome;
    this.owner.redraw();
  }

  /** Return the line that states the public rule, which is empty if the feature has none. */
  #ruleLine(view: View) {
    return view.public_rule ? this.settings.text("rule", view.public_rule) : "";
  }

  /** Gather what the screens about one item need. */
  #topic(view: View, item: Item): Topic {
    // The page shows the title already, unless the item is hidden and has no button of its own.
    const title = !this.itemId && item.hidden ? item.title : "";
    const ticketText = this.ticket.text;
    const send = this.#answer.bind(this, view, item);
    // Putting off a later question must not take back what the viewer had said before it.
    const defer = () => (hasAnswer(item) && this.outbox.isEmpty ? this.close() : send({ answer: "deferred" }));
    return {
      settings: this.settings,
      view,
      item,
      verdict: verdictAmong(item.values),
      title,
      lines: [title, this.#ruleLine(view)],
      send,
      defer,
      undo: () => this.#undo(view, item, ticketText),
      // Editing clears "Saved", which is no longer true of what is on the screen.
      onEdit: () => this.#outcome && this.#show(this.screen),
      descend: (makeScreen) => {
        const parent = this.screen;
        const screen = makeScreen(() => this.#show(parent));
        const ownUnsaved = screen.unsaved;
        screen.unsaved = () => ownUnsaved?.() || parent?.unsaved?.();
        this.#show(screen);
      },
    };
  }

  /** Show the viewer's answer about an item, or the question if they have none. */
  #showItem(view: View, item: Item, outcome?: StringName) {
    const topic = this.#topic(view, item);
    if (!hasAnswer(item)) return this.#show(questionScreen(topic), outcome);
    const screen = answerScreen(topic, { undo: topic.undo, close: () => this.close() });
    if (screen.input && this.#carriedNote) screen.input.value = this.#carriedNote;
    this.#carriedNote = "";
    this.#show(screen, outcome);
  }

  /** Show the list behind "Something missing?". */
  #showHiddenItems(view: View) {
    const items = view.items.filter((item) => item.hidden);
    const shownVerdicts = view.verdicts.filter((verdict) => !view.hidden.includes(verdict));
    const onChoose = (item: Item) => {
      // When only one verdict shows an item, there is nothing more to ask.
      if (shownVerdicts.length === 1 && !item.mine?.expected) {
        this.#answer(view, item, { answer: "disagreed", expected: shownVerdicts[0] });
      } else {
        this.#showItem(view, item);
      }
    };
    let heading: StringName = items.length ? "which" : "none";
    // A failed decision has no item at all, and may have left out anything.
    if (!view.items.length) heading = "unavailable";
    const links = { close: () => this.close() };
    this.#show(listScreen(this.settings, heading, items, [this.#ruleLine(view)], onChoose, links));
  }

  /**
   * Send an answer, and show it once the server has confirmed it.
   * @param isNoteEdit Whether it only changes the note of the answer that is on the screen.
   */
  #answer(view: View, item: Item, answer: Answer, isNoteEdit?: boolean) {
    const isEmpty = answer.answer === "disagreed" && !hasClaim(answer) && !answer.note?.trim();
    if (isEmpty) return this.#show(this.screen, "describe");
    const replacesClick = !this.outbox.isEmpty;
    // A note alone leaves standing whatever another tab has answered since. After an unconfirmed click it cannot.
    const said = isNoteEdit && !replacesClick ? { note: answer.note, note_only: true } : answer;
    this.outbox.send("answers", { item: item.item, ...said, said_at: saidAt() }, (reply) => {
      const { mine, superseded } = reply;
      const isOtherAnswer = superseded || (said !== answer && !isSameClaim(mine, answer));
      if (isOtherAnswer) return this.#showOtherAnswer(view, item, mine, !superseded);
      const isAccepted = reply.answer === answer.answer;
      if (isAccepted) this.#confirm(item, mine ?? answer, answer);
      if (!this.outbox.isEmpty) return;

      if (!isAccepted) {
        // A deferral leaves an earlier answer standing. If that was the viewer's previous click, the deferral was
        // meant to replace it. Otherwise it came from another tab, and they should see it.
        if (replacesClick) this.#undo(view, item, this.ticket.text);
        else this.#showOtherAnswer(view, item, mine);
      } else if (answer.answer === "deferred") {
        this.#outcome = "deferred";
        this.close();
      } else if (isNoteEdit) {
        // The screen stays, since the viewer may already be typing more.
        this.#outcome = "saved";
      } else {
        // Whatever the viewer has typed since sending moves to the next screen.
        this.#carriedNote = this.screen?.draft?.() || this.#carriedNote;
        this.#showItem(view, item, answer.answer === "agreed" ? "agreed" : "saved");
      }
    });
  }

  /**
   * Show that what stands is not what this page had, since the viewer has answered again elsewhere.
   * @param isNoteSaved Whether the server has added this page's note to it.
   */
  #showOtherAnswer(view: View, item: Item, mine: Answer | null, isNoteSaved?: boolean) {
    this.#confirm(item, mine, mine && { ...claimOf(mine), note: mine.note ?? undefined });
    if (!this.outbox.isEmpty) return;
    if (this.screen?.unsaved?.() === "unsaved") this.#carriedNote = this.screen.input?.value ?? "";
    this.#showItem(view, item, isNoteSaved && hasAnswer(item) ? "saved" : "elsewhere");
  }

  /**
   * Retract the viewer's answer, and say "Undone." only if it is gone.
   * @param ticketText The ticket's text when the answer was shown.
   */
  #undo(view: View, item: Item, ticketText: string | undefined) {
    this.outbox.send("answers/retract", { item: item.item, said_at: saidAt() }, ({ retracted, superseded, mine }) => {
      if (superseded) return this.#showOtherAnswer(view, item, mine);
      // With nothing to remove, perhaps an earlier try removed it, or it was an agreement about a sealed decision.
      // But a renewed ticket may be for another decision, through which the answer cannot be seen.
      const isGone = retracted || (!mine && this.ticket.text === ticketText);
      if (isGone) this.#confirm(item, null, null);
      if (this.outbox.isEmpty) this.#showItem(view, item, isGone ? "undone" : "notUndone");
    });
  }

  /**
   * Record an answer that the server has confirmed, and tell the page. Null means that it was undone.
   * @param mine As the server holds it.
   * @param answer As it was sent.
   */
  #confirm(item: Item, mine: Answer | null, answer: Answer | null) {
    item.mine = mine;
    this.ticket.remember(item);
    this.owner.emit("answer", { item: item.item, answer: null, ...answer });
  }
}
