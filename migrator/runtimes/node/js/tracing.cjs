// Connects the exception tracer to this thread's inspector. That opens no port.
"use strict";

const { Session } = require("node:inspector");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { throughMaps } = require("../../javascript/js/source_maps.cjs");
const { ExceptionTracer } = require("../../javascript/js/tracing.cjs");

/** Returns an `ExceptionTracer` that records until the process ends. The argument is the `start` request. */
async function startTracing({ tree, bundle, max_caught_exceptions: maxCount }) {
  const toTreePaths = (text) =>
    (bundle ? throughMaps(text, bundle, `${pathToFileURL(bundle).href}/`) : text)
      .replaceAll(`${pathToFileURL(tree).href}/`, "")
      .replaceAll(tree + path.sep, "");
  const session = new Session();
  session.connect();
  const tracer = new ExceptionTracer(session.post.bind(session), toTreePaths, maxCount);
  await tracer.attachDebugger(session, (event) => event.params);
  return tracer;
}

module.exports = { startTracing };
