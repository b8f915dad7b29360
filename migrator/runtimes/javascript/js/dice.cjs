// One seeded stream behind every source of randomness.
"use strict";

const { fromHex, toHex } = require("./wire.cjs");

/** Chris Doty-Humphrey's "small fast counting" generator, with 32-bit words. */
class Dice {
  state = [0, 0, 0, 1];

  seed(seed) {
    const wide = BigInt(seed);
    this.state = [0, Number(BigInt.asIntN(32, wide)), Number(BigInt.asIntN(32, wide >> 32n)), 1];
    for (let round = 0; round < 15; round++) this.word();
  }

  word() {
    const state = this.state;
    const result = (state[0] + state[1] + state[3]) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = (state[2] + (state[2] << 3)) | 0;
    state[2] = (((state[2] << 21) | (state[2] >>> 11)) + result) | 0;
    state[3] = (state[3] + 1) | 0;
    return result >>> 0;
  }

  fraction() {
    return ((this.word() >>> 5) * 2 ** 26 + (this.word() >>> 6)) / 2 ** 53;
  }

  fill(view) {
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    for (let index = 0; index < bytes.length; index++) bytes[index] = this.word();
    return view;
  }

  /** Of version 4, or of version 7 if it is given a time to begin with. */
  uuid(time) {
    const bytes = this.fill(new Uint8Array(16));
    if (time !== undefined) bytes.set(fromHex(time.toString(16).padStart(12, "0")));
    bytes[6] = (bytes[6] & 0x0f) | (time === undefined ? 0x40 : 0x70);
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return toHex(bytes).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  }
}

function pinDice(scope, dice) {
  scope.Math.random = () => dice.fraction();
}

function pinWebCrypto(crypto, dice) {
  Object.assign(Object.getPrototypeOf(crypto), {
    getRandomValues: (view) => dice.fill(view),
    randomUUID: () => dice.uuid(),
  });
}

module.exports = { Dice, pinDice, pinWebCrypto };
