// Sets the flags of V8's that a recording needs, for the whole process.
'use strict';
const v8 = require('v8');
const addon = require('./addon.cjs');
const { replace } = require('./patches.cjs');

/** V8 charges an inlined function's allocations to its caller. One this small hardly makes any. */
const INLINED_BYTES = 24;
/** Under these, V8 ends a process that sets a flag, or sets one twice. */
const FIXED_FLAGS = /^--?(freeze.flags.after.init|\S*-contradict)/;

/** @param {(addon: import('./types').Addon) => boolean} use */
function withAddon(use) {
  try {
    return use(addon.load());
  } catch {
    return false;
  }
}

/** Setting the flag in the usual way would make V8 refuse the program's code caches. */
const limitInlining = () => withAddon((native) => native.limitInlining(INLINED_BYTES));

/**
 * Tells whether inlining is now limited.
 * @param {import('./types').Settings} settings
 */
exports.set = function (settings) {
  if (process.execArgv.some((flag) => FIXED_FLAGS.test(flag.replaceAll('_', '-')))) return false;
  if (!settings.track) return settings.limitInlining && limitInlining();
  // V8 forgets the stack of an object that it moves after giving it an id.
  v8.setFlagsFromString('--no-compact');
  if (settings.limitInlining) v8.setFlagsFromString('--max-inlined-bytecode-size=0');
  return settings.limitInlining;
};

/** V8 hashes its flags anew once the program sets one, as bytecode loaders do. Ours must not count. */
exports.watch = () =>
  replace(
    v8,
    'setFlagsFromString',
    (original) =>
      /** @param {unknown} flags */
      function setFlagsFromString(flags) {
        const wasLimited = withAddon((native) => native.restoreInlining());
        try {
          return original(flags);
        } finally {
          if (wasLimited) limitInlining();
        }
      }
  );
