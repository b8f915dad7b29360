// Runs in a Web Worker, before its own script.
"use strict";

const { World } = require("../../javascript/js/world.cjs");
const { Activity, after } = require("./activity.cjs");
const { pinScope } = require("./pins.cjs");

module.exports = (now, elapsed, seed) => {
  const send = self.postMessage.bind(self);
  const activity = new Activity();
  const world = new World(self, { idle: () => activity.idle(), report: self.reportError.bind(self) });
  const { clock } = world;
  Object.assign(clock, { now, elapsed });
  world.dice.seed(seed);
  pinScope(self, world);
  activity.watch(self);

  const tell = (news) => send({ migrator: { ...news, wasRead: clock.wasRead } });
  after(self, "close", () => tell({ closed: true }));
  self.addEventListener("message", async (event) => {
    if (!event.data?.migrator) return;
    event.stopImmediatePropagation();
    Object.assign(clock, event.data.migrator);
    await world.settle();
    tell({ due: world.nextDue });
  });
};
