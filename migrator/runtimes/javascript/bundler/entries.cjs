// Finds the sources behind a page's scripts, where the page names what a build makes of them.
"use strict";

const path = require("node:path");

const { isFile, read } = require("./sources.cjs");

const ENDINGS = [".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs"];
const LOOKS_BUILT = /(^|[\\/._-])(dist|build|out|bundle|main|app|index|game)\b/;

const withEnding = (stems, endings = ENDINGS) =>
  stems.flatMap((stem) => endings.map((ending) => stem + ending)).find(isFile);

/** The file that `tsc` would make this one from. */
function compiledFrom(file) {
  const option = (name) => new RegExp(`^[^/\\n]*"${name}"\\s*:\\s*"([^"]+)"`, "m").exec(read("tsconfig.json"))?.[1];
  const stem = file.replace(/\.m?js$/, "");
  const inside = option("outDir") && path.relative(option("outDir"), stem);
  const folders = inside && !inside.startsWith("..") ? [option("rootDir") ?? "src", "."] : [];
  return withEnding([stem, ...folders.map((folder) => path.join(folder, inside))], ENDINGS.slice(0, 3));
}

/** Gives the scripts that the bundle replaces, each with its `sources`. One has no `tag` if the page lacks it. */
function entriesOf({ scripts, entry }, { entryPoints, outfile }) {
  if (entry && !isFile(entry)) throw new Error(`there is no file ${entry}, which \`entry\` under [browser] names.`);
  const files = scripts.filter(({ file }) => file);
  const missing = files.filter(({ file }) => !isFile(file));
  const listed = Object.values(entryPoints ?? {}).map((each) => each.in ?? each);
  const configured = entry ? [entry] : listed.filter((name) => !/\.(css|html)$/.test(name));
  const usual = withEnding(["src/main", "src/index", "src/app", "src/game", "main", "index"]);
  const main = configured.length ? configured : [usual].filter(Boolean);

  const sourceOf = ({ file, is_module }) => {
    if (/\.([cm]?ts|[jt]sx)$/.test(file)) return file;
    return (
      (!configured.length && compiledFrom(file)) || (is_module && isFile(file) && !configured.length ? file : null)
    );
  };
  const found = new Map(scripts.map((script) => [script, script.file ? [sourceOf(script)].filter(Boolean) : []]));
  const hasCode = [...found].some(([script, sources]) => sources.length || script.code);
  const looksBuilt = ({ file }) =>
    LOOKS_BUILT.test(file) && !main.some((name) => path.resolve(name) === path.resolve(file));
  const built =
    files.find(({ file }) => outfile && path.resolve(file) === path.resolve(outfile)) ??
    missing.findLast(looksBuilt) ??
    (configured.length
      ? (missing.at(-1) ?? files.findLast(looksBuilt) ?? files.findLast((each) => each.is_module))
      : null);
  if (configured.length || !hasCode) {
    if (built) found.set(built, main);
    else if (entry || !files.length) found.set({ is_module: true }, main);
  }
  const entries = [...found].map(([script, sources]) => ({ ...script, sources }));
  const replaced = entries.filter(({ sources, code }) => sources.length || code);
  if (!replaced.length && missing.length && missing.length === files.length)
    throw new Error(
      `the page loads ${missing.at(-1).file}, which is not in git. Name its source with \`entry\` under [browser].`,
    );
  return replaced;
}

module.exports = { entriesOf };
