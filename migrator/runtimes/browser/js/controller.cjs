// Drives one Chromium, through Playwright, for all the workspaces of a run. Requests and answers are lines of JSON.
"use strict";

const readline = require("node:readline");

const { inSources } = require("./compiled.cjs");
const { OVERHEAD_SECONDS, LATE, tryWithin } = require("./deadlines.cjs");
const { Launch } = require("./launch.cjs");
const { startsOf } = require("./patience.cjs");
const { Recording } = require("./recording.cjs");
const { Tab } = require("./tab.cjs");
const { overall } = require("./urls.cjs");

const { chromium } = require(process.argv[2]);

/** Workspaces go back and forth between a few builds, and each keeps its tab, with its files cached. */
const TABS_PER_WORKSPACE = 3;
/** A page's process grows a little with every launch. */
const LAUNCHES_PER_TAB = 200;
/** Chromium reads only the last such list, so this one repeats those of Playwright's that matter here. */
const UNWANTED_FEATURES = `AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
  DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
  NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch TcpPortRandomizationWin Translate`;
/** A toolbar that nobody sees, and new frames and processes for each page: a third of a launch's cost. */
const COSTLY_FEATURES = `AutofillServerCommunication BackForwardCache GlobalMediaControls InitialWebUI
  PreloadTopChromeWebUI ProactivelySwapBrowsingInstance RenderDocument SpareRendererForSitePerProcess
  WebUIOmniboxAimPopup WebUIOmniboxFullPopup WebUIOmniboxPopup WebUIReloadButton`;
const SWITCHES = [
  `--disable-features=${`${UNWANTED_FEATURES} ${COSTLY_FEATURES}`.split(/\s+/)}`,
  // Tabs have a proxy. This stops Chromium's own traffic, and what a page could send around the proxy.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-quic",
];

/** About as much room as a launch gives a page, with no bar that warns of the switches above. */
const WINDOW_SWITCHES = ["--window-size=1280,810", "--test-type"];

const browsers = new Map();
const workspaces = new Map();

function launchOptions(executable, ...switches) {
  // Chromium dies if the path of its socket in the temp folder is long, so it gets that folder by a relative name.
  const env = { ...process.env, TMPDIR: "." };
  return { executablePath: executable ?? undefined, args: [...SWITCHES, ...switches], env };
}

async function browserAt(executablePath) {
  if (!browsers.has(executablePath)) {
    const launching = chromium.launch(launchOptions(executablePath));
    const forget = () => browsers.delete(executablePath);
    browsers.set(executablePath, launching);
    launching.then((browser) => browser.on("disconnected", forget), forget);
  }
  return browsers.get(executablePath);
}

class Workspace {
  /** By build and machine, the most recently used last. Each is a promise of a clean tab, or of null. */
  #usualTabs = new Map();
  /** Kept apart, so that other zones and languages never push the usual tabs out. */
  #otherTabs = new Map();

  async start({ site, start }) {
    const [tabs, key] = this.#placeOf(site, start);
    const kept = await tabs.get(key);
    tabs.delete(key);
    for (const [other, tab] of [...tabs].slice(0, 1 - TABS_PER_WORKSPACE)) {
      tabs.delete(other);
      tab.then((each) => each?.close());
    }
    if (kept?.page.isClosed()) await kept.close();
    const tab = kept?.page.isClosed() === false ? kept : await Tab.open(await browserAt(site.executable), site, start);
    tab.launches = (tab.launches ?? 0) + 1;
    this.launch = new Launch(tab, start);
    const reply = await this.launch.begin();
    if (!tab.wasHurried || reply.error) return reply;
    // It was only slow, and where its timers now stand depends on the machine's speed.
    startsOf(site).isSlow = tab.dirty = true;
    this.stop();
    return this.start({ site, start });
  }

  call(request) {
    return this.launch.call(request);
  }

  swap() {
    return this.launch.swap();
  }

  flush() {
    return this.launch?.flush() ?? {};
  }

  record({ site, start }) {
    // Without the channel, Playwright's own headless browser is another program, with another kind of profile.
    const usual = { ...launchOptions(site.executable, ...WINDOW_SWITCHES), channel: "chromium" };
    const openProfile = (options) => chromium.launchPersistentContext(start.profile, { ...usual, ...options });
    this.recording = new Recording(openProfile, site, start);
    return this.recording.begin();
  }

  watch() {
    return this.recording.watch();
  }

  finish() {
    return this.recording.finish();
  }

  unmatched({ entries }) {
    return { value: JSON.stringify(overall.unmatched(entries)) };
  }

  /** Answers at once: the wipe goes on while the verifier gets the next launch ready. */
  stop() {
    const { tab, start, simple } = this.launch ?? {};
    this.launch = null;
    if (!tab) return {};
    const [tabs, key] = this.#placeOf(tab.site, start);
    tabs.set(key, recycled(tab, simple));
    return {};
  }

  async close() {
    this.stop();
    for (const tabs of [this.#usualTabs, this.#otherTabs]) {
      await Promise.all(Array.from(tabs.values(), async (tab) => (await tab)?.close()));
      tabs.clear();
    }
    return {};
  }

  #placeOf({ build }, { zone, language }) {
    return [zone || language ? this.#otherTabs : this.#usualTabs, `${build} ${zone} ${language}`];
  }
}

async function recycled(tab, simple) {
  const reusable = !tab.dirty && tab.launches < LAUNCHES_PER_TAB;
  if (reusable && (await tryWithin(OVERHEAD_SECONDS / 20, tab.wipe(simple))) !== LATE && !tab.dirty) return tab;
  await tab.close();
  return null;
}

async function serve(request) {
  if (!workspaces.has(request.workspace)) workspaces.set(request.workspace, new Workspace());
  const workspace = workspaces.get(request.workspace);
  let answer;
  try {
    answer = { ...(await workspace[request.do](request)), looked_at: workspace.launch?.tab.origin.lookedAt.splice(0) };
    answer = inSources(answer, workspace.launch?.tab.site ?? {});
  } catch (error) {
    answer = { error: { kind: "unavailable", message: error.message } };
  }
  // The value is JSON already.
  const { value = "null", ...rest } = answer;
  process.stdout.write(`${request.workspace} {"value":${value},${JSON.stringify({ errors: [], ...rest }).slice(1)}\n`);
}

// A page that goes away takes unanswered questions with it. That must not end the other workspaces' games.
process.on("unhandledRejection", (error) => console.error(error));

readline
  .createInterface({ input: process.stdin })
  .on("line", (line) => serve(JSON.parse(line)))
  .on("close", () => process.exit(0));
