// What a page that is not ready could still be waiting for.
"use strict";

const isPlaying = (media) => !media.paused && !media.ended && !media.loop && !media.error && media.currentTime > 0;
const isEnding = (animation) =>
  animation.playState === "running" && animation.effect?.getComputedTiming().endTime < Infinity;

function waitingOf({ unready, activity, world }) {
  if (!unready) return {};
  // These go by the real clock.
  const isShowing =
    document.getAnimations().some(isEnding) || [...document.querySelectorAll("video, audio")].some(isPlaying);
  return {
    unready,
    busy: activity.unfinished.size > 0 || isShowing,
    elapsed: world.clock.elapsed,
    hasTimers: world.nextDue < Infinity,
    timeouts: world.timers.timeouts,
  };
}

module.exports = { waitingOf };
