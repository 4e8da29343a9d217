/** The parts that panels are made of. */

import { button, heading, make } from "../dom.js";
import { text } from "../strings/index.js";

/** @import { Session } from "../session.js" */
/** @import { Child } from "../types.js" */

const TEXT_AREA_ROWS = 6;

/**
 * Draw a prompt: a title, its content, and the way back.
 * @param {Session} session
 * @param {string} title
 * @param {Child[]} content
 * @param {Child[]} tools
 */
export function prompt(session, title, content, tools = []) {
  const body = make("div", "body", heading("h3", title), ...content);
  const keys = body.querySelector(".search") ? ["Escape"] : ["Escape", "u"]; // Any letter may start a search.
  const back = button(text.back, () => session.back(), { keys, look: "quiet" });
  return make("div", "panel", body, make("div", "tools", back, make("span", "gap"), ...tools));
}

/**
 * Lay out buttons to choose from, under a search field if a digit cannot reach each of them.
 *
 * In that field, Enter presses the button that was named exactly, or the only one that matches.
 * @param {HTMLButtonElement[]} buttons
 */
export function choices(buttons, look = "") {
  const list = make("div", `choices ${look}`, ...buttons);
  if (buttons.every((choice) => choice.dataset.keys)) return list;
  list.classList.add("many");
  const nameOf = (/** @type {HTMLElement} */ choice) => choice.dataset.name?.toLowerCase() ?? "";
  const noMatch = make("p", { className: "remarks", hidden: true }, text.noMatch);
  const search = make("input", { type: "search", autocomplete: "off" });
  search.oninput = () => {
    for (const choice of buttons) choice.hidden = !nameOf(choice).includes(search.value.trim().toLowerCase());
    noMatch.hidden = buttons.some((choice) => !choice.hidden);
  };
  search.onkeydown = (event) => {
    const typed = search.value.trim().toLowerCase();
    if (event.key !== "Enter" || event.isComposing || !typed) return;
    const matches = buttons.filter((choice) => !choice.hidden);
    if (matches.length === 1) matches[0].click();
    else matches.find((choice) => nameOf(choice) === typed)?.click();
  };
  const key = make("kbd", { ariaHidden: "true" }, "/");
  return make("div", "stack", make("label", "search", text.search, key, search), list, noMatch);
}

/**
 * Have Enter in a text area do something. Shift and Enter still start a new line.
 * @param {HTMLElement} field
 * @param {() => void} action
 */
export function onEnter(field, action) {
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    action();
  };
}

/** A text to fill in. It keeps what was typed, and what was wrong with it, when it is drawn again. */
export class TextForm {
  #error = "";
  #label;
  #submitLabel;
  #submit;

  /**
   * @param {string} label
   * @param {string} submitLabel
   * @param {(typed: string) => string | void} submit Returns what is wrong with the text, if anything is.
   * @param {boolean} hasLines Whether the text has several lines. Shift and Enter then start a new one.
   */
  constructor(label, submitLabel, submit, hasLines = false) {
    this.#label = label;
    this.#submitLabel = submitLabel;
    this.#submit = submit;
    this.input = hasLines ? make("textarea", { rows: TEXT_AREA_ROWS }) : make("input", {});
    Object.assign(this.input, { className: "start", autocomplete: "off", autocapitalize: "off", dir: "auto" });
    if (hasLines) onEnter(this.input, () => this.input.form?.requestSubmit());
  }

  draw() {
    const error = make("p", { className: "error", id: "error" }, this.#error);
    error.setAttribute("role", "alert");
    this.input.setAttribute("aria-describedby", error.id);
    this.input.setAttribute("aria-invalid", String(Boolean(this.#error)));
    const form = make("form", "", make("label", "", this.#label, this.input), make("button", "", this.#submitLabel));
    form.onsubmit = () => {
      this.#error = this.#submit(this.input.value) ?? "";
    };
    return make("div", "", form, error);
  }
}
