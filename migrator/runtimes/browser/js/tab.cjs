// A browser context with one page, which serves the launches of one build in one workspace and is wiped between them.
// Its zone and language are set once, as it opens.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const { bundle } = require("../../javascript/js/bundle.cjs");
const { ORIGIN, Origin } = require("./origin.cjs");
const { mapUrls, overall } = require("./urls.cjs");

const EMPTY = `${ORIGIN}/.migrator/empty`;
// A sandboxed or foreign frame has no storage, and cannot reach the page's world.
const pageScript = (name) => `if (origin === "${ORIGIN}") ${bundle(path.join(__dirname, "../page", name))};
//# sourceURL=${ORIGIN}/.migrator/page.js`;
const IN_PAGE = pageScript("in_page.cjs");
const VIEWPORT = { width: 1280, height: 720 };

class Tab {
  /** Gets `console`, `error`, `dialog`, `navigated` and `crash` events. */
  listener = null;
  /** The game did something that a wipe may not undo. */
  dirty = false;
  /** The entries of `urls` that a request has matched. Later launches may take the answers from the cache. */
  matched = new Set();
  /** Its page was told to run timers without waiting for each file, to learn sooner whether it is ever ready. */
  wasHurried = false;
  /** How many pages it has gone to. */
  pages = 0;

  /** `isPlayed` says that a person plays in it. */
  static async open(browser, site, { zone, language, isPlayed = false }) {
    const tab = Object.assign(new Tab(), { site, isPlayed, origin: await Origin.open(site) });
    tab.context = await browser.newContext({
      locale: language ?? "en-US",
      timezoneId: zone ?? "UTC",
      viewport: VIEWPORT,
      proxy: { server: tab.origin.address, bypass: "<-loopback>" },
      acceptDownloads: false,
      bypassCSP: true,
    });
    tab.context.setDefaultTimeout(0);
    tab.context.on("dialog", (dialog) =>
      tab.listener ? tab.listener.dialog(dialog) : dialog.accept(dialog.defaultValue()).catch(() => {}),
    );
    await tab.#openPage();
    return tab;
  }

  async #openPage() {
    // A browser with a profile of its own starts with a page.
    const page = (this.page = (this.isPlayed && this.context.pages()[0]) || (await this.context.newPage()));
    const devtools = (this.devtools = await this.context.newCDPSession(page));
    page.on("console", (message) =>
      this.listener?.console(`${message.type()}: ${message.text()}`, message.location().url),
    );
    page.on("pageerror", (error) => this.listener?.error(error));
    page.on("framenavigated", (frame) => {
      if (frame === page.mainFrame()) this.pages++;
      this.listener?.navigated();
    });
    page.on("crash", () => this.listener?.crash());
    page.on("popup", (popup) => {
      this.dirty = true;
      popup.close().catch(() => {});
    });
    // Each is a script of its own, so that its top-level names are the page's.
    await devtools.send("Page.enable");
    const ours = this.isPlayed ? [IN_PAGE, pageScript("in_recording.cjs")] : [IN_PAGE];
    for (const source of [...ours, ...this.site.before.map(beforeScript)]) {
      await devtools.send("Page.addScriptToEvaluateOnNewDocument", { source });
    }
    await mapUrls(devtools, Object.entries(this.site.urls), (entry) => {
      this.matched.add(entry);
      overall.matched.add(entry);
    });
    await this.empty();
  }

  /** Goes to a page of the origin that has no game in it. */
  async empty() {
    await this.page.goto(EMPTY);
  }

  /** Goes to one of the game's pages. Gives the error, if there is no such page. */
  async visit(page) {
    const response = await this.page.goto(new URL(page, ORIGIN).href, { waitUntil: "commit" }).catch((error) => {
      if (!/interrupted by another navigation/.test(error.message)) throw error;
    });
    if (response?.status() >= 400)
      return { kind: "error", message: `the page ${page} answered with status ${response.status()}` };
  }

  async ask(request) {
    return JSON.parse(await this.page.evaluate(`__migrator.handle(${JSON.stringify(JSON.stringify(request))})`));
  }

  /** The page's top-level `let`, `const` and `class` names, which it cannot list itself. */
  async lexicalNames() {
    const { names } = await this.devtools.send("Runtime.globalLexicalScopeNames").catch(() => ({ names: [] }));
    return names.sort();
  }

  /**
   * Ends the game first, or what it saves as it unloads would reach the next launch.
   * `simple` says that nothing but Web Storage was put into the page from outside.
   */
  async wipe(simple) {
    this.listener = this.origin.upstream = null;
    this.origin.serving = false;
    if (simple && (await this.ask({ do: "end" })).ended) return;
    await this.empty();
    await Promise.all([
      this.devtools.send("Storage.clearDataForOrigin", {
        origin: ORIGIN,
        storageTypes: "indexeddb,cache_storage,file_systems,storage_buckets",
      }),
      this.devtools.send("Network.clearBrowserCookies"),
    ]);
  }

  /** Gives up a page that hangs or has crashed. What it had stored is still there. */
  async replacePage() {
    this.dirty = true;
    this.listener = null;
    await this.page.close();
    await this.#openPage();
  }

  async screenshot() {
    return (await this.devtools.send("Page.captureScreenshot", { optimizeForSpeed: true })).data;
  }

  async close() {
    this.listener = null;
    this.origin.close();
    await this.context.close().catch(() => {});
  }
}

/** The empty page is no part of the game. A block would do, but would hide the script's `let` and `const`. */
function beforeScript([name, file]) {
  const source = fs.readFileSync(file, "utf8");
  return `if (location.href === "${EMPTY}") throw null; ${source}\n//# sourceURL=${ORIGIN}/${encodeURI(name)}`;
}

module.exports = { Tab };
