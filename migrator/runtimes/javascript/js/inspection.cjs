// The running game as plain data, level by level, within a limit on its size.
"use strict";

const { Contents, LEFT_OUT, Namespace, Reader, entriesOf, isClass, isModule, namespace } = require("./reading.cjs");
const { Exact, scalar, tagged } = require("./wire.cjs");

const INSPECT = "<inspect>";
const UNREAD = '"<unread>"';
const LEVELS = 40;
/** A long text counts as several values. */
const CHARACTERS_PER_VALUE = 256;
const KEY_LEVELS = 2;
const KEY_ITEMS = 16;

/** A container, or a long text. */
class Node {
  keys = [];
  values = [];
  inner = [];

  /** `size` is how many values it holds itself, and `total` how many with all that is known to be inside those. */
  constructor(size, contents, text = null) {
    this.size = this.total = size;
    this.contents = contents;
    this.text = text;
    this.isOpen = text !== null;
  }

  cut() {
    Object.assign(this, { size: 0, total: 0, inner: [], text: UNREAD, isOpen: true });
  }
}

/** `globals` and `modules` are lists of names and values. Gives the wire encoding. */
function inspect(game, { globals, modules }, limit) {
  const hasNames = isModule(game) || isClass(game);
  // `true` says that a load went well, and is no game.
  if (hasNames || game === undefined || game === null || game === globalThis || typeof game === "boolean") {
    const others = modules
      .filter(([, exported]) => exported !== game)
      .map(([name, exported]) => [name, namespace(entriesOf(exported))])
      .filter(([, names]) => names.entries.length)
      .sort(([one], [other]) => (one < other ? -1 : 1));
    const all = [...namespace([...(hasNames ? entriesOf(game) : []), ...globals]).entries, ...others];
    const taken = new Set();
    game = new Namespace(all.filter(([name]) => !taken.has(name) && taken.add(name)));
  }
  return new Inspection().run(game, limit);
}

class Inspection {
  #reader = new Reader();
  /** The level at which each container was first met. */
  #met = new Map();
  #depth = 0;

  run(game, limit) {
    const root = this.#child(game);
    if (!(root instanceof Node)) return root === LEFT_OUT ? "null" : root;
    const top = Object.assign(new Node(0, null, ""), { inner: [root] });
    let level = top.inner;
    while (level.length && this.#depth++ < LEVELS) {
      if (count(top) > limit) {
        shrink(top, limit);
        level = unopened(top);
      }
      for (const node of level) this.#open(node);
      level = level.flatMap((node) => node.inner);
    }
    for (const node of level) node.cut();
    return encoded(root);
  }

  #open(node) {
    if (node.isOpen) return;
    const { hasKeys } = node.contents;
    node.contents.each((item, key) => {
      const name = hasKeys ? this.#key(key, KEY_LEVELS) : "";
      const value = name === LEFT_OUT ? LEFT_OUT : this.#child(item);
      if (value === LEFT_OUT) return;
      if (hasKeys) node.keys.push(name);
      if (typeof value !== "string") node.inner.push(value);
      node.values.push(value);
    });
    node.size = node.values.length;
    node.isOpen = true;
  }

  #child(value) {
    if (typeof value === "object" && this.#met.get(value) < this.#depth) return LEFT_OUT;
    const found = this.#reader.read(value);
    if (found === LEFT_OUT) return LEFT_OUT;
    if (found instanceof Contents) {
      this.#met.set(value, this.#depth);
      return new Node(found.size, found);
    }
    const text = encodedScalar(found);
    const size = Math.floor(text.length / CHARACTERS_PER_VALUE);
    return size ? new Node(size, null, text) : text;
  }

  /** A key that holds other values stands for the first few levels of them. */
  #key(key, levels) {
    const found = this.#reader.read(key);
    if (found === LEFT_OUT) return LEFT_OUT;
    if (!(found instanceof Contents)) {
      const text = encodedScalar(found);
      return text.length <= CHARACTERS_PER_VALUE ? text : LEFT_OUT;
    }
    if (!levels || found.size > KEY_ITEMS) return LEFT_OUT;
    const node = new Node(0, found);
    found.each((item, name) => {
      const pair = [found.hasKeys ? this.#key(name, 0) : "", this.#key(item, levels - 1)];
      if (pair.includes(LEFT_OUT)) return;
      node.keys.push(pair[0]);
      node.values.push(pair[1]);
    });
    return encoded(node);
  }
}

const encodedScalar = (value) => (value instanceof Exact ? tagged(value.type, scalar(value.text)) : scalar(value));

function count(node) {
  node.total = node.size;
  for (const inner of node.inner) node.total += count(inner);
  return node.total;
}

/** Small containers stay whole, and the large ones share what is left. Equal ones fare alike, in any order. */
function shrink(node, room) {
  room -= node.size;
  let large = node.inner.slice().sort((one, other) => other.total - one.total);
  while (large.length) {
    while (large.length && large[large.length - 1].total * large.length <= room) room -= large.pop().total;
    const widest = large.reduce((most, inner) => Math.max(most, inner.size), 0);
    if (widest * large.length <= room) break;
    for (const inner of large) if (inner.size === widest) inner.cut();
    large = large.filter((inner) => inner.total);
  }
  for (const inner of large) shrink(inner, Math.floor(room / large.length));
}

const unopened = (node) => (node.isOpen ? node.inner.flatMap(unopened) : [node]);

function encoded(node) {
  if (node.text !== null) return node.text;
  const { contents, keys } = node;
  const values = node.values.map((value) => (typeof value === "string" ? value : encoded(value)));
  if (contents.shape === "list") return `[${values.join(",")}]`;
  if (contents.shape === "set") return tagged("set", `[${values.join(",")}]`);
  if (keys.every((key) => key[0] === '"' && key !== '"$"'))
    return `{${keys.map((key, index) => `${key}:${values[index]}`).join(",")}}`;
  return tagged("map", `[${keys.map((key, index) => `[${key},${values[index]}]`).join(",")}]`);
}

module.exports = { INSPECT, inspect };
