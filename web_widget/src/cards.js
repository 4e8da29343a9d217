/** The layouts that screens are made of: a card, a card of choices, and a card with a field to fill in. */

/** @import { Choice, Links, Note, Screen, StringName } from "./types.js" */
/** @import { Settings } from "./settings.js" */
import { make, makeButton, makeLabel } from "./dom.js";

const MAX_LISTED_CHOICES = 100;

/** How many choices need no filter. A list gives each a line, and a row wraps them. */
const MAX_UNFILTERED = { list: 7, row: 12 };

/** The server's limit. */
const MAX_NOTE_LENGTH = 4000;

/**
 * Remove case and accents from a text, so that the filter ignores them.
 * @param {string} text
 */
function simplify(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/**
 * Create the card that every screen is drawn on.
 * @param {Settings} settings
 * @param {string} heading
 * @param {string[]} lines Secondary text. Empty lines are left out.
 * @param {Node[]} controls
 * @param {Links} links
 */
export function makeCard(settings, heading, lines, controls, links) {
  const card = make("fieldset", { tabIndex: -1 }, make("legend", {}, heading));
  for (const line of lines) {
    if (line) card.append(make("p", {}, line));
  }
  const foot = make("div", {});
  for (const [name, action] of Object.entries(links)) {
    foot.append(makeButton(settings.text(/** @type {StringName} */ (name)), action, "quiet"));
  }
  card.append(...controls, foot);
  return card;
}

/**
 * Create a choice's button. A toggle's also shows whether it is on.
 * @param {Choice} choice
 */
function makeChoice({ text, choose, isOn }) {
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

/**
 * Create a screen of choices, with a filter when they are many.
 * @param {Settings} settings
 * @param {string} heading
 * @param {string[]} lines
 * @param {Choice[]} choices
 * @param {Links} links
 * @param {"row" | "list"} layout
 * @returns {Screen}
 */
export function choiceScreen(settings, heading, lines, choices, links, layout = "row") {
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

/**
 * Create a screen on which the viewer writes a note.
 * @param {Settings} settings
 * @param {string} heading
 * @param {string[]} lines
 * @param {Note} note
 * @param {Links} links
 * @returns {Screen}
 */
export function noteScreen(settings, heading, lines, note, links) {
  const input = make("input", { value: note.saved(), maxLength: MAX_NOTE_LENGTH, oninput: note.onEdit });
  const screen = inputScreen(settings, heading, lines, input, [note.label, "save"], () => note.onSave(input.value), links);
  return { ...screen, unsaved: () => input.value !== note.saved() && "unsaved" };
}

/**
 * Create a screen with one field, and the button that saves it.
 * @param {Settings} settings
 * @param {string} heading
 * @param {string[]} lines
 * @param {HTMLInputElement} input
 * @param {[StringName, StringName]} names The strings of the field's label and of the button.
 * @param {() => void} save
 * @param {Links} links
 * @returns {Screen}
 */
export function inputScreen(settings, heading, lines, input, [label, saveName], save, links) {
  const row = make("div", {}, makeLabel(settings.text(label), input), makeButton(settings.text(saveName), save));
  return { card: makeCard(settings, heading, lines, [row], links), input, save };
}
