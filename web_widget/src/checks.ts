/** What the widget and the browser review both know about checks and named values. */

import type { Check, NamedValue } from "./types.js";

/** Return a stored check in the form that front ends send, in which it names the value that it is about. */
export function namedForm(check: Check): Check {
  const { op } = check;
  const named = { ...check };
  delete named.item;
  if (op === "include" || op === "omit") return { op: "field", name: "verdict", is: op };
  if (op === "verdict") return { op: "field", name: "verdict", is: check.is };
  if (op === "at_most" || op === "at_least") named.name ??= "verdict";
  if (op === "must" || op === "must_not") named.name ??= "prose";
  return named;
}

/**
 * Return the check that choosing another value makes. On a scale it is a bound, on the side away from the model's
 * value: someone who gives a 2 in place of a 5 would not object to a 1.
 */
export function checkForChoice({ name, type, choices = [], value }: NamedValue, chosen: unknown): Check {
  const step = choices.indexOf(chosen) - choices.indexOf(value);
  if (type !== "scale" || value === null) return { op: "field", name, is: chosen };
  return { op: step < 0 ? "at_most" : "at_least", name, is: chosen };
}

/** Return an item's verdict, if that is all that the model says about it. One choice then answers the question. */
export function verdictAmong([first, second]: NamedValue[]) {
  return !second && first?.name === "verdict" && first.choices ? first : undefined;
}

/** Return whether a verdict only says if the item was selected. Its two choices are then Demur's own words. */
export function isSelecting(verdict: NamedValue | undefined) {
  return `${verdict?.choices}` === "include,omit";
}
