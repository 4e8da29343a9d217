/** Puts answers and checks into words. A new op needs a branch in `claim`, and no more. */

import { isNested, valueText } from "./json.js";
import { text } from "./strings/index.js";

/** @import { Item } from "./item.js" */
/** @import { Answer, Check, Json } from "./types.js" */

/**
 * Start a phrase with a capital, so that it can stand alone. None starts with users' own words.
 * @param {string} phrase
 */
export function capitalized(phrase) {
  return phrase.charAt(0).toUpperCase() + phrase.slice(1);
}

/**
 * Name a verdict. A selection's two are Demur's own words, so they are translated.
 * @param {Item} item
 * @param {string | null} verdict
 */
export function verdictName(item, verdict) {
  if (verdict === null) return text.unjudged;
  if (item.decision.kind !== "selection") return verdict;
  return verdict === "include" ? text.included : text.omitted;
}

/**
 * Write a field's value on one line for a person, as in "(sku: A-1, count: 2), (sku: B-7, count: 1)".
 * @param {Json} value
 * @returns {string}
 */
export function fieldText(value) {
  if (!isNested(value)) return valueText(value ?? "") || text.noValue;
  const innerText = (/** @type {Json} */ inner) => (isNested(inner) ? `(${fieldText(inner)})` : fieldText(inner));
  const parts = Array.isArray(value)
    ? value.map(innerText)
    : Object.entries(value).map(([name, inner]) => `${name}: ${innerText(inner)}`);
  return parts.join(", ") || text.noValue;
}

/**
 * Word what one check asks for, as in "it should be skip".
 * @param {Item} item
 * @param {Check} check
 * @returns {string}
 */
export function claim(item, check) {
  switch (check.op) {
    case "verdict":
    case "at_most":
    case "at_least":
      return text.claims[check.op](check.is);
    case "include":
    case "omit":
      return text.claims[check.op];
    case "before": {
      const other = item.decision.selection.find((selected) => selected.item === check.other);
      return text.claims.before(other?.title ?? check.other);
    }
    case "field":
      return text.claims.field(check.name, fieldText(check.is));
    case "has":
    case "has_not":
      return text.claims[check.op](check.name, fieldText(check.value));
    case "must":
    case "must_not":
      return text.claims[check.op](check.any.map(text.quoted).join(text.or));
  }
}

/**
 * Word a disagreement or a report. One without checks is a viewer's note alone.
 * @param {Item} item
 * @param {Check[]} checks
 */
export function claims(item, checks) {
  return checks.map((check) => claim(item, check)).join("; ") || text.claims.note;
}

/**
 * Word what agreeing with an item asserts.
 * @param {Item} item
 */
export function agreement(item) {
  const { verdict } = item.queued;
  if (item.decision.kind === "verdict" && verdict !== null) return text.verdictWasRight(verdict);
  return text.modelWasRight;
}

/**
 * Describe any answer.
 * @param {Item} item
 * @param {Answer} answer
 */
export function describe(item, answer) {
  if (answer.answer === "deferred") return text.outcomes.deferred;
  let words = answer.answer === "agreed" ? agreement(item) : claims(item, answer.checks ?? []);
  if (answer.fault === "rule") words += ` (${text.ruleAtFault})`;
  if (answer.ruling) words += ` (${text.ruling})`;
  return words;
}

/**
 * Return the sentence to show once the server has taken an agreement or a disagreement.
 * @param {Item} item
 * @param {Answer} answer
 */
export function confirmation(item, answer) {
  if (answer.answer === "disagreed") return text.savedCase(describe(item, answer));
  if (item.queued.reports.length) return text.savedRejection(agreement(item));
  return text.savedAgreement(agreement(item));
}

/**
 * Say in a few words why an item is asked about.
 * @param {Item} item
 */
export function whyAsked({ queued }) {
  const viewers = queued.reports.reduce((sum, report) => sum + report.count, 0);
  if (queued.why === "reported" && queued.reported_since) return text.reportedSince;
  if (queued.why === "reported" && viewers) return text.reportedBy(viewers);
  if (queued.rule_change && queued.why !== "contested") return text.ruleHasChanged;
  return text.reasons[queued.because ?? queued.why] ?? text.reasons.shown;
}
