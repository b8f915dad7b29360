// Node loads this as a game's server starts. Its timers stay real, as nothing could drive them.
"use strict";

const { Clock, pinClock } = require("../../javascript/js/clock.cjs");
const { Dice, pinDice } = require("../../javascript/js/dice.cjs");

// It is empty while a person plays.
if (process.env.MIGRATOR_CLOCK) {
  const dice = new Dice();
  dice.seed(process.env.MIGRATOR_SEED);
  pinDice(globalThis, dice);
  pinClock(globalThis, new Clock(process.env.MIGRATOR_CLOCK * 1000));
}
