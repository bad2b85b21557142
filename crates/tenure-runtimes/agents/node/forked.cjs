// What a forked child does. It has one thread and no event loop, so every step is synchronous.
'use strict';
const { writeHeapSnapshot } = require('v8');
const addon = require('./addon.cjs');
const { FEW_BUFFER_BYTES, NEEDS_LINE_ENDS, flatten } = require('./profile.cjs');

// The program may replace any of these.
const { memoryUsage } = process;
const { parse, stringify } = JSON;

/** @typedef {import('inspector').Session} Session */

/**
 * Taking the profile forces a full collection.
 * @param {Session} session
 */
function takeProfile(session) {
  /** @type {any} */
  let taken;
  session.post('HeapProfiler.getSamplingProfile', (_, result) => (taken = result));
  return taken.profile;
}

/**
 * @param {Session} session
 * @param {() => string} sense
 */
function collect(session, sense) {
  const profile = flatten(takeProfile(session));
  const sizes = parse(sense());
  // Dead buffers are left to a thread that we lack, until the next collection frees them.
  if (sizes.buffers > FEW_BUFFER_BYTES) takeProfile(session);
  return stringify({ sizes, live_buffers: memoryUsage().arrayBuffers, profile });
}

/**
 * Returns the source maps of those that are wanted.
 * @param {Session} session
 * @param {string[]} wanted
 */
function visitScripts(session, wanted) {
  /** @type {Record<string, string>} */
  const maps = {};
  session.on('Debugger.scriptParsed', ({ params: { scriptId, sourceMapURL } }) => {
    if (wanted.includes(scriptId)) maps[scriptId] = sourceMapURL ?? '';
  });
  session.post('Debugger.enable');
  session.post('Debugger.disable');
  session.removeAllListeners();
  return stringify(maps);
}

/**
 * @param {Session} session The one that started the sampler.
 * @param {() => string} sense
 * @param {boolean} whenIdle
 */
exports.serve = function (session, sense, whenIdle) {
  const { exchange, runWhenIdle } = addon.load();
  /** @type {import('./types').Request} */
  let request = parse(exchange(collect(session, sense)));
  while (request.ask === 'maps') request = parse(exchange(visitScripts(session, request.scripts)));
  // Not before, since the next measurement waits for this one.
  if (whenIdle) runWhenIdle();
  if (NEEDS_LINE_ENDS) visitScripts(session, []);
  // Whatever file the child opens for writing is its connection to Tenure.
  writeHeapSnapshot('/dev/null');
};
