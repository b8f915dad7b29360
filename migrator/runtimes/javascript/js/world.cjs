// The pinned world of one launch: its clock, dice and timers, and the rules by which time passes.
"use strict";

const { Clock, pinClock } = require("./clock.cjs");
const { Dice, pinDice } = require("./dice.cjs");
const { Timers } = require("./timers.cjs");

class World {
  #playing = null;

  /**
   * The platform tells about the work that is not pinned:
   * - `idle()` resolves when the reads and writes that it knows of have ended;
   * - `pause()` resolves when it is fair to think that nothing but a timer can happen next;
   * - `nextDue()`, if given, is the earliest timer on other threads;
   * - `exhausted()`, if given, says that nothing at all can happen any more;
   * - `report(error)` takes an uncaught error.
   */
  constructor(scope, platform) {
    this.platform = platform;
    this.clock = new Clock();
    this.dice = new Dice();
    this.timers = new Timers(this.clock, platform.report);
    pinClock(scope, this.clock);
    pinDice(scope, this.dice);
  }

  get nextDue() {
    return Math.min(this.timers.nextDue, this.platform.nextDue?.() ?? Infinity);
  }

  /** Lets the game finish what it has begun, with no time passing. */
  async settle() {
    do await this.platform.idle();
    while (this.timers.fireOne());
  }

  /**
   * Waits for a condition. Where only a timer can bring it about, timers run ahead while the date stands still.
   * `woken` may cut a pause short.
   */
  async until(holds, woken = new Promise(() => {})) {
    for (await this.settle(); !(await holds()); await this.settle()) {
      const before = this.clock.elapsed;
      await Promise.race([woken, this.#playing ?? this.platform.pause()]);
      await this.settle();
      if (await holds()) return;
      if (this.#playing || this.clock.elapsed !== before) continue;
      if (this.nextDue < Infinity) this.clock.elapsed = Math.max(before, this.nextDue);
      else if (this.platform.exhausted?.()) throw new Error("it waits for a promise that nothing is left to settle");
    }
  }

  /** The result of `work`, which may be async, once the game has come to rest. */
  async finish(work) {
    let done = false;
    const outcome = (async () => work())();
    const end = () => (done = true);
    await this.until(
      () => done && !this.#playing,
      outcome.then(end, end).then(() => this.#playing),
    );
    await this.settle();
    return outcome;
  }

  /** Jumps ahead as a laptop that was shut does: each timer that fell due fires once. */
  advance(seconds) {
    this.#pass(milliseconds(seconds));
    while (this.timers.fireOne());
  }

  /** Lets time pass with every timer on its schedule. */
  play(seconds) {
    const end = this.clock.elapsed + milliseconds(seconds);
    const run = async () => {
      do {
        await this.settle();
        this.#pass(Math.max(0, Math.min(this.nextDue, end) - this.clock.elapsed));
      } while (this.clock.elapsed < end);
      await this.settle();
      this.#playing = null;
    };
    return (this.#playing = run());
  }

  #pass(time) {
    this.clock.now += time;
    this.clock.elapsed += time;
  }
}

function milliseconds(seconds) {
  if (!Number.isFinite(seconds))
    throw new TypeError(`the clock moves by a number of seconds, not by ${String(seconds)}`);
  return seconds * 1000;
}

module.exports = { World };
