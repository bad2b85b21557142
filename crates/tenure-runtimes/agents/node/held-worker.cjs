// A worker whose thread starts later. Making the object shows in Node's hooks and needs functions
// that the program may replace, so that is done before the program runs. The thread is what costs.
'use strict';
const { Worker } = require('worker_threads');
const patches = require('./patches.cjs');

/**
 * Node's constructor stores a native handle, and ends by telling it to start. With a Node that does
 * otherwise, the worker starts at once.
 * @param {string} file
 * @param {import('worker_threads').WorkerOptions} options
 */
exports.make = function (file, options) {
  /** @type {any} */
  let handle;
  function Held() {}
  Held.prototype = new Proxy(Worker.prototype, {
    set(target, key, value, receiver) {
      if (typeof value?.startThread === 'function') (handle = value).startThread = () => {};
      return Reflect.set(target, key, value, receiver);
    },
  });
  /** @type {Worker} */
  const relay = Reflect.construct(Worker, [file, options], Held);
  Object.setPrototypeOf(relay, Worker.prototype);
  if (!handle) return { relay };
  delete handle.startThread;
  const { startThread } = handle;
  return {
    relay,
    start() {
      Reflect.apply(startThread, handle, []);
      handle.unref();
    },
    /** Hears of any other worker's start, also of Node's own. @param {(thread: number) => void} first */
    beforeOthers: (first) =>
      patches.before(Object.getPrototypeOf(handle), 'startThread', (it) => first(it.threadId)),
  };
};
