// Runs in every page and frame that a person plays. It has the limits of a launch, but the real clock and dice.
"use strict";

const { confine, watchNavigation } = require("./confine.cjs");

confine(window);
if (window === top) watchNavigation(() => {});
