/** Draws users' data for a person to read: JSON values, texts, replies, files, conversations and tool calls. */

import { html, nothing } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { until } from "lit-html/directives/until.js";
import { fold, when } from "./controls.js";
import { asFile, isNested, valueText } from "./json.js";
import { isWebAddress, renderMarkdown } from "./markdown.js";
import { fieldText, fileName, text } from "./wording.js";
import type { Call, Json, Markup, Turn } from "./types.js";

const FIRST_CHARS = 6000;
const FIRST_ENTRIES = 50;
const MAX_DEPTH = 5; // Deeper values are shown as JSON.
const BRIEF_CHARS = 40;
const ROW_CHARS = 60;
const OPEN_RESULT_CHARS = 200;

/** The endings that a download may get. Whoever records a decision chooses a file's type, and could name a program. */
const HARMLESS_ENDING = /(?<=\/)(pdf|png|jpeg|gif|webp|tiff|heic|wav|mp4|json)$/;

/** Fetches a file that the queue left out. */
let fetchFile: (number: string) => Promise<string | undefined>;

/** The addresses that were made for the current item's files. */
const fileAddresses: string[] = [];

/** Draw any value. The entries of a list are numbered, so that a reply's "[2]" can be looked up. */
export function drawValue(value: Json, depth = 0): Markup {
  if (asFile(value)) return drawFile(value);
  if (isBrief(value)) return drawText(fieldText(value), "brief");
  if (!isNested(value) || depth > MAX_DEPTH) return drawText(valueText(value));
  const entries = Object.entries<Json>(value);
  const drawEntries = (start: number, end: number) => {
    const some = entries.slice(start, end);
    if (!Array.isArray(value)) return drawPairs(some.map(([name, inner]) => [name, drawValue(inner, depth + 1)]));
    const rows = some.map(([, inner]) => {
      const isOneLine = isNested(inner) && Object.values(inner).every(isBrief) && fieldText(inner).length <= ROW_CHARS;
      return html`<li>${drawValue(isOneLine ? fieldText(inner) : inner, depth + 1)}</li>`;
    });
    return html`<ol class="values" start=${start + 1}>${rows}</ol>`;
  };
  const rest = fold(text.showTheRest, () => drawEntries(FIRST_ENTRIES, entries.length));
  return [drawEntries(0, FIRST_ENTRIES), when(entries.length > FIRST_ENTRIES, rest)];
}

/** Return whether a value fits on the line of its name: an empty or a short one, or a short list of those. */
export function isBrief(value: Json) {
  if (isNested(value) && Object.keys(value).length === 0) return true;
  const parts = Array.isArray(value) ? value : [value];
  if (parts.some((part) => isNested(part) || asFile(part))) return false;
  const line = fieldText(value);
  return line.length <= BRIEF_CHARS && !line.includes("\n");
}

/** Draw names, each with what belongs to it. */
export function drawPairs(pairs: [string, Markup][]) {
  const rows = pairs.map(([name, content]) => html`<div data-name=${name}><dt>${name}</dt><dd>${content}</dd></div>`);
  return html`<dl>${rows}</dl>`;
}

/** Draw users' text as it is. If it is an http or https address, it is a link. */
export function drawText(words: string, look = ""): Markup {
  const paragraph = (content: Markup) => html`<p class="text ${look}" dir="auto">${content}</p>`;
  if (words.length <= FIRST_CHARS) return paragraph(isWebAddress(words) ? drawLink(words, words) : words);
  const cut = words.lastIndexOf(" ", FIRST_CHARS) + 1 || FIRST_CHARS;
  return [paragraph(words.slice(0, cut)), fold(text.showTheRest, () => paragraph(words.slice(cut)))];
}

/** Draw a link that opens in a new tab. */
export function drawLink(address: string, label: string, key = "") {
  return html`<a href=${address} target="_blank" rel="noopener noreferrer" data-keys=${key}>${label}</a>`;
}

/** Draw what a model wrote, as Markdown. Where that changes anything, a fold has the source. */
export function drawProse(source: string) {
  return guard([source], () => {
    const rendered = renderMarkdown(source);
    const isPlain = rendered.textContent.replace(/\s/g, "") === source.replace(/\s/g, "");
    return [rendered, when(!isPlain, fold(text.markdownSource, () => drawText(source, "source"), "m"))];
  });
}

