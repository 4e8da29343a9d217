/** The <demur-button> element: it follows its attributes and the keys, and draws the state of its conversation. */

import { make, makeButton, setText } from "./cards.js";
import { Conversation } from "./conversation.js";
import { Settings } from "./settings.js";
// @ts-expect-error The bundler reads a stylesheet as text.
import STYLES from "./styles.css";
import { loadAnswers, ONE_ITEM_PREFIX, Ticket, tickets } from "./ticket.js";

const WATCHED_ATTRIBUTES = [
  "item", "item-title", "lang", "ticket", "strings", "data-demur-ticket", "data-demur-strings",
];

/** How long to wait for more buttons, before asking which of them the viewer has answered. */
const GATHERING_MS = 250;

/** A server has no HTMLElement, and must still be able to import this module. */
const Base = globalThis.HTMLElement ?? Object;

/** A constructed stylesheet needs no nonce and no `style-src` in the page's Content Security Policy. */
let sheet: CSSStyleSheet;

let observer: MutationObserver;

/** The page whose answers have been asked for. An application that routes by itself has many pages. */
let markedPage = "";
let markingTimer = 0;

/** The buttons that are on the page. */
const widgets: Set<DemurButton> = new Set();

export class DemurButton extends Base {
  #settings = new Settings(this);
  #root = this.attachShadow({ mode: "open", delegatesFocus: true });
  #trigger = makeButton("", () => this.#toggle(), "quiet");
  #status = make("span", { role: "status" });
  #retry = makeButton("", () => this.#conversation?.retry(), "quiet");
  // The status stands beside the trigger, so that it never moves the choices from under the pointer.
  #frame = make("span", {}, this.#trigger, this.#status, this.#retry);

  /** The card that is on the page. */
  #card: HTMLElement | undefined;

  /** It is kept when the attributes change, since the page may set a new ticket first and call `renew` later. */
  #latestConversation: Conversation | undefined;

