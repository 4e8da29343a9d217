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

  constructor(readonly original: Json, readonly type: ValueType = typeOf(original)) {
    // A text field changes line ends.
    this.originalText = valueText(original ?? "").replace(/\r\n?/g, "\n");
    this.typed = this.originalText;
  }

  /** Return the value, or undefined if the text is none of this type. Reading trims spaces, which is no correction. */
  read() {
    return this.typed === this.originalText ? this.original : parseTyped(this.typed, this.type);
  }

  get firstMistake(): Single | undefined {
    return this.read() === undefined ? this : undefined;
  }

  /** Return an empty part like this one. */
  blank(): Part {
    return new Single(this.type === "boolean" ? false : null, this.type);
  }

  draw(label: string, submit: () => void, isLabelShown = true): Markup {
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
    return html`<label @keydown=${onEnter(submit)}>
      <span class=${isLabelShown ? nothing : "unseen"}>${label}</span>
      ${this.originalText.includes("\n") ? lines : line}
    </label>`;
  }
}

/** An object, with a part for each of its keys. */
class Keyed {
  constructor(readonly parts: [string, Part][]) {}

  read(): Json {
    return Object.fromEntries(this.parts.map(([key, part]) => [key, part.read()]));
  }

  get firstMistake(): Single | undefined {
    return this.parts.map(([, part]) => part.firstMistake).find(Boolean);
  }

  blank(): Part {
    return new Keyed(this.parts.map(([key, part]) => [key, part.blank()]));
  }

  draw(label: string, submit: () => void, isLabelShown = true): Markup {
    return html`<fieldset class="keyed">
      <legend class=${isLabelShown ? nothing : "unseen"}>${label}</legend>
      ${this.parts.map(([key, part]) => part.draw(key, submit))}
    </fieldset>`;
  }
}

/** A list, whose rows can be changed, moved, removed and added. */
class Rows {
  /**
   * @param model What a new row is like.
   * @param hadEmptyRows Unless it had, a row that is emptied, or added and left empty, does not count.
   */
  constructor(readonly rows: Part[], readonly model: Part, readonly hadEmptyRows = false) {}

  read(): Json {
    return this.rows.map((row) => row.read()).filter((value) => value !== null || this.hadEmptyRows);
  }

  get firstMistake(): Single | undefined {
    return this.rows.map((row) => row.firstMistake).find(Boolean);
  }

  blank(): Part {
    return new Rows([], this.model);
  }

  draw(label: string, submit: () => void, isLabelShown = true): Markup {
    const { rows } = this;
    const drawRow = (row: Part, index: number) => {
      const name = text.row(index + 1);
      const moveUp = () => rows.splice(index - 1, 2, row, rows[index - 1]);
      return html`<li>
        ${row.draw(name, submit, false)}
        ${when(index > 0, button("↑", moveUp, { look: "quiet", name: `${text.moveUp}: ${name}`, repeats: true }))}
        ${button("✕", () => rows.splice(index, 1), { look: "quiet", name: `${text.remove}: ${name}` })}
      </li>`;
    };
    return html`<fieldset class="rows">
      <legend class=${isLabelShown ? nothing : "unseen"}>${label}</legend>
      <ol>${rows.map(drawRow)}</ol>
      ${button(text.addRow, () => rows.push(this.model.blank()), { look: "small" })}
    </fieldset>`;
  }
}

type Part = Single | Keyed | Rows;

function partOf(value: Json, type?: ValueType): Part {
  if (Array.isArray(value)) {
    return new Rows(value.map((row) => partOf(row)), partOf(value[0] ?? null), value.includes(null));
  }
  if (isNested(value)) return new Keyed(Object.entries(value).map(([key, inner]) => [key, partOf(inner)]));
  return new Single(value, type);
}

/** Ask what a value should be. Leaving the panel in any way keeps a change, if it is a valid one. */
export function editorPanel(
  session: Session,
  title: string,
  start: Json,
  accept: (value: Json) => void,
  { type, canBeEmpty }: { type?: ValueType; canBeEmpty?: boolean } = {},
): Panel {
  let root = partOf(start, type);
  let error = "";
  const submit = () => {
    const mistake = root.firstMistake;
    if (mistake) error = text.notOfType(text.types[mistake.type]);
    else session.back();
  };
  const clear = () => {
    root = new Single(null);
    session.back();
  };
  const draw = () => {
    const label = root instanceof Single ? capitalized(text.types[root.type]) : title;
    const content = html`<div class="editor">${root.draw(label, submit, root instanceof Single)}</div>
      <p class="error" role="alert">${error}</p>`;
    const set = button(text.set, submit, { keys: ["Enter"], look: "primary" });
    return prompt(session, title, content, [when(canBeEmpty, tool(text.shouldBeEmpty, [], clear)), set]);
  };
  const keep = () => {
    if (!root.firstMistake && !same(root.read(), start)) accept(root.read());
  };
  return { draw, keep };
}
