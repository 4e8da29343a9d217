/**
 * Renders users' Markdown. It can neither run anything nor cause a request.
 *
 * The library only parses. Elements are made here from its tokens, so no HTML is ever parsed: raw HTML stays
 * text, an image becomes a link to it, and only http and https addresses are links.
 */

import MarkdownIt from "markdown-it";
import { make } from "../src/cards.js";
import type { Token } from "markdown-it";

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = isWebAddress;

/** Return whether a value is an http or https address. */
export function isWebAddress(value: unknown): value is string {
  return typeof value === "string" && /^https?:\/\/\S+$/i.test(value);
}

/** Render Markdown as an element. */
export function renderMarkdown(source: string) {
  const root = make("div", { className: "markdown", dir: "auto" });
  appendTokens(root, parser.parse(source, {}));
  return root;
}

function appendTokens(root: HTMLElement, tokens: Token[]) {
  let parent = root;
  for (const token of tokens) {
    if (token.nesting === 1) parent = parent.appendChild(openingElement(token));
    else if (token.nesting === -1) parent = parent.parentElement ?? root;
    else if (token.type === "inline") appendTokens(parent, token.children ?? []);
    else parent.append(leafNode(token));
  }
}

/** Make the element that a token opens. */
function openingElement(token: Token): HTMLElement {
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

/** Make the node for a token that has no others inside it. */
function leafNode({ type, tag, content, attrs }: Token) {
  if (type === "text") return content;
  if (type === "image") return Object.assign(makeLink(attrs?.[0][1]), { textContent: `🖼 ${content}` });
  if (type === "fence" || type === "code_block") return make("pre", { textContent: content, tabIndex: 0 });
  return Object.assign(document.createElement(tag), { textContent: content });
}

function makeLink(address: unknown) {
  const href = String(address);
  return make("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" });
}
