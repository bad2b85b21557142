// One thread's connection to Tenure: JSON, a line for each message.
'use strict';
const net = require('net');
const { setTimeout: sleep } = require('timers/promises');
const { between } = require('./interrupt-lock.cjs');
const { VERSION } = require('./hello.cjs');
const { answer, evaluate } = require('./requests.cjs');

/** For a thread that is blocked. */
const UNINSTALL_MS = 3000;
const QUEUED_MS = 250;

/**
 * @param {string} path
 * @param {object} hello
 * @param {number} [fd] A connection to take over, on which that has been said.
 */
function connect(path, hello, fd) {
  const socket = fd === undefined ? net.connect(path) : new net.Socket({ fd });
  socket.on('error', () => {});
  const send = (/** @type {unknown} */ message) =>
    void socket.write(`${JSON.stringify(message)}\n`);
  if (fd === undefined) send({ version: VERSION, ...hello });
  return { socket, send, closed: new Promise((resolve) => socket.on('close', resolve)) };
}

class Link {
  static made = 0;
  /** How many threads are in the middle of a request. */
  static busy = 0;
  isEnding = false;

  /**
   * @param {import('./types').Settings} settings
   * @param {import('./types').Inspector} inspector
   * @param {Int32Array} lock
   * @param {{ worker: boolean }} heap
   * @param {number} [descriptor]
   */
  constructor(settings, inspector, lock, heap, descriptor) {
    const { socket, send, closed } = connect(settings.address, { heap }, descriptor);
    Link.made++;
    inspector.gone.then(() => socket.destroy());
    this.send = send;
    /** @type {Promise<unknown>} */
    let answering = Promise.resolve();
    const leave = async () => {
      // A worker that is about to be stopped must not be running anything of ours. It is only
      // asked something that runs no script, whose answer shows that earlier ones have finished.
      const stays = !(this.isEnding && heap.worker);
      await Promise.allSettled([
        settings.track && inspector.post('HeapProfiler.disable'),
        stays ? evaluate(inspector, 'uninstall()') : inspector.post('Runtime.getIsolateId'),
      ]);
      await inspector.close();
    };
    /** Tenure lets go by closing, so its death is a release like any other. */
    this.released = closed.then(async () => {
      const left = Promise.race([answering.then(() => between(lock, leave)), inspector.gone]);
      while ((await Promise.race([left, sleep(UNINSTALL_MS, 'late')])) === 'late' && Link.busy > 0);
    });
    let begin = () => {};
    this.begun = Promise.race([
      closed,
      new Promise((resolve) => (begin = () => resolve(undefined))),
    ]);

    /** @param {import('./types').Request} request */
    async function serve(request) {
      let hasBegun = false;
      const began = () => {
        hasBegun = true;
        Link.busy++;
        send('began');
      };
      // A worker is reached through the main thread, which may be writing a dump of its own.
      const queued = setInterval(() => !hasBegun && Link.busy > 0 && send('queued'), QUEUED_MS);
      try {
        const done = await between(lock, () => answer(inspector, request, began));
        send({ done: { ...done, has_workers: Link.made > 1 } });
      } catch (error) {
        send({ failed: /** @type {Error} */ (error).message });
      }
      clearInterval(queued);
      if (hasBegun) Link.busy--;
    }

    let partial = '';
    socket.setEncoding('utf8').on('data', (text) => {
      const lines = (partial + text).split('\n');
      partial = lines.pop() ?? '';
      for (const request of lines.map((line) => JSON.parse(line))) {
        if (request.ask === 'begin' && settings.track) {
          inspector
            .post('HeapProfiler.startTrackingHeapObjects', { trackAllocations: true })
            .then(begin, begin);
        } else if (request.ask === 'begin') begin();
        else answering = serve(request);
      }
    });
  }

  /** @param {bigint} time When the thread reached its end. */
  end(time) {
    this.isEnding = true;
    this.send({ ending: Number(time) / 1e6 });
    return this.released;
  }
}

exports.Link = Link;
exports.connect = connect;
