/**
 * <demur-button>: lets a viewer say that a decision was not right. docs/embedding.md is the manual.
 *
 * This file is served without its comment lines and indentation, and must then fit in 6,000 bytes
 * gzipped. So keep each comment on lines of its own, and begin no line of a string like a comment.
 */

(() => {
  "use strict";
  if (customElements.get("demur-button")) return;

  /**
   * @typedef {{answer: string | null, expected?: string, before?: string, note?: string}} Answer
   * @typedef {{item: string, title: string, verdict: string | null, hidden: boolean, mine: Answer | null}} Item
   * @typedef {{kind: string, verdicts: string[], hidden: string[], public_rule: string | null,
   *            show_hidden: boolean, items: Item[]}} View
   * @typedef {keyof typeof REPLY_FIELD} Route
   * @typedef {keyof typeof STRINGS} Name
   * @typedef {Node | string} Child
   */

  /** Every string, in English and in Spanish. `{}` stands for a value. */
  const STRINGS = {
    open: ["Not right?", "¿No es correcto?"],
    missing: ["Something missing?", "¿Falta algo?"],
    question: ["What should this have been?", "¿Qué debería haber sido?"],
    selection: ["What should have happened?", "¿Qué debería haber pasado?"],
    rule: ["The rule: {}", "La regla: {}"],
    current: ["It was: {}", "Fue: {}"],
    offer: ["You chose otherwise.", "Elegiste otra cosa."],
    omit: ["Shouldn't be here", "No debería estar aquí"],
    include: ["Should be here", "Debería estar aquí"],
    before: ["Should come before…", "Debería ir antes de…"],
    agree: ["It was right, I just chose otherwise", "Era correcto, solo elegí otra cosa"],
    defer: ["Not sure, later", "No lo sé, más tarde"],
    which: ["What should have been here?", "¿Qué debería estar aquí?"],
    none: ["Nothing was left out.", "No se omitió nada."],
    filter: ["Filter", "Filtrar"],
    shown: ["Showing {}", "Mostrando {}"],
    said: ["You said: {}", "Dijiste: {}"],
    note: ["Add a note (optional)", "Añade una nota (opcional)"],
    save: ["Save note", "Guardar nota"],
    undo: ["Undo", "Deshacer"],
    close: ["Close", "Cerrar"],
    retry: ["Try again", "Reintentar"],
    wait: ["One moment…", "Un momento…"],
    saved: ["Saved. Thanks.", "Guardado. Gracias."],
    agreed: ["Thanks.", "Gracias."],
    deferred: ["Left for later.", "Para más tarde."],
    undone: ["Undone.", "Deshecho."],
    failed: ["That didn't go through.", "No se pudo enviar."],
    unavailable: ["This isn't available.", "No está disponible."],
    expired: ["This page has expired.", "Esta página ha caducado."],
  };

  /** The field that shows a reply to be Demur's, and not a proxy's page with a status of 200. */
  const REPLY_FIELD = { view: "items", answers: "answer", "answers/retract": "retracted", actions: "differs" };

  // @ts-expect-error: a classic script has a currentScript, and this one has a src.
  const API = new URL("widget/v1/", document.currentScript.src);

  // Every default colour derives from the host's text, so light, dark and the host's contrast carry over.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    * { box-sizing: border-box; margin: 0; min-width: 0 }
    :host > * {
      --line: color-mix(in srgb, currentColor 26%, transparent);
      --tint: color-mix(in srgb, currentColor 4%, transparent);
      font-size: max(.85em, 12px); font-weight: 400; text-transform: none;
      white-space: normal; overflow-wrap: anywhere
    }
    button, input, fieldset { border: 1px solid; border-radius: var(--demur-radius, .5em); text-align: start }
    button, input { font: inherit; color: inherit; background: none; min-height: 2.3em; padding: .3em .8em }
    input { border-color: var(--demur-muted, currentColor) }
    button { cursor: pointer; border-color: var(--demur-accent, var(--line)) }
    button:hover { background: var(--tint); border-color: var(--demur-accent, currentColor) }
    :focus-visible { outline: 2px solid var(--demur-accent, currentColor); outline-offset: -1px }
    button:focus-visible { outline-offset: 2px }
    button.quiet {
      border: 0; padding: 0; min-height: 24px; min-width: 24px; background: none;
      text-decoration: underline dotted; text-underline-offset: .25em
    }
    button.quiet:hover { text-decoration-style: solid }
    .quiet, p { color: var(--demur-muted, inherit) }
    span span:not(:empty) { margin-inline: .8em; font-weight: 600 }
    fieldset {
      display: none; gap: .6em; max-width: 40em; margin: .4em 0 .6em; padding: .9em 1em; line-height: 1.4;
      color: var(--demur-text, inherit); background: var(--demur-background, var(--tint)); border-color: var(--line)
    }
    .open fieldset:not(:empty), label { display: grid }
    legend { float: left; padding: 0; font-weight: 600 }
    label { flex: 1 12em }
    label, div { gap: .4em }
    div { display: flex; flex-wrap: wrap; align-items: end }
    div p { line-height: 2.3 }
    div:has(.quiet) { gap: 0 1.2em }
    .list { display: grid; grid-auto-rows: max-content; max-height: 15.5em; overflow: auto; padding: 4px; margin: -4px }
    .list button:not(:hover) { border-color: var(--line) }
    @media (pointer: coarse) { button, input, button.quiet { min-height: 40px } }
    @media print { :host > * { display: none } }
  `);

  /** @type {Set<DemurButton>} */
  const connected = new Set();

  /**
   * The newest ticket for each one that the host has renewed. The host's own markup is never changed.
   * @type {Map<unknown, string>}
   */
  const renewed = new Map();

  /** Whether an action has raised the question on this page. */
  let offered = false;

  /** Whether no request has succeeded since the host last renewed a ticket. */
  let justRenewed = false;

  let inFlight = 0;

  /**
   * Strings among the children become text, never markup.
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {{className?: string, role?: string, tabIndex?: number, value?: string, maxLength?: number,
   *          onclick?: (event: MouseEvent) => void, oninput?: () => void}} properties
   * @param {Child[]} children
   * @returns {HTMLElementTagNameMap[Tag]}
   */
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };

  /** @type {(text: string, action: () => void, className?: string) => HTMLButtonElement} */
  const button = (text, action, className = "") =>
    // The second half of a double click would land on whatever the first half drew.
    make("button", { className, onclick: (event) => event.detail > 1 || action() }, text);

  /** @type {(text: string, input: HTMLInputElement) => HTMLLabelElement} */
  const field = (text, input) =>
    // The widget cancels its clicks, so a label has to pass on the focus itself.
    make("label", { onclick: () => input.focus() }, text, input);

  /**
   * The value of the nearest such attribute, also beyond the host's own shadow roots.
   * @type {(element: Element | undefined, name: string) => string | undefined}
   */
  const inherited = (element, name) =>
    element?.closest(`[${name}]`)?.getAttribute(name) ??
    // @ts-expect-error: only a shadow root has a host, and undefined ends the search.
    (element && inherited(element.getRootNode().host, name));

  /** @param {string} text */
  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

  class DemurButton extends HTMLElement {
    #root = this.attachShadow({ mode: "open", delegatesFocus: true });
    #trigger = button("", () => (this.#open ? this.#toggle(false) : this.#start()), "quiet");
    #status = make("span", { role: "status" });
    #retry = button("", () => {
      this.#toggle(true);
      this.#unsent?.();
    }, "quiet");
    #screen = make("fieldset", {});
    // The status stands beside the trigger, so that it never moves the choices from under the pointer.
    #frame = make("span", {}, this.#trigger, this.#status, this.#retry, this.#screen);
    #open = false;
    #busy = false;
    /**
     * The ticket and the item. A new array marks a new subject, and replies about the old one are dropped.
     * @type {(string | undefined)[]}
     */
    #subject = [""];
    /** @type {(() => void) | undefined} */
    #unsent;
    /**
     * What `d` does on this screen; and, if it has a note, how to save it and whether it needs saving.
     * @type {{defer?: () => void, save?: () => void, unsaved?: () => boolean}}
     */
    #current = {};

    static {
      // Listening on the window, in the capture phase, comes before the host's shortcuts and focus traps.
      for (const type of ["keydown", "keypress", "keyup"]) {
        // @ts-expect-error: these are all keyboard events.
        addEventListener(type, (event) => connected.forEach((widget) => widget.#onKey(event)), true);
      }
      // On click, since closing on pointerdown would move the page from under the pointer.
      addEventListener("click", (event) => connected.forEach((widget) => {
        if (widget.#open && !event.composedPath().includes(widget)) widget.#toggle(false);
      }), true);
    }

    static #watcher = new MutationObserver(() => connected.forEach((widget) => widget.#refresh()));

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
      connected.add(this);
      const names = ["ticket", "strings", "item", "item-title", "lang"];
      const attributeFilter = names.flatMap((name) => [name, `data-demur-${name}`]);
      for (const root of [document, this.getRootNode()]) {
        DemurButton.#watcher.observe(root, { subtree: true, attributeFilter });
      }
      // A scripted focus trap lists the controls that it can see, and it cannot see into a shadow root.
      if (this.closest("[role$=dialog]")) this.tabIndex = 0;
      this.#refresh();
    }

    disconnectedCallback() {
      connected.delete(this);
    }

    /**
     * Report what the person did, as the verdict that it resembles. This is never an answer.
     * @param {string} did
     */
    async acted(did) {
      this.#refresh();
      const item = this.#subject[1];
      const action = await this.#request("actions", { item, did }, () => this.acted(did));
      /** @type {View | undefined} */
      const view = action?.differs && !offered && (await this.#request("view", { item }));
      const found = view && view.items.find((other) => other.item === item);
      // The host may have hidden the row meanwhile, and the page's one offer must not be spent on it.
      const idle = this.#trigger.offsetWidth && !(this.#open || this.#busy || this.#unsent);
      if (found && !found.mine && !offered && idle) {
        offered = true;
        // Drawn while closed, so that it cannot take the focus.
        this.#ask(view, found);
        this.#toggle(true);
        this.#say("offer");
      }
    }

    /** @param {string} name */
    #setting(name) {
      return this.getAttribute(name) ?? inherited(this, `data-demur-${name}`);
    }

    /**
     * The product's own wording, if it has any.
     * @param {"labels" | "strings"} setting
     * @param {string} name
     */
    #wording(setting, name) {
      try {
        const text = JSON.parse(this.#setting(setting) ?? "{}")[name];
        if (typeof text === "string") return text;
      } catch (error) {
        console.error(`demur-button: ${setting}`, error);
      }
    }

    get #spanish() {
      return /^es\b/i.test(inherited(this, "lang") ?? "");
    }

    /** @param {Name} name */
    #text(name, value = "") {
      return (this.#wording("strings", name) ?? STRINGS[name][+this.#spanish]).replace("{}", () => value);
    }

    /**
     * @param {View} view
     * @param {string} verdict
     */
    #label(view, verdict) {
      // @ts-expect-error: a selection's verdicts, include and omit, are names of strings.
      return this.#wording("labels", verdict) ?? (view.kind === "selection" ? this.#text(verdict) : verdict);
    }

    /** Follow the attributes. Another ticket or item starts afresh: an answer must never reach the wrong one. */
    #refresh() {
      const subject = [this.#setting("ticket"), this.getAttribute("item") || undefined];
      if (subject.some((part, index) => part !== this.#subject[index])) {
        this.#subject = subject;
        this.#busy = false;
        this.#toggle(false);
        this.#clear();
        this.#say();
      }
      const text = this.#text(subject[1] ? "open" : "missing");
      this.#trigger.textContent = text;
      this.#trigger.ariaLabel = `${text} ${this.getAttribute("item-title") ?? ""}`.trim();
      // On a page in a third language the built-in strings are English, and must be read as such.
      if (this.#setting("strings")) this.#frame.removeAttribute("lang");
      else this.#frame.lang = this.#spanish ? "es" : "en";
    }

    #clear() {
      this.#screen.replaceChildren();
      this.#current = {};
    }

    /** @param {boolean} open */
    #toggle(open) {
      if (this.#root.activeElement) this.#trigger.focus();
      if (this.#status.textContent === this.#text("offer")) this.#say();
      this.#open = this.#frame.classList.toggle("open", open);
      this.#trigger.ariaExpanded = `${open}`;
    }

    /**
     * @param {Name} [name]
     * @param {() => void} [unsent] What "Try again" sends.
     */
    #say(name, unsent) {
      if (this.#root.activeElement === this.#retry) this.#trigger.focus();
      this.#status.textContent = name ? this.#text(name) : "";
      this.#unsent = unsent;
      this.#retry.textContent = this.#text("retry");
      this.#retry.hidden = !unsent;
      if (unsent && this.#open) this.#retry.scrollIntoView({ block: "nearest" });
    }

    /** @param {KeyboardEvent} event */
    #onKey(event) {
      const { key } = event;
      const focused = this.#root.activeElement;
      if (!focused || !(this.#open || key === "Enter" || key === " ")) return;
      const buttons = [...this.#root.querySelectorAll("button:not([hidden])")];
      // A Tab that leaves the widget is the host's business. Every other key is ours.
      if (key === "Tab" && focused === buttons.at(event.shiftKey ? 0 : -1)) return;
      event.stopImmediatePropagation();
      // Safari ends a composition before its last key arrives, and marks that key only by this code.
      if (event.type !== "keydown" || event.isComposing || event.keyCode === 229) return;
      const { defer, save } = this.#current;
      const plain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
      const action = key === "Escape"
        ? () => this.#toggle(false)
        : plain && (focused.matches("input") ? key === "Enter" && save : key === "d" && defer);
      if (action) {
        event.preventDefault();
        action();
      }
    }

    /**
     * @param {string} name
     * @param {object} detail
     */
    #emit(name, detail) {
      this.dispatchEvent(new CustomEvent(`demur-${name}`, { bubbles: true, composed: true, detail }));
    }

    /**
     * Resolves to the reply, or to nothing if the request failed or its subject has been replaced.
     * @param {Route} route
     * @param {{item?: string, [field: string]: unknown}} fields
     * @param {() => void} [again] Called if the host renews the ticket.
     * @param {(expired: boolean) => void} [failed]
     * @returns {Promise<any>}
     */
    async #request(route, fields, again, failed) {
      const subject = this.#subject;
      const [ticket] = subject;
      const resent = justRenewed;
      const body = JSON.stringify({ ticket: renewed.get(ticket) ?? ticket, ...fields });
      let reply, status = 0;
      try {
        // With no content type, the browser sends no preflight.
        const response = await fetch(API + route, {
          method: "POST",
          credentials: "omit",
          // Lets an action outlive the link that it reports. Browsers allow 64 KiB of these at a time.
          keepalive: !inFlight++ && body.length < 48000,
          signal: AbortSignal.timeout(15000),
          body,
        });
        status = response.status;
        reply = await response.json();
      } catch {
        // Blocked, timed out, or not JSON.
      }
      inFlight--;
      if (subject !== this.#subject) return;
      if (status === 200 && reply?.[REPLY_FIELD[route]] !== undefined) {
        justRenewed = false;
        return reply;
      }
      const { item } = fields;
      const code = reply?.code ?? "unavailable";
      const expired = code === "ticket_expired";
      failed?.(expired);
      /** @param {string} fresh */
      const renew = (fresh) => {
        renewed.set(ticket, fresh);
        justRenewed = true;
        // Never twice in a row, or a host that hands back stale tickets would cause a loop.
        if (!resent && subject === this.#subject) again?.();
      };
      if (expired) this.#emit("expired", { item, renew });
      else this.#emit("error", { item, code, status, message: reply?.detail });
    }

    /**
     * A request that the person waits for: one at a time, and kept for a retry if it fails.
     * @param {Route} route
     * @param {{item?: string, [field: string]: unknown}} fields
     * @param {(reply: any) => void} done
     */
    async #send(route, fields, done) {
      if (this.#busy) return;
      const unsent = () => this.#send(route, fields, done);
      this.#busy = true;
      this.#say("wait");
      const reply = await this.#request(route, fields, () => this.#unsent === unsent && unsent(), (expired) => {
        this.#busy = false;
        this.#say(expired ? "expired" : route === "view" ? "unavailable" : "failed", unsent);
      });
      if (reply) {
        this.#busy = false;
        this.#say();
        done(reply);
      }
    }

    #start() {
      this.#refresh();
      this.#toggle(true);
      this.#trigger.focus();
      // Whatever is unsent is still on the screen.
      if (this.#busy || this.#current.unsaved?.() || (this.#unsent && this.#screen.firstChild)) return;
      this.#clear();
      this.#load(this.#subject[1]);
    }

    /** @param {string | undefined} item */
    #load(item) {
      this.#send("view", { item }, (reply) => {
        /** @type {View} */
        const view = reply;
        const found = view.items.find((other) => other.item === item);
        if (found) return this.#ask(view, found);
        if (!view.show_hidden) {
          this.#say("unavailable");
          return this.#emit("error", { code: "forbidden", message: "The ticket needs show_hidden." });
        }
        const hidden = view.items.filter((other) => other.hidden);
        const shown = view.verdicts.filter((verdict) => !view.hidden.includes(verdict));
        // A failed decision shows no item at all, and may have left out anything.
        const empty = view.items.length ? "none" : "unavailable";
        this.#pick(hidden.length ? "which" : empty, hidden, (other) => {
          // With one verdict that shows an item, there is nothing more to ask.
          if (shown.length !== 1 || other.mine?.expected) this.#ask(view, other);
          else this.#answer(view, other, { answer: "disagreed", expected: shown[0] });
        }, this.#rule(view));
      });
    }

    /** @param {View} view */
    #rule(view) {
      return view.public_rule ? make("p", {}, this.#text("rule", view.public_rule)) : "";
    }

    /**
     * Show a screen. The focus goes to the whole of it, so that a stray Enter chooses nothing.
     * @param {string} heading
     * @param {Child[]} children
     * @param {Partial<Record<Name, () => void>>} [links] The quiet buttons at its foot.
     * @param {{save: () => void, unsaved: () => boolean}} [note]
     */
    #draw(heading, children, links, note) {
      const close = () => this.#toggle(false);
      const focused = this.#root.activeElement;
      const foot = Object.entries(links?.defer ? links : { ...links, close })
        // @ts-expect-error: Object.entries forgets that the keys are names.
        .map(([name, action]) => button(this.#text(name), action, "quiet"));
      const screen = make("fieldset", { tabIndex: -1 }, make("legend", {}, heading), ...children);
      screen.append(make("div", {}, ...foot));
      this.#screen.replaceWith(screen);
      this.#screen = screen;
      this.#current = { defer: links?.defer ?? close, ...note };
      if (focused) screen.focus();
    }

    /**
     * The rule question, or the viewer's standing answer to it.
     * @param {View} view
     * @param {Item} item
     */
    #ask(view, item) {
      const title = this.#subject[1] ? "" : make("p", {}, item.title);
      if (item.mine && item.mine.answer !== "deferred") return this.#review(view, item, item.mine, title);
      /** @param {Partial<Answer>} fields */
      const answer = (fields) => this.#answer(view, item, { answer: "disagreed", ...fields });
      const defer = () => answer({ answer: "deferred" });
      const selection = view.kind === "selection";
      const earlier = view.items.slice(0, view.items.indexOf(item));
      const choices = view.verdicts
        .filter((verdict) => verdict !== item.verdict)
        .map((expected) => button(this.#label(view, expected), () => answer({ expected })));
      if (selection && !item.hidden && earlier.length) {
        const before = () => this.#pick("before", earlier, (other) => answer({ before: other.item }), "", { defer });
        choices.push(button(this.#text("before"), before));
      }
      const was = item.verdict && !selection && this.#text("current", this.#label(view, item.verdict));
      const children = [title, this.#rule(view), was ? make("p", {}, was) : "", make("div", {}, ...choices)];
      this.#draw(this.#text(selection ? "selection" : "question"), children, {
        agree: () => answer({ answer: "agreed" }),
        defer,
      });
    }

    /**
     * A list of items to choose from, with a filter when they are many.
     * @param {Name} heading
     * @param {Item[]} items
     * @param {(item: Item) => void} choose
     * @param {Child} intro
     * @param {Partial<Record<Name, () => void>>} [links]
     */
    #pick(heading, items, choose, intro, links) {
      const list = make("div", { className: "list" });
      const count = make("p", { role: "status" });
      const fill = () => {
        const query = fold(input.value);
        const matches = items.filter((item) => fold(item.title).includes(query)).slice(0, 100);
        list.replaceChildren(...matches.map((item) => {
          const reportedMissing = item.hidden && item.mine?.expected;
          return button((reportedMissing ? "✓ " : "") + item.title, () => choose(item));
        }));
        count.textContent = this.#text("shown", `${matches.length} / ${items.length}`);
      };
      const input = make("input", { oninput: fill });
      fill();
      const filter = items.length > 7 ? [make("div", {}, field(this.#text("filter"), input), count)] : [];
      this.#draw(this.#text(heading), [intro, ...filter, list], links);
    }

    /**
     * @param {View} view
     * @param {Item} item
     * @param {Answer} fields
     */
    #answer(view, item, fields) {
      const body = { item: item.item, ...fields };
      this.#send("answers", body, ({ answer }) => {
        // Deferring leaves an earlier answer standing, such as one whose reply was lost.
        if (answer !== fields.answer) return this.#load(item.item);
        item.mine = fields;
        if (answer === "deferred") this.#toggle(false);
        // Saving a note keeps its field, where the viewer may already be typing more.
        else if (!("note" in fields)) this.#ask(view, item);
        if (!this.#current.unsaved?.()) this.#say(answer === "disagreed" ? "saved" : answer);
        this.#emit("answer", body);
      });
    }

    /**
     * What the viewer said, with a note and undo, neither of which expires.
     * @param {View} view
     * @param {Item} item
     * @param {Answer} mine
     * @param {Child} title
     */
    #review(view, item, { answer, expected, before, note }, title) {
      const undo = () => this.#send("answers/retract", { item: item.item }, () => {
        item.mine = null;
        this.#ask(view, item);
        this.#say("undone");
        this.#emit("answer", { item: item.item, answer: null });
      });
      if (answer === "agreed") return this.#draw(this.#text("said", this.#text("agree")), [title], { undo });
      const later = view.items.find((other) => other.item === before)?.title;
      const said = expected ? this.#label(view, expected) : `${this.#text("before").replace("…", "")} “${later}”`;
      const input = make("input", { value: note ?? "", maxLength: 4000, oninput: () => this.#say() });
      const unsaved = () => input.value !== (item.mine?.note ?? "");
      const claim = expected ? { expected } : { before };
      const save = () => this.#answer(view, item, { answer, ...claim, note: input.value });
      const row = make("div", {}, field(this.#text("note"), input), button(this.#text("save"), save));
      this.#draw(this.#text("said", said), [title, row], { undo }, { save, unsaved });
    }
  }

  customElements.define("demur-button", DemurButton);
})();
