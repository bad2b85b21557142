// Measures this thread's heap. The relay calls these by interrupting whatever the program is doing.
'use strict';
const inspector = require('inspector');
const v8 = require('v8');
const addon = require('./addon.cjs');
const collections = require('./collections.cjs');
const forked = require('./forked.cjs');

// The program may replace any of these, as fake timers do.
const { hrtime, memoryUsage } = process;
const { stringify } = JSON;
const { getHeapStatistics, writeHeapSnapshot } = v8;

const MAX_MARK_BYTES = 4 << 20;

/** @param {import('./types').Settings} settings */
exports.start = function (settings) {
  const markBytes = Math.min(8 * settings.interval, MAX_MARK_BYTES);
  /** @type {unknown[] | null} */
  let mark = null;
  const first = getHeapStatistics().used_heap_size;
  const baseline = settings.attached ? null : first;
  let freed = -first;
  const log = collections.watch();

  const session = new inspector.Session();
  session.connect();
  session.post('HeapProfiler.startSampling', {
    samplingInterval: settings.interval,
    includeObjectsCollectedByMajorGC: settings.totals,
    includeObjectsCollectedByMinorGC: settings.totals,
  });

  function clock() {
    const [seconds, nanoseconds] = hrtime();
    return seconds * 1e3 + nanoseconds / 1e6;
  }

  function sense() {
    const { used_heap_size: used, total_physical_size: committed } = getHeapStatistics();
    const { external, arrayBuffers: buffers } = memoryUsage();
    const heap = Math.max(0, used - (mark ? markBytes : 0));
    const { minors, majors, freed: lately } = log.take();
    freed += lately;
    mark = null;
    return stringify({
      ms: clock(),
      heap,
      baseline,
      catches: process.listenerCount('SIGTERM') + process.listenerCount('SIGINT') > 0,
      committed,
      external,
      buffers,
      allocated: Math.max(0, used + freed),
      minors,
      majors,
    });
  }

  return {
    sense,
    /** Samples are numbered, but only live ones are shown. One as large as this shows the number now. */
    mark() {
      if (settings.track) return;
      mark = new Array(markBytes >> 3);
      freed -= markBytes;
    },
    /** @param {string} path @param {number} maxHeap */
    dump(path, maxHeap) {
      const fits = getHeapStatistics().used_heap_size <= maxHeap;
      if (fits) writeHeapSnapshot(path);
      return fits;
    },
    /** @param {import('./types').Fork} request */
    fork: ({ socket, token, wait_ms, when_idle }) =>
      addon.load().fork(socket, token, wait_ms, () => forked.serve(session, sense, when_idle)),
    buffers: () => memoryUsage().arrayBuffers,
    stop() {
      log.stop();
      // There is one sampler for everyone, and leaving the session would stop it.
      const options = `${process.execArgv} ${process.env.NODE_OPTIONS}`;
      if (!options.includes('--heap-prof')) session.disconnect();
    },
  };
};
