/** What each key does, and which keys the page may see. */

import type { Conversation } from "./conversation.js";

/** Safari ends a composition before its last key arrives, and marks that key only by this code. */
const COMPOSITION_KEY_CODE = 229;

/** Handle a key event, from anywhere on the page, for one button. */
export function handleKey(event: KeyboardEvent, root: ShadowRoot, conversation: Conversation | undefined) {
  const { key } = event;
  const focused = root.activeElement;
  const isPress = event.type === "keydown" && !event.isComposing && event.keyCode !== COMPOSITION_KEY_CODE;
  if (!conversation?.isOpen) {
    // These two press the button, and must not also set off a shortcut of the page's.
    if (focused && (key === "Enter" || key === " ")) event.stopImmediatePropagation();
    return;
  }
  // Escape closes the widget wherever the focus is.
  if (isPress && key === "Escape") conversation.close();
  if (!focused) return;

  // A Tab that leaves the widget is the page's business. Every other key is kept from the page.
  const buttons = [...root.querySelectorAll("button:not([hidden])")];
  if (key === "Tab" && focused === buttons.at(event.shiftKey ? 0 : -1)) return;
  event.stopImmediatePropagation();
  // In a <summary>, the browser would take these for a press of that, and move the focus there.
  const isActivation = key === (event.type === "keyup" ? " " : "Enter");
  if (isActivation && !focused.matches("button") && !event.isComposing) event.preventDefault();
  if (!isPress) return;
  // Otherwise it would also close a dialog round the widget.
  if (key === "Escape") event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;

  const { input, defer, save } = conversation.screen ?? {};
  if (focused === input) {
    if (key === "Enter") save?.();
  } else if (input) {
    // The browser types the character wherever the focus now is.
    if (/^\S$/.test(key)) input.focus();
  } else if (key === "d") {
    defer?.();
  }
}
