// Keeps our interrupts and the program's time limits apart. A pause would use up a script's time,
// and V8 forgets to stop a script if it is running an interrupt when the time comes.
'use strict';

/** How many scripts are running under a limit, and whether the relay wants the thread. */
const [LIMITED, WANTED] = [0, 1];
const RETRY_MS = 2;

exports.make = () => new Int32Array(new SharedArrayBuffer(8));

/**
 * For the thread, before such a script.
 * @param {Int32Array} lock
 * @param {() => boolean} isRelayRunning
 */
exports.enter = function (lock, isRelayRunning) {
  while (Atomics.add(lock, LIMITED, 1) === 0 && Atomics.load(lock, WANTED) && isRelayRunning()) {
    Atomics.sub(lock, LIMITED, 1);
    Atomics.wait(lock, WANTED, 1, 50);
  }
};

/** @param {Int32Array} lock */
exports.leave = (lock) => void Atomics.sub(lock, LIMITED, 1);

/** For a thread that ends within such a script. @param {Int32Array} lock */
exports.open = (lock) => void Atomics.store(lock, LIMITED, 0);

/**
 * For the relay.
 * @template T
 * @param {Int32Array} lock
 * @param {() => Promise<T>} interrupt
 */
exports.between = async function (lock, interrupt) {
  Atomics.add(lock, WANTED, 1);
  try {
    while (Atomics.load(lock, LIMITED) > 0)
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    return await interrupt();
  } finally {
    Atomics.sub(lock, WANTED, 1);
    Atomics.notify(lock, WANTED);
  }
};
