// Bundles the game in the current folder as a request file says, and writes the answer to another file.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { stripVTControlCharacters } = require("node:util");

const { Needs } = require("./needs.cjs");
const { nameSources } = require("./sources.cjs");

const [requestFile, answerFile] = process.argv.splice(2);
const request = JSON.parse(fs.readFileSync(requestFile, "utf8"));
const { exit } = process;

function answer(value) {
  fs.writeFileSync(answerFile, JSON.stringify(value));
  // Plugins leave watchers and workers running.
  exit(0);
}

async function main() {
  const needs = new Needs(request);
  try {
    const { bundle } = require(request.with_vite ? "./vite.cjs" : "./esbuild.cjs");
    const layout = await bundle({ ...request, tree: process.cwd(), adapter: path.resolve(request.adapter) }, needs);
    if (needs.names.size) return { needs: [...needs.names] };
    nameSources(request.output, process.cwd());
    return { layout };
  } catch (error) {
    const place = error?.loc ? `\n${error.loc.file ?? error.id}:${error.loc.line}` : "";
    const message = stripVTControlCharacters(`${error?.message ?? error}${place}`).replace(/^\s+at .*\n?/gm, "");
    return { needs: [...needs.names], error: message.slice(0, 4000).toWellFormed() };
  }
}

main().then(answer);
