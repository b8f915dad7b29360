// Knows which reads and writes a page has under way, so that waiting never depends on the machine's speed.
"use strict";

const realTimeout = globalThis.setTimeout.bind(globalThis);
const realClear = globalThis.clearTimeout.bind(globalThis);

/** A stream or a long poll may never end. After this long it is no longer waited for. */
const TIMEOUT_MS = 2000;
const STORAGE_TIMEOUT_MS = 30000;

const BODIES = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"];
const CRYPTO =
  "decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey";

const sleep = (time) => new Promise((resolve) => realTimeout(resolve, time));

/** Calls `watch(result, self, args)` after each call of a method. It may give another result. */
function after(owner, name, watch) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(real, self, args) {
      const result = Reflect.apply(real, self, args);
      return watch(result, self, args) ?? result;
    },
  });
}

class Activity {
  /** The game's open IndexedDB connections. */
  connections = new Set();
  /** All that has begun and not ended, even where it is no longer waited for. */
  unfinished = new Set();
  #pending = new Set();
  #waiting = [];
  #channel = new MessageChannel();

  constructor() {
    this.#channel.port1.onmessage = () => this.#waiting.shift()();
  }

  /** Gives the function that ends it. */
  begin(timeout = TIMEOUT_MS) {
    let end;
    const work = new Promise((resolve) => {
      const timer = realTimeout(() => end(), timeout);
      end = () => {
        realClear(timer);
        this.#pending.delete(work);
        resolve();
      };
    });
    this.#pending.add(work);
    this.unfinished.add(work);
    return () => {
      this.unfinished.delete(work);
      end();
    };
  }

  /** Resolves in a later task. A real timer would be slowed to 4 ms. */
  turn() {
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      this.#channel.port2.postMessage(null);
    });
  }

  async idle() {
    do {
      await Promise.all(this.#pending);
      await this.turn();
    } while (this.#pending.size);
  }

  watch(scope) {
    const promised = (owner, names) => {
      for (const name of names) after(owner, name, (promise) => promise.finally(this.begin()));
    };
    const until = (target, events, timeout) => {
      const end = this.begin(timeout);
      for (const name of events) target.addEventListener(name, end, { once: true });
    };
    promised(scope, ["fetch", "createImageBitmap"]);
    promised(scope.Response.prototype, BODIES);
    promised(scope.Blob.prototype, BODIES);
    promised(scope.ReadableStreamDefaultReader.prototype, ["read"]);
    promised(scope.SubtleCrypto?.prototype, CRYPTO.split(" "));
    promised(scope.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]);
    promised(scope.IDBFactory.prototype, ["databases"]);
    // With callbacks, nobody listens to its promise, and a derived one would report a failure as unhandled.
    after(scope.BaseAudioContext?.prototype, "decodeAudioData", (promise, _, args) => {
      const end = this.begin(0);
      return args.length > 1 ? void promise.then(end, end) : promise.finally(end);
    });
    after(scope.XMLHttpRequest.prototype, "send", (_, request) => {
      if (request.readyState !== request.DONE) until(request, ["loadend"]);
    });
    for (const name of ["readAsArrayBuffer", "readAsBinaryString", "readAsDataURL", "readAsText"]) {
      after(scope.FileReader.prototype, name, (_, reader) => until(reader, ["loadend"]));
    }
    for (const name of ["open", "deleteDatabase"]) {
      after(scope.IDBFactory.prototype, name, (request) => {
        until(request, ["success", "error", "blocked"], STORAGE_TIMEOUT_MS);
        request.addEventListener("success", () => request.result && this.connections.add(request.result));
      });
    }
    after(scope.IDBDatabase.prototype, "transaction", (transaction) =>
      until(transaction, ["complete", "abort"], STORAGE_TIMEOUT_MS),
    );
  }
}

module.exports = { Activity, after, sleep };
