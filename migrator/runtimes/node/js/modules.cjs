// Finds the exports of the game's own modules, and loads none that is not loaded yet.
"use strict";

const fs = require("node:fs");
const { stripTypeScriptTypes } = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const vm = require("node:vm");

const { unwrapped } = require("../../javascript/js/reading.cjs");

const locate = (specifier, parent) => pathToFileURL(fs.realpathSync(new URL(specifier, parent))).href;
const isRelative = (specifier) => /^\.\.?\/[^?#]*$/.test(specifier);

/** As Node runs it: TypeScript has its types blanked out. */
function codeOf(file) {
  const text = fs.readFileSync(file, "utf8");
  return /\.m?ts$/.test(file) ? stripTypeScriptTypes(text) : text;
}

function packageType(file) {
  for (let folder = path.dirname(file); folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const manifest = path.join(folder, "package.json");
    if (fs.existsSync(manifest)) return JSON.parse(fs.readFileSync(manifest, "utf8")).type;
  }
}

function isModule(file) {
  if (!/\.[jt]s$/.test(file)) return /\.m[jt]s$/.test(file);
  const type = packageType(file);
  if (type) return type === "module";
  // Without a type, Node takes for a module what does not parse as CommonJS.
  try {
    vm.compileFunction(codeOf(file), ["exports", "require", "module", "__filename", "__dirname"]);
    return false;
  } catch {
    return true;
  }
}

/** All that these lead to, each after those that it needs. */
function inOrder(starts, needs) {
  const [seen, ordered] = [new Set(), []];
  const visit = (each) => {
    if (seen.has(each)) return;
    seen.add(each);
    for (const needed of needs(each)) visit(needed);
    ordered.push(each);
  };
  for (const start of starts) visit(start);
  return ordered;
}

/** Gives what keeps the game's own of some `[file, exports]` pairs, each with a dotted name in place of its file. */
function naming(start) {
  const [tree, adapter] = [start.tree, start.adapter].map((each) => fs.realpathSync(each));
  return (modules) =>
    modules.flatMap(([file, exported]) => {
      const parts = path.relative(tree, file).split(path.sep);
      const isOwn = file.startsWith(tree + path.sep) && file !== adapter && !parts.includes("node_modules");
      return isOwn && Object(exported) === exported ? [[parts.join(".").replace(/\.\w+$/, ""), exported]] : [];
    });
}

function staticImports(url) {
  try {
    const { moduleRequests } = new vm.SourceTextModule(codeOf(fileURLToPath(url)));
    return moduleRequests.flatMap(({ specifier }) => (isRelative(specifier) ? [locate(specifier, url)] : []));
  } catch {
    return []; // A loader of the game's has made sense of it.
  }
}

/** Node does not list the ES modules that it has loaded, but all that the adapter imports statically are among them. */
async function imported(adapter) {
  const isLoaded = (url) => isModule(fileURLToPath(url));
  const first = [locate(pathToFileURL(adapter))].filter(isLoaded);
  const urls = inOrder(first, (url) => staticImports(url).filter(isLoaded));
  const found = [];
  // A namespace that is awaited would have its `then` called.
  for (const url of urls) found.push([fileURLToPath(url), (await import(wrapper(url))).exported]);
  return found;
}

const wrapper = (url) => `data:text/javascript,${encodeURIComponent(`export * as exported from "${url}";`)}`;

/** For a launch that has the process to itself. */
function watchModules(start) {
  const named = naming(start);
  let esModules;
  return async () => {
    const required = inOrder(Object.values(require.cache), (each) => each.children ?? []);
    esModules ??= await imported(start.adapter);
    return named([...required.map((each) => [each.filename ?? "", unwrapped(each.exports)]), ...esModules]);
  };
}

module.exports = { codeOf, inOrder, isModule, isRelative, locate, naming, watchModules };
