// A production build by the game's own Vite, with its config and its plugins.
"use strict";

const fs = require("node:fs");
const { createRequire, isBuiltin } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { HUB, REGISTRY, REGISTRY_CODE, hubCode, registration } = require("./additions.cjs");
const { refuseSecondCopy } = require("./copies.cjs");
const { posix } = require("./sources.cjs");

/** These check, pack or publish what is built. They change nothing that the game does. */
const AFTERWARDS =
  /pwa:build|legacy|checker|eslint|stylelint|compress|visualizer|analyzer|sentry|imagemin|image-optimizer|singlefile|obfuscat|zip|^vite-plugin-electron(:|$)/;
const NO_MODULE = "\0migrator:no-module";

async function bundle(request, needs) {
  const { tree, output, page } = request;
  const configFile = request.vite_config && path.resolve(request.vite_config);
  const script = JSON.parse(fs.readFileSync("package.json", "utf8").trimStart()).scripts?.build ?? "";
  const mode = /\bvite build\b[^&|;]*?\s(?:--mode|-m)[ =]+([\w-]+)/.exec(script)?.[1] ?? "production";
  process.env.NODE_ENV ??= "production";
  const found = await import(pathToFileURL(createRequire(path.join(tree, "package.json")).resolve("vite")));
  const vite = found.build ? found : found.default;
  const loaded = configFile && (await vite.loadConfigFromFile({ command: "build", mode }, configFile, tree, "silent"));
  const config = loaded?.config ?? {};

  const isInTree = page && fs.existsSync(page);
  const beside = [configFile, isInTree && page].find((file) => file && fs.existsSync(path.join(file, "../index.html")));
  const root = path.resolve(config.root ?? (beside ? path.dirname(beside) : "."));
  const html = page && path.resolve(isInTree ? tree : root, page);
  if (html && !fs.existsSync(html)) throw new Error(`there is no page ${page}. Name it with \`page\` under [browser].`);

  const { rollupOptions, rolldownOptions, ...build } = config.build ?? {};
  const names = page ? {} : { entryFileNames: "adapter.mjs", chunkFileNames: "[name]-[hash].mjs" };
  let resolved;
  await vite.build({
    ...config,
    configFile: false,
    root,
    mode: config.mode ?? mode,
    base: /^(\w+:)?\/\//.test(config.base ?? "") ? "/" : config.base,
    logLevel: "silent",
    plugins: [
      before(request, needs, html),
      ...(await flattened(config.plugins)).filter((plugin) => !AFTERWARDS.test(plugin.name)),
      after(request, html),
      { name: "migrator:layout", configResolved: (final) => void (resolved = final) },
    ],
    build: {
      ...build,
      ...{ outDir: output, emptyOutDir: false, write: true, copyPublicDir: false, watch: null, lib: false, ssr: false },
      ...{ sourcemap: "hidden", minify: false, cssMinify: false, reportCompressedSize: false, target: "chrome120" },
      // Under Node there is no document to preload anything into.
      ...(page ? {} : { modulePreload: false, cssCodeSplit: false }),
      rollupOptions: {
        ...(rolldownOptions ?? rollupOptions),
        ...(page ? { input: html } : { input: HUB, preserveEntrySignatures: "strict" }),
        output: { ...names, sourcemapExcludeSources: true },
      },
    },
  });
  if (!page) return {};
  const folders = [resolved.publicDir, resolved.root].filter(Boolean).map((each) => posix(path.relative(tree, each)));
  return { page: posix(path.relative(resolved.root, html)), base: resolved.base.replace(/^\.?\/?/, "/"), folders };
}

async function flattened(plugins) {
  const found = await plugins;
  if (!Array.isArray(found)) return found ? [found] : [];
  return (await Promise.all(found.map(flattened))).flat();
}

function before(request, needs, html) {
  const added = { [`\0${HUB}`]: hubCode(request), [`\0${REGISTRY}`]: REGISTRY_CODE };
  return {
    name: "migrator:before",
    enforce: "pre",
    resolveId(source) {
      const name = `\0${source.replace(/^\//, "")}`;
      if (name in added) return name;
      if ((!html && isBuiltin(source)) || needs.note(source)) return { id: source, external: true };
      return null;
    },
    // An adapter that serves several releases may try a module that only some have.
    async resolveDynamicImport(source, importer) {
      if (typeof source !== "string" || posix(importer) !== posix(request.adapter)) return null;
      const found = await this.resolve(source, importer);
      const isMissing = !found || (path.isAbsolute(found.id) && !fs.existsSync(found.id.split("?")[0]));
      return isMissing ? NO_MODULE + encodeURIComponent(source).replaceAll(".", "%2E") : null;
    },
    load(id) {
      if (!id.startsWith(NO_MODULE)) return added[id] ?? null;
      const message = `Cannot find module '${decodeURIComponent(id.slice(NO_MODULE.length))}'`;
      return `throw new Error(${JSON.stringify(message)}); export {};`;
    },
    transform(code, id) {
      if (!html || id !== posix(html)) return null;
      // It comes first, so that it runs even if the game then throws.
      const opening = /<head\b[^>]*>/i.exec(code) ?? /<!doctype[^>]*>|^/i.exec(code);
      const end = opening.index + opening[0].length;
      return {
        code: `${code.slice(0, end)}<script type="module" src="/${HUB}"></script>${code.slice(end)}`,
        map: null,
      };
    },
  };
}

const after = (request, html) => ({
  name: "migrator:after",
  enforce: "post",
  transform(code, id) {
    const addition = registration(id, code, request);
    return addition ? { code: code + addition, map: null } : null;
  },
  generateBundle() {
    const importsOf = ({ id, importedIds, dynamicallyImportedIds }) => [
      id,
      [...importedIds, ...dynamicallyImportedIds],
    ];
    const modules = Array.from(this.getModuleIds(), (id) => this.getModuleInfo(id)).filter(Boolean);
    if (html) refuseSecondCopy(request, posix(html), new Map(modules.map(importsOf)));
  },
});

module.exports = { bundle };
