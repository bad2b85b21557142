// Starts the relay, and lets one of the program's threads call it.
'use strict';
const path = require('path');
const threads = require('worker_threads');
const direct = require('./direct.cjs');
const heldWorker = require('./held-worker.cjs');
const { describe } = require('./hello.cjs');
const interruptLock = require('./interrupt-lock.cjs');
const limits = require('./limits.cjs');
const ownObjects = require('./own-objects.cjs');

// The program may replace them, as fake timers do.
const { writeFileSync } = require('fs');
const { hrtime } = process;

const NAME = '(tenure)';
const [STARTING, RUNNING, GONE] = [0, 1, 2];
const MAX_WORKER_WAITS = 600;
const RELAY_START_MS = 10_000;

const lock = interruptLock.make();
/** @type {threads.Worker | undefined} The main thread's alone. */
let relay;
/** @type {ReturnType<typeof direct.serve> | undefined} Likewise. */
let server;
/** @type {(agent: direct.Agent) => void} Lets Tenure's requests in, once the agent is whole. */
let listen = () => {};

/** For `startup.rs`. @param {string} name @param {string} text */
function note(name, text) {
  writeFileSync(path.join(__dirname, 'sockets', name), text);
}

/**
 * Node would announce the worker to the program's listeners, on the next tick.
 * @template T
 * @param {() => T} start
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
  const mayWait = !(settings.attached || settings.track || settings.dumpAtStart);
  const descriptor = mayWait ? direct.connect(settings.address) : undefined;
  const shortage = descriptor === undefined && limits.shortage(limits.RELAY);
  if (shortage) throw new Error(shortage);
  const [program, time] = [process.argv[1], hrtime.bigint()];
  // The program does not wait for Tenure to hear of it, so a signal must.
  note(`coming-${process.pid}-node`, program ?? '');
  const state = new Int32Array(new SharedArrayBuffer(4));
  const workerData = { settings, state, lock, program, time, descriptor };
  // With these it loads none of the program's preloads, and leaves its streams alone.
  const alone = { env: {}, execArgv: [], stdout: true, stderr: true };
  // All of these count against the program's `ulimit -v` and `-d`. For code, the default is 512 MB.
  const resourceLimits = { codeRangeSizeMb: 8, stackSizeMb: 1, maxYoungGenerationSizeMb: 6 };
  const options = { workerData, resourceLimits, ...alone };
  const held = ownObjects.withPorts(() =>
    unannounced(() => heldWorker.make(path.join(__dirname, 'relay.cjs'), options))
  );
  relay = held.relay;
  relay
    .on('error', () => Atomics.store(state, 0, GONE))
    .on('message', () => relay?.terminate())
    .unref();
  if (!settings.attached) {
    threads.setEnvironmentData(NAME, state);
    threads.setEnvironmentData(settings.socket, settings.address);
  }
  if (descriptor === undefined) held.start?.();
  else {
    const control = postpone(held, state);
    listen = (agent) => {
      server = direct.serve(descriptor, describe(settings, program, false, time), agent, control);
    };
  }
  return state;
}

/**
 * The program's workers need the relay, so the first of them starts it.
 * @param {ReturnType<typeof heldWorker.make>} held
 * @param {Int32Array} state
 */
function postpone(held, state) {
  /** @type {string | undefined} */
  let why;
  const undo = held.beforeOthers?.((thread) => {
    server?.handOver();
    try {
      if (why) note(`declined-${process.pid}-node-${thread}`, `\nfor a worker, ${why}`);
    } catch {
      // The process has become another user.
    }
  });
  function start() {
    try {
      // The room is measured now, since the program may have taken it.
      why ??= limits.shortage(limits.RELAY);
      if (!why) held.start?.();
    } catch (error) {
      // The stack is nearly full, and there will be another try.
      if (error instanceof RangeError) return `${error}`;
      why = `Tenure's agent could not start its thread: ${error}`;
    }
    if (why) Atomics.store(state, 0, GONE);
    else undo?.();
    return why;
  }
  return { start, forgo: () => void (Atomics.store(state, 0, GONE), undo?.()) };
}

/** Before a script with a time limit, which only the relay knows not to interrupt. */
const needRelay = () => server?.handOver(false);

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
  if (reason === 'ending' && id === threads.threadId) server?.end(time);
  else server?.handOver();
  Atomics.wait(state, 0, STARTING, RELAY_START_MS);
  if (state[0] !== RUNNING) return;
  const done = new Int32Array(new SharedArrayBuffer(4));
  tell({ reason, id, done, time, lock });
  // Time spent in an interrupt is not counted, so this limits only a worker that hears nothing.
  let waits = id === threads.threadId && !threads.isMainThread ? MAX_WORKER_WAITS : Infinity;
  while (wait && waits-- && Atomics.wait(done, 0, 0, 50) === 'timed-out' && state[0] === RUNNING);
}

module.exports = {
  RUNNING,
  call,
  listen: (/** @type {direct.Agent} */ agent) => listen(agent),
  lock,
  needRelay,
  startRelay,
};
