// The few of Node's methods that we must know of when the program calls them.
'use strict';
const threads = require('worker_threads');

const FATAL = ['SIGTERM', 'SIGINT', 'SIGKILL', 15, 2, 9, undefined];

/**
 * Returns how to undo it.
 * @param {any} prototype
 * @param {string} name
 * @param {(original: Function) => Function} wrap
 */
function replace(prototype, name, wrap) {
  const original = prototype[name];
  const ours = (prototype[name] = wrap(original));
  return () => prototype[name] === ours && (prototype[name] = original);
}
exports.replace = replace;

/**
 * @param {any} prototype
 * @param {string} name
 * @param {(self: any, ...all: any[]) => void} first
 */
function before(prototype, name, first) {
  /** @param {Function} original */
  const wrap = (original) =>
    /** @this {unknown} @param {unknown[]} all */
    function (...all) {
      first(this, ...all);
      return Reflect.apply(original, this, all);
    };
  return replace(prototype, name, wrap);
}
exports.before = before;

/**
 * @param {any} owner
 * @param {string} name
 * @param {(result: any, ...all: any[]) => unknown} change
 */
exports.after = function (owner, name, change) {
  /** @param {Function} original */
  const wrap = (original) =>
    /** @this {unknown} @param {unknown[]} all */
    function (...all) {
      return change(Reflect.apply(original, this, all), ...all);
    };
  return replace(owner, name, wrap);
};

/**
 * A worker or a child that the program ends by force has no `exit` event.
 * @param {(reason: import('./types').Call['reason'], id: number) => void} call
 */
exports.watchKills = (call) => [
  before(
    threads.Worker.prototype,
    'terminate',
    (worker) => worker.threadId > 0 && call('ending', worker.threadId)
  ),
  before(require('child_process').ChildProcess.prototype, 'kill', (child, signal) => {
    const reason = signal === 'SIGKILL' || signal === 9 ? 'killing' : 'signalling';
    if (child.pid && child.exitCode === null && FATAL.includes(signal)) call(reason, child.pid);
  }),
];

/**
 * A program can also end itself with no `exit` event that we hear.
 * @param {() => void} ending
 */
exports.watchExits = (ending) => [
  before(process, 'reallyExit', ending),
  before(process, '_kill', (_, pid, signal) => {
    const isOurs = [0, -1, process.pid, -process.pid].includes(pid);
    const { signals } = require('os').constants;
    const isHeard = Object.entries(signals).some(
      ([name, n]) => n === signal && process.listenerCount(name)
    );
    if (isOurs && signal > 0 && !isHeard) ending();
  }),
];

/**
 * @param {() => void} enter Called before a script that runs under a time limit.
 * @param {() => void} leave
 */
exports.watchTimeouts = (enter, leave) =>
  ['runInThisContext', 'runInContext'].map((name, position) => {
    /** @param {Function} original */
    const wrap = (original) =>
      /** @this {unknown} @param {any[]} all */
      function (...all) {
        const isLimited = all[position]?.timeout || all[position]?.breakOnSigint;
        if (isLimited) enter();
        try {
          return Reflect.apply(original, this, all);
        } finally {
          if (isLimited) leave();
        }
      };
    return replace(require('vm').Script.prototype, name, wrap);
  });

/**
 * Calls `inheritance.cjs` through our global, so that nothing of Node's keeps it.
 * @param {'amendChild' | 'amendWorker'} method
 * @param {unknown} options
 */
function amend(method, options) {
  try {
    return Reflect.get(globalThis, '(tenure)').inheritance[method](options);
  } catch {
    // Tenure has gone, or the call is wrong, and that is Node's to say.
    return options;
  }
}

/** `spawnSync` and its relatives have nothing public in common. */
function synchronousBinding() {
  const was = process.noDeprecation;
  Reflect.set(process, 'noDeprecation', true);
  try {
    return /** @type {any} */ (process).binding('spawn_sync');
  } catch {
    return {};
  } finally {
    if (was === undefined) Reflect.deleteProperty(process, 'noDeprecation');
    else Reflect.set(process, 'noDeprecation', was);
  }
}

/** A child or a worker may be given options of its own. */
exports.watchStarts = function () {
  for (const owner of [require('child_process').ChildProcess.prototype, synchronousBinding()])
    before(owner, 'spawn', (_, options) => amend('amendChild', options));
  // With a proxy as their `constructor`, a snapshot would not call the program's workers `Worker`.
  replace(threads, 'Worker', (original) => {
    /** @param {unknown} file @param {unknown} options */
    function Worker(file, options) {
      const all = [file, options && amend('amendWorker', options)];
      return Reflect.construct(original, all, new.target === Worker ? original : new.target);
    }
    Object.defineProperties(Worker, Object.getOwnPropertyDescriptors(original));
    Object.setPrototypeOf(Worker, Object.getPrototypeOf(original));
    return (original.prototype.constructor = Worker);
  });
};
