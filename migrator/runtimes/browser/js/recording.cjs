// A game in a window, for a person to play. Its profile is on disk, so the play outlasts a browser that quits.
"use strict";

const { setTimeout: sleep } = require("node:timers/promises");

const { describe } = require("../../javascript/js/adapter.cjs");
const { BRIEF_SECONDS, LATE, OVERHEAD_SECONDS, tryWithin, within } = require("./deadlines.cjs");
const { Log } = require("./log.cjs");
const { writeSave } = require("./saved.cjs");
const { Tab } = require("./tab.cjs");

/** For what `beforeunload` begins and cannot wait for, such as a write to IndexedDB or to the game's server. */
const LINGER_MS = 700;
const LEAVING_SECONDS = 15;
const EXIT_SECONDS = 20;

class Recording {
  #log = new Log();
  #dialog = null;
  #isEnding = false;
  #hasCrashed = false;
  #cookies = [];

  /** `openProfile(options)` starts a browser on the recording's profile, and gives its context. */
  constructor(openProfile, site, start) {
    Object.assign(this, { openProfile, site, start });
  }

  async begin() {
    const { start } = this;
    const tab = (this.tab = await this.#open({ headless: false, viewport: null }));
    const browser = await tab.context.browser().newBrowserCDPSession();
    const { processInfo } = await browser.send("SystemInfo.getProcessInfo");
    this.pid = processInfo.find(({ type }) => type === "browser").id;
    tab.listener = this;
    Object.assign(tab.origin, { serving: true, upstream: start.port, clock: Date.now() });
    const error = await tab.visit(start.page);
    return error ? { error } : {};
  }

  console(line, url) {
    this.#log.console(line, url);
  }

  error(error) {
    this.#log.error(describe(error));
  }

  /** The player answers it, unless it would only keep the page from closing. */
  dialog(dialog) {
    this.#dialog = dialog;
    if (dialog.type() === "beforeunload") dialog.accept().catch(() => {});
    else if (this.#isEnding) dialog.dismiss().catch(() => {});
  }

  navigated() {}

  crash() {
    this.#hasCrashed = true;
  }

  /** Whether the game is still open. */
  async watch() {
    await this.#noteCookies();
    return { value: String(!this.tab.page.isClosed() && !this.#hasCrashed) };
  }

  /** Lets the game unload, and writes what it has stored. Gives sentences on what went wrong in the page. */
  async finish() {
    this.#isEnding = true;
    this.#dialog?.dismiss().catch(() => {});
    let stored = await tryWithin(LEAVING_SECONDS, this.#leave());
    await this.#quit();
    if (stored === LATE) stored = await this.#readProfile();
    if (stored.saved.error) return stored.saved;
    const expiries = stored.cookies
      .filter(({ expires }) => expires > 0)
      .map((each) => [each.name, Math.floor(each.expires)]);
    writeSave(this.start.storage, { ...stored, text: {}, expiries: Object.fromEntries(expiries) });
    const { crash } = this.#log;
    const clues = this.#log.clues(Object.keys(this.site.urls), this.tab.matched);
    return { value: JSON.stringify([...(crash ? [`The page raised ${crash.message}`] : []), ...clues]) };
  }

  #open(options) {
    const browser = { newContext: (usual) => this.openProfile({ ...usual, ...options }) };
    return Tab.open(browser, this.site, { isPlayed: true });
  }

  async #noteCookies() {
    const cookies = await tryWithin(BRIEF_SECONDS, this.tab.context.cookies());
    if (cookies !== LATE && !this.tab.page.isClosed()) this.#cookies = cookies;
  }

  async #leave() {
    this.tab.origin.lingerMs = LINGER_MS;
    await this.tab.empty();
    return read(this.tab);
  }

  /** Until its process has gone, the profile is locked and may lack the last writes. */
  async #quit() {
    await within(EXIT_SECONDS, this.tab.close());
    const deadline = performance.now() + EXIT_SECONDS * 1000;
    while (isRunning(this.pid) && performance.now() < deadline) await sleep(20);
  }

  async #readProfile() {
    const tab = await this.#open({ headless: true });
    const stored = await within(OVERHEAD_SECONDS, read(tab)).finally(() => tab.close());
    if (stored === LATE) throw new Error("its storage could not be read in time");
    // A browser that quits drops the cookies that have no expiry, as all of a server's are here.
    const isKept = ({ name, path }) => stored.cookies.some((each) => each.name === name && each.path === path);
    return {
      ...stored,
      cookies: [...stored.cookies, ...this.#cookies.filter((each) => each.expires < 0 && !isKept(each))],
    };
  }
}

const read = async (tab) => ({ saved: await tab.ask({ do: "read" }), cookies: await tab.context.cookies() });

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

module.exports = { Recording };
