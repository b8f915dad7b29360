// An adapter that played a copy of the game beside the page's own would check nothing that players run.
"use strict";

const path = require("node:path");

const { nameOf } = require("./sources.cjs");

/** `imports` maps each module to those that it imports, and `page` is the one that stands for the page. */
function refuseSecondCopy({ tree, adapter, helpers }, page, imports) {
  const isAdapter = (id) => path.resolve(id) === adapter;
  const isGames = (name) =>
    /\.[cm]?[jt]sx?$/.test(name) && !name.startsWith("node_modules/") && !helpers.includes(name);
  function sourcesOf(start) {
    const found = new Set([start]);
    for (const id of found) for (const next of imports.get(id) ?? []) if (!isAdapter(next)) found.add(next);
    return [...found]
      .slice(1)
      .map((id) => nameOf(id, tree))
      .filter(isGames);
  }
  const [ofAdapter, ofPage] = [sourcesOf([...imports.keys()].find(isAdapter)), new Set(sourcesOf(page))];
  if (ofAdapter.length && !ofAdapter.some((name) => ofPage.has(name)))
    throw new Error(
      `the adapter imports ${ofAdapter[0]}, but no script of the page leads to it. Name the source of the page's ` +
        "script with `entry` under [browser], or list the file under `helpers` if it belongs to the adapter.",
    );
}

module.exports = { refuseSecondCopy };
