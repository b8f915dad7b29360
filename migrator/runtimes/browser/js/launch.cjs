// One launch of a game in a tab: holds each request to its deadline, follows reloads, and gathers the evidence.
"use strict";

const { Script } = require("node:vm");

const { describe, onlyReads, readable } = require("../../javascript/js/adapter.cjs");
const { BRIEF_SECONDS, LATE, OVERHEAD_SECONDS, tryWithin, within } = require("./deadlines.cjs");
const { Log } = require("./log.cjs");
const { ORIGIN } = require("./origin.cjs");
const { startsOf, untilHopeless } = require("./patience.cjs");
const { readSave, writeSave } = require("./saved.cjs");
const { startTracing } = require("./tracing.cjs");

const RELOADS = 20;
const ERRORS = 10;
const NO_ART = "It had no error, but lacks some images, sounds or fonts: if it waits for those, do not `exclude` them";
/** For a call that plays on and is cut short by a reload: it returned nothing. */
const PLAYED_IN_PAGE = '{"read":false,"same":true}';

const wasReloaded = (error) => /context was destroyed|navigat/i.test(error.message);
const local = (text) => text.replaceAll(`${ORIGIN}/`, "");

class Launch {
  /** One page, which was given nothing but Web Storage. */
  simple = false;
  #log = new Log();
  #errors = new Map();
  /** The page cannot be asked anything more. */
  #lost = false;
  #crashed = false;
  #restored = false;
  #pages = 0;
  #tracer = null;

  constructor(tab, start) {
    Object.assign(this, { tab, start, now: start.clock * 1000 });
  }

  console(line, url) {
    this.#log.console(line, url);
  }

  dialog(dialog) {
    this.console(`${dialog.type()}: ${dialog.message()}`);
    dialog.accept(dialog.defaultValue()).catch(() => {});
  }

  error(error) {
    const problem = describe(error);
    this.#log.error(problem);
    if (this.#errors.size < ERRORS) this.#errors.set(problem.message, problem);
  }

  /** An earlier page may have stored anything. */
  navigated() {
    if (++this.#pages > 1) this.simple = false;
  }

  crash() {
    this.#crashed = true;
  }

  async begin() {
    const { tab, start } = this;
    try {
      new Script(`(${start.ready}\n)`);
    } catch (error) {
      return { error: { kind: "error", message: `\`ready\` under [browser] is not an expression: ${error.message}` } };
    }
    try {
      const { saved, cookies, text, expiries } = readSave(start.storage, start.clock);
      Object.assign(this, { text, expiries });
      const note = { start, expiries, now: this.now, wasRead: Object.keys(expiries).length > 0 };
      const [restored] = await Promise.all([
        tab.ask({ do: "restore", saved, note }),
        cookies.length && tab.context.addCookies(cookies),
      ]);
      if (restored.error) throw new Error(restored.error.message);
      this.simple = !start.port && !cookies.length && !saved.indexedDB.length;
    } catch (error) {
      tab.dirty = true;
      if (tab.page.isClosed()) throw error;
      return { error: { kind: "error", message: `the browser cannot hold this save: ${error.message}` } };
    }
    this.#restored = true;
    if (start.max_caught_exceptions) this.#tracer = await startTracing(tab, start.max_caught_exceptions);
    tab.listener = this;
    Object.assign(tab.origin, { serving: true, upstream: start.port, clock: this.now });
    const [starts, began] = [startsOf(tab.site), performance.now()];
    const reply = await this.#attempt(async () => {
      const error = await tab.visit(start.page);
      return error ? { error } : this.#follow({ do: "start" });
    }, true);
    if (!reply.error) starts.slowest = Math.max(starts.slowest, performance.now() - began);
    return reply;
  }

  call(request) {
    return this.#attempt(() => this.#follow(request));
  }

