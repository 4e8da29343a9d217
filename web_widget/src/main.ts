/**
 * Where the served script starts. docs/embedding.md is its manual, and widget.ts is the start for bundlers.
 *
 * A click reaches element.ts, which hands it to a conversation (conversation.ts). That sends a request through its
 * outbox (outbox.ts), and chooses the next screen (screens.ts) from the reply. Then the element draws it.
 *
 * After a change, run `npm --prefix web_widget run build` and commit the script that it writes.
 */

import { setServer } from "./api.js";
import { DemurButton } from "./element.js";

/**
 * Return the address that this script was loaded from.
 *
 * A module has no `currentScript`, and a classic script may not even mention `import.meta`. So a module finds its
 * address in a stack trace. Searching the page's script tags could find someone else's widget.js.
 */
function scriptUrl() {
  const script = document.currentScript as HTMLScriptElement | null;
  return script?.src ?? new Error().stack?.match(/https?:\S+/)?.[0] ?? "";
}

setServer(scriptUrl());
DemurButton.define();
