/** The screens on which a viewer corrects an item's fields, or says in a note what is wrong. */

/** @import { Check, Correction, Links, Screen, Topic, Value } from "./types.js" */
import { choiceScreen, noteScreen } from "./cards.js";
import { make, makeButton } from "./dom.js";
import { fieldText, valueText } from "./wording.js";

/**
 * Send a disagreement. The server takes no empty list of checks, and so a note alone goes without one.
 * @param {Topic} topic
 * @param {Check[]} checks
 * @param {string} note
 */
function disagree(topic, checks, note) {
  topic.send({ answer: "disagreed", ...(checks.length && { checks }), ...(note && { note }) });
}

/**
 * Return the model's value for a field. An absent one is undefined, even if its name is "constructor".
 * @param {Topic} topic
 * @param {string} name
 */
function recordedValue(topic, name) {
  return new Map(Object.entries(topic.item.output_fields ?? {})).get(name);
}

/**
 * Create the screen that asks for a note on what is wrong.
 * @param {Topic} topic
 * @param {Correction} earlier What the viewer has said already, which the note adds to.
 * @param {Links} links
 * @param {string} [name] The field that the note is about. The note starts with it, for the reviewer.
 * @returns {Screen}
 */
export function describeScreen(topic, earlier, links, name) {
  const { settings } = topic;
  const lines = [...topic.lines];
  if (name) lines.push(fieldText(topic, name, recordedValue(topic, name)));

  function draft() {
    let text = screen.input?.value.trimStart();
    if (text && name) text = `${name}: ${text}`;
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

/**
 * Create the screen that asks which field is wrong. Where there is only one, it asks about that one.
 * @param {Topic} topic
 * @param {Correction} earlier
 * @param {Links} links
 * @returns {Screen}
 */
export function fieldsScreen(topic, earlier, links) {
  const { settings, view } = topic;
  const names = Object.keys(view.fields ?? {});
  const other = () => topic.descend((back) => describeScreen(topic, earlier, { back }));
  if (names.length === 1) return fieldScreen(topic, earlier, { other, ...links }, names[0]);
  const choices = names.map((name) => ({
    text: fieldText(topic, name, recordedValue(topic, name)),
    choose: () => topic.descend((back) => fieldScreen(topic, earlier, { back }, name)),
  }));
  return choiceScreen(settings, settings.text("problem"), topic.lines, choices, { other, ...links }, "list");
}

/**
 * Create the screen that corrects one field: by a choice, by toggles, or else by a note.
 * @param {Topic} topic
 * @param {Correction} earlier
 * @param {Links} links
 * @param {string} name
 * @returns {Screen}
 */
function fieldScreen(topic, earlier, links, name) {
  const { settings, view } = topic;
  const field = view.fields?.[name] ?? {};
  let values = field.choices;
  if (field.type === "boolean") values ??= [true, false];
  if (!values) return describeScreen(topic, earlier, links, name);
  if (field.many) return togglesScreen(topic, earlier, links, name, values);

  const recorded = recordedValue(topic, name);
  const otherChecks = earlier.checks.filter((check) => check.name !== name);
  const choices = values.filter((value) => value !== recorded).map((value) => ({
    text: valueText(topic, value),
    choose: () => disagree(topic, [...otherChecks, { op: "field", name, is: value }], earlier.note),
  }));
  const lines = [...topic.lines, fieldText(topic, name, recorded)];
  return choiceScreen(settings, settings.text("question"), lines, choices, links);
}

/**
 * Create the screen that turns a list's values on and off. Only those that the viewer changes become checks.
 * @param {Topic} topic
 * @param {Correction} earlier
 * @param {Links} links
 * @param {string} name
 * @param {Value[]} values
 * @returns {Screen}
 */
function togglesScreen(topic, earlier, links, name, values) {
  const { settings } = topic;
  const recorded = /** @type {unknown[]} */ (recordedValue(topic, name) ?? []);
  const otherChecks = earlier.checks.filter((check) => check.name !== name);
  const savedChanges = earlier.checks.filter((check) => check.name === name).map((check) => check.value);
  const changes = new Set(savedChanges);

  /** @param {Value} value */
  function toggle(value) {
    if (!changes.delete(value)) changes.add(value);
    topic.onEdit();
  }

  function save() {
    const checks = [...otherChecks];
    for (const value of values) {
      if (changes.has(value)) checks.push({ op: recorded.includes(value) ? "has_not" : "has", name, value });
    }
    disagree(topic, checks, earlier.note);
  }

  const choices = values.map((value) => ({
    text: valueText(topic, value),
    choose: () => toggle(value),
    isOn: () => recorded.includes(value) !== changes.has(value),
  }));
  const lines = [...topic.lines, fieldText(topic, name, recorded)];
  const screen = choiceScreen(settings, settings.text("question"), lines, choices, links);
  screen.card.lastChild?.before(make("div", {}, makeButton(settings.text("saveChanges"), save)));
  const hasUnsaved = () => values.some((value) => changes.has(value) !== savedChanges.includes(value));
  screen.unsaved = () => hasUnsaved() && "unsavedChanges";
  return screen;
}
