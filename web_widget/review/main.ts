/**
 * The `<demur-review>` element, where the browser review starts. docs/browser-review.md is its manual.
 *
 * A key press becomes a click on the button that shows that key (controls.ts). A button changes the session
 * (session.ts), which puts requests in the outbox (server.ts). Then this element draws everything again, from
 * screens/ and panels/, and lit-html changes only what differs.
 *
 * After a change, run `npm --prefix web_widget run build` and commit the script that it writes.
 */

import { html, nothing, render } from "lit-html";
import { classMap } from "lit-html/directives/class-map.js";
import { keyed } from "lit-html/directives/keyed.js";
import { showFilesOf } from "./content.js";
import { pressKey } from "./controls.js";
import { Review } from "./review.js";
import { drawDock } from "./screens/dock.js";
import { drawHeader, drawInterruption, drawList, drawStatus, drawSummary } from "./screens/frame.js";
import { drawItem } from "./screens/item.js";
// @ts-expect-error The bundler reads a stylesheet as text.
import STYLES from "./styles.css";
import { language, text } from "./wording.js";

// The API is beside this script, under whatever path a proxy or a product has put the server.
const SERVER = new URL(".", (document.currentScript as HTMLScriptElement).src).href;

/** What takes the focus on a new screen: the first of these that is visible. On a heading, Enter presses nothing. */
const STARTS = [
  ".dock :is(input.start, textarea, .editor input)",
  ".dock .start",
  ".page .start",
  "[aria-current]",
  ".review",
];

class DemurReview extends HTMLElement {
  #root = this.attachShadow({ mode: "open" });
  #review = new Review(SERVER, location.hash.slice(1), () => this.#draw());
  /** What was drawn last, to tell a new screen from a changed one. */
  #drawn: { page?: unknown, panel?: unknown } = {};

  connectedCallback() {
    const review = this.#review;
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    this.#root.adoptedStyleSheets = [sheet];
    this.#root.addEventListener("keydown", (event) => {
      pressKey(event as KeyboardEvent, this.#root, review.lettersAreOn);
    });
    // These run after the control's own listener has changed the session.
    for (const type of ["click", "input", "keydown"]) this.#root.addEventListener(type, () => this.#draw());

    addEventListener("hashchange", () => location.reload()); // a new link, pasted into this tab
    addEventListener("beforeunload", (event) => review.outbox?.isKept === false && event.preventDefault());
    addEventListener("pagehide", () => {
      review.session?.closePanels();
      this.#draw();
    });
    document.documentElement.lang = language;
    document.title = `${text.title} · Demur`;
    review.load();
    this.#draw();
  }

  /** Draw everything. A new screen takes the focus, and on the same screen the focus stays where it was. */
  #draw() {
    const review = this.#review;
    const session = review.failure ? null : review.session;
    const item = session?.current;
    const page = item ?? session ?? review.failure?.kind;
    const panel = session?.panels.at(-1);
    const isNewPage = page !== this.#drawn.page;
    const isNewScreen = isNewPage || panel !== this.#drawn.panel;
    const isCorrectionNew = session?.isCorrecting && !this.#root.querySelector(".correcting");
    const hadFocus = this.#root.activeElement !== null || document.activeElement === document.body;
    this.#drawn = { page, panel };
    if (isNewPage && session?.atEnd && session.canUndo && !session.outbox.waiting) review.refreshCounts();
    if (isNewPage && item) showFilesOf((number) => review.fetchFile(item.queued.decision, number));

    render(this.#template(session, page), this.#root);
    review.keepDrafts();

    if (isNewPage) this.#root.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    if (isCorrectionNew) this.#revealOutput();
    const isFocusLost = !this.#root.activeElement?.getClientRects().length;
    if (hadFocus && (isNewScreen || isFocusLost)) this.#focusStart();
  }

  /** A new page or panel is made afresh, so that it inherits no scrolling, open fold or focused button. */
  #template(session: Review["session"], page: unknown) {
    const review = this.#review;
    let content;
    if (!session) content = drawInterruption(review);
    else if (session.atEnd) content = drawSummary(review, session);
    else content = drawItem(session);
    const looks = classMap({
      "no-list": !session?.items.length,
      "list-open": review.isListOpen,
      correcting: session?.isCorrecting ?? false,
    });
    const dock = session ? keyed(session.panels.at(-1) ?? page, drawDock(session)) : nothing;
    return html`<div class="review ${looks}" tabindex="-1">
      <header>${drawHeader(review, session)}</header>
      <main>
        ${keyed(page, html`<div class="page">${content}</div>`)}
        <div class="foot">
          <div class="status" role="status">${session && drawStatus(session)}</div>
          <div class="dock">${dock}</div>
        </div>
      </main>
      <nav aria-label=${text.items}>${session && drawList(review, session)}</nav>
    </div>`;
  }

  /** Bring the model's output into the room that the question has left. */
  #revealOutput() {
    const model = this.#root.querySelector(".model") as HTMLElement;
    const box = model.parentElement as HTMLElement;
    box.scrollIntoView({ block: "nearest" });
    box.scrollTop = Math.max(box.scrollTop, model.offsetTop);
  }

  #focusStart() {
    const starts = STARTS.map((selector) => this.#root.querySelector<HTMLElement>(selector));
    const start = starts.find((candidate) => candidate?.getClientRects().length);
    // Coming back from a panel must not scroll away from what the reviewer was reading.
    start?.focus({ preventScroll: start.matches(".page *") });
    if (start?.matches(".editor *")) (start as HTMLInputElement).select();
  }
}

customElements.define("demur-review", DemurReview);
