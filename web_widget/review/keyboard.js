/**
 * The keys. Each presses the button that shows it, so a key can do nothing that a click cannot.
 *
 * They act only while the review has the focus, and never in a text field.
 */

/**
 * Handle a key press.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} root
 * @param {boolean} lettersAreOn Whether single characters are shortcuts. Speech input can type them by accident.
 */
export function pressKey(event, root, lettersAreOn) {
  const { key } = event;
  const target = /** @type {HTMLElement} */ (event.target);
  const isShortcutOfBrowser = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isShortcutOfBrowser || event.isComposing) return;
  if (key === "Enter" && event.repeat) return event.preventDefault();
  if (target.matches("input, textarea") && key !== "Escape") return;
  if (target.matches("button, a, summary") && key === "Enter") return;
  if (key.length === 1 && !lettersAreOn) return;

  const controls = [...root.querySelectorAll(/** @type {"button"} */ ("[data-keys]"))];
  const control = controls.find((candidate) => candidate.dataset.keys?.split(" ").includes(key));
  const search = root.querySelector(/** @type {"input"} */ ("input[type=search]"));
  if (control) {
    event.preventDefault();
    if (!event.repeat || control.hasAttribute("data-repeats")) control.click();
  } else if (search && startsSearch(key, search)) {
    search.focus(); // The browser types the key there.
    if (key === "/") event.preventDefault();
  }
}

/**
 * Return whether a key that presses no button starts a search.
 *
 * In the rule question a letter never does, since some letters answer there. Otherwise typing "billing" would
 * search, and would teach the reviewer to type "abuse", which agrees.
 * @param {string} key
 * @param {HTMLElement} search
 */
function startsSearch(key, search) {
  if (/^[\p{N}/-]$/u.test(key)) return true;
  return /^\p{L}$/u.test(key) && !search.closest(".question");
}
