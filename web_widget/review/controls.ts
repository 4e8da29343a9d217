/**
 * The controls that screens are made of, and the keys that press them.
 *
 * A key presses the button that shows it, so it can do nothing that a click cannot. The element draws everything
 * again after any of these controls has acted.
 */

import { html, nothing, render } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { text } from "./wording.js";
import type { Session } from "./session.js";
import type { Choice, Markup } from "./types.js";

const NUMERAL = /^-?\d+(\.\d+)?$/;

/** How the keys with long names are shown. */
const KEY_SYMBOLS: Record<string, string> = { Enter: "↵", Escape: "Esc", Backspace: "⌫" };

/** Draw a button. */
export function button(label: string, action: () => void, options: Omit<Choice, "label" | "action"> = {}) {
  const { keys = [], detail, look = "", pressed, repeats = false, name } = options;
  const [key] = keys;
  // The second half of a double click would land on whatever the first half drew.
  const onClick = (event: MouseEvent) => {
    if (event.detail < 2 || repeats || pressed !== undefined) action();
  };
  return html`<button
    type="button"
    class=${look}
    data-name=${label}
    data-keys=${keys.join(" ")}
    ?data-repeats=${repeats}
    aria-label=${name ?? nothing}
    aria-pressed=${pressed ?? nothing}
    aria-keyshortcuts=${key?.replace(/^[A-Z]$/, "Shift+$&") ?? nothing}
    @click=${onClick}
  >
    <span class="words">
      <span class="label" dir="auto">${label}</span> ${when(detail, html`<small>${detail}</small>`)}
    </span>
    ${when(key && key !== label, html`<kbd aria-hidden="true">${KEY_SYMBOLS[key] ?? key}</kbd>`)}
  </button>`;
}

/** Draw one of the quiet buttons in a row of tools. */
export function tool(label: string, keys: string[], action: () => void) {
  return button(label, action, { keys, look: "quiet" });
}

/** Return the markup if the condition holds, and otherwise nothing. */
export function when(condition: unknown, markup: Markup) {
  return condition ? markup : nothing;
}

/** Return the key of the choice at an index: the digits 1 to 9, and then none. */
export function digitKeys(index: number) {
  return index < 9 ? [String(index + 1)] : [];
}

/**
 * Return the keys of each of these choices, as the terminal gives them.
 *
 * A label that is a digit is its own key, and the other labels get the digits that are left. A number such as 10
 * has to be typed, and so has the 1 that it starts with.
 */
export function choiceKeys(labels: string[]) {
  const firstCharacters = labels.filter((label) => NUMERAL.test(label)).map((label) => label[0]);
  const freeDigits = [..."123456789"].filter((digit) => !firstCharacters.includes(digit));
  return labels.map((label) => {
    if (!NUMERAL.test(label)) return freeDigits.splice(0, 1);
    const isOwnKey = firstCharacters.filter((character) => character === label).length === 1;
    return isOwnKey ? [label] : [];
  });
}

/**
 * Draw buttons to choose from, under a search field if a key cannot reach each of them.
 *
 * In that field, Enter takes the choice that was named exactly, or the only one that matches.
 */
export function choices(session: Session, all: Choice[], look = "") {
  const drawChoice = (choice: Choice) => button(choice.label, choice.action, choice);
  const allHaveKeys = all.every((choice) => choice.keys?.length);
  if (allHaveKeys) return html`<div class="choices ${look}">${all.map(drawChoice)}</div>`;

  const typed = session.search.trim().toLowerCase();
  const matches = all.filter((choice) => choice.label.toLowerCase().includes(typed));
  const named = matches.length === 1 ? matches[0] : matches.find((choice) => choice.label.toLowerCase() === typed);
  return html`<div class="stack">
    <label class="search">
      ${text.search} <kbd aria-hidden="true">/</kbd>
      <input
        type="search"
        autocomplete="off"
        .value=${live(session.search)}
        @input=${onTyping((value) => (session.search = value))}
        @keydown=${onEnter(() => typed && named?.action())}
      />
    </label>
    <div class="choices many ${look}">${matches.map(drawChoice)}</div>
    ${when(!matches.length, html`<p class="remarks">${text.noMatch}</p>`)}
  </div>`;
}

