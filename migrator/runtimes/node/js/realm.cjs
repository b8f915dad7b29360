// A launch in a new JavaScript realm, which costs a tenth of a new process.
//
// Only plain ES modules that name nothing of Node's may run so. They cannot tell the difference, and they have no way
// to leave anything behind for the next launch.
"use strict";

const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const vm = require("node:vm");

const { bundle } = require("../../javascript/js/bundle.cjs");
const { codeOf, inOrder, isModule, isRelative, locate, naming } = require("./modules.cjs");

const SHARED_GLOBALS = { console, atob, btoa, queueMicrotask };
const PINNED_GLOBALS = ["setTimeout", "setInterval", "clearTimeout", "clearInterval", "localStorage", "sessionStorage"];
const WAYS_OUT = ["globalThis", "eval", "Function", "require", "WebAssembly", "Atomics", "FinalizationRegistry"];

const globalsScript = new vm.Script(bundle(path.join(__dirname, "globals.cjs")), { filename: __filename });
const needsNode = (() => {
  const builtIn = vm.runInNewContext("Object.getOwnPropertyNames(globalThis)");
  const present = [...builtIn, ...Object.keys(SHARED_GLOBALS), ...PINNED_GLOBALS];
  const absent = Object.getOwnPropertyNames(globalThis).filter((name) => !present.includes(name));
  return new RegExp(`\\b(${[...absent, ...WAYS_OUT].join("|")})\\b|\\bimport\\s*[(./]`);
})();

/** Only Node's own loader knows what to do with an attribute, or with a phase such as `import source`. */
const isPlain = ({ specifier, attributes, phase }) =>
  isRelative(specifier) && phase === "evaluation" && !Object.keys(attributes).length;

/** All that a build's launches need from its files, or null if they need a process. */
function scan(start) {
  try {
    const modules = new Map([[locate(pathToFileURL(start.adapter)), null]]);
    for (const url of modules.keys()) {
      const source = codeOf(fileURLToPath(url));
      if (!isModule(fileURLToPath(url)) || needsNode.test(source)) return null;
      const parsed = new vm.SourceTextModule(source, { identifier: url });
      if (!parsed.moduleRequests.every(isPlain)) return null;
      const imports = parsed.moduleRequests.map(({ specifier }) => locate(specifier, url));
      modules.set(url, { source, imports, cachedData: parsed.createCachedData() });
      for (const needed of imports) if (!modules.has(needed)) modules.set(needed, null);
    }
    return { modules, named: naming(start) };
  } catch {
    return null; // A process will report the fault in Node's own words.
  }
}

function compile(modules, context) {
  const made = new Map();
  for (const [identifier, { source, cachedData }] of modules) {
    made.set(identifier, new vm.SourceTextModule(source, { identifier, context, cachedData }));
  }
  for (const [url, { imports }] of modules) made.get(url).linkRequests(imports.map((needed) => made.get(needed)));
  return made;
}

async function evaluate([adapter]) {
  adapter.instantiate();
  await adapter.evaluate();
  return adapter.namespace;
}

function exportsOf(modules, made) {
  const urls = inOrder(modules.keys(), (url) => modules.get(url).imports);
  return urls.map((url) => [fileURLToPath(url), made.get(url).namespace]);
}

function open({ modules, named }, report) {
  const context = vm.createContext(vm.constants.DONT_CONTEXTIFY);
  Object.assign(context, SHARED_GLOBALS, { console: { ...console } });
  const { Adapter, bundledModules, describe, installGlobals } = globalsScript.runInContext(context);
  const turn = () => new Promise(setImmediate);
  const items = new Map();
  const { world, globals } = installGlobals({ idle: turn, pause: turn, exhausted: () => true, report }, items);
  const made = compile(modules, context);
  const importAdapter = () => evaluate(made.values());
  let exported;
  const roots = () => ({ globals: globals(), modules: (exported ??= named(exportsOf(modules, made))) });
  return { Adapter, describe, world, items, globals, roots, bundledModules, started: {}, importAdapter };
}

module.exports = { open, scan };
