// Keeps a game away from the developer's files and from the network. This is isolation, not a sandbox.
//
// NODE_OPTIONS loads it, so that the game's worker threads and Node children have it too.
"use strict";

const childProcess = require("node:child_process");
const dgram = require("node:dgram");
const dns = require("node:dns");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const WORKSPACE = process.env.MIGRATOR_WORKSPACE;
const HOME = path.join(WORKSPACE, "home");
const PORT_CHECK = process.env.MIGRATOR_PORT_CHECK;
const { spawnSync } = childProcess;
const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants;

/** For each function of `fs` that writes, which arguments it writes to. */
const WRITTEN = {
  ...Object.fromEntries(
    `appendFile chmod chown lchown lutimes mkdir mkdtemp mkdtempDisposable mkstemp
     open rm rmdir truncate unlink utimes writeFile`
      .split(/\s+/)
      .map((name) => [name, [0]]),
  ),
  copyFile: [1],
  cp: [1],
  symlink: [1],
  link: [0, 1],
  rename: [0, 1],
};

/** Whether the game has started something whose clock is not pinned, and that may outlive it. */
const started = { others: false };

/** The sockets that need not be asked about again. */
const allowed = new Set();

const refusal = (message, code) => Object.assign(new Error(`${code}: migrator refused ${message}`), { code });

/** Where a path leads, through links, even if its end does not exist yet. */
function destination(file, hops = 0) {
  try {
    return fs.realpathSync.native(file);
  } catch {
    const folder = path.dirname(file);
    if (folder === file || hops > 40) return file;
    const real = destination(folder, hops);
    try {
      return destination(path.resolve(real, fs.readlinkSync(file)), hops + 1);
    } catch {
      return path.join(real, path.basename(file));
    }
  }
}

let isTrusted = false;

/** For the worker's own writes, where no game can have made a link. Following each path costs more than the write. */
function trusted(write) {
  isTrusted = true;
  try {
    write();
  } finally {
    isTrusted = false;
  }
}

function writeRefusal(target) {
  if (isTrusted) return null;
  if (!(typeof target === "string" || target instanceof URL || Buffer.isBuffer(target))) return null;
  const file = target instanceof URL ? fileURLToPath(target) : String(target);
  const real = destination(path.resolve(file));
  // On Windows, Node passes paths to itself in their long form.
  if (file === os.devNull || path.toNamespacedPath(real).startsWith(path.toNamespacedPath(WORKSPACE) + path.sep))
    return null;
  return refusal(`a write outside the run's own folders: ${file}`, "EACCES");
}

function guardFiles() {
  const writes = (flags) =>
    typeof flags === "number"
      ? flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)
      : typeof flags === "string" && /[wa+]/.test(flags);
  for (const [name, places] of Object.entries(WRITTEN)) {
    const check = (args) =>
      (name !== "open" || writes(args[1])) && places.map((at) => writeRefusal(args[at])).find(Boolean);
    guard(fs, `${name}Sync`, check, thrown);
    guard(fs, name, check, calledBack);
    guard(fs.promises, name, check, rejected);
  }
}

function hostRefusal(host) {
  const local = !host || /^(localhost|127(\.\d+){3}|::1?|0\.0\.0\.0|::ffff:127(\.\d+){3})$/i.test(host);
  return local ? null : refusal(`to reach ${host}: a game has no network but loopback`, "ENETUNREACH");
}

/** Where the kernel does not watch the game's connections, the verifier gives a command that judges them. */
function portRefusal(protocol, target) {
  if (!PORT_CHECK || !target || allowed.has(`${protocol} ${target}`)) return null;
  const [program, ...args] = JSON.parse(PORT_CHECK);
  const { status, stdout } = spawnSync(program, [...args, protocol, String(target)], { encoding: "utf8" });
  if (status === 0) return void allowed.add(`${protocol} ${target}`);
  return Object.assign(new Error(`ECONNREFUSED: ${stdout}`), { code: "ECONNREFUSED" });
}

const socketFileRefusal = (file) =>
  portRefusal("unix", file.startsWith("\0") ? file.replaceAll("\0", "@") : path.resolve(file));

/** `send` takes a port after the message, or after its offset and length, unless the socket is connected. */
function portOfSend([, port, , portAfterLength], socket) {
  try {
    return void socket.remoteAddress();
  } catch {
    return Number(portAfterLength) || Number(port);
  }
}

function guardNetwork() {
  const connecting = (args) => {
    const [first, second] = Array.isArray(args[0]) ? args[0] : args;
    const socketFile = typeof first === "string" && Number.isNaN(Number(first)) ? first : first?.path;
    if (socketFile) return socketFileRefusal(socketFile);
    const host = first?.host ?? (typeof second === "string" && second);
    return hostRefusal(host) ?? portRefusal("tcp", Number(first?.port ?? first));
  };
  guard(net.Socket.prototype, "connect", connecting, (error, _, socket) => {
    socket.connecting = true;
    process.nextTick(() => socket.destroy(error));
    return socket;
  });
  const addressed = (args) =>
    hostRefusal(args.slice(1).find((arg) => typeof arg === "string" && Number.isNaN(Number(arg))));
  const portsOf = { send: portOfSend, connect: ([port]) => Number(port) };
  for (const [name, portOf] of Object.entries(portsOf)) {
    const check = (args, socket) => addressed(args) ?? portRefusal("udp", portOf(args, socket));
    guard(dgram.Socket.prototype, name, check, calledBack);
  }
  for (const [owner, fail] of [
    [dns, calledBack],
    [dns.promises, rejected],
  ]) {
    guard(owner, "lookup", ([host]) => hostRefusal(host), fail);
    for (const name of Object.keys(owner).filter((key) => /^(resolve|reverse|lookupService)/.test(key))) {
      for (const each of [owner, owner.Resolver.prototype]) guard(each, name, () => hostRefusal("a name server"), fail);
    }
  }
}

function guard(owner, name, check, fail) {
  if (!owner[name]) return;
  owner[name] = new Proxy(owner[name], {
    apply(real, self, args) {
      const error = check(args, self);
      return error ? fail(error, args, self) : Reflect.apply(real, self, args);
    },
  });
}

function thrown(error) {
  throw error;
}

const rejected = (error) => Promise.reject(error);
const calledBack = (error, args) =>
  typeof args.at(-1) === "function" ? process.nextTick(args.at(-1), error) : thrown(error);

function noteOthers() {
  const note = () => void (started.others = true);
  guard(childProcess.ChildProcess.prototype, "spawn", note);
  for (const name of ["spawnSync", "execSync", "execFileSync"]) guard(childProcess, name, note);
  process.on("worker", note);
}

// The real one asks the system, and so finds the developer's own home folder.
os.userInfo = () => ({
  uid: process.getuid?.() ?? -1,
  gid: process.getgid?.() ?? -1,
  username: "player",
  homedir: HOME,
  shell: null,
});
guardFiles();
guardNetwork();
noteOthers();
syncBuiltinESMExports();

module.exports = { allowed, started, trusted };
