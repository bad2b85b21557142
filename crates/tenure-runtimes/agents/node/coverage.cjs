// Knows whether V8 is counting this thread's coverage, and keeps us from disturbing that.
'use strict';
const { Session } = require('inspector');
const { before } = require('./patches.cjs');

const options = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').split(' ')];
let isOn = !!process.env.NODE_V8_COVERAGE || options.includes('--experimental-test-coverage');
/** @type {Session | undefined} */
let session;

exports.isOn = () => isOn;

/** Test runners start it through the inspector. */
exports.watch = () =>
  before(Session.prototype, 'post', (_, method) => {
    isOn ||= method === 'Profiler.startPreciseCoverage';
  });

/**
 * Must come before a debugger of ours is disabled. V8 drops its counts of blocks when the last one
 * is, and every branch then seems to have run. So one stays, and never pauses.
 */
exports.protect = function () {
  if (!isOn || session) return;
  session = new Session();
  session.connect();
  session.post('Debugger.enable', { maxScriptsCacheSize: 0 });
  session.post('Debugger.setSkipAllPauses', { skip: true });
};
