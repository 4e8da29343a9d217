/** Finding whole words in prose, as server/demur/domain/words.py does, so that a mistake shows before saving. */

const UNSPACED = String.raw`[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]`;
const LETTER = String.raw`(?!${UNSPACED})[\p{L}\p{N}\p{M}]`;
/** The punctuation that is part of a word: that of a number like 1,200.50, and the apostrophe of "can't". */
const INNER_PUNCTUATION = String.raw`(?<=\d)[.,](?=\d)|(?<=n)['’](?=t(?![\p{L}\p{N}_]))`;

const LINK = /!?\[([^[\]]*)\]\([^()]*(?:\([^()]*\)[^()]*)?\)/g;
const BLOCK_MARK = /^[ \t|:-]+$|^[ \t>]*(?:#+|[-+*]|\d+[.)])[ \t]|^[ \t>]+|\|/gm;
/** One such mark between two letters or digits is no emphasis, as in 5*3 and snake_case. */
const EMPHASIS = /[*_~`]{2,}|(?<![\p{L}\p{N}])[*_~`]|[*_~`](?![\p{L}\p{N}])/gu;
const ESCAPE = /\\(?=[!-/:-@[-`{-~])/g;

/** A word, or a single character of any other sort. */
export const WORD = new RegExp(String.raw`(?:${LETTER}|${INNER_PUNCTUATION})+|\S`, "gu");

/** Return whether the prose has the phrase's words, whole and in order, ignoring case and spacing. */
export function hasWords(prose: string, phrase: string) {
  return [prose, withoutMarkdown(prose)].some((form) => spaced(form).includes(spaced(phrase)));
}

/** Remove Markdown's marks, which leaves the words that a person reads in a row. */
export function withoutMarkdown(prose: string) {
  return prose.replace(LINK, "$1").replace(BLOCK_MARK, " ").replace(EMPHASIS, "").replace(ESCAPE, "");
}

/** Write the words with one space on each side of each, so that a plain search finds only whole ones. */
function spaced(prose: string) {
  const plain = prose
    .normalize("NFKC")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐‑–−]/g, "-")
    .replace(/[\xad\u200b]/g, "")
    .toUpperCase() // which turns ß into SS, as Python's casefold does
    .toLowerCase();
  return ` ${plain.match(WORD)?.join(" ")} `;
}
