/** `demur/widget`: the widget as a module, for a page that bundles its scripts. docs/javascript.md is its manual. */

import { setServer } from "./api.js";
import { DemurButton } from "./element.js";

export function defineWidget(options: { server: string }) {
  if (typeof options?.server !== "string") {
    throw new TypeError('defineWidget needs the address of Demur, as in { server: "https://demur.example" }.');
  }
  // A server that renders the page has no elements to define.
  if (!globalThis.customElements) return;
  setServer(new URL(options.server.replace(/\/?$/, "/"), location.href).href);
  DemurButton.define();
}
