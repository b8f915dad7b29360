// The encoding that all workers speak, as `migrator/model/wire.py` defines it.
"use strict";

const quote = JSON.stringify;
/** Compressed saves hold halves of surrogate pairs, which strict JSON and UTF-8 cannot. */
const HALF_PAIR = /\p{Surrogate}/u;
/** Most strings need only quotes, which cost far less than a call of `JSON.stringify`. */
const MAY_NEED_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/;

/** A value that cannot be sent. `kind` is that of the failure. */
class Refusal extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/** A decimal or fraction from another runtime. It computes as a number, and goes back unrounded if left alone. */
class Exact {
  constructor(type, text) {
    Object.assign(this, { type, text });
  }

  valueOf() {
    const [above, below = 1] = this.text.split("/");
    return above / below;
  }
}

const tagged = (type, json) => `{"$":"${type}","v":${json}}`;
const tagOf = (value) => Object.prototype.toString.call(value).slice(8, -1);
const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const codeUnits = (text) => text.replace(/[^]/g, (unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
const fromHex = (text) => Uint8Array.from(text.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** `JSON.stringify`, deaf to the `toJSON` that some old libraries put on every array. */
function toJson(value, indent) {
  const added = Object.getOwnPropertyDescriptor(Array.prototype, "toJSON");
  delete Array.prototype.toJSON;
  try {
    return quote(value, null, indent);
  } finally {
    if (added) Object.defineProperty(Array.prototype, "toJSON", added);
  }
}

/** Any primitive but a symbol. */
function scalar(value) {
  switch (typeof value) {
    case "string":
      if (!MAY_NEED_ESCAPE.test(value)) return `"${value}"`;
      return HALF_PAIR.test(value) ? tagged("bytes", `"${codeUnits(value)}"`) : quote(value);
    case "number":
      return Math.abs(value) <= 2 ** 53 ? `${value}` : tagged("float", `"${value}"`);
    case "bigint":
      return tagged("int", `"${value}"`);
    case "undefined":
      return '{"$":"undefined"}';
    default:
      return quote(value);
  }
}

function encode(root, limits) {
  const path = [];
  const open = new Set();
  let size = 0;

  function refuse(problem) {
    const shown = path.length > 12 ? [...path.slice(0, 12), "..."] : path;
    throw new Refusal("shape", `${path.length ? `\`${shown.join("/")}\`` : "the value"} ${problem}`);
  }

  function counted(text) {
    size += text.length + 1;
    if (size > limits.bytes) throw new Refusal("limit", `its answer is past the limit of ${limits.bytes >> 20} MiB`);
    return text;
  }

  function child(key, value) {
    if (typeof value === "string" || typeof value === "number") return counted(scalar(value));
    path.push(key);
    const text = any(value);
    path.pop();
    return text;
  }

  function list(items) {
    const parts = [];
    for (const item of items) parts.push(child(parts.length, item));
    return `[${parts.join(",")}]`;
  }

  function pairs(entries) {
    const parts = Array.from(
      entries,
      ([key, item]) => `[${any(key)},${child(typeof key === "object" ? "?" : key, item)}]`,
    );
    return tagged("map", `[${parts.join(",")}]`);
  }

  /** Entries are indexed, since in a new realm each destructuring would make an iterator. */
  function record(value) {
    // Game objects carry methods. Near the top, a function is rather a call that the adapter forgot to make.
    const entries = Object.entries(value).filter((entry) => typeof entry[1] !== "function" || path.length < 2);
    if (!entries.length && hasGetters(value)) refuse("keeps its data in private fields; observe them one by one");
    if (entries.some((entry) => entry[0] === "$" || HALF_PAIR.test(entry[0]))) return pairs(entries);
    return `{${entries.map((entry) => `${counted(scalar(entry[0]))}:${child(entry[0], entry[1])}`).join(",")}}`;
  }

  function container(value) {
    if (Array.isArray(value)) return list(value);
    if (value instanceof Exact) return tagged(value.type, quote(value.text));
    const tag = tagOf(value);
    if (tag === "Map") return pairs(value);
    if (tag === "Set") return tagged("set", list(value));
    if (tag === "ArrayBuffer") return tagged("bytes", counted(`"${toHex(new Uint8Array(value))}"`));
    if (["Number", "String", "Boolean", "BigInt"].includes(tag)) return any(value.valueOf());
    if (tag === "RegExp" || tag === "Error") return any(String(value));
    if (typeof value[Symbol.iterator] === "function" && (tag !== "Object" || !Object.keys(value).length))
      return list(value);
    if (typeof value.toJSON === "function" && !Object.hasOwn(value, "toJSON")) return any(value.toJSON());
    if (tag === "Promise") refuse("is a promise; await it");
    if (tag !== "Object" && !Object.keys(value).length) refuse(`is a ${tag}, which is not data`);
    return record(value);
  }

  function any(value) {
    if (typeof value === "function" || typeof value === "symbol") refuse(`is a ${typeof value}, which is not data`);
    if (typeof value !== "object" || value === null) return counted(scalar(value));
    if (open.has(value)) refuse("contains itself");
    if (open.size >= limits.depth) refuse(`is nested past the limit of ${limits.depth} levels`);
    counted("[]");
    open.add(value);
    const text = container(value);
    open.delete(value);
    return text;
  }

  return any(root);
}

function hasGetters(value) {
  const prototype = Object.getPrototypeOf(value);
  const own = prototype && Object.getPrototypeOf(prototype) ? Object.getOwnPropertyDescriptors(prototype) : {};
  return Object.values(own).some((property) => property.get);
}

/** Copies parsed JSON into values of this realm. */
function decode(node) {
  if (node === null || typeof node !== "object") return node;
  if (Array.isArray(node)) return Array.from(node, decode);
  if (!Object.hasOwn(node, "$"))
    return Object.fromEntries(Object.entries(node).map(([key, item]) => [key, decode(item)]));
  switch (node.$) {
    case "map": {
      const entries = decode(node.v);
      return entries.every(([key]) => typeof key === "string") ? Object.fromEntries(entries) : new Map(entries);
    }
    case "set":
      return new Set(decode(node.v));
    case "int":
      return BigInt(node.v);
    case "enum":
      return Number(node.v[1]);
    case "float":
      return Number(node.v);
    case "bytes":
      return fromHex(node.v).buffer;
    case "undefined":
      return undefined;
    default:
      return new Exact(node.$, node.v);
  }
}

module.exports = { Exact, HALF_PAIR, Refusal, decode, encode, fromHex, scalar, tagOf, tagged, toHex, toJson };
