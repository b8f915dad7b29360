// The entries of `[browser.urls]`: answers the requests that they match, and knows which have matched none.
"use strict";

const fs = require("node:fs");

const { ORIGIN, typeOf } = require("./origin.cjs");

/** Words that the addresses of quite different libraries have in common. */
const FILLER = new Set(
  `ajax all assets browser build bundle cjs css dev development dist esm gh global index js json latest lib libs main
  min mjs modules node npm prod production script scripts src static umd vendor`.split(/\s+/),
);
const ALIKE = 0.75;
const MOST_FAILED = 200;

/** Which entries have matched, and which URLs have failed. */
class UrlUse {
  matched = new Set();
  failed = new Set();

  fail(url) {
    if (this.failed.size < MOST_FAILED) this.failed.add(url.split("?")[0]);
  }

  /** Each of these entries that has matched nothing, with the failed URL that it seems to be meant for, or null. */
  unmatched(entries) {
    return entries
      .filter((entry) => !this.matched.has(entry))
      .map((entry) => [entry, nearest(entry, [...this.failed])]);
  }
}

/** Of every page that this process has opened. */
const overall = new UrlUse();

function nearest(entry, urls) {
  const whole = (url) => likeness(entry.replaceAll("*", ""), shortened(url));
  const wanted = namesIn(entry);
  const isMeant = (url) =>
    wanted.length
      ? wanted.some((name) => namesIn(url).some((other) => likeness(name, other) >= ALIKE))
      : whole(url) >= ALIKE;
  const [best] = urls.filter(isMeant).sort((one, other) => whole(other) - whole(one) || (one < other ? -1 : 1));
  return best ? shortened(best) : null;
}

const shortened = (url) => (url.startsWith(`${ORIGIN}/`) ? url.slice(ORIGIN.length) : url);

/** The words of the last part of its path that names anything. One host or folder serves many libraries. */
function namesIn(url) {
  const parts = url.replace(/^[\w*]*:?\/\/[^/]*/, "").split("/");
  const words = (part) => (part.toLowerCase().match(/[a-z][a-z\d]+/g) ?? []).filter((word) => !FILLER.has(word));
  return parts.map(words).findLast((found) => found.length) ?? [];
}

/** From 0 to 1: the share of their letters that two texts have in common, in order. */
function likeness(one, other) {
  let row = Array(other.length + 1).fill(0);
  for (const letter of one) {
    const above = row;
    row = [0];
    for (let at = 0; at < other.length; at++)
      row.push(letter === other[at] ? above[at] + 1 : Math.max(above[at + 1], row[at]));
  }
  return (2 * row.at(-1)) / (one.length + other.length);
}

/**
 * Only these requests are stopped on their way: stopping all, as Playwright's routes do, turns the cache off.
 * `onMatch` is told of each entry that a request matches.
 */
async function mapUrls(devtools, urls, onMatch) {
  if (!urls.length) return;
  const mapped = urls.map(([url, file]) => {
    const pattern = (url.startsWith("/") && !url.startsWith("//") ? ORIGIN + url : url).replace(
      /^(https?:)?\/\//,
      "*://",
    );
    const literal = (part) => part.replace(/[^\w]/g, "\\$&");
    const matcher = new RegExp(`^${pattern.split("*").map(literal).join(".*")}(\\?.*)?$`);
    return { url, pattern, matcher, type: typeOf(file || url), body: file ? fs.readFileSync(file, "base64") : "" };
  });
  devtools.on("Fetch.requestPaused", ({ requestId, request }) => {
    const matches = mapped.filter(({ matcher }) => matcher.test(request.url));
    for (const { url } of matches) onMatch(url);
    const [found] = matches;
    const responseHeaders = [
      { name: "content-type", value: found?.type },
      { name: "access-control-allow-origin", value: "*" },
      { name: "cache-control", value: "max-age=31536000, immutable" },
    ];
    const answered = found
      ? devtools.send("Fetch.fulfillRequest", { requestId, responseCode: 200, responseHeaders, body: found.body })
      : devtools.send("Fetch.continueRequest", { requestId });
    answered.catch(() => {});
  });
  await devtools.send("Fetch.enable", { patterns: mapped.map(({ pattern }) => ({ urlPattern: `${pattern}*` })) });
}

module.exports = { UrlUse, mapUrls, overall, shortened };
