// Keeps the variables of this thread's main module until the last dump. V8 lets them go with the
// module's last callback, just before the end, and a leak with them.
//
// One line is added to the source as Node reads it. Wrapping the compiler would show in stack traces.
'use strict';
const fs = require('fs');
const { isAbsolute } = require('path');
const { fileURLToPath } = require('url');
const { isMainThread } = require('worker_threads');
const breakpoint = require('./breakpoint.cjs');
const coverage = require('./coverage.cjs');
const { after } = require('./patches.cjs');

const HOLDER = '(main module)';
const DECLARATION = /^(?:export\s+)?(?:const|let|var)\s+([A-Za-z_$][\w$]*)\s*[=;,:]/gm;
const CLASS =
  /\b(?:class\s+([A-Z][\w$]*)\s*(?:[{<]|extends|implements)|function\s+([A-Z][\w$]*)\s*\()/g;
const MAX_CHECKED_BYTES = 500_000;
const MAX_VARIABLES = 200;
const MAX_BREAKPOINTS = 8;

/** @type {Function[][]} Only a dump reads it. */
const classes = [];
/** @type {NodeJS.Timeout | undefined} */
let timer;
/** @type {(() => void) | undefined} */
let removeBreakpoints;

/**
 * A closure keeps every variable that any closure uses.
 * @param {string} source
 * @param {string} variables An expression for copies of the others.
 */
function keeping(source, variables) {
  // V8 also lets go of a class that nothing uses any more. A namesake shows that there was one.
  const classes = new Set(Array.from(source.matchAll(CLASS), (match) => match[1] ?? match[2]));
  const namesakes = [...classes].map((name) => `function ${name}(){}`);
  return `globalThis["(tenure)"]?.keep(()=>{},${variables},[${namesakes}])`;
}

/**
 * Variables that no closure uses would have gone with the module's body, so they are kept only if
 * the program ends with it.
 * @param {string} source
 */
function ending(source) {
  const names = [...new Set(Array.from(source.matchAll(DECLARATION), (match) => match[1]))];
  const copies = names.slice(0, MAX_VARIABLES).map((name) => `try{tenure$.${name}=${name}}catch{}`);
  const keep = keeping(source, 'tenure$');
  // Unlike a bare statement, a declaration cannot complete a source that was cut short.
  return `\n// @ts-ignore\nconst tenure$end=()=>{};try{const tenure$={};${copies.join('')}${keep}}catch{}\n`;
}

/**
 * Node's compile cache goes by the source, which therefore must not change.
 * @param {string} file
 * @param {string} source
 */
function keepThroughDebugger(file, source) {
  const starts = Array.from(source.matchAll(DECLARATION), (match) => match.index);
  const lineOf = (/** @type {number} */ at) => source.slice(0, at).split('\n').length - 1;
  const lines = starts.slice(0, MAX_BREAKPOINTS).map(lineOf);
  if (lines.length > 0)
    removeBreakpoints = breakpoint.evaluateAt(file, lines, keeping(source, '{}'));
}

/**
 * A syntax error at the end of a script would be blamed on our line.
 * @param {string} source
 */
function parses(source) {
  try {
    return source.length > MAX_CHECKED_BYTES || require('vm').compileFunction(source);
  } catch {
    return false;
  }
}

/**
 * @param {number} ms For how long to keep the variables that no closure uses.
 * @param {() => void} closure
 * @param {object} variables
 * @param {Function[]} namesakes
 */
exports.keep = function (ms, closure, variables, namesakes) {
  removeBreakpoints?.();
  removeBreakpoints = undefined;
  classes.push(namesakes);
  const hold = (/** @type {object} */ value) =>
    Reflect.defineProperty(globalThis, HOLDER, { value, configurable: true });
  hold(Object.defineProperty(variables, '(scope)', { value: closure }));
  timer = require('timers').setTimeout(hold, ms, closure).unref();
};

exports.drop = function () {
  classes.length = 0;
  if (timer) require('timers').clearTimeout(timer);
  Reflect.deleteProperty(globalThis, HOLDER);
};

/** The program may read its own source, and must get that as it is. */
function isLoading() {
  const caller = /.*node:internal\/modules\/.*/.exec(`${new Error().stack}`);
  return caller !== null && !/_compile|ModuleJob\w*\.run/.test(caller[0]);
}

/** @param {string | undefined} script */
function resolve(script) {
  // Any other word is an argument of `--eval`, or stands for code that is in no file.
  if (!script || !isAbsolute(script)) return undefined;
  try {
    const file = require.resolve(script);
    return /\.(json|node|wasm)$/.test(file) ? undefined : file;
  } catch {
    // Node is about to say that it is missing.
    return undefined;
  }
}

exports.amend = function () {
  let main = isMainThread ? resolve(process.argv[1]) : undefined;
  if ((isMainThread && !main) || coverage.isOn()) return;
  const { length } = process.argv;
  // Node names a worker's script only after the preloads.
  const mainFile = () =>
    (main ??= process.argv.length > length ? resolve(process.argv[1]) : undefined);
  /** @type {(() => unknown)[]} */
  const undo = [];
  let waiting = true;

  function finish() {
    waiting = false;
    undo.forEach((step) => step());
  }

  /** @param {unknown} file */
  function isWanted(file) {
    const named = file instanceof URL && file.protocol === 'file:' ? fileURLToPath(file) : file;
    return waiting && named === mainFile() && isLoading();
  }

  /**
   * @param {unknown} file
   * @param {string | Buffer} content
   */
  function amended(file, content) {
    const source = content.toString();
    const isCached = /** @type {any} */ (require('module')).getCompileCacheDir?.();
    if (coverage.isOn() || isCached) {
      finish();
      if (main && !coverage.isOn()) keepThroughDebugger(main, source);
      return content;
    }
    const isUrl = file instanceof URL;
    // Node reads a file again when it turns out to be an ES module.
    const isModule = /^(import[\s{*"']|export[\s{*])/m.test(source);
    if (!isUrl && !isModule && !main?.endsWith('ts') && !parses(source)) return content;
    if (isUrl || !isModule) finish();
    const added = ending(source);
    return typeof content === 'string'
      ? content + added
      : Buffer.concat([content, Buffer.from(added)]);
  }

  undo.push(
    after(fs, 'readFileSync', (read, file) => (isWanted(file) ? amended(file, read) : read))
  );
  // This loads many modules. A CommonJS program has been read by then, and an ES module has not.
  Promise.resolve().then(() => {
    if (!waiting || !mainFile()) return finish();
    undo.push(
      after(fs.promises, 'readFile', (reading, file) =>
        isWanted(file) ? reading.then(amended.bind(null, file)) : reading
      )
    );
  });
};
