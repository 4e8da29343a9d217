/** Putting verdicts, fields and answers into the viewer's words. */

/** @import { Answer, Check, StringName, Topic } from "./types.js" */

/** Whatever follows the first 80 characters. */
const EXCESS = /(?<=^.{80}).+/su;

/**
 * The string that words each op. `field` needs none.
 * @type {Record<string, StringName | undefined>}
 */
const CHECK_STRINGS = { at_most: "atMost", at_least: "atLeast", has: "add", has_not: "remove" };

/**
 * Write a field's name or value, as the product's `labels` have it.
 * @param {Topic} topic
 * @param {unknown} value
 * @returns {string}
 */
export function valueText(topic, value) {
  if (Array.isArray(value)) return value.map((element) => valueText(topic, element)).join(", ") || "—";
  let text = value ?? "—";
  if (typeof text !== "string") text = JSON.stringify(text);
  return topic.settings.label(topic.view, `${text}`);
}

/**
 * Write a field with a value, such as "team: billing". A long value is cut short.
 * @param {Topic} topic
 * @param {string | undefined} name
 * @param {unknown} value
 */
export function fieldText(topic, name, value) {
  return `${valueText(topic, name)}: ${valueText(topic, value).replace(EXCESS, "…")}`;
}

/**
 * Write one check. The sorts that the widget never sends have no words.
 * @param {Topic} topic
 * @param {Check} check
 */
function checkText(topic, { op, name, is, value }) {
  const stringName = CHECK_STRINGS[op];
  if (!stringName && !name) return "";
  let text = valueText(topic, is ?? value);
  if (stringName) text = topic.settings.text(stringName, text);
  return name ? `${valueText(topic, name)}: ${text}` : text;
}

/**
 * Write what a disagreement asks for, such as "skip" or "at most 2".
 * @param {Topic} topic
 * @param {Partial<Answer>} answer
 */
export function claimText(topic, { expected, before, checks }) {
  const { settings, view } = topic;
  if (expected) return settings.label(view, expected);
  if (before) {
    const other = view.items.find((candidate) => candidate.item === before);
    return `${settings.text("before").replace("…", "")} “${other?.title}”`;
  }
  return checks?.map((check) => checkText(topic, check)).join("; ") || settings.text("wrong");
}
