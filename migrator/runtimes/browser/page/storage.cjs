// The origin's storage, as a page reaches it. Cookies are read from outside, as a page cannot see them all.
"use strict";

const { toJson } = require("../../javascript/js/wire.cjs");
const { readDatabases, writeDatabases } = require("./databases.cjs");

const local = globalThis.localStorage;
const session = globalThis.sessionStorage;
// Games wrap and replace these, and a key named `getItem` hides the method.
const { clear, getItem, key, removeItem, setItem } = Storage.prototype;
const count = Object.getOwnPropertyDescriptor(Storage.prototype, "length").get;
const NOTE = "migrator";

function localItems() {
  const keys = Array.from({ length: count.call(local) }, (_, index) => key.call(local, index));
  return keys.map((name) => [name, getItem.call(local, name)]);
}

async function readStorage() {
  const indexedDB = await readDatabases();
  return { localStorage: localItems(), indexedDB };
}

/** For a page with no game in it, between two launches. */
function restoreWebStorage(items, note) {
  window.name = "";
  clear.call(local);
  clear.call(session);
  for (const item of items) setItem.apply(local, item);
  leaveNote(note);
}

/** Changes the storage under a running game, which hears of it as it would from another tab. */
async function swapStorage(saved, connections) {
  await writeDatabases(saved.indexedDB, (name) => connections.forEach((open) => open.name === name && open.close()));
  const [before, now] = [new Map(localItems()), new Map(saved.localStorage)];
  const changes = [...new Set([...before.keys(), ...now.keys()])]
    .sort()
    .map((name) => ({ key: name, oldValue: before.get(name) ?? null, newValue: now.get(name) ?? null }))
    .filter((change) => change.oldValue !== change.newValue);
  for (const change of changes) removeItem.call(local, change.key);
  for (const change of changes) if (change.newValue !== null) setItem.call(local, change.key, change.newValue);
  for (const change of changes)
    dispatchEvent(new StorageEvent("storage", { ...change, url: location.href, storageArea: local }));
}

/** A note for the tab's next page, which takes it before the game can see it. */
function leaveNote(note) {
  setItem.call(session, NOTE, toJson(note));
}

function takeNote() {
  const note = getItem.call(session, NOTE);
  removeItem.call(session, NOTE);
  return JSON.parse(note);
}

module.exports = { leaveNote, readStorage, restoreWebStorage, swapStorage, takeNote };
