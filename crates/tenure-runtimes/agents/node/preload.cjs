// Runs before the program, in each of its threads. Any version of Node must be able to parse this
// file, and nothing that goes wrong in it may reach the program.
'use strict';
var fs = require('fs');
var path = require('path');

var NAME = '(tenure)';
var PACKAGE_MANAGER =
  /^(npm|npx|pnpm|pnpx|yarn|yarnpkg|corepack)(-cli|-prefix|-\d[\w.-]*)?(\.[cm]?js)?$/;
var major = parseInt(process.versions.node, 10);
/** @type {any} */
var globals = global;

/** @param {string} why Every report will show it. */
function decline(why) {
  var thread = major < 12 ? 0 : require('worker_threads').threadId;
  var note = path.join(__dirname, 'sockets', ['declined', process.pid, 'node', thread].join('-'));
  fs.writeFileSync(note, (process.argv[1] || '') + '\n' + why);
}

/** @param {import('./types').Settings} settings */
function isLeftOut(settings) {
  if (!settings.attached && PACKAGE_MANAGER.test(path.basename(process.argv[1] || ''))) return true;
  // The processes that only start tests or restart a program have no inspector, and would abort.
  var options = process.execArgv.join(' ');
  return /(^| )--(test|watch|watch-path\S*)( |$)/.test(options) && !/isolation.none/.test(options);
}

/** @param {import('./types').Settings} settings */
function passOn(settings) {
  if (settings.attached || !globals[NAME]) return;
  globals[NAME].inheritance = require('./inheritance.cjs').make(settings);
  require('./patches.cjs').watchStarts();
}

/**
 * Once a process has become another user it cannot follow the link, so workers are told where it led.
 * @param {string} socket
 * @returns {any}
 */
function addressOf(socket) {
  var told = major >= 18 && require('worker_threads').getEnvironmentData(socket);
  return told || (fs.existsSync(socket) ? fs.readlinkSync(socket) : '');
}

function load() {
  /** @type {import('./types').Settings} */
  var settings = JSON.parse(fs.readFileSync(path.join(__dirname, 'node.json'), 'utf8'));
  settings.address = addressOf(settings.socket);
  if (!fs.existsSync(settings.address) || process.versions.bun || process.versions.deno) return;
  // A tool may give Node the same options twice.
  var earlier = globals[NAME] && globals[NAME].inheritance;
  if (earlier && earlier.socket === settings.socket) return;
  if (isLeftOut(settings)) {
    if (major < 18 || globals[NAME]) return;
    Object.defineProperty(globals, NAME, { value: {}, configurable: true });
    return passOn(settings);
  }
  if (major < 18)
    return decline('it runs on Node ' + process.versions.node + ', and Tenure needs 18 or later');
  if (!settings.attached) require('./inheritance.cjs').hide(settings);
  if (major < 20 && settings.totals) return decline('--totals needs Node 20 or later');
  if (!process.features.inspector)
    return decline('this build of Node has no inspector; use an ordinary one');
  var limits = require('./limits.cjs');
  var shortage = require('worker_threads').isMainThread && limits.shortage(limits.AGENT);
  if (shortage) return decline(shortage);
  require('./thread.cjs').install(settings);
  // A dump tells which modules we loaded by the first of our scripts that still has a function.
  if (globals[NAME]) globals[NAME].load = load;
  passOn(settings);
}

try {
  load();
} catch (error) {
  try {
    decline('the agent did not start in Node: ' + error);
  } catch (unwritable) {
    void unwritable;
  }
}
Object.keys(require.cache).forEach(function (file) {
  if (path.dirname(file) === __dirname) delete require.cache[file];
});
