/** The widget's screens: the question, the offer, a list, the viewer's answer, and one for each type of value. */

import type { Answer, Check, Correction, Item, Json, Links, NamedValue, Screen, StringName, Topic } from "./types.js";
import type { Settings } from "./settings.js";
import { choiceScreen, make, makeButton, makeCard, makeField, noteScreen } from "./cards.js";
import { checkForChoice, isSelecting } from "./checks.js";
import { boundText, claimText, fieldText, valueText } from "./wording.js";

/** Return the name of the string that agrees. Without verdicts, there is nothing that one "chose otherwise". */
function agreeString({ verdict }: Topic) {
  return verdict ? "agree" : "right";
}

/** Return the disagreement that choosing a verdict makes. */
function disagreement(verdict: NamedValue, chosen: string): Answer {
  const check = checkForChoice(verdict, chosen);
  return check.op === "field" ? { answer: "disagreed", expected: chosen } : { answer: "disagreed", checks: [check] };
}

/** Return the lines above a question about a verdict. A selection's verdict is plain to see on the page. */
function verdictLines(topic: Topic) {
  const { settings, verdict, lines } = topic;
  if (isSelecting(verdict) || !verdict?.value) return lines;
  return [...lines, settings.text("current", valueText(topic, verdict.value))];
}

/**
 * Create the screen that asks what should have happened to an item.
 * @param links The ways not to disagree.
 */
function askScreen(topic: Topic, links: Links): Screen {
  const { settings, view, item, verdict, defer } = topic;
  const nothingYet = { checks: [], note: "" };
  if (!verdict) return valuesScreen(topic, nothingYet, links);

  const choices = view.verdicts.filter((choice) => choice !== verdict.value).map((choice) => {
    const answer = disagreement(verdict, choice);
    return { text: claimText(topic, answer), choose: () => topic.send(answer) };
  });
  const sharedTypes = view.values.map((value) => value.type);
  const earlier = view.items.slice(0, view.items.indexOf(item));
  if (sharedTypes.includes("order") && !item.hidden && earlier.length) {
    const onChoose = (other: Item) => topic.send({ answer: "disagreed", before: other.item });
    const makeList = (back: () => void) => listScreen(settings, "before", earlier, [], onChoose, { back, defer });
    choices.push({ text: settings.text("before"), choose: () => topic.descend(makeList) });
  }
  if (view.takes_notes) {
    const choose = () => topic.descend((back) => describeScreen(topic, nothingYet, { back }));
    choices.push({ text: settings.text(sharedTypes.includes("text") ? "prose" : "other"), choose });
  }
  const heading = settings.text(isSelecting(verdict) ? "selection" : "question");
  return choiceScreen(settings, heading, verdictLines(topic), choices, links);
}

/** Create the screen that a click on the button opens, if the viewer has not answered. */
export function questionScreen(topic: Topic) {
  return askScreen(topic, { [agreeString(topic)]: () => topic.send({ answer: "agreed" }), defer: topic.defer });
}

/**
 * Create the screen that asks whether what the viewer did is what the rule asks for. If they went back to the
 * model's verdict, "Yes" agrees with it, in place of what they had reported.
 */
export function offerScreen(topic: Topic, verdict: NamedValue, did: string): Screen {
  const { settings, view, defer } = topic;
  const agree = () => topic.send({ answer: "agreed" });
  const answer = disagreement(verdict, did);
  const isBack = did === verdict.value;
  let wanted = isBack ? valueText(topic, did) : claimText(topic, answer);
  if (isSelecting(verdict)) wanted = settings.text(did === "omit" ? "omitted" : "included");
  const heading = settings.text("confirm", wanted);
  if (isBack) {
    const said = settings.text("said", claimText(topic, topic.item.mine ?? {}));
    const choices = [{ text: settings.text("yes"), choose: agree }, { text: settings.text("keep"), choose: defer }];
    return choiceScreen(settings, heading, [...topic.lines, said], choices, { undo: topic.undo });
  }
  // The two answers look alike, so that the screen favours neither.
  const choices = [
    { text: settings.text("yes"), choose: () => topic.send(answer) },
    { text: settings.text("agree"), choose: agree },
  ];
  const other = () => topic.descend((back) => askScreen(topic, { back, defer }));
  const links = { ...(view.verdicts.length > 2 && { other }), defer };
  return choiceScreen(settings, heading, verdictLines(topic), choices, links);
}

/** Say whether the viewer's answer already asks for this verdict, so that there is nothing to offer. */
export function hasAskedFor({ item: { mine } }: Topic, verdict: string) {
  return mine?.expected === verdict || mine?.checks?.some((check) => check.is === verdict);
}