/** Draw a prompt: a title, its content, and the way back. */
export function prompt(session: Session, title: string, content: Markup, tools: Markup = nothing) {
  return html`<div class="panel">
    <div class="body"><h3 class="start" tabindex="-1" dir="auto">${title}</h3>${content}</div>
    <div class="tools">${tool(text.back, ["Escape", "u"], () => session.back())}<span class="gap"></span>${tools}</div>
  </div>`;
}

/** Draw a box that the keyboard can reach in order to scroll it. */
export function scrollBox(look: string, label: string, content: Markup) {
  return html`<div class=${look} tabindex="0" role="group" aria-label=${label}>${content}</div>`;
}

/** Draw a fold. Its content is drawn when it is opened, so that a huge item shows at once. */
export function fold(label: string, draw: () => Markup, key = "") {
  const onToggle = (event: Event) => {
    const details = event.target as HTMLElement;
    render(draw(), details.lastElementChild as HTMLElement);
    details.scrollIntoView({ block: "nearest" });
  };
  return html`<details @toggle=${onToggle}>
    <summary data-keys=${key}>${label} ${when(key, html`<kbd aria-hidden="true">${key}</kbd>`)}</summary>
    <div></div>
  </details>`;
}

/** Make the listener that passes on a field's text as it is typed. */
export function onTyping(action: (value: string) => void) {
  return (event: Event) => action((event.target as HTMLInputElement).value);
}

/** Make the listener for Enter in a text field. Shift and Enter still start a new line. */
export function onEnter(action: () => unknown) {
  return (event: KeyboardEvent) => {
    const isInField = (event.target as Element).matches("input, textarea");
    if (!isInField || event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) action();
  };
}

/** One line of text to fill in, with the button that submits it. */
export class TextForm {
  typed = "";
  #error = "";

  /** @param accept Returns what is wrong with the text, if anything is. */
  constructor(private readonly accept: (typed: string) => string | void) {}

  /** Submit what was typed, and return whether it was taken. */
  submit() {
    this.#error = this.accept(this.typed.trim()) ?? "";
    if (!this.#error) this.typed = "";
    return !this.#error;
  }

  draw(label: string, submitLabel: string, options: { maxLength?: number; takesFocus?: boolean; onTaken?(): void }) {
    const { maxLength, takesFocus = true, onTaken } = options;
    const submit = () => this.submit() && onTaken?.();
    return html`<div class="form">
        <label>
          ${label}
          <input
            class=${takesFocus ? "start" : ""}
            autocomplete="off"
            autocapitalize="off"
            dir="auto"
            maxlength=${maxLength ?? nothing}
            aria-describedby="error"
            aria-invalid=${Boolean(this.#error)}
            .value=${live(this.typed)}
            @input=${onTyping((value) => (this.typed = value))}
            @keydown=${onEnter(submit)}
          />
        </label>
        ${button(submitLabel, submit)}
      </div>
      <p class="error" id="error" role="alert">${this.#error}</p>`;
  }
}

/**
 * Handle a key press. Keys act only while the review has the focus, and never in a text field.
 * @param lettersAreOn Whether single characters are shortcuts. Speech input can type them by accident.
 */
export function pressKey(event: KeyboardEvent, root: ShadowRoot, lettersAreOn: boolean) {
  const { key } = event;
  const target = event.target as HTMLElement;
  const isShortcutOfBrowser = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isShortcutOfBrowser || event.isComposing) return;
  if (key === "Enter" && event.repeat) return event.preventDefault();
  if (target.matches("input, textarea, select") && key !== "Escape") return;
  if (target.matches("button, a, summary") && key === "Enter") return;
  if (key.length === 1 && !lettersAreOn) return;

  // The dock comes after the page, and its keys win.
  const controls = [...root.querySelectorAll<HTMLElement>("[data-keys]")].reverse();
  const control = controls.find((candidate) => candidate.dataset.keys?.split(" ").includes(key));
  const search = root.querySelector<HTMLElement>("input[type=search]");
  // A letter never starts a search: typing "billing" would work, and teach the reviewer to type "abuse", which agrees.
  if (search && !control && /^[\p{N}/-]$/u.test(key)) {
    search.focus(); // The browser types the key there.
    if (key === "/") event.preventDefault();
  } else if (control) {
    event.preventDefault();
    if (!event.repeat || control.hasAttribute("data-repeats")) control.click();
  }
}
