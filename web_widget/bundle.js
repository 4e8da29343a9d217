/**
 * Builds the served script from src/: `node bundle.js [FILE]`. Without a file, it prints the script.
 *
 * The script has a budget of 8,000 bytes gzipped. This step meets it, so that the source can use long, plain names.
 */

import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build, transform } from "esbuild";
import { minify } from "terser";
import { STYLES } from "./src/styles.js";

/** Properties to shorten. None may also be the name of a string, of a field in the API, or of a part of the DOM. */
const INTERNAL_PROPERTIES = [
  "canRetry", "card", "choose", "descend", "draft", "emit", "failure", "flush", "input", "isAnswered", "isEmpty",
  "isForMissing", "isOn", "isOpen", "isSending", "isVisible", "itemId", "label", "language", "lines", "onEdit",
  "onReply", "onSave", "outbox", "redraw", "remember", "reply", "reportAction", "resends", "route", "screen", "send",
  "settings", "text",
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

const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL("src/main.js", import.meta.url))],
  bundle: true,
  write: false,
  target: "es2022",
  minify: true,
  mangleProps: new RegExp(`^(${INTERNAL_PROPERTIES.join("|")})$`),
  plugins: [minifyStyles],
});
const { code } = await minify(outputFiles[0].text, { ecma: 2022, module: true, compress: { passes: 3 } });

const [file] = process.argv.slice(2);
writeFileSync(file ?? process.stdout.fd, `${code}\n`);
