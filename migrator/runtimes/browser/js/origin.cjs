// The proxy through which a tab reaches everything. It refuses all but the game's origin and the config's ports.
"use strict";

const { isUtf8 } = require("node:buffer");
const fs = require("node:fs");
const http = require("node:http");
const net = require("node:net");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");

const { bundle } = require("../../javascript/js/bundle.cjs");
const { bundlePlaces, withoutTypes } = require("./compiled.cjs");

/** The same for every build and workspace. Chromium counts it as secure, so `crypto.subtle` is there. */
const ORIGIN = "http://localhost";
const IN_WORKER = bundle(path.join(__dirname, "../page/in_worker.cjs"));
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const QUIET_MS = 50;
const LONG_POLL_MS = 2000;

const SCRIPT = "text/javascript; charset=utf-8";
const TYPES = {
  ...{ ".js": SCRIPT, ".mjs": SCRIPT, ".cjs": SCRIPT, ".wasm": "application/wasm", ".json": "application/json" },
  ...{ ".html": "text/html; charset=utf-8", ".htm": "text/html; charset=utf-8", ".css": "text/css" },
  ...{ ".svg": "image/svg+xml", ".xml": "text/xml", ".xhtml": "application/xhtml+xml", ".txt": "text/plain" },
};
const typeOf = (file) => TYPES[path.extname(file).toLowerCase()] ?? "application/octet-stream";

class Origin {
  /** The port of the game's own server, while a launch has one. */
  upstream = null;
  /** Between launches, the tree may hold another build. */
  serving = false;
  /** When the launch began, in milliseconds. */
  clock = 0;
  /** The files that were asked for since the last look. */
  lookedAt = [];
  /** Grows with each file that is sent for the first time, and with all that a server says. */
  progress = 0;
  /** How many requests a server has yet to answer in full, and how many sockets are open to one. */
  awaited = 0;
  sockets = 0;
  /** How long the empty page takes to come, during which the page before it still runs. */
  lingerMs = 0;
  #sent = new Set();
  #sending = new Set();
  #lastSent = 0;

  /** `site` says which folders hold the files. */
  static async open(site) {
    const origin = Object.assign(new Origin(), { site });
    origin.server = http.createServer(
      { noDelay: true, keepAliveTimeout: 0, maxHeaderSize: 1 << 20 },
      (request, response) => origin.#answer(request, response).catch(() => response.destroy()),
    );
    origin.server.on("connect", (request, socket) => origin.#tunnel(request, socket));
    await new Promise((resolve) => origin.server.listen(0, "127.0.0.1", resolve));
    return origin;
  }

  get address() {
    return `127.0.0.1:${this.server.address().port}`;
  }

  close() {
    this.server.close();
    this.server.closeAllConnections();
  }

  async #answer(request, response) {
    const url = new URL(request.url);
    if (url.origin !== ORIGIN) {
      const listed = this.#listed(url);
      return listed ? this.#forward(request, response, url, listed) : response.writeHead(502, "No network").end();
    }
    const send = (type, body) =>
      response.writeHead(200, { "content-type": type, "cache-control": "no-store" }).end(body);
    if (url.pathname === "/.migrator/empty") {
      if (this.lingerMs) await sleep(this.lingerMs);
      return send("text/html", '<link rel="icon" href="data:,">');
    }
    if (url.pathname === "/.migrator/quiet") return this.#quiet().then(() => send("text/plain", ""));
    if (url.pathname === "/.migrator/worker.js")
      return send(SCRIPT, `${IN_WORKER}(${url.search.slice(1).split(",").map(Number)});`);
    if (url.searchParams.has("migrator-stub")) return send(SCRIPT, url.searchParams.get("migrator-stub"));

    if (!this.serving) return response.writeHead(503).end();
    const sending = { since: Date.now() };
    this.#sending.add(sending);
    response.on("close", () => {
      this.#sending.delete(sending);
      this.#lastSent = Date.now();
    });
    const name = decodeURIComponent(url.pathname).slice(1);
    const { tree, root, modules, adapterFiles, served } = this.site;
    if (served && !adapterFiles.includes(name)) return this.#forward(request, response, url, this.#server);
    this.lookedAt.push(path.join(tree, name), path.join(root, name));
    const file = adapterFiles.includes(name)
      ? find(tree, name)
      : (this.#findBundled(name, request) ?? find(root, name, tree) ?? findPackage(modules, name));
    if (!file)
      return response.writeHead(404, { "content-type": "text/plain", "cache-control": "no-store" }).end("Not found");
    if (fs.statSync(file).isDirectory()) {
      if (!url.pathname.endsWith("/"))
        return response.writeHead(302, { location: `${url.pathname}/${url.search}` }).end();
      request.url = `${ORIGIN}${url.pathname}index.html`;
      return this.#answer(request, response);
    }
    if (!this.#sent.has(file)) this.progress++;
    this.#sent.add(file);
    const content = fs.readFileSync(file);
    if (adapterFiles.includes(name) && /\.m?ts$/.test(name)) return send(SCRIPT, withoutTypes(content));
    const named = path.extname(name) ? name : file;
    // A page in an older encoding names it itself.
    const type = isUtf8(content) ? typeOf(named) : typeOf(named).split(";")[0];
    // A tab only ever sees one build, so its files never go stale.
    response.writeHead(200, { "content-type": type, "cache-control": "max-age=31536000, immutable" }).end(content);
  }

  #findBundled(name, request) {
    const places = bundlePlaces(this.site, name, request);
    this.lookedAt.push(...places.map((place) => path.join(...place)));
    return places.map((place) => find(...place)).find(Boolean);
  }

  async #quiet() {
    const busy = () => [...this.#sending].some(({ since }) => Date.now() - since < LONG_POLL_MS);
    while (busy() || Date.now() - this.#lastSent < QUIET_MS) await sleep(5);
  }

  get #server() {
    return this.upstream && { host: "127.0.0.1", port: this.upstream };
  }

  /** Where the URL leads, if that is the server's port, or one that the config lists. */
  #listed(url) {
    const port = Number(url.port || 80);
    if (!(this.serving && LOOPBACK.test(url.hostname) && [...this.site.ports, this.upstream].includes(port))) return null;
    return { host: url.hostname.replace(/[[\]]/g, ""), port };
  }

