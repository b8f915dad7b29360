// Stands in for an adapter's `save`: gets the page to save by itself, with as little time passing as can be.
"use strict";

const { readStorage } = require("./storage.cjs");

const { getItem, setItem } = Storage.prototype;
const local = globalThis.localStorage;
/** A timer with a shorter period drives the game, and one with a longer is more likely an event in it. */
const SHORTEST_MS = 1000;
const LONGEST_MS = 120_000;
/** Many games read their save a moment after the page has loaded. */
const START_SECONDS = 1;
/** Long enough for a game's checks of what the player has earned. */
const RETURN_SECONDS = 5;

function watch(owner, name, tell) {
  owner[name] = new Proxy(owner[name], {
    apply(real, self, given) {
      const result = Reflect.apply(real, self, given);
      tell(self, ...given);
      return result;
    },
  });
}

function sizeOf(value) {
  try {
    return value?.byteLength ?? value?.size ?? JSON.stringify(value).length;
  } catch {
    return Infinity;
  }
}

class Autosave {
  /** By place, as `localStorage/KEY` or `indexedDB/NAME`: how large the last write there was. */
  #written = new Map();
  #missed = new Set();
  #isWatching = true;
  /** Whether the last step ended with the page saved, if that is known. */
  #isCurrent = null;

  /** Must be made before the game starts, which may save as it loads. */
  constructor(world) {
    this.world = world;
    watch(Storage.prototype, "setItem", (area, key, text) => area === local && this.#note(`localStorage/${key}`, text));
    watch(Storage.prototype, "getItem", (area, key) => {
      if (this.#isWatching && area === local && getItem.call(local, key) === null) this.#missed.add(String(key));
    });
    for (const name of ["put", "add"]) {
      const note = (store, value) => this.#note(`indexedDB/${store.transaction.db.name}`, value);
      watch(IDBObjectStore.prototype, name, note);
    }
  }

  /** Gives an adapter that has no function, or has scenarios and no way to save, what it lacks. */
  complete(functions) {
    const names = Object.keys(functions);
    const has = (pattern) => names.some((name) => pattern.test(name));
    if (!names.length) {
      functions.load = () => this.#playUntilSaved(START_SECONDS);
      functions.resume = () => this.#playUntilSaved(RETURN_SECONDS);
    }
    this.#isWatching = !names.length || (has(/^scenario_/) && !has(/^save(_|$)/));
    if (this.#isWatching) functions.save = () => this.#save();
  }

  /** Another save has been put under the game. */
  forget() {
    this.#isCurrent = null;
  }

  /** Where the page saves only as time passes, each step then takes whole periods, and so earns as much as the next. */
  async #playUntilSaved(seconds) {
    await this.world.play(seconds);
    this.#isCurrent = await this.#prompt();
  }

  async #save() {
    if (!(this.#isCurrent ?? (await this.#prompt()))) throw new Error(this.#complaint());
  }

  #note(place, value) {
    if (this.#isWatching) this.#written.set(place, typeof value === "string" ? value.length : sizeOf(value));
  }

  /** Only a write of the largest thing stored, or of a new one about as large, shows that the progress is saved. */
  async #prompt() {
    const sizes = await sizesInStorage();
    const [main, size] = [...sizes].sort((one, other) => other[1] - one[1])[0] ?? [null, 0];
    const earlier = this.#written;
    this.#written = new Map();
    const mark = new Mark(main);
    const isSaved = async () => {
      const added = [...(await sizesInStorage())].filter(([place]) => !sizes.has(place));
      const others = [...this.#written, ...added].some(([, written]) => written >= size / 2);
      return this.#written.has(main) || mark.isGone || others;
    };
    let saved = false;
    try {
      for (const prompt of this.#prompts()) {
        await prompt();
        await this.world.settle();
        if ((saved = await isSaved())) break;
      }
    } finally {
      mark.remove();
      this.#written = new Map([...earlier, ...this.#written]);
    }
    // A game that saves at each change has nothing to write until the next.
    return saved || earlier.has(main);
  }

  *#prompts() {
    yield leaveAndReturn;
    const { timers } = this.world;
    const slow = timers.slowerThan(SHORTEST_MS).sort((one, other) => one.delay - other.delay);
    const kindOf = ({ delay, repeats }) => (delay <= LONGEST_MS ? "usual" : repeats ? "long" : "rare");
    const { usual = [], long = [], rare = [] } = Object.groupBy(slow, kindOf);
    for (const timer of [...usual.reverse(), ...long]) yield () => timers.fireEarly(timer);
    // A frame each second is enough for a game that goes by the clock. One that counts its ticks needs them all.
    for (const pass of ["advance", "play"]) {
      for (let passed = 0; passed <= LONGEST_MS; passed += 1000) yield () => this.world[pass](1);
    }
    for (const timer of rare) yield () => timers.fireEarly(timer);
  }

  #complaint() {
    const keys = [...this.#missed].map((key) => JSON.stringify(key)).join(", ");
    const looked = keys && ` It looked in localStorage for [${keys}].`;
    const advice = "Give it an adapter with a `save`.";
    return `the page did not save by itself, neither on leaving nor in two minutes. ${advice}${looked}`;
  }
}

/** A space after an item's text. Only its loss shows that `localStorage.key = text` has written the same text again. */
class Mark {
  constructor(place) {
    this.key = place?.startsWith("localStorage/") ? place.slice("localStorage/".length) : null;
    if (this.key === null) return;
    this.text = getItem.call(local, this.key);
    try {
      setItem.call(local, this.key, `${this.text} `);
    } catch {
      this.key = null; // The storage is full.
    }
  }

  get isGone() {
    return this.key !== null && getItem.call(local, this.key) !== `${this.text} `;
  }

  remove() {
    if (this.key !== null && !this.isGone) setItem.call(local, this.key, this.text);
  }
}

async function sizesInStorage() {
  const { localStorage, indexedDB } = await readStorage();
  return new Map([
    ...localStorage.map(([key, text]) => [`localStorage/${key}`, text.length]),
    ...indexedDB.map(([name, text]) => [`indexedDB/${name}`, text.length]),
  ]);
}

function leaveAndReturn() {
  const show = (visibilityState) => {
    for (const [name, value] of Object.entries({ visibilityState, hidden: visibilityState === "hidden" })) {
      Object.defineProperty(document, name, { value, configurable: true });
    }
    document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
  };
  for (const name of ["blur", "beforeunload", "pagehide"]) dispatchEvent(new Event(name, { cancelable: true }));
  show("hidden");
  dispatchEvent(new Event("unload"));
  show("visible");
  dispatchEvent(new Event("focus"));
}

module.exports = { Autosave };
