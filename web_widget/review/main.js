/**
 * Where the browser review starts. docs/browser-review.md is its manual.
 *
 * A key press becomes a click on the button that shows that key (keyboard.js). A button changes the session
 * (session.js), which puts requests in the outbox (outbox.js). Then the element draws everything again, from
 * screens/ and panels/.
 *
 * After a change, run `npm --prefix web_widget run build` and commit the script that it writes.
 */

import { DemurReview } from "./element.js";

// The API is beside this script, under whatever path a proxy or a product has put the server.
const script = /** @type {HTMLScriptElement} */ (document.currentScript);
DemurReview.server = new URL(".", script.src).href;
customElements.define("demur-review", DemurReview);
