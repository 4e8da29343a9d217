/** The review's words, in the language that has been chosen. */

import { ENGLISH } from "./en.js";
import { SPANISH } from "./es.js";

export let text = ENGLISH;

/**
 * Choose the language by a tag such as "es-MX". Any other than Spanish gives English.
 * @param {string} tag
 */
export function setLanguage(tag) {
  text = /^es\b/i.test(tag) ? SPANISH : ENGLISH;
}
