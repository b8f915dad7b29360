// Reads the list of its own modules that a bundle keeps. `../bundler/additions.cjs` is the other side.
"use strict";

const { takeForModule, unwrapped } = require("./reading.cjs");

/** The names and exports of those that have run, each after those that it needs. */
const bundledModules = (modules) =>
  modules
    .filter(([, exported]) => Object(exported) === exported)
    .map(([name, exported, isModule]) => [name, isModule ? takeForModule(exported) : unwrapped(exported)]);

module.exports = { bundledModules };
