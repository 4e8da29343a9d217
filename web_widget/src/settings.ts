/** Reading a button's settings from its attributes and those of its ancestors. */

import type { StringName } from "./types.js";
import { STRINGS } from "./strings.js";

/** Return the value of the nearest such attribute, looking also beyond the page's own shadow roots. */
function inherited(element: Element | undefined, name: string): string | undefined {
  if (!element) return;
  const root = element.getRootNode() as ShadowRoot;
  return element.closest(`[${name}]`)?.getAttribute(name) ?? inherited(root.host, name);
}

/** One button's settings. They are read afresh each time, since the page may change them. */
export class Settings {
  constructor(private readonly element: Element) {}

  /** Return the button's own attribute, or else an ancestor's `data-demur-` attribute. */
  get(name: "ticket" | "labels" | "strings" | "ask") {
    return this.element.getAttribute(name) ?? inherited(this.element, `data-demur-${name}`);
  }

  /** The language of the built-in strings. */
  get language() {
    return /^es\b/i.test(inherited(this.element, "lang") ?? "") ? "es" : "en";
  }

  /** Return one of the widget's strings, with `value` in place of its `{}`. */
  text(name: StringName, value = "") {
    const [en, es] = STRINGS[name];
    const text = this.#customText("strings", name) ?? { en, es }[this.language];
    // Passing a function keeps `$&` and the like in the value as they are.
    return text.replace("{}", () => value);
  }

  /** Return the product's own words for a verdict, or for a field's name or value, if it has any. */
  label(name: string) {
    return this.#customText("labels", name);
  }

  /** Return the product's own wording from one of the JSON settings, if it has any. */
  #customText(setting: "labels" | "strings", name: string) {
    try {
      const text = JSON.parse(this.get(setting) ?? "{}")[name];
      if (typeof text === "string") return text;
    } catch (error) {
      console.error(`demur-button: ${setting}`, error);
    }
  }
}
