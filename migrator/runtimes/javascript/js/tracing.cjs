// Records the exceptions that a game throws, through the debugger protocol that Node and Chromium share.
"use strict";

const { OUR_FILES, formatProblem, readThrown } = require("./adapter.cjs");

/** V8 does not pause on an exception if all frames from its `throw` to its `catch` are in such scripts. */
const IGNORED_SCRIPTS = ["^node:", "[\\\\/]node_modules[\\\\/]", OUR_FILES.source];
const EXCEPTION_REASONS = ["exception", "promiseRejection"];
const MAX_FRAMES = 40;
const FRAME_FILE = /^\s+at (?:async )?(?:.*\()?(.+):\d+:\d+\)?$/gm;
const OUTSIDE_TREE = /^([/\\<.]|\w+:)|node_modules[\\/]/;

const hasGameFrame = ({ traceback }) => traceback.matchAll(FRAME_FILE).some(([, file]) => !OUTSIDE_TREE.test(file));
const getFrames = ({ traceback }) => traceback.match(FRAME_FILE)?.join("\n");
/** Playwright words an uncaught error by its class and not by its `name`, so equal frames are a match too. */
const isSame = (first, second) => first.message === second.message || getFrames(first) === getFrames(second);

class ExceptionTracer {
  #post;
  #toTreePaths;
  #maxCount;
  #urlsByScriptId = new Map();
  /** By message and traceback, in order of first occurrence. */
  #problems = new Map();

  /**
   * `post(method, parameters, callback)` sends a command and calls `callback(error, result)`. It is no promise because
   * Node, which debugs its own thread, runs no microtask while paused.
   * `toTreePaths(text)` replaces the URLs in `text` with paths relative to the game's tree, through source maps.
   */
  constructor(post, toTreePaths, maxCount) {
    this.#post = post;
    this.#toTreePaths = toTreePaths;
    this.#maxCount = maxCount;
  }

  /** Starts recording. `session` emits the protocol's events, and `getParameters(event)` unwraps each. */
  async attachDebugger(session, getParameters = (event) => event) {
    const listen = (name, listener) => session.on(name, (event) => listener(getParameters(event)));
    listen("Debugger.scriptParsed", ({ scriptId, url }) => this.#urlsByScriptId.set(scriptId, url));
    listen("Debugger.paused", (pause) => this.#handlePause(pause));
    for (const [method, parameters] of [
      ["Debugger.enable", {}],
      ["Debugger.setBlackboxPatterns", { patterns: IGNORED_SCRIPTS }],
      ["Debugger.setPauseOnExceptions", { state: "all" }],
    ]) {
      await new Promise((resolve, reject) =>
        this.#post(method, parameters, (error) => (error ? reject(error) : resolve())),
      );
    }
  }

  /** Returns and clears the recorded exceptions, without those that match one of the `uncaught` problems. */
  takeCaughtExceptions(uncaught) {
    const excluded = uncaught.map((problem) => this.#mapProblem(problem));
    const caught = [...this.#problems.values()].filter((problem) => !excluded.some((each) => isSame(problem, each)));
    this.#problems.clear();
    return caught.slice(-this.#maxCount);
  }

  /** V8's own `uncaught` flag is not used: it is a prediction, and wrong if a promise gets its handler later. */
  #handlePause({ reason, data, callFrames }) {
    const resume = () => this.#post("Debugger.resume", {}, () => {});
    if (!EXCEPTION_REASONS.includes(reason)) return resume(); // A `debugger` statement.
    const record = (thrown) => {
      try {
        if (thrown) this.#recordException(thrown, callFrames);
      } finally {
        resume();
      }
    };
    if (!data.objectId) return record(readThrown(data.unserializableValue ?? data.value));
    const { objectId } = data;
    const call = { objectId, functionDeclaration: String(readThrown), arguments: [{ objectId }], returnByValue: true };
    this.#post("Runtime.callFunctionOn", call, (error, answer) => record(answer?.result?.value));
  }

  /** Prefers the error's own stack, which a rethrow preserves. Any other thrown value has only `callFrames`. */
  #recordException({ message, stack }, callFrames) {
    const frames = callFrames.slice(0, MAX_FRAMES).map(({ functionName, location }) => {
      const url = this.#urlsByScriptId.get(location.scriptId);
      const position = url ? `${url}:${location.lineNumber + 1}:${location.columnNumber + 1}` : "<anonymous>";
      return `    at ${functionName ? `${functionName} (${position})` : position}`;
    });
    const problem = [stack, [message, ...frames].join("\n")]
      .map((each) => this.#mapProblem(formatProblem({ message, stack: each })))
      .find(hasGameFrame);
    if (problem) this.#problems.set(`${problem.message}\n${problem.traceback}`, problem);
  }

  #mapProblem({ message, traceback = "" }) {
    return { message: this.#toTreePaths(message), traceback: this.#toTreePaths(traceback) };
  }
}

module.exports = { ExceptionTracer };