  static #drawAll() {
    for (const widget of widgets) widget.#draw();
  }

  /**
   * Mark the buttons that the viewer answered on an earlier visit. That takes one request for a page, and one more if
   * it loads a history later. A single later ticket is a new reply, which nobody can have answered.
   */
  static async #markAnswered() {
    const texts = new Set([...widgets].map((widget) => widget.#settings.get("ticket")));
    const unknown = [...texts].filter((text) => text && !tickets.has(text)).map((text) => new Ticket(text));
    if (unknown.length < (location.href === markedPage ? 2 : 1)) return;
    markedPage = location.href;
    await loadAnswers(unknown);
    DemurButton.#drawAll();
  }

  /** Define the element, unless the page has done so already. */
  static define() {
    if (customElements.get("demur-button")) return;
    sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    observer = new MutationObserver(DemurButton.#drawAll);
    DemurButton.#listen();
    customElements.define("demur-button", DemurButton);
  }

  /** Listen for the whole page's keys and clicks. The capture phase comes before its shortcuts and focus traps. */
  static #listen() {
    for (const type of ["keydown", "keypress", "keyup"] as const) {
      addEventListener(type, (event) => {
        for (const widget of widgets) handleKey(event, widget.#root, widget.#conversation);
      }, true);
    }
    // Closing on pointerdown would move the page from under the pointer.
    addEventListener("click", (event) => {
      for (const widget of widgets) {
        if (widget.#conversation?.isOpen && !event.composedPath().includes(widget)) widget.#conversation.close();
      }
    }, true);
  }

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [sheet];
    this.#root.append(this.#frame);
    // The row round the widget is often a link, or has a click handler of its own.
    this.#root.addEventListener("click", (event) => {
      event.preventDefault();
      event.stopPropagation();
    });
  }

  connectedCallback() {
    widgets.add(this);
    for (const root of [document, this.getRootNode()]) {
      observer.observe(root, { subtree: true, attributeFilter: WATCHED_ATTRIBUTES });
    }
    // A scripted focus trap lists the controls that it can see, and it cannot see into a shadow root.
    if (this.closest("[role$=dialog]")) this.tabIndex = 0;
    this.#draw();
    if (!this.#itemId) return;
    // This button may be the one that makes another mean "Something missing?".
    for (const widget of widgets) {
      if (!widget.#itemId) widget.#draw();
    }
  }

  disconnectedCallback() {
    widgets.delete(this);
  }

  /**
   * Report what the person did, as the verdict that it resembles. This is never an answer.
   * @param did The verdicts of a scale and of a `bool` are text, such as "2" and "true".
   */
  async acted(did: string | number | boolean) {
    if (!this.#frame.hidden) await this.#getOrStartConversation().reportAction(`${did}`);
  }

  get #itemId() {
    return this.getAttribute("item") || undefined;
  }

  /**
   * Whether this is "Something missing?". So is every button without an `item`, unless its decision has only one
   * item, and that has no button of its own.
   */
  get #isForMissing() {
    if (this.#itemId) return false;
    const ticket = this.#settings.get("ticket");
    if (!ticket?.startsWith(ONE_ITEM_PREFIX)) return true;
    return [...widgets].some((widget) => widget.#itemId && widget.#settings.get("ticket") === ticket);
  }

  /** The ticket that the attributes name, if it has been used or looked up on this page. */
  get #ticket() {
    return tickets.get(this.#settings.get("ticket"));
  }

  /** The conversation about the present ticket and item, if any. An answer must never reach another one. */
  get #conversation() {
    const conversation = this.#latestConversation;
    const isCurrent = conversation?.ticket === this.#ticket && conversation?.itemId === this.#itemId;
    return isCurrent ? conversation : undefined;
  }

  #getOrStartConversation() {
    if (this.#conversation) return this.#conversation;
    const ticket = this.#ticket ?? new Ticket(this.#settings.get("ticket"));
    const conversation: Conversation = new Conversation(ticket, this.#itemId, this.#settings, {
      emit: (name, detail) => {
        // The page would take a late event to be about the new ticket or item.
        if (conversation !== this.#conversation) return;
        this.dispatchEvent(new CustomEvent(`demur-${name}`, { bubbles: true, composed: true, detail }));
      },
      redraw: DemurButton.#drawAll,
      isForMissing: () => this.#isForMissing,
      isVisible: () => conversation === this.#conversation && this.#trigger.offsetWidth > 0,
    });
    this.#latestConversation = conversation;
    return conversation;
  }

  #toggle() {
    const conversation = this.#getOrStartConversation();
    // Safari does not focus a button that is clicked.
    this.#trigger.focus();
    if (conversation.isOpen) conversation.close();
    else conversation.open();
  }

  /** Bring the element up to date with its attributes and its conversation, without losing the focus. */
  #draw() {
    const focused = this.#root.activeElement;
    const conversation = this.#conversation;
    // On a page in a third language the built-in strings are English, and must be read as such.
    if (this.#settings.get("strings")) this.#frame.removeAttribute("lang");
    else this.#frame.lang = this.#settings.language;
    // The client gives an empty ticket while Demur is down.
    this.#frame.hidden = this.#settings.get("ticket") === "";
    if (!this.#ticket) {
      clearTimeout(markingTimer);
      markingTimer = setTimeout(DemurButton.#markAnswered, GATHERING_MS);
    }
    this.#drawTrigger(conversation);
    this.#drawStatus(conversation);

    const card = conversation?.isOpen ? conversation.screen?.card : undefined;
    if (card !== this.#card) {
      this.#card?.remove();
      this.#card = card;
      if (card) this.#frame.append(card);
      // The focus goes to the whole card, so that a stray Enter chooses nothing. An offer never takes it.
      if (focused && conversation?.status !== "offer") card?.focus();
    }
    // If what had the focus is now removed or hidden, the trigger takes it.
    if (focused && !this.#root.activeElement?.clientWidth) this.#trigger.focus();
  }

  #drawTrigger(conversation: Conversation | undefined) {
    const text = this.#settings.text(this.#isForMissing ? "missing" : "open");
    const isAnswered = this.#ticket?.isAnswered(this.#itemId, this.#isForMissing);
    setText(this.#trigger, isAnswered ? `✓ ${text}` : text);
    // The title is both the mark's tooltip and what a screen reader says for it.
    this.#trigger.title = isAnswered ? this.#settings.text("answered") : "";
    this.#trigger.ariaLabel = `${text} ${this.getAttribute("item-title") ?? ""}`.trim();
    this.#trigger.ariaExpanded = `${conversation?.isOpen ?? false}`;
  }

  #drawStatus(conversation: Conversation | undefined) {
    const { status, outbox, isOpen } = conversation ?? {};
    const text = status ? this.#settings.text(status) : "";
    const isNewFailure = outbox?.failure && !outbox.isSending && text !== this.#status.textContent;
    setText(this.#status, text);
    setText(this.#retry, this.#settings.text("retry"));
    this.#retry.hidden = !outbox?.failure?.canRetry || outbox.isSending;
    // On a phone, the choice that was tapped may be a screen below the status.
    if (isOpen && isNewFailure) (this.#retry.hidden ? this.#status : this.#retry).scrollIntoView({ block: "nearest" });
  }
}

/** Safari ends a composition before its last key arrives, and marks that key only by this code. */
const COMPOSITION_KEY_CODE = 229;

/** Handle a key event, from anywhere on the page, for one button. */
function handleKey(event: KeyboardEvent, root: ShadowRoot, conversation: Conversation | undefined) {
  const { key } = event;
  const focused = root.activeElement;
  const isPress = event.type === "keydown" && !event.isComposing && event.keyCode !== COMPOSITION_KEY_CODE;
  if (!conversation?.isOpen) {
    // These two press the button, and must not also set off a shortcut of the page's.
    if (focused && (key === "Enter" || key === " ")) event.stopImmediatePropagation();
    return;
  }
  // Escape closes the widget wherever the focus is.
  if (isPress && key === "Escape") conversation.close();
  if (!focused) return;

  // A Tab that leaves the widget is the page's business. Every other key is kept from the page.
  const buttons = [...root.querySelectorAll("button:not([hidden])")];
  if (key === "Tab" && focused === buttons.at(event.shiftKey ? 0 : -1)) return;
  event.stopImmediatePropagation();
  // In a <summary>, the browser would take these for a press of that, and move the focus there.
  const isActivation = key === (event.type === "keyup" ? " " : "Enter");
  if (isActivation && !focused.matches("button") && !event.isComposing) event.preventDefault();
  if (!isPress) return;
  // Otherwise it would also close a dialog round the widget.
  if (key === "Escape") event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;

  const { input, defer, save } = conversation.screen ?? {};
  if (focused === input) {
    if (key === "Enter") save?.();
  } else if (input) {
    // The browser types the character wherever the focus now is.
    if (/^\S$/.test(key)) input.focus();
  } else if (key === "d") {
    defer?.();
  }
}
