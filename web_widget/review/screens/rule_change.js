/** Draws what has changed in the rule since an item was judged, sentence by sentence. */

import { make } from "../dom.js";
import { text } from "../strings/index.js";

/** @import { RuleChange } from "../types.js" */

/** A prompt is often one long line, which a comparison of lines would only repeat. */
const BETWEEN_SENTENCES = /\n|(?<=\D[.!?])\s|(?<=[。！？])/;

/**
 * Draw the sentences that were removed, and those that were added.
 * @param {RuleChange} change
 */
export function drawRuleChange(change) {
  const oldSentences = sentencesOf(change.old);
  const newSentences = sentencesOf(change.new);
  const removed = [...oldSentences].filter((sentence) => !newSentences.has(sentence));
  const added = [...newSentences].filter((sentence) => !oldSentences.has(sentence));
  if (!removed.length && !added.length) return [make("p", "", text.sameSentences)];
  return [...drawSentences("del", text.ruleRemoved, removed), ...drawSentences("ins", text.ruleAdded, added)];
}

/** @param {string} rule */
function sentencesOf(rule) {
  const sentences = rule.split(BETWEEN_SENTENCES).map((part) => part.trim().replace(/\s+/g, " "));
  return new Set(sentences.filter(Boolean));
}

/**
 * @param {"del" | "ins"} tag
 * @param {string} label
 * @param {string[]} sentences
 */
function drawSentences(tag, label, sentences) {
  if (!sentences.length) return [];
  return [make("p", "remarks", label), ...sentences.map((sentence) => make(tag, { dir: "auto" }, sentence))];
}
