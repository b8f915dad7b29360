// Waits for a page no longer than it is allowed.
"use strict";

/** How long a page may take over a small question before it counts as stuck. */
const BRIEF_SECONDS = 2;
const OVERHEAD_SECONDS = 120;
const LATE = Symbol("late");

function within(seconds, work) {
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, Math.min(seconds * 1000, 2 ** 31 - 1), LATE)));
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** Work that fails counts as late. */
const tryWithin = (seconds, work) =>
  within(
    seconds,
    work.catch(() => LATE),
  );

module.exports = { BRIEF_SECONDS, OVERHEAD_SECONDS, LATE, tryWithin, within };
