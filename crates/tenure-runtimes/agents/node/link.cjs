// One thread's connection to Tenure: JSON, a line for each message.
'use strict';
const net = require('net');
const { setTimeout: sleep } = require('timers/promises');
const { between } = require('./gate.cjs');
const { answer, evaluate } = require('./requests.cjs');

const VERSION = 1;
/** For a thread that is blocked, or gone. */
const GOODBYE_MS = 1000;

/**
 * @param {string} path
 * @param {object} hello
 */
function connect(path, hello) {
  const socket = net.connect(path).on('error', () => {});
  const send = (/** @type {unknown} */ message) =>
    void socket.write(`${JSON.stringify(message)}\n`);
  send({ version: VERSION, ...hello });
  return { socket, send, closed: new Promise((resolve) => socket.on('close', resolve)) };
}

class Link {
  static made = 0;
  /** Whether the thread is in the middle of a request. */
  busy = false;

  /**
   * @param {import('./types').Settings} settings
   * @param {import('./types').Inspector} inspector
   * @param {Int32Array} gate
   * @param {object} heap
   */
  constructor(settings, inspector, gate, heap) {
    const { socket, send, closed } = connect(settings.socket, { heap });
    Link.made++;
    this.socket = socket;
    this.send = send;
    async function leave() {
      await Promise.allSettled([
        settings.track && inspector.post('HeapProfiler.disable'),
        evaluate(inspector, 'uninstall()'),
      ]);
      await inspector.close();
    }
    /** Tenure lets go by closing, so its death is a release like any other. */
    this.released = closed.then(() => Promise.race([between(gate, leave), sleep(GOODBYE_MS)]));
    let begin = () => {};
    this.begun = Promise.race([
      closed,
      new Promise((resolve) => (begin = () => resolve(undefined))),
    ]);

    const began = () => {
      this.busy = true;
      send('began');
    };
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
        else {
          between(gate, () => answer(inspector, request, began))
            .then(
              (done) => send({ done: { ...done, has_workers: Link.made > 1 } }),
              (error) => send({ failed: error.message })
            )
            .finally(() => (this.busy = false));
        }
      }
    });
  }

  end() {
    this.send('ending');
    return this.released;
  }
}

exports.Link = Link;
exports.connect = connect;
