// Tells a page that will never be ready from one that is still loading, or only slow.
"use strict";

const { setTimeout: sleep } = require("node:timers/promises");

const { LATE, tryWithin } = require("./deadlines.cjs");

const POLL_MS = 250;
/** A page that takes longer to answer is at work. */
const ANSWER_SECONDS = 1;
/** Real time without a sign of life, for work that cannot be watched. A longer timeout lengthens it. */
const LEAST_QUIET_MS = 2000;
const QUIET_SHARE = 1 / 12;
/** How many times its slowest good start a build is given, once it has used up a whole timeout. */
const MARGIN = 5;

/** By build: how long its slowest good start took, whether one ran into the timeout, and whether one came late. */
const starts = new Map();

function startsOf({ build }) {
  if (!starts.has(build)) starts.set(build, { slowest: null, timedOut: false, isSlow: false });
  return starts.get(build);
}

/**
 * Resolves with what `ready` gives, once the page has gone quiet without it. Rejects when `signal` ends the wait.
 * `canRestart` says that the launch could be made again, should the page become ready after it was hurried.
 */
async function untilHopeless(tab, log, { timeout, canRestart, signal }) {
  const deadline = performance.now() + timeout * 1000;
  let first = null;
  for (;;) {
    await sleep(POLL_MS, null, { signal });
    const state = await tryWithin(ANSWER_SECONDS, tab.ask({ do: "why" }));
    signal.throwIfAborted();
    const now = { ...state, at: performance.now(), progress: `${tab.origin.progress} ${tab.pages}` };
    const { slowest, timedOut, isSlow } = startsOf(tab.site);
    const isKnown = timedOut && slowest !== null;
    const isWaiting = state !== LATE && state.unready && !state.busy && !tab.origin.awaited;
    if (!isWaiting || (tab.origin.sockets && !isKnown && !log.crash)) first = null;
    else if (first?.progress !== now.progress) first = now;
    else {
      const quiet = now.at - first.at;
      if (quiet >= LEAST_QUIET_MS && canRestart && !isSlow && !tab.wasHurried) {
        tab.wasHurried = true;
        tab.ask({ do: "hurry" }).catch(() => {});
      }
      if (quiet < Math.max(LEAST_QUIET_MS, log.crash ? 0 : timeout * 1000 * QUIET_SHARE)) continue;
      const ahead = (timeout * 1000) / (log.crash ? 2 : 1);
      if (areTimersSpent(first, now, ahead, deadline) || (isKnown && quiet > MARGIN * slowest)) return state.unready;
    }
  }
}

/** Whether timers have run `ahead` since the first look, and past each that was set then and is in reach. */
function areTimersSpent(first, now, ahead, deadline) {
  if (!now.hasTimers) return true;
  const passed = now.elapsed - first.elapsed;
  const reach = now.elapsed + (passed / (now.at - first.at)) * (deadline - now.at);
  return passed >= ahead && !first.timeouts.some((due) => due >= now.elapsed && due <= reach);
}

module.exports = { startsOf, untilHopeless };
