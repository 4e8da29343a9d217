/** The `<demur-review>` element. It draws the review, and keeps the focus and the scrolling where they belong. */

import { make } from "./dom.js";
import { pressKey } from "./keyboard.js";
import { Review } from "./review.js";
import { drawDock } from "./screens/dock.js";
import { drawHeader, drawList, drawStatus } from "./screens/frame.js";
import { drawInterruption } from "./screens/interruption.js";
import { drawItem } from "./screens/item.js";
import { drawSummary } from "./screens/summary.js";
import { setLanguage, text } from "./strings/index.js";
import STYLES from "./styles.css";

export class DemurReview extends HTMLElement {
  /** The server's address, with a slash at the end. */
  static server = "";

  #shadow = this.attachShadow({ mode: "open" });
  #header = make("header", "");
  #list = make("nav", "");
  #page = make("div", "page");
  #status = make("div", "status");
  #dock = make("div", "dock");
  #root = make(
    "div",
    { className: "review", tabIndex: -1 },
    this.#header,
    make("main", "", this.#page, make("div", "foot", this.#status, this.#dock)),
    this.#list,
  );
  #listeners = new AbortController();
  #review = this.#newReview();
  /** @type {{page?: unknown, panel?: unknown}} What was drawn last, to tell a new screen from a changed one. */
  #drawn = {};
  /** @type {Node | null} */
  #pageAsDrawn = null;

  constructor() {
    super();
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    this.#shadow.adoptedStyleSheets = [sheet];
    this.#shadow.append(this.#root);
    this.#status.setAttribute("role", "status");
    this.#root.onkeydown = (event) => pressKey(event, this.#root, this.#review.lettersAreOn);
    // These run after the button's or the form's own handler has changed the session.
    this.#root.onclick = (event) => {
      if (/** @type {Element} */ (event.target).closest("button[type=button]")) this.#draw();
    };
    this.#root.onsubmit = (event) => {
      event.preventDefault();
      this.#draw();
    };
  }

  connectedCallback() {
    this.#listeners = new AbortController();
    const { signal } = this.#listeners;
    addEventListener("hashchange", () => location.reload(), { signal }); // a new link, pasted into this tab
    addEventListener("online", () => this.#review.outbox?.send(), { signal });
    addEventListener("beforeunload", (event) => this.#warnOfLoss(event), { signal });
    setLanguage(this.closest("[lang]")?.getAttribute("lang") ?? navigator.language);
    this.#review.load();
    this.#draw();
  }

  disconnectedCallback() {
    this.#listeners.abort();
  }

  #newReview() {
    return new Review(DemurReview.server, location.hash.slice(1), () => this.#drawAfterReply());
  }

  /**
   * Have the browser ask before leaving, if it could not keep an unsent answer.
   * @param {BeforeUnloadEvent} event
   */
  #warnOfLoss(event) {
    if (this.#review.outbox?.isKept === false) event.preventDefault();
  }

  /** Draw what a reply has changed. What has not changed stays, since the reviewer may be typing or clicking. */
  #drawAfterReply() {
    const { session, failure } = this.#review;
    const isSameItem = session && !failure && this.#drawn.page === session.current;
    const isTyping = this.#dock.querySelector("input, textarea") !== null;
    if (isSameItem && isTyping) this.#drawFrame();
    else this.#draw(update);
  }

  #drawFrame(put = update) {
    const review = this.#review;
    put(this.#header, drawHeader(review));
    put(this.#list, drawList(review));
    update(this.#status, drawStatus(review));
  }

  /** Draw everything. A new screen takes the focus, and on the same screen the focus stays where it was. */
  #draw(put = replace) {
    const review = this.#review;
    const session = review.failure ? null : review.session;
    const page = session?.current ?? session ?? review.failure?.kind;
    const panel = session?.panels.at(-1);
    const isNewPage = page !== this.#drawn.page;
    const isNewScreen = isNewPage || panel !== this.#drawn.panel;
    const focused = /** @type {HTMLElement | null} */ (this.#shadow.activeElement);
    const hadFocus = focused !== null || document.activeElement === document.body;
    this.#drawn = { page, panel };

    this.#root.lang = text.language;
    this.#root.classList.toggle("no-list", !session?.items.length);
    this.#root.classList.toggle("list-open", review.isListOpen);
    this.#list.setAttribute("aria-label", text.items);
    this.#drawFrame(isNewPage ? replace : put);

    let content;
    if (!session) content = drawInterruption(review);
    else if (session.atEnd) content = drawSummary(review, session);
    else content = drawItem(session);
    // An unchanged item stays, so that what the reviewer has unfolded or selected in it does too.
    if (isNewPage || !content.isEqualNode(this.#pageAsDrawn)) {
      this.#pageAsDrawn = content.cloneNode(true);
      replace(this.#page, [content]);
    }
    (isNewScreen ? replace : put)(this.#dock, session ? [drawDock(session)] : []);

    if (isNewPage) {
      this.#page.scrollTop = 0;
      this.#list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    }
    if (hadFocus) this.#placeFocus(isNewScreen ? null : focused);
  }

  /**
   * Give the focus back to the control that had it, or else to the start of the screen.
   * @param {HTMLElement | null} previous
   */
  #placeFocus(previous) {
    if (previous && previous === this.#shadow.activeElement && previous.offsetParent) return;
    const controls = [...this.#root.querySelectorAll(/** @type {"button"} */ ("[data-name]"))];
    const candidates = [
      previous,
      controls.find((control) => control.dataset.name === previous?.dataset.name),
      this.#dock.querySelector("input.start, textarea"),
      this.#dock.querySelector(".start"),
      this.#page.querySelector(".start"),
      this.#list.querySelector("[aria-current]"),
      this.#root,
    ];
    const visible = candidates.find((candidate) => candidate?.getClientRects().length);
    /** @type {HTMLElement | undefined} */ (visible)?.focus();
  }
}

/**
 * Give a region new children.
 * @param {HTMLElement} region
 * @param {HTMLElement[]} children
 */
function replace(region, children) {
  region.replaceChildren(...children);
}

/**
 * Give a region new children, but keep each old one that looks the same.
 * @param {HTMLElement} region
 * @param {HTMLElement[]} children
 */
function update(region, children) {
  if (region.children.length !== children.length) return replace(region, children);
  for (const [index, old] of [...region.children].entries()) {
    if (!old.isEqualNode(children[index])) old.replaceWith(children[index]);
  }
}
