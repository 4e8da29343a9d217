/** What screens are made of: elements, and cards of choices or with a field. Text never goes in as markup. */

import type { Choice, Links, Note, Screen, StringName } from "./types.js";
import type { Settings } from "./settings.js";

const MAX_LISTED_CHOICES = 100;

/** How many choices need no filter. A list gives each a line, and a row wraps them. */
const MAX_UNFILTERED = { list: 7, row: 12 };

/** The server's limit. */
const MAX_NOTE_LENGTH = 4000;

/** Create an element with these properties and children. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Create a button. It ignores the second half of a double click, which would land on whatever the first half drew. */
export function makeButton(text: string, action: () => void, className = "") {
  return make("button", { className, onclick: (event) => event.detail < 2 && action() }, text);
}

/** Put a label round a text field. The widget cancels its clicks, so the label has to pass on the focus itself. */
function makeLabel(text: string, input: HTMLInputElement) {
  return make("label", { onclick: () => input.focus() }, text, input);
}

/** Set an element's text if it differs, so that a screen reader does not announce the same text again. */
export function setText(element: Element, text: string) {
  if (element.textContent !== text) element.textContent = text;
}

/** Remove case and accents from a text, so that the filter ignores them. */
function simplify(text: string) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/**
 * Create the card that every screen is drawn on.
 * @param lines Secondary text. Empty lines are left out.
 */
export function makeCard(settings: Settings, heading: string, lines: string[], controls: Node[], links: Links) {
  const card = make("fieldset", { tabIndex: -1 }, make("legend", {}, heading));
  for (const line of lines) {
    if (line) card.append(make("p", {}, line));
  }
  const foot = make("div", {});
  for (const [name, action] of Object.entries(links)) {
    foot.append(makeButton(settings.text(name as StringName), action, "quiet"));
  }
  card.append(...controls, foot);
  return card;
}

/** Create a choice's button. A toggle's also shows whether it is on. */
function makeChoice({ text, choose, isOn }: Choice) {
  const button = makeButton(text, () => {
    choose();
    drawState();
  });

  function drawState() {
    if (isOn) button.ariaPressed = `${isOn()}`;
  }

  drawState();
  return button;
}

/** Create a screen of choices, with a filter when they are many. */
export function choiceScreen(
  settings: Settings,
  heading: string,
  lines: string[],
  choices: Choice[],
  links: Links,
  layout: "row" | "list" = "row",
): Screen {
  const buttons = make("div", { className: layout });
  const count = make("p", { role: "status" });
  const input = make("input", { oninput: fillButtons });

  function fillButtons() {
    const query = simplify(input.value);
    const matches = choices.filter((choice) => simplify(choice.text).includes(query));
    buttons.replaceChildren(...matches.slice(0, MAX_LISTED_CHOICES).map(makeChoice));
    count.textContent = settings.text("shown", `${buttons.children.length} / ${choices.length}`);
  }

  fillButtons();
  const card = makeCard(settings, heading, lines, [buttons], links);
  if (choices.length <= MAX_UNFILTERED[layout]) return { card, defer: links.defer };
  buttons.before(make("div", {}, makeLabel(settings.text("filter"), input), count));
  return { card, input };
}

/** Create a screen on which the viewer writes a note. */
export function noteScreen(settings: Settings, heading: string, lines: string[], note: Note, links: Links): Screen {
  const input = make("input", { value: note.saved(), maxLength: MAX_NOTE_LENGTH, oninput: note.onEdit });
  const save = () => note.onSave(input.value);
  const field = makeField(settings.text(note.label), input, settings.text("save"), save);
  const card = makeCard(settings, heading, lines, [field], links);
  return { card, input, save, unsaved: () => input.value !== note.saved() && "unsaved" };
}

/** Create a labelled field, with the button that saves it. */
export function makeField(label: string, input: HTMLInputElement, saveLabel: string, save: () => void) {
  return make("div", {}, makeLabel(label, input), makeButton(saveLabel, save));
}
