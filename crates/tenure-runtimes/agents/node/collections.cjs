// The collections that this thread has had, which the addon counts, or else Node.
'use strict';
const { GCProfiler } = require('v8');
const addon = require('./addon.cjs');

// The program may replace it.
const { parse } = JSON;

/** @typedef {{ freed: number, minors: number, majors: number[] }} Seen */
/** @typedef {{ take(): Seen, stop(): void }} Log */

/** @returns {Log} */
function byAddon() {
  const { watchCollections, takeCollections, unwatchCollections } = addon.load();
  watchCollections();
  return { take: () => parse(takeCollections()), stop: unwatchCollections };
}

/** @returns {Log} */
function byNode() {
  // Node 18.14 and earlier cannot report collections while the program is busy.
  const profiler = GCProfiler && new GCProfiler();
  profiler?.start();
  function take() {
    /** @type {Seen} */
    const seen = { freed: 0, minors: 0, majors: [] };
    for (const { gcType, beforeGC, afterGC } of profiler?.stop()?.statistics ?? []) {
      const left = afterGC.heapStatistics.usedHeapSize;
      seen.freed += Math.max(0, beforeGC.heapStatistics.usedHeapSize - left);
      if (gcType === 'MarkSweepCompact') seen.majors.push(left);
      else if (gcType === 'Scavenge' || gcType.startsWith('Minor')) seen.minors++;
    }
    profiler?.start();
    return seen;
  }
  return { take, stop: () => void profiler?.stop() };
}

exports.watch = function () {
  try {
    return byAddon();
  } catch {
    return byNode();
  }
};
