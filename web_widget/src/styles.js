/**
 * The widget's stylesheet.
 *
 * Every default colour derives from the colour of the page's text, so that the widget follows the page's light
 * and dark themes and keeps its contrast.
 *
 * `span > button` is the trigger or "Try again", `span span` is the status, and `fieldset` is the card. A flex row
 * may squeeze the widget, so those buttons never wrap and the card has a minimum width.
 *
 * A toggle's box is given twice: the second form hides it from screen readers, and older browsers skip that one.
 * U+FE0E keeps a phone from drawing it as an emoji.
 */

export const STYLES = `
  * { box-sizing: border-box; margin: 0; min-width: 0 }
  :host > * {
    --line: color-mix(in srgb, currentColor 26%, transparent);
    --tint: color-mix(in srgb, currentColor 4%, transparent);
    font-size: max(.85em, 12px); font-weight: 400; text-transform: none;
    white-space: normal; overflow-wrap: normal; word-break: normal
  }

  button, input, fieldset { border: 1px solid; border-radius: var(--demur-radius, .5em); text-align: start }
  button, input { font: inherit; color: inherit; background: none; min-height: 2.3em; padding: .3em .8em }
  input { border-color: var(--demur-muted, currentColor) }
  button { cursor: pointer; border-color: var(--demur-accent, var(--line)) }
  button:hover { background: var(--tint); border-color: var(--demur-accent, currentColor) }
  :focus-visible { outline: 2px solid var(--demur-accent, currentColor); outline-offset: -1px }
  button:focus-visible { outline-offset: 2px }
  button.quiet {
    border: 0; padding: 0; min-height: 24px; min-width: 24px; background: none;
    text-decoration: underline dotted; text-underline-offset: .25em
  }
  button.quiet:hover { text-decoration-style: solid }
  .quiet, p { color: var(--demur-muted, inherit) }

  span > button { white-space: nowrap }
  span span:not(:empty) { margin-inline: .8em; font-weight: 600 }

  fieldset {
    display: grid; gap: .6em; min-width: min(13em, 60vw); max-width: 40em;
    margin: .4em 0 .6em; padding: .9em 1em; line-height: 1.4; overflow-wrap: anywhere;
    color: var(--demur-text, inherit); background: var(--demur-background, var(--tint)); border-color: var(--line)
  }
  legend { float: left; padding: 0; font-weight: 600 }
  label { display: grid; flex: 1 12em; gap: .4em }
  div { display: flex; flex-wrap: wrap; align-items: end; gap: .4em }
  div p { line-height: 2.3 }
  div:has(.quiet) { gap: 0 1.2em }
  .row, .list { max-height: 15.5em; overflow: auto; padding: 4px; margin: -4px }
  .list { display: grid; grid-auto-rows: max-content }
  .list button:not(:hover) { border-color: var(--line) }
  [aria-pressed]::before { content: "☐ "; content: "☐ " / "" }
  [aria-pressed=true]::before { content: "☑\uFE0E "; content: "☑\uFE0E " / "" }

  @media (pointer: coarse) { button, input, button.quiet { min-height: 40px } }
  @media print { :host > * { display: none } }
`;
