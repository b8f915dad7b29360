// Takes esbuild's place in a game's build script, to learn the options that it is given.
"use strict";

let heard;
const NOTHING_BUILT = { errors: [], warnings: [], outputFiles: [] };

function buildSync(options) {
  if (options.platform !== "node") heard(options);
  return NOTHING_BUILT;
}

/** Holds the script at the build that was looked for, so that it goes on to nothing else. */
async function build(options) {
  buildSync(options);
  return options.platform === "node" ? NOTHING_BUILT : new Promise(() => {});
}

const context = build;
const listen = (listener) => void (heard = listener);

module.exports = { build, buildSync, context, listen };
