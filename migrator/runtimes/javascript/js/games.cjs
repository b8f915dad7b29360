// What a worker knows of game objects: whether a result is the next game, and how to make a blank one.
"use strict";

const { tagOf } = require("./wire.cjs");

const CONSTRUCT = "<construct>";
const { toString: sourceOf } = Object.getPrototypeOf(() => {});

const isObject = (value) => typeof value === "object" && value !== null;
const isNative = (made) => typeof made === "function" && /\{\s*\[native code\]\s*\}$/.test(sourceOf.call(made));

function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || (Object.hasOwn(prototype, "constructor") && isNative(prototype.constructor));
}

/** A record's or a map's keys, or a collection's members. */
function partsOf(container) {
  if (tagOf(container) === "Map") return Array.from(container.keys());
  return Symbol.iterator in container ? Array.from(container) : Object.keys(container);
}

/** A plain container may as well be a report of what the call did, so it must also look like the game. */
function isNextGame(result, game) {
  if (!isObject(result) || !isObject(game) || result === game) return false;
  if (!isPlain(game)) return Object.getPrototypeOf(result) === Object.getPrototypeOf(game);
  if (!isPlain(result) || tagOf(result) !== tagOf(game)) return false;
  const [wanted, present] = [partsOf(game), new Set(partsOf(result))];
  return 2 * wanted.filter((part) => present.has(part)).length > wanted.length;
}

function construct(game) {
  // An inherited `constructor` would make something else.
  const prototype = isObject(game) && !isPlain(game) && Object.getPrototypeOf(game);
  if (!prototype || prototype.constructor?.prototype !== prototype)
    throw new TypeError(`the game (${tagOf(game)}) is not of a class that the game defines`);
  return new prototype.constructor();
}

module.exports = { CONSTRUCT, construct, isNative, isNextGame, sourceOf };
