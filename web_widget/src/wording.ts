/** Putting verdicts, values and answers into the viewer's words. */

import type { Answer, Check, NamedValue, StringName, Topic } from "./types.js";
import { isSelecting, namedForm } from "./checks.js";

/** Whatever follows the first 80 characters. */
const EXCESS = /(?<=^.{80}).+/su;

/** The string that words each op. `field` needs none. */
const CHECK_STRINGS: Record<string, StringName | undefined> = {
  at_most: "atMost",
  at_least: "atLeast",
  has: "add",
  has_not: "remove",
};

/** Write a verdict, or a field's name or value, as the product's `labels` have it. */
export function valueText(topic: Topic, value: unknown): string {
  if (Array.isArray(value)) return value.map((element) => valueText(topic, element)).join(", ") || "—";
  const text = value && typeof value === "object" ? JSON.stringify(value) : `${value ?? "—"}`;
  const label = topic.settings.label(text);
  // A selection's two verdicts, include and omit, are also the names of strings.
  if (isSelecting(topic.verdict)) return label ?? topic.settings.text(text as StringName);
  return label ?? text;
}

/** Write a field with its value, such as "team: billing". A long value is cut short. */
export function fieldText(topic: Topic, { name, value }: NamedValue) {
  return `${valueText(topic, name)}: ${valueText(topic, value).replace(EXCESS, "…")}`;
}

/** Write a value with what an op asks of it, such as "at most 2". */
export function boundText(topic: Topic, op: string, value: unknown) {
  const stringName = CHECK_STRINGS[op];
  return stringName ? topic.settings.text(stringName, valueText(topic, value)) : valueText(topic, value);
}

/** Write one check. A verdict needs no name. */
function checkText(topic: Topic, check: Check) {
  const { op, name, is, value, any } = namedForm(check);
  const text = boundText(topic, op, is ?? value ?? any);
  return topic.verdict ? text : `${valueText(topic, name)}: ${text}`;
}

/** Write what a disagreement asks for, such as "skip" or "at most 2". */
export function claimText(topic: Topic, { expected, before, checks }: Partial<Answer>) {
  const { settings, view } = topic;
  if (expected) return valueText(topic, expected);
  if (before) {
    const other = view.items.find((candidate) => candidate.item === before);
    return `${settings.text("before").replace("…", "")} “${other?.title}”`;
  }
  return checks?.map((check) => checkText(topic, check)).join("; ") || settings.text("wrong");
}
