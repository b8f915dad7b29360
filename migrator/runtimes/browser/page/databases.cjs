// Copies IndexedDB databases out of the browser and into it, with their schemas.
"use strict";

const { toJson } = require("../../javascript/js/wire.cjs");
const { pack, unpack } = require("./structured.cjs");

const factory = globalThis.indexedDB;
const { parse } = JSON;

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

function describeStore(store) {
  const indexes = Array.from(store.indexNames, (name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, keyPath, unique, multiEntry };
  });
  return { name: store.name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes };
}

function schemaOf(database) {
  const names = Array.from(database.objectStoreNames);
  const transaction = names.length && database.transaction(names);
  return names.map((name) => describeStore(transaction.objectStore(name)));
}

/** A store's next key is not told, and may be past all that it holds. It shows in an insert that is taken back. */
async function nextKey(database, name) {
  const transaction = database.transaction(name, "readwrite");
  const key = await result(transaction.objectStore(name).add({}));
  transaction.abort();
  return key;
}

/** Each database's name, with its content as JSON text. */
async function readDatabases() {
  const found = [];
  for (const { name } of await factory.databases()) {
    const database = await result(factory.open(name));
    try {
      const stores = schemaOf(database);
      for (const described of stores) {
        if (described.autoIncrement) described.nextKey = await nextKey(database, described.name);
        const store = database.transaction(described.name).objectStore(described.name);
        const [keys, values] = await Promise.all([result(store.getAllKeys()), result(store.getAll())]);
        described.records = await Promise.all(keys.map(async (key, at) => [await pack(key), await pack(values[at])]));
      }
      found.push([name, toJson({ version: database.version, stores }, 1)]);
    } finally {
      database.close();
    }
  }
  return found;
}

/** Leaves exactly these databases. `evict` closes the game's connections where they block that. */
async function writeDatabases(wanted, evict = () => {}) {
  const unblocked = (request, name) => result(Object.assign(request, { onblocked: () => evict(name) }));
  const present = new Map(Array.from(await factory.databases(), ({ name, version }) => [name, version]));
  const remove = (name) => unblocked(factory.deleteDatabase(name), name);
  for (const name of present.keys()) if (!wanted.some(([each]) => each === name)) await remove(name);
  for (const [name, text] of wanted) {
    const { version, stores } = parse(text);
    const open = () => {
      const request = factory.open(name, version);
      request.onupgradeneeded = () => createStores(request.result, stores);
      return unblocked(request, name);
    };
    if (present.get(name) > version) await remove(name);
    let database = await open();
    if (toJson(schemaOf(database)) !== toJson(stores.map(({ nextKey, records, ...schema }) => schema))) {
      database.close();
      await remove(name);
      database = await open();
    }
    await Promise.all(stores.map((store) => fill(database, store)));
    database.close();
  }
}

function createStores(database, stores) {
  for (const name of Array.from(database.objectStoreNames)) database.deleteObjectStore(name);
  for (const { name, keyPath, autoIncrement, indexes } of stores) {
    const store = database.createObjectStore(name, { keyPath, autoIncrement });
    for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
  }
}

function fill(database, { name, keyPath, nextKey, records }) {
  const transaction = database.transaction(name, "readwrite");
  const store = transaction.objectStore(name);
  const put = (key, value) => (keyPath === null ? store.put(value, key) : store.put(value));
  if (nextKey > 1)
    put(
      nextKey - 1,
      (keyPath?.split(".") ?? []).reduceRight((inner, part) => ({ [part]: inner }), nextKey - 1),
    );
  store.clear();
  for (const [key, value] of records) put(unpack(key), unpack(value));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

module.exports = { readDatabases, writeDatabases };
