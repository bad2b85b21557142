// Keeps the main module's variables until the last dump. V8 lets them go with the module's last
// callback, just before the end, and a leak with them.
//
// One line is added to the source as Node reads it. Wrapping the compiler would show in stack traces.
'use strict';
const fs = require('fs');
const { fileURLToPath } = require('url');
const { replace } = require('./patches.cjs');

const HOLDER = '(main module)';
const DECLARATION = /^(?:export\s+)?(?:const|let|var)\s+([A-Za-z_$][\w$]*)\s*[=;,:]/gm;
const CLASS =
  /\b(?:class\s+([A-Z][\w$]*)\s*(?:[{<]|extends|implements)|function\s+([A-Z][\w$]*)\s*\()/g;
const MAX_CHECKED_BYTES = 500_000;
const MAX_VARIABLES = 200;

/** @type {Function[][]} Only a dump reads it. */
const classes = [];
/** @type {NodeJS.Timeout | undefined} */
let timer;

/**
 * A closure keeps every variable that any closure uses. The others would have gone with the
 * module's body, so they are kept only if the program ends with it.
 * @param {string} source
 */
function ending(source) {
  const names = [...new Set(Array.from(source.matchAll(DECLARATION), (match) => match[1]))];
  const copies = names.slice(0, MAX_VARIABLES).map((name) => `try{tenure$.${name}=${name}}catch{}`);
  // V8 also lets go of a class that nothing uses any more. A namesake shows that there was one.
  const classes = new Set(Array.from(source.matchAll(CLASS), (match) => match[1] ?? match[2]));
  const namesakes = [...classes].map((name) => `function ${name}(){}`);
  // Unlike a bare statement, a declaration cannot complete a source that was cut short.
  const keep = `globalThis["(tenure)"]?.keep(()=>{},tenure$,[${namesakes}])`;
  return `\n// @ts-ignore\nconst tenure$end=()=>{};try{const tenure$={};${copies.join('')}${keep}}catch{}\n`;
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

/** @param {string} script As the command line names it. */
exports.amend = function (script) {
  const main = require.resolve(script);
  if (/\.(json|node|wasm)$/.test(main) || process.env.NODE_V8_COVERAGE) return;
  /** @type {(() => unknown)[]} */
  const undo = [];
  let waiting = true;

  /**
   * @param {unknown} file
   * @param {string | Buffer} content
   */
  function amended(file, content) {
    const isUrl = file instanceof URL;
    if (!waiting || (isUrl ? fileURLToPath(file) : file) !== main) return content;
    if (!isUrl && !`${new Error().stack}`.includes('node:internal/modules/')) return content;
    const source = content.toString();
    // Node reads a file again when it turns out to be an ES module.
    const isModule = /^(import[\s{*"']|export[\s{*])/m.test(source);
    if (!isUrl && !isModule && !/ts$/.test(main) && !parses(source)) return content;
    waiting = !isUrl && isModule;
    if (!waiting) undo.forEach((step) => step());
    const added = ending(source);
    return typeof content === 'string'
      ? content + added
      : Buffer.concat([content, Buffer.from(added)]);
  }

  undo.push(
    replace(
      fs,
      'readFileSync',
      (original) => (/** @type {any} */ file, /** @type {any} */ options) =>
        amended(file, original(file, options))
    )
  );
  // This loads many modules. A CommonJS program has been read by then, and an ES module has not.
  Promise.resolve().then(() => {
    if (!waiting) return;
    undo.push(
      replace(
        fs.promises,
        'readFile',
        (original) => async (/** @type {any} */ file, /** @type {any} */ options) =>
          amended(file, await original(file, options))
      )
    );
  });
};
