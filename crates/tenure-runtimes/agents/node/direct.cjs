// The main thread answers Tenure by itself until the relay is needed, so a short process never pays
// for one. The relay then takes the connection over, with the request that it is needed for unread.
'use strict';
const { Session } = require('inspector');
const addon = require('./addon.cjs');
const { VERSION } = require('./hello.cjs');
const { FEW_BUFFER_BYTES, flatten } = require('./profile.cjs');

// The program may replace any of these.
const { closeSync, readSync, writeSync } = require('fs');
const { parse, stringify } = JSON;
const { bigint: now } = process.hrtime;

/** In nanoseconds. A process that has run for this long hardly notices the relay's start. */
const SHORT = 100_000_000n;
const SWEEP_MS = 5;
/** How long a thread that is ending waits for a request, in case Tenure is stuck. */
const IDLE_MS = 30_000;

/** @typedef {{ sense(): string, mark(): void, buffers(): number, uninstall(): void }} Agent */

/** @type {Session | undefined} Leaving it would stop the sampler. */
let session;

/** @param {Agent} agent */
function poll(agent) {
  if (!session) (session = new Session()).connect();
  const before = parse(agent.sense());
  agent.mark();
  /** @type {any} */
  let taken;
  session.post('HeapProfiler.getSamplingProfile', (_, result) => (taken = result));
  const after = parse(agent.sense());
  const hasBuffers = after.buffers > FEW_BUFFER_BYTES;
  // They are freed on another thread, just after the collection.
  if (hasBuffers) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SWEEP_MS);
  const buffers = hasBuffers ? agent.buffers() : null;
  return { before, after, live_buffers: buffers, profile: flatten(taken.profile) };
}

/**
 * Returns nothing where the addon does not load.
 * @param {string} address
 */
exports.connect = function (address) {
  try {
    return addon.load().connect(address);
  } catch {
    return undefined;
  }
};

/**
 * @param {number} descriptor
 * @param {object} heap
 * @param {Agent} agent
 * @param {{ start(): string | undefined, forgo(): void }} relay Starting it may return why it cannot.
 */
exports.serve = function (descriptor, heap, agent, relay) {
  const { listen, peek, stopListening } = addon.load();
  const started = now();
  let isOurs = true;
  let isEnding = false;
  /** Our own code can be interrupted too. */
  let isBusy = false;

  /** @param {unknown} message */
  function send(message) {
    const bytes = Buffer.from(`${stringify(message)}\n`);
    try {
      for (let at = 0; at < bytes.length;) at += writeSync(descriptor, bytes, at);
    } catch {
      // Tenure has hung up, as the next peek shows.
    }
  }

  function leave() {
    isOurs = false;
    stopListening();
    relay.forgo();
    closeSync(descriptor);
    agent.uninstall();
  }

  /** Returns why it cannot. */
  function handOver() {
    const why = relay.start();
    if (why) return why;
    isOurs = false;
    stopListening();
    return undefined;
  }

  /** @param {string} ask */
  function reply(ask) {
    try {
      const done = ask === 'poll' ? poll(agent) : { before: parse(agent.sense()) };
      return { done: { ...done, has_workers: false } };
    } catch (error) {
      return { failed: `${error}` };
    }
  }

  /** @param {string} waiting */
  function answer(waiting) {
    const ask = ['begin', 'measure', 'poll'].find((it) => waiting.startsWith(`{"ask":"${it}"`));
    const isBrief = ask && (isEnding || now() - started < SHORT);
    const why = isBrief ? undefined : handOver();
    if (!isOurs) return;
    if (ask === 'poll') send('began');
    const message = ask ? ask !== 'begin' && reply(ask) : { failed: why };
    const byte = Buffer.alloc(1);
    while (readSync(descriptor, byte, 0, 1, null) > 0 && byte[0] !== 0x0a);
    if (message) send(message);
  }

  send({ version: VERSION, heap });
  try {
    listen(descriptor, () => {
      const waiting = isBusy ? undefined : peek(descriptor, 0);
      if (waiting === '') leave();
      else if (waiting) answer(waiting);
    });
  } catch {
    handOver();
  }
  return {
    /** With no room for the relay, the thread may have to go without interrupts. */
    handOver(mayInterrupt = true) {
      isBusy = true;
      if (isOurs && handOver() && !mayInterrupt) stopListening();
      isBusy = false;
    },
    /** Returns once Tenure has let go, or the relay has taken over. @param {bigint} time */
    end(time) {
      stopListening();
      if (!isOurs) return;
      isEnding = true;
      send({ ending: Number(time) / 1e6 });
      while (isOurs) {
        const waiting = peek(descriptor, IDLE_MS);
        if (waiting) answer(waiting);
        else leave();
      }
    },
  };
};
