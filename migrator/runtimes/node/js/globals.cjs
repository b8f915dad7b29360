// Builds the world of a Node game, with its timers and its `localStorage`, in a process or in a bare realm.
"use strict";

const { Adapter, describe } = require("../../javascript/js/adapter.cjs");
const { bundledModules } = require("../../javascript/js/bundled.cjs");
const { watchGlobals, watchProxies } = require("../../javascript/js/reading.cjs");
const { World } = require("../../javascript/js/world.cjs");

class Timeout {
  #timers;
  #id;
  #set;

  constructor(timers, callback, delay, repeats) {
    if (typeof callback !== "function") throw new TypeError('The "callback" argument must be of type function.');
    this.#timers = timers;
    this.#set = () => timers.add(callback, delay, repeats);
    this.#id = this.#set();
  }

  refresh() {
    this.close().#id = this.#set();
    return this;
  }

  close() {
    this.#timers.remove(this.#id);
    return this;
  }

  ref() {
    return this;
  }

  unref() {
    return this;
  }

  hasRef() {
    return true;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

function timerFunctions(timers) {
  const setter =
    (repeats) =>
    (callback, delay, ...args) =>
      new Timeout(timers, args.length ? () => callback(...args) : callback, delay, repeats);
  const clear = (timeout) => timers.remove(timeout);
  return { setTimeout: setter(false), setInterval: setter(true), clearTimeout: clear, clearInterval: clear };
}

/** Web Storage over a map. As in a browser, items are properties too. */
function webStorage(items) {
  const methods = {
    getItem: (key) => items.get(String(key)) ?? null,
    setItem: (key, value) => void items.set(String(key), String(value)),
    removeItem: (key) => void items.delete(String(key)),
    clear: () => items.clear(),
    key: (index) => [...items.keys()][index] ?? null,
    get length() {
      return items.size;
    },
  };
  return new Proxy(Object.create(methods), {
    get: (_, key) => (key in methods ? methods[key] : items.get(key)),
    set: (_, key, value) => Boolean(items.set(String(key), String(value))),
    has: (_, key) => key in methods || items.has(key),
    deleteProperty: (_, key) => items.delete(key) || true,
    ownKeys: () => [...items.keys()],
    getOwnPropertyDescriptor: (_, key) =>
      items.has(key) ? { value: items.get(key), writable: true, enumerable: true, configurable: true } : undefined,
  });
}

function installGlobals(platform, items) {
  const world = new World(globalThis, platform);
  const timers = timerFunctions(world.timers);
  const added = { ...timers, localStorage: webStorage(items), sessionStorage: webStorage(new Map()) };
  for (const [name, value] of Object.entries(added)) {
    Object.defineProperty(globalThis, name, { value, configurable: true, writable: true });
  }
  watchProxies(globalThis);
  return { world, timers, globals: watchGlobals(globalThis) };
}

module.exports = { Adapter, bundledModules, describe, installGlobals };
