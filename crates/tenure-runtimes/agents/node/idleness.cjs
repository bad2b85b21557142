// Notices a program's natural end under `--track`, where V8's own timer keeps the event loop alive.
// If it is wrong, as during one long job on the thread pool, only the recording ends.
'use strict';
const { Socket } = require('net');
const { clearInterval, setInterval } = require('timers');
const { claim } = require('./own-objects.cjs');

const CHECK_MS = 100;
const CHECKS = 3;
const STREAM = /^(Pipe|TTY|TCPSocket)Wrap$/;

/** An open stream keeps the loop alive only while it reads or writes. */
function isIdle() {
  const internals = /** @type {any} */ (process);
  const isBusy = (/** @type {any} */ handle) =>
    !(handle instanceof Socket) || /** @type {any} */ (handle)._handle?.reading;
  return (
    internals.getActiveResourcesInfo().every((/** @type {string} */ kind) => STREAM.test(kind)) &&
    !internals._getActiveHandles().some(isBusy)
  );
}

/** @param {() => void} ended */
exports.watch = function (ended) {
  let idle = 0;
  const timer = setInterval(() => {
    idle = isIdle() ? idle + 1 : 0;
    if (idle === CHECKS) {
      clearInterval(timer);
      // Node keeps the list of timers of this duration until we return, though it may be empty.
      if (list?._idleNext === list) claim(list);
      ended();
    }
  }, CHECK_MS).unref();
  const list = /** @type {any} */ (timer)._idlePrev;
};
