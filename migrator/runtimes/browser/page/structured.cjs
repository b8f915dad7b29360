// What IndexedDB can hold, as JSON and back. Objects that occur twice, or inside themselves, stay one object.
"use strict";

const { fromHex, tagOf, toHex } = require("../../javascript/js/wire.cjs");

const VIEWS = Object.fromEntries(
  Object.getOwnPropertyNames(globalThis)
    .filter((name) => /^((Big)?(Ui|I)nt\d+(Clamped)?Array|Float\d+Array|DataView)$/.test(name))
    .map((name) => [name, globalThis[name]]),
);
const ERRORS = { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

async function pack(root) {
  const seen = new Map();
  const reads = [];
  const fields = (value) => Object.entries(value).map(([key, item]) => [key, any(item)]);

  function any(value) {
    if (value === undefined) return { $: "undefined" };
    if (typeof value === "bigint") return { $: "int", v: String(value) };
    if (Object.is(value, -0)) return { $: "float", v: "-0" };
    if (typeof value === "number" && !Number.isFinite(value)) return { $: "float", v: String(value) };
    if (value === null || typeof value !== "object") return value;
    if (seen.has(value)) return { $: "same", v: seen.get(value) };
    seen.set(value, seen.size);
    const type = tagOf(value);
    const node = object(value, type);
    return node ?? Object.fromEntries(fields(value));
  }

  function object(value, type) {
    const tagged = (v) => ({ $: type, v });
    switch (type) {
      case "Object":
        return Object.hasOwn(value, "$") ? tagged(fields(value)) : null;
      case "Array": {
        const keys = Object.keys(value);
        const dense = keys.length === value.length && keys.every((key, index) => key === String(index));
        return dense ? value.map(any) : tagged([value.length, fields(value)]);
      }
      case "Map":
        return tagged(Array.from(value, ([key, item]) => [any(key), any(item)]));
      case "Set":
        return tagged(Array.from(value, any));
      case "Date":
        return tagged(value.toJSON());
      case "RegExp":
        return tagged([value.source, value.flags]);
      case "Error":
        return tagged([value.name, value.message]);
      case "Number":
      case "String":
      case "Boolean":
      case "BigInt":
        return { $: "boxed", v: any(value.valueOf()) };
      case "ArrayBuffer":
        return tagged(toHex(new Uint8Array(value)));
      case "ImageData":
        return tagged([toHex(value.data), value.width]);
      case "Blob":
      case "File": {
        const v = { type: value.type, name: value.name, lastModified: value.lastModified };
        reads.push(value.arrayBuffer().then((buffer) => (v.bytes = toHex(new Uint8Array(buffer)))));
        return tagged(v);
      }
    }
    if (type in VIEWS) return tagged(toHex(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)));
    throw new Error(`IndexedDB holds a ${type}, which cannot be copied`);
  }

  const packed = any(root);
  await Promise.all(reads);
  return packed;
}

function unpack(root) {
  const seen = [];

  function filled(target, entries) {
    seen.push(target);
    for (const [key, item] of entries) {
      if (target instanceof Map) target.set(any(key), any(item));
      else if (target instanceof Set) target.add(any(item));
      else
        Object.defineProperty(target, key, { value: any(item), configurable: true, enumerable: true, writable: true });
    }
    return target;
  }

  function any(node) {
    if (node === null || typeof node !== "object") return node;
    if (Array.isArray(node)) return filled([], node.entries());
    if (!Object.hasOwn(node, "$")) return filled({}, Object.entries(node));
    const { $: type, v } = node;
    switch (type) {
      case "undefined":
        return undefined;
      case "int":
        return BigInt(v);
      case "float":
        return Number(v);
      case "same":
        return seen[v];
      case "Object":
        return filled({}, v);
      case "Array":
        return filled(new Array(v[0]), v[1]);
      case "Map":
        return filled(new Map(), v);
      case "Set":
        return filled(new Set(), v.entries());
      default:
        return filled(leaf(type, v), []);
    }
  }

  function leaf(type, v) {
    if (type === "Date") return new Date(v ?? NaN);
    if (type === "RegExp") return new RegExp(...v);
    if (type === "Error") return new (ERRORS[v[0]] ?? Error)(v[1]);
    if (type === "boxed") return Object(any(v));
    if (type === "ArrayBuffer") return fromHex(v).buffer;
    if (type === "ImageData") return new ImageData(new Uint8ClampedArray(fromHex(v[0]).buffer), v[1]);
    if (type === "Blob") return new Blob([fromHex(v.bytes)], v);
    if (type === "File") return new File([fromHex(v.bytes)], v.name, v);
    if (type in VIEWS) return new VIEWS[type](fromHex(v).buffer);
    throw new Error(`unknown type ${type}`);
  }

  return any(root);
}

module.exports = { pack, unpack };
