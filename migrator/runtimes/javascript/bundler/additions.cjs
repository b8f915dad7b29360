// The code that is added to a game, so that the verifier can reach its adapter and the exports of its modules.
// `../js/bundled.cjs` is the other side.
"use strict";

const { nameOf, posix } = require("./sources.cjs");

const HUB = "migrator:hub";
const REGISTRY = "migrator:modules";
const REGISTRY_CODE = "export const modules = [];";
const quoted = (file) => JSON.stringify(posix(file));

/** A page imports the adapter late, once the game is ready, and so the game's modules run in their own order. */
function hubCode({ adapter, page }) {
  const registry = `import { modules } from "${REGISTRY}";`;
  if (!page) return `${registry} import * as adapter from ${quoted(adapter)}; export { adapter, modules };`;
  return `${registry} globalThis.__migratorBundle = { modules, importAdapter: () => import(${quoted(adapter)}) };`;
}

/** Its dotted name, if it is one of the game's own modules. */
function moduleName(file, { tree, adapter }) {
  const name = posix(file) === posix(adapter) || /[?\0]/.test(file) ? "" : nameOf(file, tree);
  const isOwn = /\.([cm]?[jt]sx?|json)$/.test(name) && !name.startsWith("node_modules/");
  return isOwn ? name.replace(/\.\w+$/, "").replaceAll("/", ".") : null;
}

/** What to append to a module. It moves no line. */
function registration(file, code, request) {
  const name = moduleName(file, request);
  if (name && /(^|[;}])\s*export\s*[\w{*]/m.test(code.replace(/^\s*export\s*=/m, "")))
    return `\n;import * as __migratorSelf from ${quoted(file)}; import { modules as __migratorModules } from "${REGISTRY}";
__migratorModules.push([${quoted(name)}, __migratorSelf, true]);`;
  if (name && !request.with_vite && /\bmodule\.exports\b|^exports\./m.test(code) && !/^\s*import\s/m.test(code))
    return `\n;require("${REGISTRY}").modules.push([${quoted(name)}, module.exports, false]);`;
  return "";
}

module.exports = { HUB, REGISTRY, REGISTRY_CODE, hubCode, quoted, registration };
