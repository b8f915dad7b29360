// The game's files, named as git names them whichever workspace they are in.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const isFile = (file) => Boolean(fs.statSync(file, { throwIfNoEntry: false })?.isFile());
const read = (file) => (isFile(file) ? fs.readFileSync(file, "utf8") : "");
const posix = (file) => file.replaceAll("\\", "/");

/** A package's file by its place under `node_modules`, one of the game's by its path, and else nothing. */
function nameOf(file, tree) {
  const name = posix(path.relative(tree, file.split("?")[0]));
  if (name.includes("node_modules/")) return name.slice(name.lastIndexOf("node_modules/"));
  return !name.startsWith("../") && !path.isAbsolute(name) && fs.existsSync(path.join(tree, name)) ? name : "";
}

function nameSources(output, tree) {
  for (const name of fs.globSync("**/*.{js,mjs}.map", { cwd: output })) {
    const file = path.join(output, name);
    const { sources, mappings } = JSON.parse(fs.readFileSync(file, "utf8"));
    const named = sources.map((source) => nameOf(path.resolve(path.dirname(file), source ?? ""), tree));
    fs.writeFileSync(file, JSON.stringify({ version: 3, sources: named, names: [], mappings }));
  }
}

module.exports = { isFile, nameOf, nameSources, posix, read };
