// A build by esbuild, for a game that has no Vite.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const { HUB, REGISTRY, REGISTRY_CODE, hubCode, quoted, registration } = require("./additions.cjs");
const { refuseSecondCopy } = require("./copies.cjs");
const { entriesOf } = require("./entries.cjs");
const { gameSettings } = require("./settings.cjs");
const { isFile, nameOf, posix, read } = require("./sources.cjs");

const NAME = "migrator-bundle";
const ENV = { MODE: "production", PROD: true, DEV: false, SSR: false, BASE_URL: "/" };
const LOADERS = { ".ts": "ts", ".mts": "ts", ".cts": "ts", ".tsx": "tsx", ".jsx": "jsx", ".mjs": "js", ".cjs": "js" };
const TEXT = /\.(txt|md|html?|glsl|vert|frag|csv)$/;
const PLACES = { "import.meta.url": "url", "import.meta.dirname": "dirname", "import.meta.filename": "filename" };
Object.assign(PLACES, { __dirname: "dirname", __filename: "filename" });
/** One line, since it goes ahead of the bundle's first, which no source map leads to. */
const FOR_NODE = `import * as __migratorModule from "node:module"; import * as __migratorPath from "node:path";
import * as __migratorUrl from "node:url"; var __migratorTree = process.cwd();
var require = __migratorModule.createRequire(__migratorPath.resolve("package.json"));
function __migratorPlace(name) { const filename = __migratorPath.resolve(__migratorTree, name);
return { filename, dirname: __migratorPath.dirname(filename), url: __migratorUrl.pathToFileURL(filename).href }; }`;

async function bundle(request, needs) {
  const { entryPoints, outfile, outdir, ...settings } = await gameSettings(needs).catch((error) => {
    // Under Node, the adapter may need none of what the page's build does.
    if (request.page && !request.entry) throw error;
    return {};
  });
  for (const file of fs.globSync("[tj]sconfig*.json"))
    for (const [, name] of read(file).matchAll(/"([^"]+)\/[^"/]*"/g)) needs.note(name);
  return request.page
    ? forPage(request, needs, settings, entriesOf(request, { entryPoints, outfile }))
    : forNode(request, needs, settings);
}

