/**
 * Builds the two served scripts: `node bundle.js [FOLDER]`. By default they go into demur_widget/.
 *
 * The widget has a budget of 10,000 bytes gzipped. This step meets it, so that the source can use long, plain names.
 */

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, transform } from "esbuild";
import { minify } from "terser";
import { STYLES } from "./src/styles.js";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const OPTIONS = { absWorkingDir: HERE, bundle: true, write: false, target: "es2022", minify: true };

/** Properties to shorten. None may also be the name of a string, of a field in the API, or of a part of the DOM. */
const INTERNAL_PROPERTIES = [
  "canRetry", "card", "choose", "descend", "draft", "emit", "failure", "flush", "input", "isAnswered", "isEmpty",
  "isForMissing", "isOn", "isOpen", "isSending", "isVisible", "itemId", "label", "language", "lines", "onEdit",
  "onReply", "onSave", "outbox", "redraw", "remember", "reply", "reportAction", "resends", "route", "screen", "send",
  "settings",
];

/** @type {import("esbuild").Plugin} */
const minifyStyles = {
  name: "minify-styles",
  setup({ onLoad }) {
    onLoad({ filter: /styles\.js$/ }, async () => {
      const { code } = await transform(STYLES, { loader: "css", minify: true, charset: "utf8" });
      return { contents: `export const STYLES = ${JSON.stringify(code.trim())};` };
    });
  },
};

async function buildWidget() {
  const { outputFiles } = await build({
    ...OPTIONS,
    entryPoints: ["src/main.js"],
    mangleProps: new RegExp(`^(${INTERNAL_PROPERTIES.join("|")})$`),
    plugins: [minifyStyles],
  });
  const { code } = await minify(outputFiles[0].text, { ecma: 2022, module: true, compress: { passes: 3 } });
  return `${code}\n`;
}

/** Build the review, followed by the licence of each library that is in it. */
async function buildReview() {
  const { outputFiles, metafile } = await build({
    ...OPTIONS,
    entryPoints: ["review/main.js"],
    loader: { ".css": "text" },
    legalComments: "none",
    metafile: true,
  });
  const libraries = Object.keys(metafile.inputs).flatMap((path) => path.match(/(?<=node_modules\/)[^/]+/) ?? []);
  return outputFiles[0].text + [...new Set(libraries)].sort().map(licenceComment).join("");
}

/** @param {string} library */
function licenceComment(library) {
  const folder = join(HERE, "node_modules", library);
  const file = readdirSync(folder).find((name) => name.startsWith("LICENSE"));
  return `\n/*! This script includes ${library}.\n\n${readFileSync(join(folder, file), "utf8").trim()}\n*/\n`;
}

const [target = join(HERE, "demur_widget")] = process.argv.slice(2);
writeFileSync(join(target, "widget.min.js"), await buildWidget());
writeFileSync(join(target, "review.min.js"), await buildReview());
