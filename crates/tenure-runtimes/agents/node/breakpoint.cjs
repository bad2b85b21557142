// Runs a line of ours in a module's own scope, and leaves its source as it is.
//
// The line is a breakpoint's condition. A pause would never end, since Node then waits for the relay.
'use strict';
const { Session } = require('inspector');
const { pathToFileURL } = require('url');
const coverage = require('./coverage.cjs');

/**
 * Returns how to remove the breakpoints, under which V8 optimises nothing of their function.
 * @param {string} file A module that is about to be compiled.
 * @param {number[]} lines From zero.
 * @param {string} expression
 */
exports.evaluateAt = function (file, lines, expression) {
  const session = new Session();
  session.connect();
  session.post('Debugger.enable', { maxScriptsCacheSize: 0 });
  session.post('Debugger.setSkipAllPauses', { skip: true });
  const [url, condition] = [pathToFileURL(file).href, `void ${expression}`];
  /** @type {string[]} */
  const ids = [];
  for (const lineNumber of lines) {
    session.post('Debugger.setBreakpointByUrl', { url, lineNumber, condition }, (error, made) => {
      if (!error) ids.push(made.breakpointId);
    });
  }
  return function remove() {
    ids.forEach((breakpointId) => session.post('Debugger.removeBreakpoint', { breakpointId }));
    // V8 needs its debugger until the condition has returned.
    Promise.resolve().then(() => {
      coverage.protect();
      session.disconnect();
    });
  };
};
