/** Helpers that build the widget's elements. Text always goes in as text, and never as markup. */

/**
 * Create an element with these properties and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Create a button. It ignores the second half of a double click, which would land on whatever the first half drew.
 * @param {string} text
 * @param {() => void} action
 */
export function makeButton(text, action, className = "") {
  return make("button", { className, onclick: (event) => event.detail < 2 && action() }, text);
}

/**
 * Put a label round a text field. The widget cancels its clicks, so the label has to pass on the focus itself.
 * @param {string} text
 * @param {HTMLInputElement} input
 */
export function makeLabel(text, input) {
  return make("label", { onclick: () => input.focus() }, text, input);
}

/**
 * Set an element's text if it differs, so that a screen reader does not announce the same text again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
