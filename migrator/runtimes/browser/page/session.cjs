// One page of a launch. A game that reloads itself goes through several, which hand the world on in a note.
"use strict";

const { Adapter, describe } = require("../../javascript/js/adapter.cjs");
const { bundledModules } = require("../../javascript/js/bundled.cjs");
const { pinClock } = require("../../javascript/js/clock.cjs");
const { pinDice } = require("../../javascript/js/dice.cjs");
const { unwrapped, watchGlobals, watchProxies } = require("../../javascript/js/reading.cjs");
const { toJson } = require("../../javascript/js/wire.cjs");
const { World } = require("../../javascript/js/world.cjs");
const { Activity, sleep } = require("./activity.cjs");
const { Autosave } = require("./autosave.cjs");
const { confine, watchNavigation } = require("./confine.cjs");
const { pinCookies, pinScope } = require("./pins.cjs");
const { leaveNote, swapStorage } = require("./storage.cjs");
const { Workers } = require("./workers.cjs");

const realFetch = fetch.bind(window);
const globalEval = eval;

/** Real time for work that cannot be watched, such as decoding, before the first timer of a wait runs ahead. */
const GRACE_MS = 100;
const PAUSE_MS = 10;
/** Timers nearer than this, as an animation has, are run through without a pause. */
const FAR_MS = 100;
/** A page that seems never to get ready waits for its files only once in so many near timers. */
const HURRIED_PAUSES = 32;

/** Chromium says where a module does not parse only to an `error` listener. */
function locate(error) {
  if (error?.name === "SyntaxError" && !/^\s+at /m.test(error.stack)) {
    const addFrame = (event) => {
      event.preventDefault();
      error.stack += `\n    at ${event.filename}:${event.lineno}:${event.colno}`;
    };
    addEventListener("error", addFrame, { once: true });
    reportError(error);
  }
  throw error;
}

/** A top-level `let`, `const` or `class`, which is no property of the window. */
function declared(name) {
  try {
    return [[name, unwrapped(globalEval(name))]];
  } catch {
    return []; // Its script failed before it was set.
  }
}

class Session {
  activity = new Activity();
  leaving = false;
  pauses = 0;

  constructor({ start, expiries, now, wasRead, dice, text }) {
    Object.assign(this, { start, expiries, text });
    this.world = new World(window, {
      idle: () => this.#idle(),
      pause: () => this.#pause(),
      nextDue: () => this.workers.nextDue,
      report: reportError.bind(window),
    });
    Object.assign(this.world.clock, { now, wasRead });
    if (dice) this.world.dice.state = dice;
    else this.world.dice.seed(start.seed);
    this.workers = new Workers(this.world, this.activity);
    this.#instrument(window);
    this.autosave = new Autosave(this.world);
    watchProxies(window);
    this.globals = watchGlobals(window);

    // `pageshow` comes after all of the game's own `load` handlers.
    this.loaded = new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
    addEventListener("pagehide", (event) => event.isTrusted && this.#handOn());
    watchNavigation((leaving) => (this.leaving = leaving));
  }

  /** Frames of the game's own origin share its world. */
  adopt(frame) {
    pinClock(frame, this.world.clock);
    pinDice(frame, this.world.dice);
    this.#instrument(frame);
  }

  async answer(request) {
    const { clock } = this.world;
    this.text ??= request.text;
    let outcome;
    try {
      await this.#stay();
      const adapter = await (this.adapter ??= this.#boot());
      this.pauses = 0;
      outcome = { value: await this.#perform(adapter, request) };
    } catch (error) {
      outcome = { error: describe(error) };
    }
    const { leaving, text, expiries } = this;
    return { ...outcome, leaving, text, expiries, now: clock.now, wasRead: clock.wasRead };
  }

  async #perform(adapter, request) {
    if (request.do === "call") return adapter.call(request);
    if (request.do === "swap") {
      for (const [kept, swapped] of [
        [this.text, request.text],
        [this.expiries, request.expiries],
      ]) {
        for (const name of Object.keys(kept)) delete kept[name];
        Object.assign(kept, swapped);
      }
      this.autosave.forget();
      await swapStorage(request.saved, this.activity.connections);
      await this.world.settle();
    }
    return toJson(adapter.names);
  }

  async #boot() {
    await this.loaded;
    await this.world.until(() => this.#isReady());
    await this.world.settle();
    await this.#stay();
    const bundle = window.__migratorBundle;
    // The game's modules may still be waiting for a timer, in a top-level `await`.
    const module = await (bundle ? this.world.finish(bundle.importAdapter) : import(this.start.adapter)).catch(locate);
    const roots = ({ lexical }) => ({
      globals: [...this.globals(), ...lexical.flatMap(declared)],
      modules: bundledModules(bundle?.modules ?? []),
    });
    const adapter = new Adapter(module, this.world, this.start, this.text, roots);
    this.autosave.complete(adapter.functions);
    // Starting the page has loaded the save.
    adapter.functions.load ??= () => {};
    await this.world.settle();
    return adapter;
  }

  async #isReady() {
    const { ready } = this.start;
    await this.#stay();
    try {
      const value = globalEval(`(${ready}\n)`);
      this.unready = "is still pending";
      if (value instanceof Promise ? await this.world.finish(() => value) : value) {
        this.unready = null;
        return true;
      }
      this.unready = "is still false";
    } catch (error) {
      this.unready = `still throws ${describe(error).message}`;
    }
    return false;
  }

  async #stay() {
    while (this.leaving) await sleep(PAUSE_MS);
  }

  async #idle() {
    do await this.activity.idle();
    while (this.workers.catchUp());
    await this.activity.idle();
  }

  async #pause() {
    if (this.pauses++ === 0) await sleep(GRACE_MS);
    else if (this.world.nextDue > this.world.clock.elapsed + FAR_MS) await sleep(PAUSE_MS);
    else if (this.isHurried && this.pauses % HURRIED_PAUSES) return;
    // Scripts and images are not watched here, but the origin knows when it has nothing more to send.
    await realFetch("/.migrator/quiet").catch(() => {});
    await this.#stay();
  }

  #instrument(scope) {
    pinScope(scope, this.world);
    pinCookies(scope, this.world.clock, this.expiries);
    this.activity.watch(scope);
    this.workers.watch(scope);
    confine(scope);
  }

  #handOn() {
    const { start, expiries, world } = this;
    const note = { start, expiries, now: world.clock.now, wasRead: world.clock.wasRead, dice: world.dice.state };
    leaveNote(note);
    try {
      leaveNote({ ...note, text: this.text });
    } catch {
      // Too much for sessionStorage. The next request brings the text as it was before this call.
    }
  }
}

module.exports = { Session };
