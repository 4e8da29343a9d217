/** The help: what the answers mean, and the switches for the keys and the language. */

import { button, make, scrollBox } from "../dom.js";
import { drawPairs } from "../screens/values.js";
import { setLanguage, text } from "../strings/index.js";
import { prompt } from "./parts.js";

/** @import { Review } from "../review.js" */
/** @import { Session } from "../session.js" */
/** @import { Panel } from "../types.js" */

/**
 * @param {Review} review
 * @param {Session} session
 * @returns {Panel}
 */
export function helpPanel(review, session) {
  const toggleKeys = () => (review.lettersAreOn = !review.lettersAreOn);
  return () => {
    const meanings = drawPairs(text.meanings.map(([name, meaning]) => [name, make("p", "", meaning)]));
    const keys = button(text.useKeys, toggleKeys, { look: "quiet wide", pressed: review.lettersAreOn });
    const tools = [keys, languageButton("quiet narrow")];
    return prompt(session, text.helpTitle, [scrollBox("help", text.help, meanings)], tools);
  };
}

/**
 * Create the button that switches to the other language.
 * @param {string} look
 */
export function languageButton(look) {
  const element = button(text.otherLanguageName, () => setLanguage(text.otherLanguage), { look });
  element.lang = text.otherLanguage;
  return element;
}
