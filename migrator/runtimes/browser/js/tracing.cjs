// Connects the exception tracer to a tab's debugger.
"use strict";

const { throughMaps } = require("../../javascript/js/source_maps.cjs");
const { ExceptionTracer } = require("../../javascript/js/tracing.cjs");
const { ORIGIN } = require("./origin.cjs");

/** Returns an `ExceptionTracer` that records in every page that `tab` loads from now on. The tab is not reused. */
async function startTracing(tab, maxCount) {
  const { devtools, site } = tab;
  const toTreePaths = (text) => {
    const relative = text.replaceAll(`${ORIGIN}/`, "");
    return site.bundle ? throughMaps(relative, site.bundle.folder, site.bundle.base.slice(1)) : relative;
  };
  const post = (method, parameters, callback) =>
    devtools.send(method, parameters).then((result) => callback(null, result), callback);
  tab.dirty = true;
  const tracer = new ExceptionTracer(post, toTreePaths, maxCount);
  await tracer.attachDebugger(devtools);
  return tracer;
}

module.exports = { startTracing };
