// Ends a game inside its page. That saves a visit to the empty page, which is two fifths of a launch's cost.
//
// It is done only for a game that has touched no storage but Web Storage, which can be set as the page's last act.
"use strict";

const { open, close } = Document.prototype;
const listen = EventTarget.prototype.addEventListener.bind(window);

const OTHER_STORAGE = [
  [window, ["indexedDB", "caches", "cookieStore", "webkitRequestFileSystem", "Worker"]],
  [Navigator.prototype, ["storage", "storageBuckets", "locks"]],
];

class Teardown {
  /** Whether the game has kept to Web Storage and one window. */
  simple = true;
  ended = false;
  #address = location.href;

  constructor() {
    for (const [owner, names] of OTHER_STORAGE) for (const name of names) this.#watch(owner, name);
    const { set } = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
    const enter = () => this.#enter();
    Object.defineProperty(Document.prototype, "cookie", {
      set(text) {
        if (enter()) set.call(this, text);
      },
    });
  }

  /** Says whether it could. */
  end() {
    // Going to the same address keeps the history's state, and with a fragment it would not load at all.
    if (!this.simple || window.length || history.state !== null || `${this.#address}${location.href}`.includes("#"))
      return false;
    this.ended = true;
    // This drops every listener of the window and the document, so nothing is saved on unload.
    open.call(document);
    close.call(document);
    const silence = (event) => event.preventDefault();
    for (const name of ["error", "unhandledrejection"]) listen(name, silence);
    navigation.addEventListener("navigate", silence);
    return true;
  }

  /** Whatever of the game still runs, it cannot run after this. */
  atLast(act) {
    listen("pagehide", act);
  }

  #enter() {
    this.simple = false;
    return !this.ended;
  }

  #watch(owner, name) {
    const { get, value } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
    if (!get && !value) return;
    const enter = () => this.#enter();
    Object.defineProperty(owner, name, {
      get() {
        return enter() ? (get?.call(this) ?? value) : undefined;
      },
      set(replacement) {
        // `var caches = []` leaves the built-in one, as it does without the verifier.
        if (value) Object.defineProperty(owner, name, { value: replacement, writable: true });
      },
    });
  }
}

module.exports = { Teardown };
