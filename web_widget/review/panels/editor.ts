/** Editing a value as it is shown, without JSON: each part gets a field of its own type, and lists get rows. */

import { html, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { button, onEnter, onTyping, prompt, tool, when } from "../controls.js";
import { isNested, parseTyped, same, typeOf, valueText } from "../json.js";
import { capitalized, text } from "../wording.js";
import type { Session } from "../session.js";
import type { Json, Markup, Panel, ValueType } from "../types.js";

/** The browser's control for each type that is not typed as text. */
const INPUT_TYPES: Partial<Record<ValueType, string>> = { date: "date", boolean: "checkbox" };

/** A value that is neither a list nor an object, and its text as it has been typed. */
class Single {
  readonly originalText;
  typed;

  constructor(readonly original: Json, readonly type: ValueType) {
    // A text field changes line ends.
    this.originalText = valueText(original ?? "").replace(/\r\n?/g, "\n");
    this.typed = this.originalText;
  }

  /** Return the value, or undefined if the text is none of this type. Reading trims spaces, which is no correction. */
  read() {
    return this.typed === this.originalText ? this.original : parseTyped(this.typed, this.type);
  }

  draw(label: string, isLabelShown: boolean) {
    const onInput = onTyping((typed) => (this.typed = typed));
    const tick = () => (this.typed = String(this.typed !== "true"));
    const isBox = this.type === "boolean";
    const lines = html`<textarea rows="4" dir="auto" .value=${live(this.typed)} @input=${onInput}></textarea>`;
    const line = html`<input
      type=${INPUT_TYPES[this.type] ?? "text"}
      autocomplete="off"
      autocapitalize="off"
      dir="auto"
      aria-invalid=${this.read() === undefined}
      .value=${live(this.typed)}
      .checked=${this.typed === "true"}
      @input=${isBox ? tick : onInput}
    />`;
    return html`<label>
      <span class=${isLabelShown ? nothing : "unseen"}>${label}</span>
      ${this.originalText.includes("\n") ? lines : line}
    </label>`;
  }
}

/** A value while it is edited. It has the value's own shape, with a `Single` at each end. */
type Part = Single | Part[] | { [key: string]: Part };

/** Make a list or an object like this one, with each of its entries changed. */
function mapEntries(nested: Json, change: (entry: Json, key: string) => Json) {
  if (Array.isArray(nested)) return nested.map((entry) => change(entry, "0")); // Every row is like the first.
  return Object.fromEntries(Object.entries(nested).map(([key, entry]) => [key, change(entry, key)]));
}

/** @param example A value of the same shape, which gives the type of what is empty. */
function partOf(value: Json, example: Json): Part {
  if (isNested(value)) return mapEntries(value, (entry, key) => partOf(entry, example?.[key]));
  return new Single(value, typeOf(value ?? (isNested(example) ? null : (example ?? null))));
}

/** Return an empty value with the shape of this one. */
function blank(value: Json): Json {
  if (Array.isArray(value)) return [];
  if (isNested(value)) return mapEntries(value, blank);
  return typeof value === "boolean" ? false : null;
}

/** Return the value as it has been edited. An empty row does not count, unless the list had one to start with. */
function read(part: Part, start: Json): Json {
  if (part instanceof Single) return part.read();
  const value = mapEntries(part, (entry, key) => read(entry, start?.[key]));
  return Array.isArray(value) && !start?.includes?.(null) ? value.filter((row) => row !== null) : value;
}

/** Return the first field whose text is not of its type. */
function mistakeIn(part: Part): Single | undefined {
  if (part instanceof Single) return part.read() === undefined ? part : undefined;
  return Object.values(part).map(mistakeIn).find(Boolean);
}

/** Draw a part's fields. The rows of a list can be moved, removed and added, each like the first that it had. */
function drawPart(part: Part, start: Json, label: string, isLabelShown: boolean): Markup {
  if (part instanceof Single) return part.draw(label, isLabelShown);
  const legend = html`<legend class=${isLabelShown ? nothing : "unseen"}>${label}</legend>`;
  if (!Array.isArray(part)) {
    const fields = Object.entries(part).map(([key, entry]) => drawPart(entry, start?.[key], key, true));
    return html`<fieldset class="keyed">${legend}${fields}</fieldset>`;
  }
  const first = start?.[0];
  const rows = part.map((row, index) => {
    const name = text.row(index + 1);
    const moveUp = () => part.splice(index - 1, 2, row, part[index - 1]);
    return html`<li>
      ${drawPart(row, first, name, false)}
      ${when(index > 0, button("↑", moveUp, { look: "quiet", name: `${text.moveUp}: ${name}`, repeats: true }))}
      ${button("✕", () => part.splice(index, 1), { look: "quiet", name: `${text.remove}: ${name}` })}
    </li>`;
  });
  const addRow = button(text.addRow, () => part.push(partOf(blank(first), first)), { look: "small" });
  return html`<fieldset class="rows">${legend}<ol>${rows}</ol>${addRow}</fieldset>`;
}

/** Ask what a value should be. Leaving the panel in any way keeps a change, if it is a valid one. */
export function editorPanel(
  session: Session,
  title: string,
  start: Json,
  accept: (value: Json) => void,
  { type, example, canBeEmpty }: { type?: ValueType; example?: Json; canBeEmpty?: boolean },
): Panel {
  let root = type && !isNested(start) ? new Single(start, type) : partOf(start, example);
  let error = "";
  const submit = () => {
    const mistake = mistakeIn(root);
    if (mistake) error = text.notOfType(text.types[mistake.type]);
    else session.back();
  };
  const clear = () => {
    root = new Single(null, "any");
    session.back();
  };
  const draw = () => {
    const label = root instanceof Single ? capitalized(text.types[root.type]) : title;
    const fields = drawPart(root, start, label, root instanceof Single);
    const content = html`<div class="editor" @keydown=${onEnter(submit)}>${fields}</div>
      <p class="error" role="alert">${error}</p>`;
    const set = button(text.set, submit, { keys: ["Enter"], look: "primary" });
    return prompt(session, title, content, [when(canBeEmpty, tool(text.shouldBeEmpty, [], clear)), set]);
  };
  const keep = () => {
    if (!mistakeIn(root) && !same(read(root, start), start)) accept(read(root, start));
  };
  return { draw, keep };
}
