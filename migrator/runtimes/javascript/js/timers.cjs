// Timers that fire only when told to, so that nothing depends on how fast the machine is.
"use strict";

/** A timer that sets itself again with no delay would otherwise never let the game come to rest. */
const LONGEST_CHAIN = 100;
const CHAIN_DELAY = 4;

class Timers {
  #pending = new Map();
  #lastId = 0;
  #chain = 0;

  /** `report` is told of what a callback throws. */
  constructor(clock, report) {
    this.clock = clock;
    this.report = report;
  }

  add(callback, delay, repeats = false) {
    delay = Math.max(Number(delay) | 0, repeats ? 1 : 0);
    if (delay === 0 && this.#chain >= LONGEST_CHAIN) delay = CHAIN_DELAY;
    const id = ++this.#lastId;
    this.#pending.set(id, { id, callback, delay, repeats, due: this.clock.elapsed + delay, chain: this.#chain + 1 });
    return id;
  }

  remove(id) {
    this.#pending.delete(Number(id));
  }

  get nextDue() {
    return this.#earliest()?.due ?? Infinity;
  }

  /** When each timer that does not repeat is due. */
  get timeouts() {
    return [...this.#pending.values()].filter((timer) => !timer.repeats).map((timer) => timer.due);
  }

  /** Fires the earliest timer if its time has come. */
  fireOne() {
    const timer = this.#earliest();
    if (!timer || timer.due > this.clock.elapsed) {
      this.#chain = 0;
      return false;
    }
    this.#fire(timer);
    return true;
  }

  slowerThan(period) {
    return [...this.#pending.values()].filter((timer) => timer.delay >= period);
  }

  /** With no time passing. */
  fireEarly(timer) {
    if (this.#pending.has(timer.id)) this.#fire(timer);
  }

  #fire(timer) {
    if (timer.repeats) timer.due = this.clock.elapsed + timer.delay;
    else this.#pending.delete(timer.id);
    // Kept until the next timer, since a chain may go on in a promise's callback.
    this.#chain = timer.delay ? 0 : timer.chain;
    try {
      timer.callback();
    } catch (error) {
      this.report(error);
    }
  }

  #earliest() {
    let earliest;
    for (const timer of this.#pending.values()) if (!earliest || timer.due < earliest.due) earliest = timer;
    return earliest;
  }
}

module.exports = { Timers };
