// Runs before the program, in each of its threads. Any version of Node must be able to parse this
// file, and nothing that goes wrong in it may reach the program.
'use strict';
var fs = require('fs');
var path = require('path');

var PACKAGE_MANAGER =
  /^(npm|npx|pnpm|pnpx|yarn|yarnpkg|corepack)(-cli|-prefix|-\d[\w.-]*)?(\.[cm]?js)?$/;

/** @param {string} why Tenure shows it if nothing else was recorded. */
function decline(why) {
  fs.writeFileSync(path.join(__dirname, 'sockets', 'node-declined'), why);
}

function load() {
  /** @type {import('./types').Settings} */
  var settings = JSON.parse(fs.readFileSync(path.join(__dirname, 'node.json'), 'utf8'));
  if (!fs.existsSync(settings.socket) || process.versions.bun || process.versions.deno) return;
  if (!settings.attached && PACKAGE_MANAGER.test(path.basename(process.argv[1] || ''))) return;
  // The processes that only start tests or restart a program have no inspector, and would abort.
  var options = process.execArgv.join(' ');
  if (/(^| )--(test|watch|watch-path\S*)( |$)/.test(options) && !/isolation.none/.test(options))
    return;
  var major = parseInt(process.versions.node, 10);
  if (major < 18)
    return decline('it runs on Node ' + process.versions.node + ', and Tenure needs 18 or later');
  if (major < 20 && settings.totals) return decline('--totals needs Node 20 or later');
  if (!process.features.inspector)
    return decline('this build of Node has no inspector; use an ordinary one');
  require('./thread.cjs').install(settings);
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