  swap() {
    this.simple = false;
    return this.#attempt(async () => {
      const { cookies, ...rest } = readSave(this.start.storage, this.now / 1000);
      await this.tab.context.clearCookies();
      await this.tab.context.addCookies(cookies);
      this.text = rest.text;
      return this.#follow({ do: "swap", ...rest });
    });
  }

  async flush() {
    if (!this.#restored) return {};
    let saved = this.#lost ? LATE : await tryWithin(this.start.start_timeout, this.tab.ask({ do: "read" }));
    if (saved === LATE) {
      await this.tab.replacePage();
      saved = await within(OVERHEAD_SECONDS, this.tab.ask({ do: "read" }));
      if (saved === LATE) throw new Error("its storage could not be read in time");
      this.#lost = false;
    }
    if (saved.error) return saved;
    writeSave(this.start.storage, {
      saved,
      text: this.text,
      expiries: this.expiries,
      cookies: await this.tab.context.cookies(),
    });
    return {};
  }

  /** Asks the page, and then each page that takes its place, until one has answered and stays. */
  async #follow(request) {
    let value;
    for (let reloads = 0; reloads <= RELOADS; reloads++) {
      let answer = { leaving: true };
      try {
        const lexical = onlyReads(request) ? await this.tab.lexicalNames() : undefined;
        answer = await this.tab.ask({ ...request, lexical, text: this.text });
      } catch (error) {
        if (!wasReloaded(error) || this.#crashed) throw error;
      }
      if (answer.text) Object.assign(this, { text: answer.text, expiries: answer.expiries });
      if (answer.error) return answer;
      // A call that reloaded the page has done its work. One that owes a value and gave none is made again.
      if (request.do !== "start" && (answer.value !== undefined || request.result !== "value")) {
        if (request.plays_on) value = answer.value ?? PLAYED_IN_PAGE;
        else value = request.result === "value" ? answer.value : "null";
        request = { do: "start" };
      }
      if (!answer.leaving) return { ...answer, value: value ?? answer.value };
    }
    this.#lost = true;
    return { error: { kind: "error", message: `the page reloaded itself more than ${RELOADS} times` } };
  }

  async #attempt(work, isStart = false) {
    const timeout = isStart ? this.start.start_timeout : this.start.timeout;
    const waiting = new AbortController();
    // A server would remember the first start.
    const patience = { timeout, canRestart: isStart && !this.start.port, signal: waiting.signal };
    const hopeless = untilHopeless(this.tab, this.#log, patience).then((state) =>
      this.#unready("went quiet without becoming ready", state, true),
    );
    let answer = await within(timeout, Promise.race([work().catch((error) => this.#broken(error)), hopeless]));
    waiting.abort();
    if (answer === LATE) answer = await this.#overdue(timeout);
    const { value, error, output, now = this.now, wasRead = true } = answer;
    const errors = [...this.#errors.values()].map(tidy);
    const reply = { value, errors, advanced: (now - this.now) / 1000, read_clock: wasRead || Boolean(this.start.port) };
    reply.caught_exceptions = this.#tracer?.takeCaughtExceptions(error ? [error, ...errors] : errors);
    this.#errors.clear();
    this.now = now;
    if (!error && !errors.length) return reply;
    // What failed may still be running.
    if (error) this.tab.dirty = true;
    const screenshot = this.#lost ? LATE : await tryWithin(5 * BRIEF_SECONDS, this.tab.screenshot());
    const printed = readable(local(output ?? this.#log.output));
    const evidence = { output: printed, screenshot: screenshot === LATE ? null : screenshot };
    return { ...reply, ...evidence, error: error && tidy(error) };
  }

  #broken(error) {
    this.#lost = true;
    if (this.#crashed || /crash|closed/i.test(error.message))
      return { error: { kind: "killed", message: "the page crashed" } };
    return { error: { kind: "error", message: error.message.split("\n")[0].replace(/^page\.\w+: /, "") } };
  }

  async #overdue(timeout) {
    const state = await tryWithin(BRIEF_SECONDS, this.tab.ask({ do: "why" }));
    this.#lost = state === LATE;
    if (!state.unready) return { error: { kind: "hang", message: `no answer in ${timeout} s` } };
    startsOf(this.tab.site).timedOut = true;
    return this.#unready(`was not ready in ${timeout} s`, state.unready, false);
  }

  /** Only a page that has gone quiet is sure to have been stopped by its error, and not by a slow machine. */
  #unready(what, state, isQuiet) {
    const { crash } = this.#log;
    const isCrashed = crash && isQuiet;
    const verdict = `the page ${what}: \`${this.start.ready}\` ${state}`;
    const clues = this.#log.clues(Object.keys(this.tab.site.urls), this.tab.matched);
    const hasStarted = startsOf(this.tab.site).slowest !== null;
    if (!crash && !clues.length && !hasStarted && this.#log.lacksArt) clues.push(NO_ART);
    const message = [
      isCrashed ? `${crash.message.replace(/\.$/, "")}, and ${verdict}` : verdict,
      ...(crash && !isQuiet ? [`It raised ${crash.message}`] : []),
      ...clues,
    ].join(". ");
    const error = { kind: isCrashed ? "error" : "hang", message: readable(message, 4000), traceback: crash?.traceback };
    return { error, output: this.#log.essentials };
  }
}

const tidy = ({ kind, message, traceback = "" }) => ({ kind, message: local(message), traceback: local(traceback) });

module.exports = { Launch };
