// Whether the process's resource limits leave room for us. V8 ends a process that runs out, so we
// cannot just try. Only Linux says what is in use.
//
// This may interrupt the program, so it has no regular expressions, whose last match is global.
'use strict';
// The program may replace them.
const { readFileSync, readdirSync } = require('fs');
const { getuid } = process;

const MB = 1 << 20;
/** We never take more than this share of what is left. */
const MAX_SHARE = 0.5;
/** From V8 14, each isolate has a table of 256 MB for its functions, and 64 MB or more for code. */
const IS_LARGE = parseInt(process.versions.v8, 10) >= 14;

/** @typedef {{ v: number, d: number, n: number, u: number }} Needs By the flags of `ulimit`. */

/** @type {Needs} Its modules and its sampler, a connection, and Tenure's threads for it. */
exports.AGENT = { v: 8 * MB, d: 8 * MB, n: 3, u: 5 };
/** @type {Needs} */
exports.RELAY = { v: (IS_LARGE ? 340 : 24) * MB, d: (IS_LARGE ? 84 : 24) * MB, n: 8, u: 3 };

/** @param {string} name */
function read(name) {
  try {
    return readFileSync(`/proc/${name}`, 'latin1');
  } catch {
    return '';
  }
}

/** `NaN` if it is missing or unlimited. @param {string} text @param {string} key */
const numberAfter = (text, key) => parseInt(text.split(key)[1], 10);

/** @param {string} key */
const bytes = (key) => numberAfter(read('self/status'), key) * 1024;

/** @param {number} enough Any count up to this will do. */
function threadsOfUser(enough) {
  const [user, all] = [getuid?.(), numberAfter(read('loadavg'), '/')];
  if (user === 0) return -Infinity;
  if (all <= enough) return all;
  const processes = readdirSync('/proc').filter((name) => Number(name) > 0);
  return processes
    .map((id) => read(`${id}/status`))
    .filter((status) => numberAfter(status, '\nUid:') === user)
    .reduce((sum, status) => sum + numberAfter(status, '\nThreads:'), 0);
}

/** @type {[keyof Needs, string, (enough: number) => number][]} */
const LIMITS = [
  ['v', 'Max address space', () => bytes('VmSize:')],
  ['d', 'Max data size', () => bytes('VmData:')],
  ['n', 'Max open files', () => readdirSync('/proc/self/fd').length],
  ['u', 'Max processes', threadsOfUser],
];

/**
 * Says which limit stands in the way, if any does.
 * @param {Needs} needs
 */
exports.shortage = function (needs) {
  const limits = read('self/limits');
  const tight = LIMITS.find(([flag, name, used]) => {
    const enough = numberAfter(limits, name) - needs[flag] / MAX_SHARE;
    return !Number.isNaN(enough) && used(enough) > enough;
  });
  return tight && `\`ulimit -${tight[0]}\` leaves too little room for Tenure's agent. Raise it`;
};
