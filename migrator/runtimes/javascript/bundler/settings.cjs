// What a game's own build with esbuild or webpack says about its sources, as options for esbuild.
"use strict";

const { registerHooks } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { isFile, read } = require("./sources.cjs");

const KEPT = `alias conditions define external globalName inject jsx jsxFactory jsxFragment jsxImportSource loader
  mainFields nodePaths plugins resolveExtensions tsconfig entryPoints outfile outdir`.split(/\s+/);
const WEBPACK = ["webpack.config", "webpack.prod", "webpack.config.prod", "webpack/config.prod", "webpack/config"];

const words = (command) =>
  (command.match(/(?:\\.|"(?:\\.|[^"])*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) =>
    word.replace(
      /\\(.)|"((?:\\.|[^"])*)"|'([^']*)'/g,
      (_, one, two, three) => one ?? three ?? two.replace(/\\(.)/g, "$1"),
    ),
  );

/** Each command of the scripts in package.json, those that build for players first. */
function commands() {
  const scripts = Object.entries(JSON.parse(read("package.json").trimStart() || "{}").scripts ?? {});
  const rank = ([name]) => (name === "build" ? 0 : /^(build|bundle|compile)\b/.test(name) ? 1 : 2);
  return scripts
    .filter(([name]) => !/test|lint|deploy|publish|release|server|electron/.test(name))
    .sort((one, other) => rank(one) - rank(other))
    .flatMap(([, script]) => String(script).split(/&&|\|\||;/))
    .map((command) => words(command).filter((word) => !/^(npx|cross-env|[A-Z_]+=.*)$/.test(word)));
}

async function gameSettings(needs) {
  const found = (await find(needs)) ?? {};
  return Object.fromEntries(KEPT.filter((key) => found[key] !== undefined).map((key) => [key, found[key]]));
}

async function find(needs) {
  for (const [program, ...rest] of commands()) {
    if (program === "esbuild") return fromFlags(rest);
    const script = ["node", "tsx", "ts-node"].includes(program) && rest.find((word) => !word.startsWith("-"));
    if (script && /["']esbuild["']/.test(read(script)))
      return fromScript(script, rest.slice(rest.indexOf(script) + 1), needs);
    const named = /^webpack/.test(program) && /(?:--config|-c)[ =](\S+)/.exec(rest.join(" "))?.[1];
    if (named) return fromWebpack(named, needs);
  }
  const config = WEBPACK.flatMap((stem) => [".js", ".cjs", ".mjs", ".ts"].map((ending) => stem + ending)).find(isFile);
  if (config) return fromWebpack(config, needs);
  const rollup = read("rollup.config.js") || read("rollup.config.mjs");
  const input = /\binput\s*:\s*\[?\s*["']([^"']+)/.exec(rollup)?.[1];
  return input && { entryPoints: [input] };
}

function fromFlags(flags) {
  const options = { entryPoints: flags.filter((flag) => !flag.startsWith("-")) };
  for (const flag of flags) {
    const [, dashed, key, value] = /^--([\w-]+)(?::([^=]+))?(?:=(.*))?$/s.exec(flag) ?? [];
    const name = dashed?.replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
    if (key && value !== undefined) options[name] = { ...options[name], [key]: value };
    else if (key) options[name] = [...(options[name] ?? []), key];
    else if (value) options[name] = /^(conditions|mainFields|resolveExtensions)$/.test(name) ? value.split(",") : value;
  }
  return options;
}

/** Imports a file of the game's build, and notes the packages that it lacks. */
async function importing(file, needs, replaced = {}) {
  registerHooks({
    resolve(specifier, context, next) {
      if (Object.hasOwn(replaced, specifier))
        return { url: pathToFileURL(replaced[specifier]).href, shortCircuit: true };
      needs.note(specifier);
      return next(specifier, context);
    },
  });
  return import(pathToFileURL(path.resolve(file)));
}

/** The script runs as far as its first build for a browser, with an esbuild that only takes the options. */
function fromScript(file, args, needs) {
  process.argv.splice(1, Infinity, path.resolve(file), ...args);
  return new Promise((resolve, reject) => {
    const standIn = require("./stand_in.cjs");
    standIn.listen(resolve);
    // What a synchronous script does next may fail for want of the output, or exit.
    process.exit = () => {};
    process.on("uncaughtException", reject).once("beforeExit", () => resolve(null));
    importing(file, needs, { esbuild: require.resolve("./stand_in.cjs") }).catch(reject);
  });
}

async function fromWebpack(file, needs) {
  process.env.NODE_ENV ??= "production";
  let config = (await importing(file, needs)).default;
  config = await (typeof config === "function" ? config({ production: true }, { mode: "production" }) : config);
  config = [config].flat().find(({ target }) => !/node|electron-main/.test(target ?? "")) ?? {};
  const { entry = "./src", context = ".", resolve = {}, output = {}, plugins = [] } = config;
  const entries = typeof entry === "string" || Array.isArray(entry) ? [entry] : Object.values(entry);
  const constants = plugins.filter((plugin) => plugin?.constructor.name === "DefinePlugin");
  const aliases = Object.entries(resolve.alias ?? {}).filter(([, target]) => typeof target === "string");
  return {
    entryPoints: entries
      .flatMap((each) => each.import ?? each)
      .map((name) => (name.startsWith(".") ? path.resolve(context, name) : name)),
    alias: Object.fromEntries(aliases.map(([name, target]) => [name.replace(/\$$/, ""), target])),
    nodePaths: (resolve.modules ?? []).map((folder) => path.resolve(folder)),
    define: Object.fromEntries(constants.flatMap(({ definitions }) => defined(definitions))),
    globalName: typeof output.library === "string" ? output.library : output.library?.name,
  };
}

const defined = (definitions, prefix = "") =>
  Object.entries(definitions).flatMap(([name, value]) => {
    if (value && typeof value === "object") return defined(value, `${prefix}${name}.`);
    return name.startsWith("typeof ") || typeof value === "function" ? [] : [[prefix + name, String(value)]];
  });

module.exports = { gameSettings };