/** Say where the files of the item that is about to be drawn come from, and free those of the last one. */
export function showFilesOf(source: typeof fetchFile) {
  fetchFile = source;
  for (const address of fileAddresses.splice(0)) URL.revokeObjectURL(address);
}

/**
 * Draw a frozen file, once it has been fetched.
 * @param value A data: URI, which may lack its content.
 */
function drawFile(value: string) {
  const name = fileName(value);
  const load = async () => {
    const number = asFile(value)?.number;
    const file = number ? await fetchFile(number) : value;
    return drawLoadedFile(file ?? "", name);
  };
  const loading = html`<figcaption>${name} · ${text.loading}</figcaption>`;
  return html`<figure>${guard([value], () => until(load().catch(() => text.fileFailed(name)), loading))}</figure>`;
}

/**
 * Only the browser's own viewers of images and PDFs get a file, and neither lets it run on this page's origin. In
 * an `img`, even an SVG runs no script and loads nothing. An address that is made here has this page's origin, so
 * its bytes are always labelled as a PDF or as a download. Throws if the file is empty or damaged.
 */
function drawLoadedFile(file: string, name: string) {
  const type = asFile(file)?.type ?? "";
  const characters = atob(file.split(",")[1]);
  const bytes = new Uint8Array(characters.length).map((_, index) => characters.charCodeAt(index));
  const isPdf = type === "application/pdf";
  const address = URL.createObjectURL(new Blob([bytes], { type: isPdf ? type : "application/octet-stream" }));
  fileAddresses.push(address);

  const zoom = (event: Event) => (event.currentTarget as Element).classList.toggle("zoomed");
  const picture = html`<button class="picture" @click=${zoom}><img src=${file} alt=${name} /></button>`;
  const viewer = html`<iframe src="${address}#navpanes=0&view=FitH" title=${name}></iframe>`;
  const download = `file.${type.match(HARMLESS_ENDING)?.[0] ?? "bin"}`;
  return html`${when(type.startsWith("image/"), picture)} ${when(isPdf && navigator.pdfViewerEnabled, viewer)}
    <figcaption>${name} · <a href=${address} download=${download}>${text.download}</a></figcaption>`;
}

/** Draw turns of a conversation. */
export function drawTurns(turns: Turn[]) {
  return turns.map((turn) => {
    const words = turn.role === "assistant" ? guard([turn.text], () => renderMarkdown(turn.text)) : drawText(turn.text);
    return html`<div class="turn ${turn.role}">
      <p class="caption">${text.roles[turn.role]}</p>
      ${when(turn.text, words)} ${turn.files.map((file) => drawValue(file))} ${drawCalls(turn.calls)}
    </div>`;
  });
}

/** Draw tool calls, each with its arguments and what came of it. */
export function drawCalls(calls: Call[]) {
  if (!calls.length) return nothing;
  const rows = calls.map((call) => {
    const hasArguments = Object.keys(call.arguments ?? {}).length > 0;
    return html`<li>
      <code>${call.tool}</code> ${when(hasArguments, drawCompactly(text.arguments, call.arguments, "arguments"))}
      ${when("result" in call, drawCompactly(text.result, call.result, "result"))}
      ${when("error" in call, drawCompactly(text.toolFailed, `${text.toolFailed}: ${call.error}`, "result error"))}
    </li>`;
  });
  return html`<ol class="calls" aria-label=${text.toolCalls}>${rows}</ol>`;
}

/** Draw a value as running text or, if it is long or holds a file, its start and a fold. */
function drawCompactly(label: string, value: Json, look: string) {
  const line = fieldText(value);
  const isShownWhole = line.length <= OPEN_RESULT_CHARS && !valueText(value ?? "").includes(";base64,");
  if (isShownWhole) return html`<span class=${look} dir="auto">${line}</span>`;
  const start = html`<span class=${look} dir="auto">${line.slice(0, OPEN_RESULT_CHARS / 2)}…</span>`;
  return [start, fold(label, () => drawValue(value))];
}
