// It names nothing of Node's, so it can also run in a bare realm or a page.
import { Mine, Receipt, fail } from "./game/rules.mjs";

export const NOT_A_FUNCTION = 1;
const EARLY = Math.random();
const hoarded = [];
// at import

export const echo = (value) => value;
export const pair = (first, second) => [first, second];
export const context = ({ dir, seed, revision }) => ({ dir, seed, revision });

const newGame = () => new Mine(5);
export { newGame as new };
export const observe = (game) => game ?? null;
export const next_game = async (game) => new Mine(game.coins + 1);
export const receipt = () => new Receipt(50);
export const idle = () => {};

export function play_on(ctx) {
  const game = ctx.game === null ? new Mine(0) : ctx.game;
  game.coins += 1;
  return game;
}

export const now = () => [Date.now() / 1000, new Date().getHours()];
export const wait = (value, ctx) => ctx.advance(value);
export const roll = () => [Math.random(), Math.random()];
export const rolled_at_import = () => EARLY;

export const store = (value) => localStorage.setItem("slot", value);
export const stored = () => localStorage.getItem("slot") ?? "";
export const count = () => (Math.visits = (Math.visits ?? 0) + 1);

export const say = (value) => console.log(value);

export function flood() {
  for (let n = 0; n < 150; n++) console.log(`${"x".repeat(10000)}\n{"value":1}`);
  return 2;
}

export function fail_in_game(value) {
  fail(value);
}

export const fail_in_adapter = () => [].first.absent;
export const recurse = () => 1 + recurse();

export function cycle() {
  const hero = {};
  hero.pet = { owner: hero };
  return { hero };
}

export const nest = (value) => (value ? [nest(value - 1)] : 0);
export const text_of = (value) => "x".repeat(value);

export function hoard() {
  hoarded.push(new Uint8Array(200 << 20).fill(1));
  hang();
}

export function hang() {
  store("wiped");
  for (;;);
}
