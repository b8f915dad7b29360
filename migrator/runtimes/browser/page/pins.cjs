// Puts a window or a Web Worker on the world's clock, dice and timers.
"use strict";

const { pinPerformance } = require("../../javascript/js/clock.cjs");
const { pinWebCrypto } = require("../../javascript/js/dice.cjs");

const FRAME_MS = 16;

function pinScope(scope, { clock, dice, timers }) {
  const setter =
    (repeats) =>
    (handler, delay, ...args) =>
      timers.add(
        () => (typeof handler === "function" ? handler.apply(scope, args) : scope.eval(String(handler))),
        delay,
        repeats,
      );
  const clear = (id) => timers.remove(id);
  Object.assign(scope, {
    setTimeout: setter(false),
    setInterval: setter(true),
    requestAnimationFrame: (draw) => timers.add(() => draw(clock.elapsed), FRAME_MS),
    requestIdleCallback: (work) => timers.add(() => work({ didTimeout: false, timeRemaining: budget() }), 0),
    clearTimeout: clear,
    clearInterval: clear,
    cancelAnimationFrame: clear,
    cancelIdleCallback: clear,
  });
  pinPerformance(scope.performance, clock);
  pinWebCrypto(scope.crypto, dice);
  scope.File = new Proxy(scope.File, {
    construct: (real, [parts, name, options], subclass) =>
      Reflect.construct(
        real,
        [parts, name, { ...options, lastModified: options?.lastModified ?? clock.read() }],
        subclass,
      ),
  });
}

/** Runs out, or a loop that works while there is time left would never end. */
function budget(left = 50) {
  return () => Math.max(0, left--);
}

/** Chromium would judge a cookie's expiry by the real date, so the game's own is kept in `expiries`, by name. */
function pinCookies(scope, clock, expiries) {
  const { set } = Object.getOwnPropertyDescriptor(scope.Document.prototype, "cookie");
  Object.defineProperty(scope.Document.prototype, "cookie", {
    set(text) {
      const [pair, ...attributes] = String(text).split(";");
      const given = (name) =>
        attributes.findLast((each) => each.split("=")[0].trim().toLowerCase() === name)?.split("=")[1];
      const lifetime = parseInt(given("max-age"));
      const expiry = Number.isNaN(lifetime) ? Date.parse(given("expires")) : clock.now + lifetime * 1000;
      const name = pair.includes("=") ? pair.split("=")[0].trim() : "";
      if (Number.isNaN(expiry)) delete expiries[name];
      else expiries[name] = Math.floor(expiry / 1000);
      const kept = attributes.filter((each) => !/^\s*(expires|max-age)\s*=/i.test(each));
      set.call(this, [pair, ...kept, ...(expiry <= clock.now ? ["max-age=0"] : [])].join(";"));
    },
  });
}

module.exports = { pinCookies, pinScope };
