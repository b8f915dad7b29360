// The Node worker. It speaks the line protocol over a loopback socket, so the game keeps stdin and stdout to itself.
"use strict";

const net = require("node:net");
const { pathToFileURL } = require("node:url");

const { describe, onlyReads } = require("../../javascript/js/adapter.cjs");
const { Area } = require("../../javascript/js/storage_files.cjs");
const { allowed, trusted } = require("./guard.cjs");

if (parseInt(process.versions.node) < 26) throw new Error(`This is Node ${process.version}.`);

const { parse, stringify } = JSON;
const [port, token] = process.argv.splice(2);
allowed.add(`tcp ${port}`);
const socket = net.connect({ host: "127.0.0.1", port: Number(port), noDelay: true });

let scanned = {};
let launch;
let failNow;
/** Calls come several at a time, and those behind one that failed must not run. */
let hasFailed = false;

function scan(request) {
  if (scanned.build !== request.build) scanned = { build: request.build, game: require("./realm.cjs").scan(request) };
  return scanned.game;
}

const newRealm = () => require("./realm.cjs").open(scanned.game, uncaught);

/** Makes the next launch's realm while the verifier is busy. None of the game's code runs in it yet. */
function prepare() {
  launch = null;
  try {
    scanned.next = newRealm();
  } catch {
    // The launch will meet the fault again, and report it.
  }
}

function takeRealm(request) {
  scan(request);
  const realm = scanned.next ?? newRealm();
  scanned.next = null;
  return realm;
}

async function start(request) {
  launch = null;
  hasFailed = false;
  const areas = ["localStorage", "text"].map((name) => new Area(request.storage, name));
  const [items, text] = areas.map((area) => area.read());
  const opened = request.realm ? takeRealm(request) : require("./whole_process.cjs").open(request, uncaught);
  launch = { ...opened, text: {}, areas, inRealm: request.realm, bundle: request.bundle };
  hold(items, text);
  const { world } = launch;
  world.clock.now = launch.reported = request.clock * 1000;
  world.dice.seed(request.seed);
  if (request.max_caught_exceptions) launch.tracer = await require("./tracing.cjs").startTracing(request);
  const exported = await world.finish(launch.importAdapter);
  const { globals, bundledModules } = opened;
  const [adapter, roots] = request.bundle
    ? [exported.adapter, () => ({ globals: globals(), modules: bundledModules(exported.modules) })]
    : [exported, launch.roots];
  launch.adapter = new launch.Adapter(adapter, world, request, launch.text, roots);
  return stringify(launch.adapter.names);
}

async function call(request) {
  if (launch.uncaught && !onlyReads(request)) throw launch.uncaught.error;
  const { clock } = launch.world;
  const value = await launch.adapter.call(request);
  const facts = {
    advanced: (clock.now - launch.reported) / 1000,
    read_clock: clock.wasRead || Boolean(launch.started.others),
  };
  launch.reported = clock.now;
  clock.wasRead = false;
  return [value, facts];
}

function flush() {
  if (!launch) return;
  const [items, text] = launch.areas;
  const write = () => {
    items.write([...launch.items]);
    text.write(Object.entries(launch.text).filter(([, kept]) => typeof kept === "string"));
  };
  // A game in a realm cannot reach a file.
  if (launch.inRealm) return trusted(write);
  for (const area of launch.areas) area.forget();
  write();
}

function swap() {
  for (const area of launch.areas) area.forget();
  hold(...launch.areas.map((area) => area.read()));
}

/** The game holds on to its `localStorage` and its `ctx.text`, so they are changed in place. */
function hold(storedItems, storedText) {
  const { items, text } = launch;
  items.clear();
  for (const [key, kept] of storedItems) items.set(key, kept);
  for (const name of Object.keys(text)) delete text[name];
  Object.defineProperties(text, Object.getOwnPropertyDescriptors(Object.fromEntries(storedText)));
}

const HANDLERS = {
  scan: (request) => [stringify(scan(request) !== null), {}],
  start: async (request) => [await start(request), { read_clock: launch.world.clock.wasRead }],
  call,
  swap: () => (swap(), ["null", {}]),
  flush: () => (flush(), ["null", {}]),
};

/** An uncaught error would end a player's process, so it ends this launch. */
function uncaught(error) {
  if (launch) launch.uncaught ??= { error };
  failNow?.(error);
}

function inSources(problem) {
  if (!(launch?.bundle && problem.traceback)) return problem;
  const { throughMaps } = require("../../javascript/js/source_maps.cjs");
  const url = `${pathToFileURL(launch.bundle).href}/`;
  return { ...problem, traceback: throughMaps(problem.traceback, launch.bundle, url) };
}

async function answer(request) {
  const spawned = () => Boolean(launch?.started.others);
  try {
    const failed = new Promise((_, reject) => (failNow = reject));
    const result = await Promise.race([failed, (async () => HANDLERS[request.do](request))()]);
    const caught_exceptions = launch?.tracer?.takeCaughtExceptions([]);
    return `{"value":${result[0]},${stringify({ ...result[1], spawned: spawned(), caught_exceptions }).slice(1)}`;
  } catch (error) {
    hasFailed ||= request.do === "call";
    const problem = inSources((launch?.describe ?? describe)(error));
    const caught_exceptions = launch?.tracer?.takeCaughtExceptions([problem]);
    return stringify({ error: problem, spawned: spawned(), caught_exceptions });
  }
}

async function serve(request) {
  if (request.do === "prepare") return prepare();
  if (request.do === "call" && hasFailed) return;
  // While a call runs, an empty event loop must mean that the game has nothing left to do.
  socket.unref();
  const reply = await answer(request);
  socket.ref();
  // If the next call hangs or exits, this answer must already be out.
  await new Promise((sent) => socket.write(`${reply}\n`, sent));
}

let queue = Promise.resolve();
let partial = "";
socket.setEncoding("utf8").on("data", (chunk) => {
  const lines = chunk.split("\n");
  lines[0] = partial + lines[0];
  partial = lines.pop();
  for (const line of lines) queue = queue.then(() => serve(parse(line)));
});
socket.on("close", () => process.reallyExit(0)).on("error", () => {});
socket.write(`${token}\n`);

process.on("uncaughtException", uncaught);
// A game that exits may have overwritten its save first.
process.on("exit", flush);