async function forNode(request, needs, { globalName, ...settings }) {
  const outfile = path.join(request.output, "adapter.mjs");
  const places = Object.entries(PLACES).map(([name, key]) => [name, `__migratorMeta.${key}`]);
  const define = { ...Object.fromEntries(places), ...settings.define };
  await build(request, needs, { [HUB]: hubCode(request) }, { ...settings, define, platform: "node", outfile });
  const code = read(outfile);
  // Without it, most bundles can run in a realm.
  if (/__migratorPlace|\b__require\(/.test(code)) fs.writeFileSync(outfile, FOR_NODE.replaceAll("\n", " ") + code);
  return {};
}

async function forPage(request, needs, { globalName, ...settings }, entries) {
  const { output, page, root, tree } = request;
  const isGlobal = ({ is_module, sources }) =>
    !is_module &&
    sources.length === 1 &&
    isFile(sources[0]) &&
    !/^\s*(import|export)\b|\brequire\(/m.test(read(sources[0]));
  let html = read(page);
  const replace = (tag, text) => (html = html.replace(tag, () => text));
  const pointed = (tag, name) =>
    tag.replace(/\s(src|integrity)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)/gi, "").replace(/<script/i, `$& src="/${name}"`);

  // The top-level names of such a script are the page's, so it is only compiled.
  for (const [index, { tag, sources }] of entries.filter(isGlobal).entries()) {
    const outfile = path.join(output, `${NAME}-${index}.js`);
    const options = {
      entryPoints: sources,
      outfile,
      define: settings.define,
      sourcemap: "external",
      logLevel: "silent",
    };
    await require(request.esbuild).build({ ...options, target: "chrome120" });
    replace(tag, pointed(tag, path.basename(outfile)));
  }

  const bundled = entries.filter((entry) => !isGlobal(entry));
  const added = { "migrator:adapter": hubCode(request) };
  const imports = bundled.flatMap(({ sources, code }, index) => {
    if (code) added[`migrator:inline-${index}`] = code;
    return code
      ? [`migrator:inline-${index}`]
      : sources.map((name) => (fs.existsSync(name) ? path.resolve(name) : name));
  });
  added[HUB] = ["migrator:adapter", ...imports].map((name) => `import ${quoted(name)};`).join("\n");
  if (globalName && imports.length) added[HUB] += `export * from ${quoted(imports.at(-1))};`;
  const isModule = !bundled.length || bundled.some((entry) => entry.is_module);
  const { inputs } = await build(request, needs, added, {
    ...settings,
    ...(isModule ? {} : { format: "iife", globalName }),
    define: { "process.env.NODE_ENV": '"production"', global: "globalThis", ...settings.define },
    banner: { js: isModule ? "" : "const __migratorMeta = { url: document.currentScript.src };" },
    outfile: path.join(output, `${NAME}.js`),
  });
  const edges = Object.entries(inputs).map(([name, input]) => [
    path.resolve(name),
    input.imports.map((each) => path.resolve(each.path)),
  ]);
  const hub = path.resolve(Object.keys(inputs).find((name) => name.endsWith(HUB)));
  if (!needs.names.size) refuseSecondCopy(request, hub, new Map(edges));

  const style = read(path.join(output, `${NAME}.css`)) && `<link rel="stylesheet" href="/${NAME}.css">`;
  const last = bundled.at(-1)?.tag;
  for (const { tag } of bundled.slice(0, -1)) if (tag) replace(tag, "");
  const script = isModule ? `<script type="module" src="/${NAME}.js"></script>` : pointed(last, `${NAME}.js`);
  replace(last ?? /$/, style + script);
  const served = posix(path.relative(path.resolve(tree, root), path.resolve(page)));
  fs.mkdirSync(path.dirname(path.join(output, served)), { recursive: true });
  fs.writeFileSync(path.join(output, served), html.replaceAll("%PUBLIC_URL%", ""));
  return { page: served, folders: [root, posix(path.dirname(page)), "public", "static"] };
}

async function build(request, needs, added, options) {
  const isScript = options.format === "iife";
  const { metafile } = await require(request.esbuild).build({
    ...{ format: "esm", target: "chrome120", jsx: "automatic", publicPath: "/", assetNames: "assets/[name]-[hash]" },
    ...options,
    ...{ entryPoints: [HUB], bundle: true, metafile: true, sourcemap: "external", sourcesContent: false },
    logLevel: "silent",
    define: {
      "import.meta.env": JSON.stringify(ENV),
      ...(isScript ? { "import.meta.url": "__migratorMeta.url" } : {}),
      ...options.define,
    },
    plugins: [own(request, needs, added, options), ...(options.plugins ?? []), files(request, options.loader ?? {})],
  });
  return metafile;
}

function own({ tree, page }, needs, added, { external = [] }) {
  added[REGISTRY] = REGISTRY_CODE;
  const resolveDir = path.resolve(tree, path.dirname(page ?? "."));
  const setup = ({ onResolve, onLoad }) => {
    onResolve({ filter: /^migrator:/ }, (found) => ({ path: found.path, namespace: "migrator" }));
    onLoad({ filter: /./, namespace: "migrator" }, (found) => ({ contents: added[found.path], resolveDir }));
    onResolve({ filter: /^[^./]/ }, ({ path: name }) =>
      !external.includes(name) && needs.note(name) ? { external: true } : null,
    );
  };
  return { name: "migrator", setup };
}

/** For what the game's own plugins have not taken. */
function files(request, loaders) {
  const setup = ({ onResolve, onLoad, resolve }) => {
    onResolve({ filter: /^(url:|\/)|\.node$/ }, async ({ path: name, kind, resolveDir }) => {
      if (name.endsWith(".node")) return { path: path.resolve(resolveDir, name), external: true };
      if (name.startsWith("url:")) return { ...(await resolve(name.slice(4), { kind, resolveDir })), suffix: "?url" };
      if (fs.existsSync(name) && nameOf(name, request.tree)) return null;
      const fromRoot = path.join(request.tree, request.root, name);
      return kind !== "url-token" && isFile(fromRoot) ? { path: fromRoot } : null;
    });
    // Art may be excluded or served from elsewhere.
    onResolve({ filter: /./ }, ({ kind }) => (kind === "url-token" ? { external: true } : null));
    onLoad({ filter: /./, namespace: "file" }, ({ path: file, suffix }) => load(file, suffix, request, loaders));
  };
  return { name: "migrator-files", setup };
}

function load(file, suffix, request, loaders) {
  const ending = path.extname(file);
  const as = (loader) => ({ contents: fs.readFileSync(file), loader });
  if (suffix === "?raw" || suffix === "?url") return as(suffix === "?raw" ? "text" : "file");
  const isOwn = !nameOf(file, request.tree).startsWith("node_modules/");
  const loader = loaders[ending] ?? LOADERS[ending] ?? (ending === ".js" ? (isOwn ? "jsx" : "js") : null);
  if (/^[jt]sx?$/.test(loader)) {
    const code = read(file);
    const place = !request.page && Object.keys(PLACES).some((name) => code.includes(name));
    const meta = place
      ? `var __migratorMeta = __migratorPlace(${quoted(isOwn ? nameOf(file, request.tree) : file)});`
      : "";
    return { contents: meta + code.replace(/^#!.*/, "") + registration(file, code, request), loader };
  }
  if (loader || ending === ".css") return null;
  if (ending === ".json") {
    const code = `module.exports = JSON.parse(${JSON.stringify(read(file).trimStart())});`;
    return { contents: code + registration(file, "module.exports", request), loader: "js" };
  }
  if (/^\.(s[ac]ss|less|styl)$/.test(ending)) return { contents: "export default {};", loader: "js" };
  if (/^\.(vue|svelte|ya?ml|toml|coffee)$/.test(ending))
    return { errors: [{ text: `${ending} files need the game's own build: give it as \`setup\`.` }] };
  return as(TEXT.test(file) ? "text" : "file");
}

module.exports = { bundle };
