// Keeps our interrupts and the program's time limits apart. A pause would use up a script's time,
// and V8 forgets to stop a script if it is running an interrupt when the time comes.
'use strict';

/** How many scripts are running under a limit, and whether the relay wants the thread. */
const [LIMITED, WANTED] = [0, 1];
const RETRY_MS = 2;

exports.make = () => new Int32Array(new SharedArrayBuffer(8));

/**
 * For the thread, before such a script.
 * @param {Int32Array} gate
 * @param {() => boolean} isRelayRunning
 */
exports.enter = function (gate, isRelayRunning) {
  while (Atomics.add(gate, LIMITED, 1) === 0 && Atomics.load(gate, WANTED) && isRelayRunning()) {
    Atomics.sub(gate, LIMITED, 1);
    Atomics.wait(gate, WANTED, 1, 50);
  }
};

/** @param {Int32Array} gate */
exports.leave = (gate) => void Atomics.sub(gate, LIMITED, 1);

/** For a thread that ends within such a script. @param {Int32Array} gate */
exports.open = (gate) => void Atomics.store(gate, LIMITED, 0);

/**
 * For the relay.
 * @template T
 * @param {Int32Array} gate
 * @param {() => Promise<T>} interrupt
 */
exports.between = async function (gate, interrupt) {
  Atomics.add(gate, WANTED, 1);
  try {
    while (Atomics.load(gate, LIMITED) > 0)
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    return await interrupt();
  } finally {
    Atomics.sub(gate, WANTED, 1);
    Atomics.notify(gate, WANTED);
  }
};
