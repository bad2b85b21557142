// Loads our native code, which is in `agents/addon`, when it is first needed.
'use strict';

// The program may replace it.
const { dlopen } = process;
const FILE = require('path').join(__dirname, 'addon.node');

/** @type {import('./types').Addon | undefined} */
let addon;

/** Throws if it cannot be loaded, as under `--no-addons` or from a `noexec` folder. */
exports.load = function () {
  if (addon) return addon;
  const made = { exports: /** @type {import('./types').Addon} */ ({}) };
  dlopen(made, FILE);
  return (addon = made.exports);
};
