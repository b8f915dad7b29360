// What went wrong in a page, with the real errors told apart from what fails only because the page is isolated.
"use strict";

const { UrlUse, overall, shortened } = require("./urls.cjs");

const CONSOLE_CHARACTERS = 4000;
const MOST_NAMED = 3;
const FAILED_REQUEST = "error: Failed to load resource";
/** What a config leaves out with `exclude`, or a page takes from a font service. */
const ART =
  /\.(a?png|avif|bmp|cur|gif|ico|jpe?g|svg|webp|aac|flac|m4a|mp3|mp4|og[agv]|opus|wav|webm|eot|[ot]tf|woff2?|webmanifest)$|\/\/fonts\./i;
const ANALYTICS = new RegExp(
  `analytics telemetry googletagmanager googlesyndication doubleclick adsbygoogle cloudflareinsights connect\\.facebook
  platform\\.twitter plausible\\.io matomo piwik hotjar mixpanel posthog statcounter goatcounter gc\\.zgo\\.at umami
  clarity\\.ms sentry\\.io sentry-cdn mc\\.yandex`.replace(/\s+/g, "|"),
  "i",
);
/** What a page throws for want of them. It may be what stopped the page, but any other error is likelier. */
const AFTERMATH =
  /\b(ga|gtag|_gaq|_gat|_paq|fbq|dataLayer|plausible|Sentry|twttr|FB|ym) is not (defined|a function)|Failed to fetch$|no supported source|(image|audio data) (cannot|could not) be decoded|Unable to decode audio/;

const isArt = (url) => ART.test(url.split(/[?#]/)[0]);
const isAnalytics = (url) => shortened(url) === url && ANALYTICS.test(url.split("?")[0]);

class Log {
  /** The end of the console. */
  output = "";
  /** The same, without the requests for art and analytics. */
  essentials = "";
  lacksArt = false;
  #urls = new UrlUse();
  #missing = new Set();
  #uncaught = null;
  #aftermath = null;
  #logged = null;

  /** The uncaught error that is likeliest to have stopped the page. */
  get crash() {
    return this.#uncaught ?? this.#aftermath;
  }

  console(line, url = "") {
    if (url.endsWith("/favicon.ico")) return;
    if (line.startsWith(FAILED_REQUEST)) return this.#failed(`${line} (${url})`, url);
    const isNoise = (line.match(/https?:\/\/[^\s'"]+/g) ?? []).some((each) => isArt(each) || isAnalytics(each));
    if (line.startsWith("error: ") && !isNoise) this.#logged ??= line.slice("error: ".length).split("\n")[0];
    this.#print(line, isNoise);
  }

  error(problem) {
    this.#print(`uncaught: ${problem.message}`, false);
    if (AFTERMATH.test(problem.message)) this.#aftermath ??= problem;
    else this.#uncaught ??= problem;
  }

  /** Sentences on all but the crash. `matched` are the entries of `urls` that this build's pages have used. */
  clues(entries, matched) {
    const clues = [];
    const missing = [...this.#missing].sort();
    const more = missing.length > MOST_NAMED ? ` and ${missing.length - MOST_NAMED} more` : "";
    if (missing.length) clues.push(`It could not load ${missing.slice(0, MOST_NAMED).join(", ")}${more}`);
    if (this.#logged && !this.#uncaught) clues.push(`The first error in its console is: ${this.#logged.slice(0, 300)}`);
    // With no failed URL like it, an entry may well be there for other revisions.
    for (const [entry, url] of this.#urls.unmatched(entries.filter((each) => !matched.has(each)))) {
      if (url) clues.push(`\`${entry}\` under [browser.urls] matched nothing; the nearest URL that failed is ${url}`);
    }
    return clues;
  }

  #failed(line, url) {
    const name = shortened(url.split("?")[0]);
    if (!isAnalytics(url)) {
      if (isArt(url)) this.lacksArt = true;
      else this.#missing.add(name);
    }
    if (!isArt(url)) for (const use of [this.#urls, overall]) use.fail(url);
    this.#print(line, !this.#missing.has(name));
  }

  #print(line, isNoise) {
    this.output = `${this.output}${line}\n`.slice(-CONSOLE_CHARACTERS);
    if (!isNoise) this.essentials = `${this.essentials}${line}\n`.slice(-CONSOLE_CHARACTERS);
  }
}

module.exports = { Log };