  #forward(request, response, url, place) {
    if (!place) return response.destroy();
    const target = { ...place, path: url.pathname + url.search, agent: false };
    const onward = http.request({ ...target, method: request.method, headers: request.headers }, (answer) => {
      // What a server says may depend on the save, so none of it is kept for the next launch.
      const cookies = (answer.headers["set-cookie"] ?? []).map((cookie) => withoutExpiry(cookie, this.clock));
      response.writeHead(answer.statusCode, { ...answer.headers, "set-cookie": cookies, "cache-control": "no-store" });
      answer.on("error", () => response.destroy()).pipe(response);
    });
    request.pipe(onward.on("error", () => response.destroy()));
    this.awaited++;
    response.on("close", () => {
      onward.destroy();
      this.awaited--;
      this.progress++;
    });
  }

  /** For a WebSocket to the game's own server, and for that or TLS to a listed port. */
  #tunnel(request, socket) {
    socket.on("error", () => {});
    const url = `http://${request.url}`;
    const place = request.url === "localhost:80" ? this.#server : URL.canParse(url) && this.#listed(new URL(url));
    if (!place) return socket.end("HTTP/1.1 403 No network\r\n\r\n");
    const onward = net.connect(place, () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(onward).pipe(socket);
      onward.on("data", () => this.progress++);
    });
    this.sockets++;
    onward.on("error", () => socket.destroy()).on("close", () => this.sockets--);
  }
}

/** Chromium would judge the date by the real clock, which is far ahead of the game's. */
function withoutExpiry(cookie, clock) {
  return cookie.replace(/;\s*expires=([^;]*)/i, (attribute, date) => (Date.parse(date) > clock ? "" : attribute));
}

/** The file's real path, unless it is missing, or `..` or a link leads out of `bounds`. */
function find(folder, name, bounds = folder) {
  try {
    const file = fs.realpathSync(path.join(folder, name));
    return (file + path.sep).startsWith(fs.realpathSync(bounds) + path.sep) ? file : null;
  } catch {
    return null;
  }
}

function findPackage(modules, name) {
  const inside = /^node_modules\/(.*)/.exec(name)?.[1];
  return inside ? modules.map((folder) => find(folder, inside)).find(Boolean) : null;
}

module.exports = { ORIGIN, Origin, typeOf };
