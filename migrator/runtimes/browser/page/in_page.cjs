// Runs in every page and frame, before any script of the game's.
"use strict";

const { describe } = require("../../javascript/js/adapter.cjs");
const { toJson } = require("../../javascript/js/wire.cjs");
const { writeDatabases } = require("./databases.cjs");
const { Teardown } = require("./teardown.cjs");
const { Session } = require("./session.cjs");
const { readStorage, restoreWebStorage, takeNote } = require("./storage.cjs");
const { waitingOf } = require("./waiting.cjs");

const { parse } = JSON;
const note = window === top ? takeNote() : null;
const session = note && location.pathname !== "/.migrator/empty" ? new Session(note) : null;
const teardown = session && new Teardown();

const HANDLERS = {
  read: readStorage,
  why: () => waitingOf(session ?? {}),
  hurry: () => ({ hurried: session && (session.isHurried = true) }),
  end: () => ({ ended: Boolean(teardown && !session.leaving && teardown.end()) }),
  async restore({ saved, note }) {
    restoreWebStorage(saved.localStorage, note);
    teardown?.atLast(() => restoreWebStorage(saved.localStorage, note));
    if (saved.indexedDB.length) await writeDatabases(saved.indexedDB);
    return {};
  },
};

/** Both ways as JSON text, which is far quicker through Playwright than objects are. */
async function handle(text) {
  const request = parse(text);
  try {
    return toJson(await (HANDLERS[request.do] ?? ((each) => session.answer(each)))(request));
  } catch (error) {
    return toJson({ error: describe(error) });
  }
}

function adopt(frame) {
  if (!session) return;
  teardown.simple = false;
  session.adopt(frame);
}

if (window === top) Object.defineProperty(window, "__migrator", { value: { handle, adopt } });
else top.__migrator.adopt(window);
