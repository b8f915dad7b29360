// A launch that has the process to itself, with all of Node's modules pinned.
"use strict";

const crypto = require("node:crypto");
const { syncBuiltinESMExports } = require("node:module");
const realTimers = require("node:timers");
const timerPromises = require("node:timers/promises");
const { pathToFileURL } = require("node:url");
const { promisify } = require("node:util");
const vm = require("node:vm");

const { pinPerformance } = require("../../javascript/js/clock.cjs");
const { pinWebCrypto } = require("../../javascript/js/dice.cjs");
const { Adapter, bundledModules, describe, installGlobals } = require("./globals.cjs");
const { started } = require("./guard.cjs");

const { setImmediate, setInterval, clearInterval, setTimeout } = realTimers;
const POLL_MS = 5;
const PAUSE_MS = 100;

/** Knows from the event loop whether the game still has work under way. */
function eventLoop(report) {
  let drained = false;
  const waiting = new Set();
  // The game must not hear `beforeExit`: it would save, or quit.
  const { emit } = process;
  process.emit = (name, ...args) =>
    name === "beforeExit" ? [...waiting].forEach((end) => end(true)) : emit.call(process, name, ...args);
  const idle = () =>
    new Promise((resolve) => {
      const end = (empty) => {
        drained = empty;
        waiting.delete(end);
        clearInterval(poll);
        resolve();
      };
      // A server or a child keeps the loop alive for ever. Then only reads and writes are waited for.
      const poll = setInterval(() => {
        const active = process.getActiveResourcesInfo();
        if (active.length && !active.some((name) => name.includes("Req"))) end(false);
      }, POLL_MS).unref();
      waiting.add(end);
      setImmediate(() => {});
    });
  const pause = () => (drained ? idle() : new Promise((resolve) => setTimeout(resolve, PAUSE_MS)));
  return { idle, pause, exhausted: () => drained, report };
}

function pinTimers(timers) {
  const sleep = (delay, value) => new Promise((resolve) => timers.setTimeout(resolve, delay, value));
  timers.setTimeout[promisify.custom] = sleep;
  Object.assign(realTimers, timers);
  timerPromises.setTimeout = sleep;
  timerPromises.scheduler.wait = (delay) => sleep(delay);
  timerPromises.setInterval = async function* (delay, value) {
    for (;;) yield await sleep(delay, value);
  };
}

function pinProcess(clock) {
  const nanoseconds = () => BigInt(Math.round(clock.elapsed * 1e6));
  process.uptime = () => clock.elapsed / 1000;
  process.hrtime = ([seconds, rest] = [0, 0]) => {
    const passed = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
    return [Number(passed / 1_000_000_000n), Number(passed % 1_000_000_000n)];
  };
  process.hrtime.bigint = nanoseconds;
}

function pinCrypto({ clock, dice }) {
  const withCallback =
    (draw) =>
    (...args) => {
      const callback = typeof args.at(-1) === "function" ? args.pop() : null;
      return callback ? process.nextTick(callback, null, draw(...args)) : draw(...args);
    };
  const fill = (target, offset = 0, size = undefined) => {
    const view = ArrayBuffer.isView(target) ? target : new Uint8Array(target);
    const width = view.BYTES_PER_ELEMENT ?? 1;
    const length = size === undefined ? view.byteLength - offset * width : size * width;
    dice.fill(new Uint8Array(view.buffer, view.byteOffset + offset * width, length));
    return target;
  };
  const between = (low, high) => low + Math.floor(dice.fraction() * (high - low));
  Object.assign(crypto, {
    randomBytes: withCallback((size) => dice.fill(Buffer.alloc(size))),
    randomFill: withCallback(fill),
    randomFillSync: fill,
    randomInt: withCallback((first, second) => (second === undefined ? between(0, first) : between(first, second))),
    randomUUID: () => dice.uuid(),
    randomUUIDv7: () => dice.uuid(clock.read()),
  });
  pinWebCrypto(crypto.webcrypto, dice);
}

/** Node knows where a module does not parse, but puts that in the stack only of an error that ends a script. */
function locate(error) {
  if (error instanceof SyntaxError && !/^\s+at .*file:/m.test(error.stack))
    vm.runInNewContext("throw error", { error }, { filename: "node:import" });
  throw error;
}

function open(start, report) {
  const items = new Map();
  const { world, timers, globals } = installGlobals(eventLoop(report), items);
  pinTimers(timers);
  pinProcess(world.clock);
  pinPerformance(performance, world.clock);
  pinCrypto(world);
  syncBuiltinESMExports();
  const importAdapter = () => import(pathToFileURL(start.adapter).href).catch(locate);
  let modules;
  const roots = async () => {
    modules ??= require("./modules.cjs").watchModules(start);
    return { modules: await modules(), globals: globals() };
  };
  return { Adapter, describe, world, items, globals, roots, bundledModules, started, importAdapter };
}

module.exports = { open };
