// The inspector protocol, for the main thread and for the program's workers.
'use strict';
const { Session } = require('inspector');
const { threadId } = require('worker_threads');

/** @typedef {import('./types').Inspector} Inspector */
/** @typedef {{ inspector: Inspector, url: string }} Worker */

const session = new Session();

/** @type {Inspector} */
const main = {
  post: (method, params) =>
    new Promise((resolve, reject) =>
      session.post(method, params, (error, result) => (error ? reject(error) : resolve(result)))
    ),
  onEvent() {},
  close: async () => {},
  gone: new Promise(() => {}),
};

/**
 * Node garbles any other character on its way to a worker, which then never answers.
 * @param {string} json
 */
const ascii = (json) =>
  json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/**
 * Messages to a worker travel inside messages to the main thread.
 * @param {string} sessionId
 * @param {() => void} closed
 */
function tunnel(sessionId, closed) {
  /** @type {Map<number, (reply: any) => void>} */
  const waiting = new Map();
  let lastId = 0;
  /** @type {Omit<Inspector, 'gone'>} */
  const inspector = {
    post: (method, params) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        waiting.set(id, ({ error, result }) =>
          error ? reject(new Error(error.message)) : resolve(result)
        );
        main
          .post('NodeWorker.sendMessageToWorker', {
            sessionId,
            message: ascii(JSON.stringify({ id, method, params })),
          })
          .catch(reject);
      }),
    onEvent() {},
    close: () => main.post('NodeWorker.detach', { sessionId }).then(closed, closed),
  };
  /** @param {string} text */
  function receive(text) {
    const message = JSON.parse(text);
    if (message.method) return inspector.onEvent(message.method, message.params);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  }
  function end() {
    waiting.forEach((reply) => reply({ error: { message: 'the worker has ended' } }));
    waiting.clear();
  }
  return { inspector, receive, end };
}

/** @param {(thread: number, worker: Worker) => void} found */
exports.watchWorkers = function (found) {
  /** @type {Map<string, { receive: (text: string) => void, end: () => void }>} */
  const tunnels = new Map();
  /** @param {string} sessionId */
  function forget(sessionId) {
    tunnels.get(sessionId)?.end();
    tunnels.delete(sessionId);
  }
  session.on('NodeWorker.attachedToWorker', ({ params: { sessionId, workerInfo } }) => {
    const thread = Number(/\d+/.exec(workerInfo.title));
    if (thread === threadId) return session.post('NodeWorker.detach', { sessionId });
    const { inspector, receive, end } = tunnel(sessionId, () => forget(sessionId));
    const gone = new Promise((resolve) =>
      tunnels.set(sessionId, { receive, end: () => resolve(end()) })
    );
    found(thread, { inspector: Object.assign(inspector, { gone }), url: workerInfo.url });
  });
  session.on('NodeWorker.receivedMessageFromWorker', ({ params }) =>
    tunnels.get(params.sessionId)?.receive(params.message)
  );
  session.on('NodeWorker.detachedFromWorker', ({ params }) => forget(params.sessionId));
  session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
};

exports.connect = function () {
  session.connectToMainThread();
  session.on('inspectorNotification', ({ method, params }) => main.onEvent(method, params));
  return main;
};

exports.disconnect = () => session.disconnect();
