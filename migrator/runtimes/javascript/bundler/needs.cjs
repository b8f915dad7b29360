// Notes the game's packages that are imported but not installed.
"use strict";

class Needs {
  names = new Set();

  /** `absent` have not been tried yet, and `failed` could not be installed. */
  constructor({ absent, failed }) {
    this.lacking = new Set([...absent, ...failed]);
  }

  /** Whether the specifier leads into such a package. */
  note(specifier) {
    const name = /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0];
    if (this.lacking.has(name)) this.names.add(name);
    return this.lacking.has(name);
  }
}

module.exports = { Needs };
