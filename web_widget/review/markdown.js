/**
 * Renders users' Markdown. It can neither run anything nor cause a request.
 *
 * The library only parses. Elements are made here from its tokens, so no HTML is ever parsed: raw HTML stays
 * text, an image becomes a link to it, and only http and https addresses are links.
 */

import MarkdownIt from "markdown-it";

/** @import { Token } from "markdown-it" */

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = isWebAddress;

/**
 * Return whether a value is an http or https address.
 * @param {unknown} value
 * @returns {value is string}
 */
export function isWebAddress(value) {
  return typeof value === "string" && /^https?:\/\/\S+$/i.test(value);
}

/**
 * Render Markdown as an element.
 * @param {string} source
 */
export function renderMarkdown(source) {
  const root = make("div", { className: "markdown", dir: "auto" });
  appendTokens(root, parser.parse(source, {}));
  return root;
}

/**
 * @param {HTMLElement} root
 * @param {Token[]} tokens
 */
function appendTokens(root, tokens) {
  let parent = root;
  for (const token of tokens) {
    if (token.nesting === 1) parent = parent.appendChild(openingElement(token));
    else if (token.nesting === -1) parent = parent.parentElement ?? root;
    else if (token.type === "inline") appendTokens(parent, token.children ?? []);
    else parent.append(leafNode(token));
  }
}

/**
 * Make the element that a token opens.
 * @param {Token} token
 * @returns {HTMLElement}
 */
function openingElement(token) {
  switch (token.type) {
    case "link_open":
      return makeLink(token.attrGet("href"));
    case "heading_open": // A reply's headings are no part of the page's outline.
      return make("p", { className: "heading" });
    case "ordered_list_open":
      return make("ol", { start: Number(token.attrGet("start") ?? 1) });
    case "table_open": // A wide one scrolls, also by the keyboard.
      return make("table", { tabIndex: 0 });
    default:
      return document.createElement(token.tag);
  }
}

/**
 * Make the node for a token that has no others inside it.
 * @param {Token} token
 */
function leafNode({ type, tag, content, attrs }) {
  if (type === "text") return content;
  if (type === "image") return Object.assign(makeLink(attrs?.[0][1]), { textContent: `🖼 ${content}` });
  if (type === "fence" || type === "code_block") return make("pre", { textContent: content, tabIndex: 0 });
  return Object.assign(document.createElement(tag), { textContent: content });
}

/** @param {unknown} address */
function makeLink(address) {
  const href = String(address);
  return make("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" });
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}
