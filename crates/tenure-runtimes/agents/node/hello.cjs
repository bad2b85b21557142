// How a thread introduces its heap to Tenure.
'use strict';

exports.VERSION = 1;

/**
 * @param {import('./types').Settings} settings
 * @param {string | undefined} script
 * @param {boolean} worker
 * @param {bigint} time When the sampler started.
 */
exports.describe = (settings, script, worker, time) => ({
  age: Number(process.hrtime.bigint() - time) / 1e9,
  process: process.pid,
  node: process.versions.node,
  script,
  worker,
  limits_inlining: settings.limitInlining,
});
