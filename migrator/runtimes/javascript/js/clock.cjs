// A clock that stands still until it is moved.
"use strict";

class Clock {
  /** `now` is the date and `elapsed` the time since the game started, both in milliseconds. */
  constructor(now = 0, elapsed = 0) {
    this.now = now;
    this.elapsed = elapsed;
    this.wasRead = false;
  }

  read() {
    this.wasRead = true;
    return Math.floor(this.now);
  }
}

/** Dates stay real `Date` objects, so that the pinning leaves no trace in a save. */
function pinClock(scope, clock) {
  const RealDate = scope.Date;
  RealDate.now = () => clock.read();
  scope.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(clock.read()).toString(),
    construct: (target, args, subclass) => Reflect.construct(target, args.length ? args : [clock.read()], subclass),
  });
  if (scope.Intl) pinFormats(scope.Intl.DateTimeFormat.prototype, clock);
  if (scope.Temporal) pinTemporal(scope.Temporal, clock);
}

function pinPerformance(performance, clock) {
  Object.defineProperties(performance, {
    now: { value: () => clock.elapsed, configurable: true, writable: true },
    timeOrigin: { get: () => clock.read() - clock.elapsed, configurable: true },
  });
}

function pinFormats(prototype, clock) {
  const { get } = Object.getOwnPropertyDescriptor(prototype, "format");
  const { formatToParts } = prototype;
  Object.defineProperty(prototype, "format", {
    get() {
      return (date = clock.read()) => get.call(this)(date);
    },
  });
  prototype.formatToParts = function (date = clock.read()) {
    return formatToParts.call(this, date);
  };
}

function pinTemporal({ Instant, Now }, clock) {
  const { timeZoneId } = Now;
  const instant = () => Instant.fromEpochMilliseconds(clock.read());
  const zonedDateTimeISO = (zone = timeZoneId()) => instant().toZonedDateTimeISO(zone);
  Object.assign(Now, { instant, zonedDateTimeISO });
  for (const type of ["DateTime", "Date", "Time"]) {
    Now[`plain${type}ISO`] = (zone) => zonedDateTimeISO(zone)[`toPlain${type}`]();
  }
}

module.exports = { Clock, pinClock, pinPerformance };
