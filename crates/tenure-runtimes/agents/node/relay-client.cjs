// Starts the relay, and lets one of the program's threads call it.
'use strict';
const path = require('path');
const threads = require('worker_threads');
const interruptLock = require('./interrupt-lock.cjs');
const ownObjects = require('./own-objects.cjs');

// The program may replace it, as fake timers do.
const { hrtime } = process;

const NAME = '(tenure)';
const [STARTING, RUNNING, GONE] = [0, 1, 2];
const MAX_WORKER_WAITS = 600;
const RELAY_START_MS = 10_000;

const lock = interruptLock.make();
/** @type {threads.Worker | undefined} The main thread's alone. */
let relay;

/**
 * Node would announce the worker to the program's listeners, on the next tick.
 * @param {() => threads.Worker} start
 */
function unannounced(start) {
  const { nextTick } = process;
  process.nextTick = (callback, ...rest) =>
    void (`${callback}`.includes("emit('worker'") || nextTick(callback, ...rest));
  try {
    return start();
  } finally {
    process.nextTick = nextTick;
  }
}

/**
 * The relay is a thread, so that it hears from Tenure while the program is busy.
 * @param {import('./types').Settings} settings
 */
function startRelay(settings) {
  // The program does not wait for it, so a signal must.
  const note = path.join(settings.socket, '..', `coming-${process.pid}-node`);
  require('fs').writeFileSync(note, process.argv[1] ?? '');
  const state = new Int32Array(new SharedArrayBuffer(4));
  const workerData = { settings, state, lock, program: process.argv[1], time: hrtime.bigint() };
  // With these it loads none of the program's preloads, and leaves its streams alone.
  const alone = { env: {}, execArgv: [], stdout: true, stderr: true };
  // The default is up to 512 MB, all of which may count against the program's `ulimit -d`.
  const resourceLimits = { codeRangeSizeMb: 32 };
  const options = { workerData, resourceLimits, ...alone };
  relay = ownObjects.withPorts(() =>
    unannounced(() => new threads.Worker(path.join(__dirname, 'relay.cjs'), options))
  );
  relay
    .on('error', () => Atomics.store(state, 0, GONE))
    .on('message', () => relay?.terminate())
    .unref();
  if (!settings.attached) threads.setEnvironmentData(NAME, state);
  return state;
}

/**
 * The first broadcast has the relay load all of `fetch`, for its class of events.
 * @param {import('./types').Call} call
 */
function tell(call) {
  if (relay) return relay.postMessage(call);
  const channel = ownObjects.withPorts(() => new threads.BroadcastChannel(NAME));
  ownObjects.claim(channel);
  channel.postMessage(call);
  channel.close();
}

/**
 * Waits for the relay, which can interrupt the wait to ask things of this thread.
 * @param {Int32Array} state
 * @param {import('./types').Call['reason']} reason
 * @param {number} id
 */
function call(state, reason, id, wait = true) {
  const time = hrtime.bigint();
  Atomics.wait(state, 0, STARTING, RELAY_START_MS);
  if (state[0] !== RUNNING) return;
  const done = new Int32Array(new SharedArrayBuffer(4));
  tell({ reason, id, done, time, lock });
  // Time spent in an interrupt is not counted, so this limits only a worker that hears nothing.
  let waits = id === threads.threadId && !threads.isMainThread ? MAX_WORKER_WAITS : Infinity;
  while (wait && waits-- && Atomics.wait(done, 0, 0, 50) === 'timed-out' && state[0] === RUNNING);
}

module.exports = { RUNNING, call, lock, startRelay };
