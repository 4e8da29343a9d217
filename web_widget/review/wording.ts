/** Putting values, checks and answers into the review's words. */

import { isSelecting, namedForm } from "../src/checks.js";
import { asFile, isNested, valueText } from "./json.js";
import { language, text } from "./strings.js";
import type { Item } from "./item.js";
import type { Answer, Check, Json } from "./types.js";

export { language, text };

/** Start a phrase with a capital, so that it can stand alone. None starts with users' own words. */
export function capitalized(phrase: string) {
  return phrase.charAt(0).toUpperCase() + phrase.slice(1);
}

/** Name one of an item's verdicts. A selection's two are Demur's own words, so they are translated. */
export function verdictName(item: Item, verdict: Json) {
  if (verdict === null) return text.unjudged;
  if (!isSelecting(item.verdict)) return valueText(verdict);
  return verdict === "include" ? text.included : text.omitted;
}

/** Name a frozen file by its type and size, as in "PDF, 3.2 MB". */
export function fileName(value: string) {
  const { type = "", bytes = 0 } = asFile(value) ?? {};
  let name = type;
  if (type === "application/pdf") name = "PDF";
  if (type.startsWith("image/")) name = text.image(type.split(/[/+]/)[1].toUpperCase());
  const [size, unit] = bytes < 1e6 ? [Math.ceil(bytes / 1e3), "kB"] : [bytes / 1e6, "MB"];
  return `${name}, ${size.toLocaleString(language, { maximumFractionDigits: 1 })} ${unit}`;
}

/** Write a value on one line for a person, as in "(sku: A-1, count: 2), (sku: B-7, count: 1)". */
export function fieldText(value: Json): string {
  if (asFile(value)) return fileName(value);
  if (!isNested(value)) return valueText(value ?? "") || text.noValue;
  const innerText = (inner: Json) => (isNested(inner) ? `(${fieldText(inner)})` : fieldText(inner));
  const parts = Array.isArray(value)
    ? value.map(innerText)
    : Object.entries(value).map(([name, inner]) => `${name}: ${innerText(inner)}`);
  return parts.join(", ") || text.noValue;
}

/** Word what one check asks for, as in "it should be skip". */
export function claim(item: Item, stored: Check): string {
  const check = namedForm(stored);
  const { op, name = "" } = check;
  const isWhole = name === item.verdict?.name || name === "prose";
  const subject = isWhole ? text.claims.it : text.claims.theField(name);
  switch (op) {
    case "field":
    case "at_most":
    case "at_least":
      if (isWhole && isSelecting(item.verdict)) return check.is === "include" ? text.claims.include : text.claims.omit;
      return subject + text.claims[op](fieldText(check.is));
    case "has":
    case "has_not":
      return text.claims[op](name, fieldText(check.value));
    case "must":
    case "must_not":
      return subject + text.claims[op](check.any?.map((phrase) => text.quoted(phrase)).join(text.or));
    case "before": {
      const other = item.decision.selection.find((selected) => selected.item === check.other);
      return text.claims.before(other?.title ?? check.other);
    }
    case "called":
    case "not_called":
      return text.claims[op](check.tool) + (check.with ? text.claims.with(fieldText(check.with)) : "");
    default:
      return fieldText(check);
  }
}

/** Word a disagreement or a report. One without checks is a viewer's note alone. */
export function claims(item: Item, checks: Check[]) {
  return checks.map((check) => claim(item, check)).join("; ") || text.claims.note;
}

/** Word what agreeing with an item asserts. */
export function agreement({ verdict }: Item) {
  if (!verdict || verdict.value === null || isSelecting(verdict)) return text.modelWasRight;
  return text.verdictWasRight(verdict.value);
}

/** Describe any answer. */
export function describe(item: Item, answer: Answer) {
  if (answer.answer === "deferred") return text.outcomes.deferred;
  let words = answer.answer === "agreed" ? agreement(item) : claims(item, answer.checks ?? []);
  if (answer.fault === "rule") words += ` (${text.ruleAtFault})`;
  if (answer.ruling) words += ` (${text.finalAnswer})`;
  return words;
}

/** Say in a few words why an item is asked about. */
export function whyAsked({ queued }: Item) {
  const viewers = queued.reports.reduce((sum, report) => sum + report.count, 0);
  if (queued.why === "reported" && queued.reported_since) return text.reportedSince;
  if (queued.why === "reported" && viewers) return text.reportedBy(viewers);
  if (queued.rule_change && queued.why !== "contested") return text.ruleHasChanged;
  return text.reasons[queued.because ?? queued.why] ?? text.reasons.shown;
}
