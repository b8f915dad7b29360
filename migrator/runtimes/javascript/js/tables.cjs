// Finds the collections of names that a game's code holds.
"use strict";

const { Contents, Namespace, Reader, entriesOf, isClass, isModule, namespace } = require("./reading.cjs");
const { HALF_PAIR, scalar } = require("./wire.cjs");

const TABLES = "<tables>";
const GAME = "<game>";
const LEVELS = 5;
const LONGEST_NAME = 80;
const NAMING_FIELDS = ["id", "name", "slug", "key"];
/** These bound the time that a game with a very large world takes. */
const MOST_VISITS = 400_000;
const VISITS_PER_CONTAINER = 10;

const isText = (value) => typeof value === "string";
const isName = (value) => isText(value) && value.length <= LONGEST_NAME && !HALF_PAIR.test(value);
/** Empty unless each is a text or nothing. */
const allTexts = (values) => (values.every((value) => isText(value ?? "")) ? values.filter(isText) : []);
/** A JSON file, or a CommonJS module that exports only data. */
const isTable = (exported) =>
  typeof exported === "object" &&
  !isModule(exported) &&
  entriesOf(exported).every(([, value]) => typeof value !== "function");

/** `globals` and `modules` are lists of names and values. Gives the wire encoding. */
function tables(game, { globals, modules }, limit) {
  const isListed = modules.some(([, exported]) => exported === game);
  const roots = [
    ...modules.map(([name, exported]) => [name, isTable(exported) ? exported : namespace(entriesOf(exported))]),
    ...namespace(globals).entries,
    ...(isListed ? [] : [[GAME, isModule(game) || isClass(game) ? namespace(entriesOf(game)) : game]]),
  ];
  const found = new Map();
  new Search((where, candidates) => {
    const names = [...new Set(candidates.filter(isName))];
    // Half a table would read as names that were retired.
    if (!names.length || names.length > limit || found.has(where) || HALF_PAIR.test(where)) return;
    found.set(where, names);
    limit -= names.length;
  }).run(roots);
  // No key may be `$`, which marks a tagged value.
  const places = [...found.keys()].filter((where) => where !== "$").sort();
  return `{${places.map((where) => `${scalar(where)}:[${found.get(where).map(scalar).join(",")}]`).join(",")}}`;
}

class Search {
  #reader = new Reader();

  constructor(report) {
    this.report = report;
  }

  /** A collection that several paths reach goes by the first: the shortest, in the module that defines it. */
  run(level) {
    const met = new Set();
    let visits = MOST_VISITS;
    for (let depth = 0; depth <= LEVELS; depth++) {
      const deeper = [];
      for (const [where, value] of level) {
        if (visits <= 0) return;
        const contents = met.has(value) ? null : this.#contents(value);
        met.add(value);
        if (!contents || contents.size > visits) continue;
        visits -= contents.size + VISITS_PER_CONTAINER;
        const inner = [];
        contents.each((item, key) => {
          const found = this.#contents(item);
          inner.push({ key, item, found, fields: contents.shape === "object" ? null : namingFields(found) });
        });
        this.#tables(where, contents.shape, inner, Object.getPrototypeOf(value) === Namespace.prototype);
        for (const each of inner) {
          const step = each.found?.size ? stepTo(each, contents) : null;
          if (step !== null) deeper.push([`${where}.${step}`, each.item]);
        }
      }
      level = deeper;
    }
  }

  #contents(value) {
    const found = this.#reader.read(value);
    return found instanceof Contents ? found : null;
  }

  #tables(where, shape, inner, isNamespace) {
    const keys = inner.map(({ key }) => key).filter(isText);
    const values = inner.map(({ item }) => item);
    if (shape !== "object") this.report(where, shape === "dict" ? keys : allTexts(values));
    // Constants that spell out names are an enum in all but type.
    if ((shape === "dict" || isNamespace) && keys.length && keys.every((key) => /^\p{Lu}/u.test(key)))
      this.report(isNamespace ? where : `${where}.*`, allTexts(values));
    if (shape === "object") return;
    if (shape === "dict") {
      const lists = inner.filter(({ found }) => found && !found.hasKeys && found.size <= MOST_VISITS);
      const names = lists.flatMap(({ found }) => allTexts(valuesOf(found)));
      this.report(`${where}.*`, names);
    }
    for (const field of NAMING_FIELDS) {
      const names = inner.map(({ fields }) => fields?.get(field));
      this.report(`${where}.*.${field}`, names);
    }
  }
}

function valuesOf(contents) {
  const values = [];
  contents.each((item) => values.push(item));
  return values;
}

function namingFields(contents) {
  if (!contents?.hasKeys) return null;
  const fields = new Map();
  contents.each((item, key) => NAMING_FIELDS.includes(key) && isName(item) && fields.set(key, item));
  return fields;
}

/** A record's name outlasts its place in a list. */
function stepTo({ key, fields }, { hasKeys }) {
  const name = hasKeys ? undefined : NAMING_FIELDS.map((field) => fields?.get(field)).find(Boolean);
  return name ?? (isName(key) || typeof key === "number" ? key : null);
}

module.exports = { TABLES, tables };
