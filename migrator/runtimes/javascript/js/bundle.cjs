// Joins CommonJS files into one script, for places that have no `require`: a page, a Web Worker, a bare realm.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/** Games have a `Map` or a `Promise` of their own, so the script keeps the real ones from before the game starts. */
const KEPT = `Array, ArrayBuffer, BigInt, Blob, Boolean, Date, Error, Event, File, ImageData, JSON, Map, Math, MessageChannel,
  Number, Object, Promise, Proxy, Reflect, RegExp, Set, StorageEvent, String, Symbol, URL, Uint8Array, WeakMap,
  dispatchEvent, history, navigation`;

/** An expression whose value is what the entry file exports. */
function bundle(entry) {
  const files = [entry];
  const sources = [];
  for (const file of files) {
    const source = fs.readFileSync(file, "utf8").replace(/require\("(\.[^"]+)"\)/g, (_, name) => {
      const needed = path.resolve(path.dirname(file), name);
      if (!files.includes(needed)) files.push(needed);
      return `require(${files.indexOf(needed)})`;
    });
    sources.push(`(module) => {${source}\n}`);
  }
  return `(({ ${KEPT} }) => {
    const loaded = [];
    const require = (index) => {
      if (!loaded[index]) sources[index]((loaded[index] = { exports: {} }));
      return loaded[index].exports;
    };
    const sources = [${sources.join(",\n")}];
    return require(0);
  })(globalThis)`;
}

module.exports = { bundle };
