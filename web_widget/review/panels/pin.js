/** The prompts that keep an item which the model got right as a case. */

import { button, digitKeys, make } from "../dom.js";
import { text } from "../strings/index.js";
import { choices, prompt, TextForm } from "./parts.js";
import { drawWordChecks } from "./words.js";

/** @import { Session } from "../session.js" */
/** @import { Check, Panel } from "../types.js" */

const UNNAMED_SHAPE = "agreed";
const SHAPE_CHARS = 255;

/**
 * Ask what the pin stands for.
 * @param {Session} session
 * @returns {Panel}
 */
export function pinPanel(session) {
  const item = session.current;
  const pin = (/** @type {string} */ shape) => {
    if (item.decision.kind === "text") session.open(keptWordsPanel(session, shape));
    else session.pin({ shape });
  };
  const form = new TextForm(text.ownShape, text.pin, (typed) => {
    if (!typed.trim()) return text.needsName;
    pin(typed.trim());
  });
  form.input.className = ""; // The focus starts outside it, where digits choose a shape.
  form.input.maxLength = SHAPE_CHARS;
  return () => {
    const shapes = Object.entries(text.shapes).map(([shape, [label, detail]], index) => {
      return button(label, () => pin(shape), { keys: digitKeys(index), detail });
    });
    const tools = [
      item.state.pin && button(text.removePin, () => session.unpin(), { keys: ["0"], look: "quiet" }),
      button(text.pinUnnamed, () => pin(UNNAMED_SHAPE), { keys: ["Enter"], look: "primary" }),
    ];
    const content = [make("p", "remarks", text.aboutPins), choices(shapes, "fields"), form.draw()];
    return prompt(session, text.askShape, content, tools);
  };
}

/**
 * Ask which words a pinned reply must keep, since prose is never repeated exactly.
 * @param {Session} session
 * @param {string} shape
 * @returns {Panel}
 */
function keptWordsPanel(session, shape) {
  /** @type {{draftChecks: Check[]}} */
  const draft = { draftChecks: [] };
  const pin = () => session.pin({ shape, checks: draft.draftChecks });
  return () => {
    const save = button(text.pin, pin, { keys: ["s"], look: "primary" });
    return prompt(session, text.askKeptWords, [drawWordChecks(session, draft, true)], [save]);
  };
}
