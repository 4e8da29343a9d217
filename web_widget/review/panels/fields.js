/** The question for fields and tags. Corrections gather in the item's draft, and are saved together. */

import { button, choiceKeys, digitKeys, make } from "../dom.js";
import { isNested, parseTyped, same, typeOf, valueText } from "../json.js";
import { text } from "../strings/index.js";
import { capitalized, fieldText } from "../wording.js";
import { choices, prompt, TextForm } from "./parts.js";

/** @import { Item } from "../item.js" */
/** @import { Session } from "../session.js" */
/** @import { Check, FieldSpec, Json, Panel } from "../types.js" */

/** @type {(values: Json[], value: Json) => boolean} */
const contains = (values, value) => values.some((other) => same(other, value));

/**
 * Draw a button for each field, with its value and any correction.
 * @param {Session} session
 */
export function drawFields(session) {
  const item = session.current;
  const buttons = Object.entries(item.decision.fields ?? {}).map(([name, field], index) => {
    const recorded = fieldText(item.fieldValue(name));
    const isChanged = checksOn(item, name).length > 0;
    const corrected = fieldText(draftValue(item, name));
    const correction = make("span", "", make("s", "", recorded), " → ", make("b", "", corrected));
    return button(name, () => session.open(fieldPanel(session, name, field)), {
      keys: digitKeys(index),
      detail: isChanged ? correction : recorded,
      look: isChanged ? "changed" : "",
    });
  });
  return choices(buttons, "fields");
}

/**
 * @param {Item} item
 * @param {string} name
 */
function checksOn(item, name) {
  return item.draftChecks.filter((check) => "name" in check && check.name === name);
}

/**
 * Return a field's value with the draft's corrections.
 * @param {Item} item
 * @param {string} name
 * @returns {Json}
 */
function draftValue(item, name) {
  let value = item.fieldValue(name);
  for (const check of checksOn(item, name)) {
    if (check.op === "field") value = check.is;
    if (check.op === "has") value = [...(value ?? []), check.value];
    if (check.op === "has_not") value = value.filter((/** @type {Json} */ other) => !same(other, check.value));
  }
  return value;
}

/**
 * Replace the draft's checks on one field.
 * @param {Item} item
 * @param {string} name
 * @param {Check[]} checks
 */
function setChecks(item, name, checks) {
  const old = checksOn(item, name);
  item.draftChecks = [...item.draftChecks.filter((check) => !old.includes(check)), ...checks];
}

/**
 * Ask for the right value of one field.
 * @param {Session} session
 * @param {string} name
 * @param {FieldSpec} field
 * @returns {Panel}
 */
function fieldPanel(session, name, field) {
  if (field.many) return tagsPanel(session, name, field);
  const item = session.current;
  const recorded = item.fieldValue(name);
  const type = typeOf(field, recorded);
  const choose = (/** @type {Json} */ value) => {
    const isSameDecimal = type === "decimal" && value && recorded && Number(value) === Number(recorded);
    setChecks(item, name, same(value, recorded) || isSameDecimal ? [] : [{ op: "field", name, is: value }]);
    session.back();
  };

  const values = field.choices ?? (type === "boolean" ? [true, false] : null);
  const keys = choiceKeys(values?.map(valueText) ?? []);
  const form = valueForm(type, text.set, choose, draftValue(item, name));
  return () => {
    const buttons = values?.map((value, index) => {
      const asModels = same(value, recorded) && { detail: text.asModelSaid, look: "models" };
      return button(valueText(value), () => choose(value), { keys: keys[index], ...asModels });
    });
    const isZeroFree = values && !keys.flat().includes("0");
    const clear = button(text.shouldBeEmpty, () => choose(null), { keys: isZeroFree ? ["0"] : [], look: "quiet" });
    return prompt(session, text.askField(name), [buttons ? choices(buttons) : form.draw()], [clear]);
  };
}

/**
 * Ask which values a list should have. Only those that are added or removed become checks.
 * @param {Session} session
 * @param {string} name
 * @param {FieldSpec} field
 * @returns {Panel}
 */
function tagsPanel(session, name, field) {
  const item = session.current;
  /** @type {Json[]} */
  const recorded = item.fieldValue(name) ?? [];
  /** @type {() => Json[]} */
  const chosen = () => draftValue(item, name) ?? [];
  const setTags = (/** @type {Json[]} */ tags) => {
    /** @type {Check[]} */
    const checks = [];
    for (const value of tags) if (!contains(recorded, value)) checks.push({ op: "has", name, value });
    for (const value of recorded) if (!contains(tags, value)) checks.push({ op: "has_not", name, value });
    setChecks(item, name, checks);
  };
  const add = (/** @type {Json} */ value) => {
    if (value !== null && !contains(chosen(), value)) setTags([...chosen(), value]);
  };
  const remove = (/** @type {Json} */ value) => setTags(chosen().filter((other) => !same(other, value)));

  const form = valueForm(typeOf(field, recorded[0] ?? ""), text.add, (value) => {
    add(value);
    form.input.value = "";
  });
  form.input.className = ""; // The focus starts outside it, where digits switch tags.
  return () => {
    const offered = field.choices ?? [...recorded, ...chosen().filter((value) => !contains(recorded, value))];
    const keys = choiceKeys(offered.map(valueText));
    const buttons = offered.map((value, index) => {
      const pressed = contains(chosen(), value);
      const toggle = pressed ? remove : add;
      return button(fieldText(value), () => toggle(value), { keys: keys[index], pressed });
    });
    const done = button(text.doneEditing, () => session.back(), { keys: ["Enter"], look: "primary" });
    return prompt(session, text.askTags(name), [choices(buttons, "tags"), !field.choices && form.draw()], [done]);
  };
}

/**
 * Create the form in which a value of one type is typed.
 * @param {ReturnType<typeof typeOf>} type
 * @param {string} submitLabel
 * @param {(value: Json) => void} accept
 * @param {Json} initial The value that it starts with, if any.
 */
function valueForm(type, submitLabel, accept, initial = null) {
  const initialText = isNested(initial) ? JSON.stringify(initial, null, 2) : valueText(initial ?? "");
  const submit = (/** @type {string} */ typed) => {
    // A text field changes line ends, and reading it trims spaces. Neither is the reviewer's correction.
    if (typed === initialText.replace(/\r\n?/g, "\n")) return accept(initial);
    const value = parseTyped(typed, type);
    if (value === undefined) return text.notOfType(text.types[type]);
    accept(value);
  };
  const form = new TextForm(capitalized(text.types[type]), submitLabel, submit, /[\r\n]/.test(initialText));
  form.input.value = initialText;
  form.input.select();
  return form;
}
