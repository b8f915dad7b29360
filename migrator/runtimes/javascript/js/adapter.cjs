// Calls an adapter's functions as requests say, knowing nothing of what they are for.
"use strict";

const { CONSTRUCT, construct, isNextGame } = require("./games.cjs");
const { INSPECT, inspect } = require("./inspection.cjs");
const { unwrapped } = require("./reading.cjs");
const { TABLES, tables } = require("./tables.cjs");
const { Refusal, decode, encode } = require("./wire.cjs");

const OUR_FILES = /\/\.migrator\/|[\\/]runtimes[\\/](node|javascript)[\\/]js[\\/]/;
const PLATFORM = /node:|\(<anonymous>\)|<anonymous>$|async <anonymous>|UtilityScript/;
const isFrame = (line) => /^\s+at /.test(line);
const isForeign = (frame) => OUR_FILES.test(frame) || PLATFORM.test(frame);
const onlyReads = (request) => request.name === INSPECT || request.name === TABLES;

class Adapter {
  game = undefined;

  /**
   * `start` is the request that began this launch, and `text` what routes have kept in `ctx.text`.
   * `roots` gives, for a request, the game's `globals` and `modules` as lists of names and values.
   */
  constructor(module, world, start, text, roots) {
    // A CommonJS adapter's exports arrive as the default one.
    const exported = { ...(typeof module.default === "object" ? module.default : {}), ...module };
    this.functions = Object.fromEntries(Object.entries(exported).filter(([, value]) => typeof value === "function"));
    Object.assign(this, { world, start, text, roots });
  }

  get names() {
    return Object.keys(this.functions).sort();
  }

  /** Gives the result in the wire encoding. */
  async call(request) {
    if (onlyReads(request)) return this.#read(request);
    const { world, start } = this;
    const called = request.name === CONSTRUCT ? construct : this.functions[request.name];
    if (!called) throw new Error(`the adapter has no function \`${request.name}\``);
    const played = request.plays_on ? this.game : null;
    let read = false;
    const ctx = Object.freeze({
      get game() {
        read = true;
        return played ?? null;
      },
      dir: start.dir,
      seed: start.ctx_seed,
      revision: request.revision ?? start.revision,
      text: this.text,
      advance: (seconds) => world.advance(seconds),
      play: (seconds) => world.play(seconds),
    });
    const given = { game: this.game, value: decode(request.value ?? null), ctx };
    world.dice.seed(request.seed);
    const encoded = await world.finish(async () => {
      const result = await called(...request.args.map((name) => given[name]));
      if (request.plays_on) {
        const same = result === undefined || result === null || result === this.game;
        if (!same) this.game = result;
        return `{"read":${read},"same":${same}}`;
      }
      if (request.result === "game" || (request.may_return_game && isNextGame(result, this.game))) this.game = result;
      return request.result === "value" ? encode(result, start.limits) : "null";
    });
    for (const [name, kept] of Object.entries(this.text)) {
      if (typeof kept !== "string")
        throw new Refusal("shape", `\`ctx.text.${name}\` must be a string, not ${typeof kept}`);
    }
    return encoded;
  }

  async #read(request) {
    const { values, names } = this.start.limits;
    try {
      const [game, roots] = [unwrapped(this.game), await this.roots(request)];
      return request.name === INSPECT ? inspect(game, roots, values) : tables(game, roots, names);
    } catch {
      return request.name === INSPECT ? "null" : "{}";
    }
  }
}

/** Returns the `message` and `stack` of any thrown value. Self-contained, as a debugger evaluates its source. */
function readThrown(thrown) {
  let message;
  try {
    message = String(thrown);
    if (message === "[object Object]") message = JSON.stringify(thrown);
  } catch {
    message = "something that cannot be shown was thrown";
  }
  return { message, stack: typeof thrown?.stack === "string" ? thrown.stack : "" };
}

/** What was thrown, as the `error` of an answer. Frames of the verifier and of Node itself are left out. */
function describe(thrown) {
  if (thrown instanceof Refusal) return { kind: thrown.kind, message: thrown.message };
  return formatProblem(readThrown(thrown));
}

/** Converts a result of `readThrown` to the `error` of an answer. */
function formatProblem({ message, stack }) {
  const lines = stack.split("\n");
  // A long message must not push the frames out.
  const heading = readable(lines.filter((line) => !isFrame(line)).join("\n"), 2000);
  const traceback = [heading, ...lines.filter((line) => isFrame(line) && !isForeign(line))].join("\n");
  return { kind: "error", message: readable(message, 2000), traceback: readable(traceback, 20000) };
}

const readable = (text, length) => text.slice(0, length).toWellFormed();

module.exports = { Adapter, OUR_FILES, describe, formatProblem, onlyReads, readThrown, readable };
