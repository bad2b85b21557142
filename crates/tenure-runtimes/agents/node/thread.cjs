// Our part of one of the program's threads: it starts the sensor, and holds the thread wherever
// Tenure must take a measurement before the heap is gone.
'use strict';
const path = require('path');
const threads = require('worker_threads');
const ownObjects = require('./own-objects.cjs');
const coverage = require('./coverage.cjs');
const flags = require('./flags.cjs');
const interruptLock = require('./interrupt-lock.cjs');
const mainModule = require('./main-module.cjs');
const patches = require('./patches.cjs');
const { RUNNING, call, listen, lock, needRelay, startRelay } = require('./relay-client.cjs');
const sensor = require('./sensor.cjs');

const NAME = '(tenure)';
/** A program that ends this soon after its main module's body has ended with it. */
const [SOON_MS, SOON_TRACKED_MS] = [100, 2000];

/** @param {import('./types').Settings} settings */
exports.install = function (settings) {
  const { isMainThread, threadId } = threads;
  if (NAME in globalThis) throw new Error('Tenure is watching this process already');
  ownObjects.claim(require.cache[path.join(__dirname, 'preload.cjs')]);
  // While no other thread reads the flags.
  if (isMainThread && !settings.attached) settings.limitInlining = flags.set(settings);
  if (settings.limitInlining) flags.watch();
  const state = isMainThread ? startRelay(settings) : threads.getEnvironmentData(NAME);
  if (!(state instanceof Int32Array)) return;
  ownObjects.claim(state);
  const undo = [
    coverage.watch(),
    ...patches.watchTimeouts(
      () => (needRelay(), interruptLock.enter(lock, () => state[0] === RUNNING)),
      () => interruptLock.leave(lock)
    ),
    ...(settings.attached ? [] : patches.watchKills((reason, id) => call(state, reason, id))),
  ];
  // In a worker, this would lift the worker's own limit.
  if (isMainThread && !settings.attached && settings.dumpAtLimit)
    require('v8').setHeapSnapshotNearHeapLimit?.(1);
  if (!settings.attached) mainModule.amend();

  const measures = sensor.start(settings);
  let isEnding = false;
  function ending() {
    if (isEnding) return;
    isEnding = true;
    interruptLock.open(lock);
    call(/** @type {Int32Array} */ (state), 'ending', threadId);
    // Lets the relay's goodbye arrive, or Node would say that it waits for a debugger.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
  function uninstall() {
    if (isEnding) return;
    measures.stop();
    mainModule.drop();
    // Otherwise they stay, to wait for the relay's goodbye if a signal now ends the program.
    if (settings.attached) {
      undo.forEach((step) => step());
      process.off('exit', ending);
    }
    Reflect.deleteProperty(globalThis, NAME);
  }
  const keep = mainModule.keep.bind(null, settings.track ? SOON_TRACKED_MS : SOON_MS);
  const value = { ...measures, keep, protectCoverage: coverage.protect, uninstall };
  Object.defineProperty(globalThis, NAME, { value, configurable: true });
  process.on('exit', ending);
  if (isMainThread) undo.push(...patches.watchExits(ending));
  if (settings.track) require('./idleness.cjs').watch(() => call(state, 'ending', threadId));
  if (isMainThread) listen(value);
  const mustWait = settings.dumpAtStart || settings.track;
  if (mustWait || !isMainThread) call(state, 'starting', threadId, mustWait);
};
