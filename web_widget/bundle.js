/**
 * Builds the committed scripts: the two that are served, and `demur/widget`. `node bundle.js FOLDER` writes them there.
 *
 * The widget has a budget of 10,000 bytes gzipped. This step meets it, so that the source can use long, plain names.
 */

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, transform } from "esbuild";
import { minify } from "terser";

const HERE = fileURLToPath(new URL(".", import.meta.url));

/** @type {import("esbuild").Plugin} */
const styles = {
  name: "minify-styles",
  setup({ onLoad }) {
    onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path), { loader: "css", minify: true, charset: "utf8" });
      return { contents: code.trim(), loader: "text" };
    });
  },
};

const OPTIONS = { absWorkingDir: HERE, bundle: true, write: false, target: "es2022", minify: true, plugins: [styles] };

/**
 * @param {string} entry
 * @param {"iife" | "esm"} format
 */
async function buildWidget(entry, format) {
  const { outputFiles } = await build({ ...OPTIONS, entryPoints: [entry], format });
  const { code } = await minify(outputFiles[0].text, { ecma: 2022, module: true, compress: { passes: 3 } });
  return `${code}\n`;
}

/** Build the review, followed by the licence of each library that is in it. */
async function buildReview() {
  const { outputFiles, metafile } = await build({
    ...OPTIONS,
    entryPoints: ["review/main.ts"],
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

const [target = HERE] = process.argv.slice(2);
mkdirSync(join(target, "demur_widget"), { recursive: true });
writeFileSync(join(target, "demur_widget/widget.min.js"), await buildWidget("src/main.ts", "iife"));
writeFileSync(join(target, "demur_widget/review.min.js"), await buildReview());
writeFileSync(join(target, "module.min.js"), await buildWidget("src/widget.ts", "esm"));
