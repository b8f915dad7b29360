// Takes from a page what would outlast its launch, or swamp the verifier.
"use strict";

const CONSOLE_LINES = 200;

function confine(scope) {
  // As in a browser that lacks them, which games must allow for.
  delete scope.Navigator.prototype.serviceWorker;
  delete scope.SharedWorker;
  scope.open = () => null;

  let lines = 0;
  const { warn } = scope.console;
  for (const [name, print] of Object.entries(scope.console)) {
    if (typeof print !== "function" || name === "createTask" || name === "context") continue;
    scope.console[name] = (...args) => {
      if (name === "assert" && args[0]) return;
      if (++lines <= CONSOLE_LINES) print(...args.map((arg) => (typeof arg === "string" ? arg.slice(0, 2000) : arg)));
      else if (lines === CONSOLE_LINES + 1) warn("(the rest of the console is left out)");
    };
  }
}

/** Keeps the tab on the game's origin, and tells `setLeaving` whether another page of it is on its way. */
function watchNavigation(setLeaving) {
  navigation.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument) return;
    if (event.downloadRequest !== null || !event.destination.url.startsWith(`${location.origin}/`))
      event.preventDefault();
    else setLeaving(true);
  });
  for (const ended of ["navigateerror", "navigatesuccess"]) navigation.addEventListener(ended, () => setLeaving(false));
}

module.exports = { confine, watchNavigation };
