// Storage as files: one for each key, so that a save can be read, and a backup under another key is seen as one.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/** A game in this process may bring a `Map` of its own. */
const { Map } = globalThis;

const LONGEST_NAME = 120;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** A save lists its files by age and then by name. With one age, equal storage gives an equal save. */
const AGE = 1_000_000_000;

const escaped = (text, unsafe) =>
  text.replace(unsafe, (letter) => Buffer.from(letter).toString("hex").toUpperCase().replace(/../g, "%$&"));

function fileName(key, clashes) {
  const name = escaped(key, clashes ? /[^a-z0-9_.-]/gu : /[^A-Za-z0-9_.-]/gu);
  return WINDOWS_DEVICE.test(name) ? escaped(name, /^./) : name;
}

/** One area of the storage folder, such as `localStorage`. It remembers its files, so as to write only what differs. */
class Area {
  #area;
  #folder;
  #ending;
  /** What each file holds, where that is known. Null if the folder's files are not known. */
  #files = null;
  #exists = false;

  constructor(storage, area, ending = ".txt") {
    this.#area = area;
    this.#folder = path.join(storage, area);
    this.#ending = ending;
  }

  /** Gives `[key, text]` pairs. */
  read() {
    this.forget();
    this.#exists = fs.existsSync(this.#folder);
    const names = this.#exists ? fs.readdirSync(this.#folder).sort() : [];
    const pairs = names.map((name) => this.#readFile(name));
    // Each has yet to be given its age.
    this.#files = new Map(names.map((name) => [name, null]));
    return pairs;
  }

  /** For when something else may have changed the folder. */
  forget() {
    this.#files = null;
  }

  write(pairs) {
    const [before, files] = [this.#files, filesOf(pairs, this.#ending)];
    // A write that fails leaves the folder unknown.
    this.forget();
    if (before && files.size) {
      for (const name of before.keys()) if (!files.has(name)) fs.unlinkSync(path.join(this.#folder, name));
    } else if (!before || this.#exists) {
      fs.rmSync(this.#folder, { recursive: true, force: true });
      this.#exists = false;
    }
    if (files.size && !this.#exists) fs.mkdirSync(this.#folder, { recursive: true });
    this.#exists = files.size > 0;
    for (const [name, text] of files) if (before?.get(name) !== text) writeFile(path.join(this.#folder, name), text);
    this.#files = files;
  }

  #readFile(name) {
    try {
      const text = fs.readFileSync(path.join(this.#folder, name), "utf8");
      if (!name.endsWith(".pair")) return [decodeURIComponent(name.replace(/\.(txt|json)$/, "")), text];
      const [key, value] = JSON.parse(text);
      return [String(key), String(value)];
    } catch (error) {
      throw new Error(`the save's file storage/${this.#area}/${name} cannot be read: ${error.message}`);
    }
  }
}

function filesOf(pairs, ending) {
  // Some file systems take `Save` and `save` for one name.
  const spellings = Map.groupBy(pairs, ([key]) => key.toLowerCase());
  return new Map(
    pairs.map(([key, text]) => {
      const name = fileName(key, spellings.get(key.toLowerCase()).length > 1);
      const plain = name.length <= LONGEST_NAME && key.isWellFormed() && text.isWellFormed();
      return plain ? [name + ending, text] : [`${name.slice(0, 40)}-${hash(key)}.pair`, JSON.stringify([key, text])];
    }),
  );
}

/** Writes over the old content and then cuts it, because ext4 sends a file to the disk if it was emptied first. */
function writeFile(file, text) {
  const descriptor = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_CREAT);
  try {
    fs.writeFileSync(descriptor, text);
    fs.ftruncateSync(descriptor, Buffer.byteLength(text));
    fs.futimesSync(descriptor, AGE, AGE);
  } finally {
    fs.closeSync(descriptor);
  }
}

const hash = (key) => require("node:crypto").createHash("sha256").update(key, "utf16le").digest("hex").slice(0, 16);

const readArea = (storage, area) => new Area(storage, area).read();
const writeArea = (storage, area, pairs, ending) => new Area(storage, area, ending).write(pairs);

module.exports = { Area, readArea, writeArea };