/** Create a screen that lists items to choose from. */
export function listScreen(
  settings: Settings,
  heading: StringName,
  items: Item[],
  lines: string[],
  onChoose: (item: Item) => void,
  links: Links,
) {
  const choices = items.map((item) => {
    const mark = item.hidden && item.mine?.answer === "disagreed" ? "✓ " : "";
    return { text: mark + item.title, choose: () => onChoose(item) };
  });
  return choiceScreen(settings, settings.text(heading), lines, choices, links, "list");
}

/**
 * Create the screen that shows the viewer's answer about an item. A disagreement can take a note.
 * @param topic Its item has an answer.
 */
export function answerScreen(topic: Topic, links: Links): Screen {
  const { settings, item, verdict } = topic;
  const mine = item.mine as Answer;
  if (mine.answer === "agreed") {
    const heading = settings.text("said", settings.text(agreeString(topic)));
    return { card: makeCard(settings, heading, [topic.title], [], links) };
  }

  const claim = claimOf(mine);
  const { checks } = mine;

  function other() {
    const earlier = { checks: checks ?? [], note: screen.input?.value ?? "" };
    topic.descend((back) => valuesScreen(topic, earlier, { back }));
  }

  const hasMoreToCorrect = !verdict && item.values.some((value) => value.type !== "text");
  const screen = noteScreen(settings, settings.text("said", claimText(topic, claim)), [topic.title], {
    label: hasClaim(claim) ? "note" : "describe",
    saved: () => item.mine?.note ?? "",
    onEdit: topic.onEdit,
    onSave: (note) => topic.send({ ...claim, note }, true),
  }, { ...(hasMoreToCorrect && { other }), ...links });
  return screen;
}

/** Return what an answer asks for, in one form and without its note, as it would be sent. */
export function claimOf({ answer, expected, before, checks }: Answer): Answer {
  if (expected) return { answer, expected };
  if (before) return { answer, before };
  return checks?.length ? { answer, checks } : { answer };
}

/** Say whether an answer asks for something by more than a note. */
export function hasClaim({ expected, before, checks }: Answer) {
  return expected || before || checks?.length;
}

/** Send a disagreement. The server takes no empty list of checks, and so a note alone goes without one. */
function disagree(topic: Topic, checks: Check[], note: string) {
  topic.send({ answer: "disagreed", ...(checks.length && { checks }), ...(note && { note }) });
}

/**
 * Create the screen that asks for a note on what is wrong.
 * @param earlier What the viewer has said already, which the note adds to.
 * @param field What the note is about. The note starts with its name, for the reviewer.
 */
function describeScreen(topic: Topic, earlier: Correction, links: Links, field?: NamedValue): Screen {
  const { settings } = topic;
  const lines = [...topic.lines];
  if (field) lines.push(fieldText(topic, field));

  function draft() {
    let text = screen.input?.value.trimStart();
    if (text && field) text = `${field.name}: ${text}`;
    return [earlier.note, text].filter(Boolean).join("; ");
  }

  const screen = noteScreen(settings, settings.text("problem"), lines, {
    label: "describe",
    saved: () => "",
    onEdit: topic.onEdit,
    onSave: () => disagree(topic, earlier.checks, draft()),
  }, links);
  return { ...screen, draft };
}

/** Create the screen that asks which value is wrong. Where there is only one, it asks about that one. */
function valuesScreen(topic: Topic, earlier: Correction, links: Links): Screen {
  const { settings, item: { values } } = topic;
  const other = () => topic.descend((back) => describeScreen(topic, earlier, { back }));
  if (values.length === 1) {
    if (values[0].type === "text") return describeScreen(topic, earlier, links);
    return valueScreen(topic, earlier, { other, ...links }, values[0]);
  }
  const choices = values.map((field) => ({
    text: fieldText(topic, field),
    choose: () => topic.descend((back) => valueScreen(topic, earlier, { back }, field)),
  }));
  return choiceScreen(settings, settings.text("problem"), topic.lines, choices, { other, ...links }, "list");
}

/** One value that is being corrected, and what its screen needs. */
interface Question {
  topic: Topic;
  field: NamedValue;
  /** The viewer's earlier checks on it. */
  saved: Check[];
  /** Send these checks in their place. */
  correct(checks: Check[]): void;
  lines: string[];
  links: Links;
}

/** Create the screen that corrects one value, in the way that its type needs. Prose and objects take a note. */
function valueScreen(topic: Topic, earlier: Correction, links: Links, field: NamedValue): Screen {
  const { name, type, value, choices, value_type = typeOf(value) } = field;
  const otherChecks = earlier.checks.filter((check) => check.name !== name);
  const question: Question = {
    topic,
    field,
    saved: earlier.checks.filter((check) => check.name === name),
    correct: (checks) => {
      // Putting the last corrected value back to the model's leaves nothing to report.
      const isAllPutBack = earlier.checks.length && !otherChecks.length && !checks.length && !earlier.note;
      if (isAllPutBack) topic.undo();
      else disagree(topic, [...otherChecks, ...checks], earlier.note);
    },
    lines: [...topic.lines, fieldText(topic, field)],
    links,
  };
  if (type === "set" && choices) return togglesScreen(question, choices);
  if (choices || value_type === "boolean") return optionsScreen(question, choices ?? [true, false]);
  if (type === "value" && Array.isArray(value) && value.length > 1) return orderScreen(question);
  if (type === "value" && value_type) return typedScreen(question, value_type);
  return describeScreen(topic, earlier, links, field);
}

