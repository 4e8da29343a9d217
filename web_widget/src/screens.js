/** The three screens of an open widget: the question, a list of items, and the viewer's answer. */

/** @import { Answer, Item, Links, Screen, StringName, View } from "./types.js" */
/** @import { Settings } from "./settings.js" */
import { make, makeButton, makeLabel } from "./dom.js";

const MAX_LISTED_ITEMS = 100;
const MAX_UNFILTERED_ITEMS = 7;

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
function makeCard(settings, heading, lines, controls, links) {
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
 * Create the screen that asks what should have happened to an item.
 * @param {Settings} settings
 * @param {View} view
 * @param {Item} item
 * @param {string[]} lines
 * @param {(answer: Answer) => void} onAnswer
 * @param {(screen: Screen) => void} show Shows the list that follows "Should come before…".
 * @returns {Screen}
 */
export function questionScreen(settings, view, item, lines, onAnswer, show) {
  const agree = () => onAnswer({ answer: "agreed" });
  const defer = () => onAnswer({ answer: "deferred" });
  const choices = make("div", {});
  for (const expected of view.verdicts) {
    if (expected === item.verdict) continue;
    choices.append(makeButton(settings.label(view, expected), () => onAnswer({ answer: "disagreed", expected })));
  }

  let heading = settings.text("question");
  let current = "";
  if (view.kind === "selection") {
    heading = settings.text("selection");
    const earlier = view.items.slice(0, view.items.indexOf(item));
    /** @param {Item} other */
    const onChoose = (other) => onAnswer({ answer: "disagreed", before: other.item });
    const showEarlier = () => show(listScreen(settings, "before", earlier, [], onChoose, { defer }));
    if (!item.hidden && earlier.length) choices.append(makeButton(settings.text("before"), showEarlier));
  } else if (item.verdict) {
    current = settings.text("current", settings.label(view, item.verdict));
  }
  return { card: makeCard(settings, heading, [...lines, current], [choices], { agree, defer }), defer };
}

/**
 * Create a screen that lists items to choose from, with a filter when they are many.
 * @param {Settings} settings
 * @param {StringName} heading
 * @param {Item[]} items
 * @param {string[]} lines
 * @param {(item: Item) => void} onChoose
 * @param {Links} links
 * @returns {Screen}
 */
export function listScreen(settings, heading, items, lines, onChoose, links) {
  const list = make("div", { className: "list" });
  const count = make("p", { role: "status" });
  const input = make("input", { oninput: fillList });

  function fillList() {
    const query = simplify(input.value);
    const matches = items.filter((item) => simplify(item.title).includes(query));
    list.replaceChildren();
    for (const item of matches.slice(0, MAX_LISTED_ITEMS)) {
      const mark = item.hidden && item.mine?.expected ? "✓ " : "";
      list.append(makeButton(mark + item.title, () => onChoose(item)));
    }
    count.textContent = settings.text("shown", `${list.children.length} / ${items.length}`);
  }

  fillList();
  const card = makeCard(settings, settings.text(heading), lines, [list], links);
  if (items.length <= MAX_UNFILTERED_ITEMS) return { card, defer: links.defer };
  list.before(make("div", {}, makeLabel(settings.text("filter"), input), count));
  return { card, input };
}

/**
 * Create the screen that shows the viewer's answer about an item. A disagreement can take a note.
 * @param {Settings} settings
 * @param {View} view
 * @param {Item} item An item that has an answer.
 * @param {string[]} lines
 * @param {(answer: Answer) => void} onAnswer
 * @param {() => void} onInput
 * @param {Links} links
 * @returns {Screen}
 */
export function answerScreen(settings, view, item, lines, onAnswer, onInput, links) {
  const { answer, expected, before, note } = /** @type {Answer} */ (item.mine);
  if (answer === "agreed") {
    return { card: makeCard(settings, settings.text("said", settings.text("agree")), lines, [], links) };
  }

  const other = view.items.find((candidate) => candidate.item === before);
  let summary = `${settings.text("before").replace("…", "")} “${other?.title}”`;
  if (expected) summary = settings.label(view, expected);
  const claim = expected ? { expected } : { before };

  const input = make("input", { value: note ?? "", maxLength: MAX_NOTE_LENGTH, oninput: onInput });
  const save = () => onAnswer({ answer, ...claim, note: input.value });
  const hasUnsavedNote = () => input.value !== (item.mine?.note ?? "");
  const row = make("div", {}, makeLabel(settings.text("note"), input), makeButton(settings.text("save"), save));
  const card = makeCard(settings, settings.text("said", summary), lines, [row], links);
  return { card, input, save, hasUnsavedNote };
}
