// Turns places in a bundle into places in the game's own files.
"use strict";

const fs = require("node:fs");
const { SourceMap } = require("node:module");
const path = require("node:path");

const maps = new Map();

function mapOf(file) {
  if (!maps.has(file)) maps.set(file, fs.existsSync(file) ? new SourceMap(JSON.parse(fs.readFileSync(file))) : null);
  return maps.get(file);
}

/** `url` is that of the bundle's `folder`, with a slash at its end. Frames in what the bundler added are left out. */
function throughMaps(text, folder, url) {
  const place = new RegExp(`${url.replace(/[^\w]/g, "\\$&")}([^\\s:()]+):(\\d+):(\\d+)`, "g");
  return text
    .split("\n")
    .flatMap((line) => {
      let isAdded = false;
      const mapped = line.replace(place, (whole, name, row, column) => {
        const map = mapOf(`${path.join(folder, name)}.map`);
        const entry = map?.findEntry(row - 1, column - 1);
        if (entry?.originalSource && entry.generatedLine === row - 1)
          return `${entry.originalSource}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
        isAdded = Boolean(map);
        return whole;
      });
      return isAdded && /^\s+at /.test(line) ? [] : [mapped];
    })
    .join("\n");
}

module.exports = { throughMaps };
