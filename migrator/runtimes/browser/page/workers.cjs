// Starts each Web Worker inside the pinned world, and keeps its clock in step with the page's.
"use strict";

const { after } = require("./activity.cjs");

const TIMEOUT_MS = 10000;

class Workers {
  /** For each worker: when its next timer is due, the time that it was last told, and whether it has had mail since. */
  #running = new Map();

  constructor(world, activity) {
    Object.assign(this, { world, activity });
  }

  get nextDue() {
    return Math.min(...Array.from(this.#running.values(), (state) => state.due));
  }

  watch(scope) {
    const { createObjectURL } = scope.URL;
    const blobs = new Map();
    after(scope.URL, "createObjectURL", (url, _, [blob]) => void blobs.set(url, blob));
    after(scope.URL, "revokeObjectURL", (_, __, [url]) => void blobs.delete(url));
    this.post ??= scope.Worker.prototype.postMessage;
    after(
      scope.Worker.prototype,
      "postMessage",
      (_, worker) => void Object.assign(this.#running.get(worker) ?? {}, { mail: true }),
    );
    after(scope.Worker.prototype, "terminate", (_, worker) => this.#forget(worker));
    scope.Worker = new Proxy(scope.Worker, {
      construct: (real, [address, options], subclass) => {
        const url = new URL(address, scope.document.baseURI);
        // The game may revoke its own URL at once.
        const script = blobs.has(url.href) ? createObjectURL(blobs.get(url.href)) : url.href;
        const { clock, dice } = this.world;
        const pins = `${location.origin}/.migrator/worker.js?${[clock.now, clock.elapsed, dice.word()]}`;
        const load = (each) =>
          options?.type === "module" ? `import ${JSON.stringify(each)};` : `importScripts(${JSON.stringify(each)});`;
        const stub = load(pins) + load(script);
        // Served from the script's own address, the stub leaves its relative URLs as they were.
        url.searchParams.set("migrator-stub", stub);
        const entry =
          url.origin === location.origin && url.protocol === "http:"
            ? url
            : createObjectURL(new Blob([stub], { type: "text/javascript" }));
        return this.#adopt(Reflect.construct(real, [entry, options], subclass));
      },
    });
  }

  /** Asks each worker that may have work to finish it. Says whether there was one. */
  catchUp() {
    const { now, elapsed } = this.world.clock;
    const behind = [...this.#running].filter(([, state]) => !state.end && (state.mail || state.told !== elapsed));
    for (const [worker, state] of behind) {
      Object.assign(state, { mail: false, told: elapsed, end: this.activity.begin(TIMEOUT_MS) });
      this.post.call(worker, { migrator: { now, elapsed } });
    }
    return behind.length > 0;
  }

  #adopt(worker) {
    const state = { due: Infinity, mail: true };
    this.#running.set(worker, state);
    worker.addEventListener("message", (event) => {
      const news = event.data?.migrator;
      if (!news) return;
      event.stopImmediatePropagation();
      this.world.clock.wasRead ||= news.wasRead;
      if (news.closed) return this.#forget(worker);
      state.due = news.due;
      state.end?.();
      state.end = null;
    });
    // A plain event, with no message, means that the script never loaded.
    worker.addEventListener("error", (event) => event.message ?? this.#forget(worker));
    return worker;
  }

  #forget(worker) {
    this.#running.get(worker)?.end?.();
    this.#running.delete(worker);
  }
}

module.exports = { Workers };
