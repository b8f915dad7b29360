// What the origin serves of a game that is bundled, or whose adapter is in TypeScript.
"use strict";

const { stripTypeScriptTypes } = require("node:module");
const path = require("node:path");

const { throughMaps } = require("../../javascript/js/source_maps.cjs");

/** The folders and names under which to look for a request's file, in order. */
function bundlePlaces({ bundle, tree }, name, request) {
  if (!bundle) return [];
  const inside = `/${name}`.startsWith(bundle.base) ? name.slice(bundle.base.length - 1) : name;
  // A router's paths all lead to the one page.
  if (request.headers.accept?.startsWith("text/html") && !path.extname(inside)) return [[bundle.folder, bundle.page]];
  return [bundle.folder, ...bundle.folders.map((folder) => path.join(tree, folder))].map((folder) => [folder, inside]);
}

/** Every position stays as it was. */
function withoutTypes(content) {
  try {
    return stripTypeScriptTypes(content.toString());
  } catch {
    return content; // Chromium will say where it does not parse.
  }
}

/** The answer to a request, with the game's own files in its errors. */
function inSources(answer, { bundle }) {
  if (!bundle || !(answer.error || answer.errors?.length)) return answer;
  // The origin has been cut off the URLs.
  const map = (text) => text && throughMaps(text, bundle.folder, bundle.base.slice(1));
  const mapped = (error) => error && { ...error, message: map(error.message), traceback: map(error.traceback) };
  return { ...answer, error: mapped(answer.error), errors: answer.errors?.map(mapped), output: map(answer.output) };
}

module.exports = { bundlePlaces, inSources, withoutTypes };