/** Return the type of a value whose field declares none, if it is one that a viewer can type. */
function typeOf(value: Json) {
  if (typeof value === "object") return;
  return /^\d{4}-\d\d-\d\d$/.test(value) ? "date" : typeof value;
}

/** Return the check that a value should have been another, or none if it is the model's. */
function checksFor(field: NamedValue, wanted: Json) {
  return JSON.stringify(wanted) === JSON.stringify(field.value) ? [] : [checkForChoice(field, wanted)];
}

/** Create the screen that offers a choice, or a step of a scale. The model's own is offered only to go back to it. */
function optionsScreen({ topic, field, saved, correct, lines, links }: Question, options: Json[]) {
  const choices = options.filter((option) => option !== field.value || saved.length).map((option) => {
    const checks = checksFor(field, option);
    return { text: boundText(topic, checks[0]?.op, option), choose: () => correct(checks) };
  });
  return choiceScreen(topic.settings, topic.settings.text("question"), lines, choices, links);
}

/**
 * Create the screen on which a number, a date or a short text is typed. The browser reads it in the viewer's locale.
 */
function typedScreen({ topic, field, saved, correct, lines, links }: Question, type: string): Screen {
  const input = make("input", { value: saved[0]?.is ?? "", required: true, oninput: topic.onEdit });
  const isNumber = type === "number" || type === "integer";
  if (type === "date") input.type = type;
  if (isNumber || type === "decimal") {
    // JavaScript would round a greater number.
    Object.assign(input, { type: "number", step: type === "integer" ? 1 : "any", max: Number.MAX_SAFE_INTEGER });
  }
  const start = input.value;
  // A decimal stays text, so that it keeps its digits.
  const read = () => (isNumber ? Number(input.value) : input.value.trim());
  const save = () => input.reportValidity() && correct(checksFor(field, read()));
  const { settings } = topic;
  const row = makeField(settings.text("value"), input, settings.text("saveChanges"), save);
  const card = makeCard(settings, settings.text("question"), lines, [row], links);
  return { card, input, save, unsaved: () => input.value !== start && "unsavedChanges" };
}

/** Create the screen that puts a list in order. A click moves an entry up by one. */
function orderScreen({ topic, field, saved, correct, lines, links }: Question): Screen {
  const { settings } = topic;
  const start: Json[] = saved[0]?.is ?? field.value;
  const order = [...start];
  const buttons = order.map((_, index) => make("button", { onclick: () => moveUp(index) }));

  function moveUp(index: number) {
    if (index) order.splice(index - 1, 2, order[index], order[index - 1]);
    drawOrder();
    buttons[index - 1]?.focus();
    topic.onEdit();
  }

  function drawOrder() {
    for (const [index, button] of buttons.entries()) {
      button.textContent = `${index + 1}. ${valueText(topic, order[index])}`;
    }
  }

  drawOrder();
  const save = makeButton(settings.text("saveChanges"), () => correct(checksFor(field, order)));
  const controls = [make("div", { className: "list" }, ...buttons), make("div", {}, save)];
  const card = makeCard(settings, settings.text("question"), [...lines, settings.text("moveUp")], controls, links);
  return { card, unsaved: () => order.some((entry, index) => entry !== start[index]) && "unsavedChanges" };
}

/** Create the screen that turns a set's values on and off. Only those that the viewer changes become checks. */
function togglesScreen({ topic, field, saved, correct, lines, links }: Question, options: Json[]): Screen {
  const { name, value: recorded } = field;
  const { settings } = topic;
  const savedChanges = saved.map((check) => check.value);
  const changes = new Set(savedChanges);
  const wasThere = (value: Json) => Boolean(recorded?.includes(value));

  function toggle(value: Json) {
    if (!changes.delete(value)) changes.add(value);
    topic.onEdit();
  }

  function save() {
    const changed = options.filter((value) => changes.has(value));
    correct(changed.map((value) => ({ op: wasThere(value) ? "has_not" : "has", name, value })));
  }

  const choices = options.map((value) => ({
    text: valueText(topic, value),
    choose: () => toggle(value),
    isOn: () => wasThere(value) !== changes.has(value),
  }));
  const screen = choiceScreen(settings, settings.text("question"), lines, choices, links);
  screen.card.lastChild?.before(make("div", {}, makeButton(settings.text("saveChanges"), save)));
  const hasUnsaved = () => options.some((value) => changes.has(value) !== savedChanges.includes(value));
  screen.unsaved = () => hasUnsaved() && "unsavedChanges";
  return screen;
}
