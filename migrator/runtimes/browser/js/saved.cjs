// Moves a save between the workspace's storage folder and a browser context.
"use strict";

const { readArea, writeArea } = require("../../javascript/js/storage_files.cjs");

function readSave(storage, clock) {
  const cookies = readArea(storage, "cookies").map(([, text]) => JSON.parse(text));
  const timed = cookies.filter((cookie) => cookie.expires !== undefined);
  return {
    saved: { localStorage: readArea(storage, "localStorage"), indexedDB: readArea(storage, "indexedDB") },
    text: Object.fromEntries(readArea(storage, "text")),
    expiries: Object.fromEntries(timed.map((cookie) => [cookie.name, cookie.expires])),
    // Expiry goes by the game's clock, so Chromium is told of none.
    cookies: cookies
      .filter(({ expires }) => !(expires <= clock))
      .map(({ expires, ...cookie }) => ({ ...cookie, domain: "localhost" })),
  };
}

function writeSave(storage, { saved, text, expiries, cookies }) {
  writeArea(storage, "localStorage", saved.localStorage);
  writeArea(storage, "indexedDB", saved.indexedDB, ".json");
  writeArea(
    storage,
    "text",
    Object.entries(text).filter(([, kept]) => typeof kept === "string"),
  );
  const files = cookies.map(({ name, value, path, httpOnly, secure, sameSite }) => [
    path === "/" ? name : `${name};${path}`,
    JSON.stringify({ name, value, path, httpOnly, secure, sameSite, expires: expiries[name] }, null, 1),
  ]);
  writeArea(storage, "cookies", files, ".json");
}

module.exports = { readSave, writeSave };
