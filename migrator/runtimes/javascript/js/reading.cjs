// Reads a game's values without running its code: no getter, iterator, `toJSON` or trap of a proxy.
"use strict";

const { heldBy } = require("./frameworks.cjs");
const { isNative, sourceOf } = require("./games.cjs");
const { Exact } = require("./wire.cjs");

const { getOwnPropertyDescriptor, getOwnPropertyNames, getPrototypeOf, keys: keysOf } = Object;
const eachOfMap = Map.prototype.forEach;
const eachOfSet = Set.prototype.forEach;
const { getTime, toISOString } = Date.prototype;
const lengthOfTyped = getOwnPropertyDescriptor(getPrototypeOf(Uint8Array.prototype), "length").get;

const LEFT_OUT = Symbol("left out");
const targets = new WeakMap();
/** What stands for a module in a bundle. Its getters are the bundler's, and only give a variable. */
const bundledModules = new WeakSet();
const takeForModule = (exported) => (bundledModules.add(exported), exported);

/** What a container holds. `shape` is `list` or `set`, or else `dict` or `object`, which have keys. */
class Contents {
  /** `each` calls back with every value and its key. */
  constructor(shape, size, each) {
    this.shape = shape;
    this.size = size;
    this.each = each;
  }

  get hasKeys() {
    return this.shape === "dict" || this.shape === "object";
  }
}

/** Names and their values, gathered from a module, a class or the global scope. */
class Namespace {
  constructor(entries) {
    this.entries = entries;
  }
}

/** Nothing tells a proxy from an object once it is made, so each one's target is noted. */
function watchProxies(scope) {
  const RealProxy = scope.Proxy;
  const noted = (proxy, target) => (targets.set(proxy, target), proxy);
  const { revocable } = RealProxy;
  RealProxy.revocable = (target, handler) => {
    const made = revocable(target, handler);
    noted(made.proxy, target);
    return made;
  };
  scope.Proxy = new RealProxy(RealProxy, { construct: (real, args) => noted(new real(args[0], args[1]), args[0]) });
}

function unwrapped(value) {
  while (targets.has(value)) value = targets.get(value);
  return value;
}

function own(owner, key) {
  try {
    const property = getOwnPropertyDescriptor(owner, key);
    if (property?.get && bundledModules.has(owner)) return unwrapped(owner[key]);
    return property && "value" in property ? unwrapped(property.value) : LEFT_OUT;
  } catch {
    return LEFT_OUT; // An export that is not set yet.
  }
}

const isModule = (value) => bundledModules.has(value) || own(value, Symbol.toStringTag) === "Module";
const isClass = (value) => typeof value === "function" && /^class\b/.test(sourceOf.call(value));
const entriesOf = (owner) => keysOf(owner).map((name) => [name, own(owner, name)]);

/** The data among these names. A class stands for its static fields. */
function namespace(entries) {
  const found = entries.map(([name, value]) => {
    if (!isClass(value)) return [name, value];
    const fields = entriesOf(value).filter(isData);
    return [name, fields.length ? new Namespace(fields) : LEFT_OUT];
  });
  return new Namespace(found.filter(isData));
}

const isData = ([, value]) => value !== LEFT_OUT && typeof value !== "function";

/** Gives what lists the globals that are added to the scope from now on. */
function watchGlobals(scope) {
  const before = new Set(getOwnPropertyNames(scope));
  return () =>
    getOwnPropertyNames(scope)
      .filter((name) => !before.has(name) && !/^__(migrator|playwright|pw|VUE|REACT)/.test(name))
      .map((name) => [name, own(scope, name)]);
}

class Reader {
  #kinds = new Map([[null, "plain"]]);

  /** A container's `Contents`, a value that the wire encoding has as it is, or `LEFT_OUT`. */
  read(value) {
    if (typeof value === "function" || typeof value === "symbol" || value === globalThis) return LEFT_OUT;
    if (typeof value !== "object" || value === null) return value;
    try {
      return this.#contents(value);
    } catch {
      return LEFT_OUT;
    }
  }

  #contents(value) {
    if (Array.isArray(value)) return listed(value.length, (index) => own(value, index));
    if (ArrayBuffer.isView(value)) return listed(lengthOfTyped.call(value), (index) => value[index]);
    const prototype = getPrototypeOf(value);
    if (prototype === Exact.prototype) return value;
    if (prototype === Namespace.prototype) return paired("object", value.entries);
    const framework = heldBy(value, own, LEFT_OUT);
    if (framework) return this.read(framework.held);
    const kind = this.#kindOf(prototype);
    if (kind === "Date") return Number.isNaN(getTime.call(value)) ? null : toISOString.call(value);
    if (kind === "Map" || kind === "Set") {
      const entries = [];
      (kind === "Map" ? eachOfMap : eachOfSet).call(value, (item, key) => entries.push([key, item].map(unwrapped)));
      return paired(kind === "Map" ? "dict" : "set", entries);
    }
    if (kind !== "plain" && kind !== "instance") return LEFT_OUT;
    const keys = keysOf(value);
    const each = (visit) => keys.forEach((key) => visit(own(value, key), key));
    return new Contents(kind === "plain" ? "dict" : "object", keys.length, each);
  }

  /** The name of the nearest built-in class, or whether it is `plain` or an `instance` where that is `Object`. */
  #kindOf(prototype) {
    if (!this.#kinds.has(prototype)) {
      const real = unwrapped(prototype);
      const maker = own(real, "constructor");
      let kind;
      if (isNative(maker) && own(maker, "prototype") === real) kind = own(maker, "name");
      else kind = this.#kindOf(getPrototypeOf(real));
      this.#kinds.set(prototype, kind === "Object" ? "plain" : kind === "plain" ? "instance" : kind);
    }
    return this.#kinds.get(prototype);
  }
}

const paired = (shape, entries) =>
  new Contents(shape, entries.length, (visit) => entries.forEach(([key, item]) => visit(item, key)));

const listed = (size, at) =>
  new Contents("list", size, (visit) => {
    for (let index = 0; index < size; index++) visit(at(index), index);
  });

module.exports = {
  ...{ Contents, LEFT_OUT, Namespace, Reader },
  ...{ entriesOf, isClass, isModule, namespace, takeForModule, unwrapped, watchGlobals, watchProxies },
};
