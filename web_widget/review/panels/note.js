/** The prompt for a note. */

import { button, make } from "../dom.js";
import { text } from "../strings/index.js";
import { onEnter, prompt } from "./parts.js";

/** @import { Session } from "../session.js" */
/** @import { Panel } from "../types.js" */

const NOTE_CHARS = 4000;

/**
 * @param {Session} session
 * @returns {Panel}
 */
export function notePanel(session) {
  const field = make("textarea", { value: session.current.note ?? "", rows: 3, maxLength: NOTE_CHARS, dir: "auto" });
  const keep = () => {
    session.writeNote(field.value);
    session.back();
  };
  return () => {
    const keepButton = button(text.keepNote, keep, { keys: ["Enter"], look: "primary" });
    onEnter(field, () => keepButton.click());
    return prompt(session, text.yourNote, [make("label", "", text.noteLabel, field)], [keepButton]);
  };
}
