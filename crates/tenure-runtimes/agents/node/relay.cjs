// A thread of our own between Tenure and the program's threads.
'use strict';
const { BroadcastChannel, parentPort, workerData } = require('worker_threads');
const { describe } = require('./hello.cjs');
const inspectors = require('./inspectors.cjs');
const { Link, connect } = require('./link.cjs');

/** @type {{ settings: import('./types').Settings, state: Int32Array, lock: Int32Array, program?: string, time: bigint }} */
const { settings, state, program } = workerData;
const [RUNNING, GONE] = [1, 2];
const MAIN = 0;
/** How long a thread is held while nothing is being done to it, in case Tenure is stuck. */
const IDLE_MS = { starting: 5_000, ending: 30_000, signalling: 120_000, killing: 120_000 };
const TICK_MS = 100;

/** @param {Int32Array} cell @param {number} value */
function publish(cell, value) {
  Atomics.store(cell, 0, value);
  Atomics.notify(cell, 0);
}

function leave() {
  inspectors.disconnect();
  publish(state, GONE);
}
process.on('exit', leave);

/** @type {Map<number, Link>} */
const links = new Map();
let isEnding = false;
/**
 * A worker is found by the inspector and announces itself, in either order.
 * @type {Map<number, { found: (worker: import('./inspectors.cjs').Worker) => void, worker: Promise<import('./inspectors.cjs').Worker>, link?: Promise<Link | undefined> }>}
 */
const workers = new Map();

/** @param {number} thread */
function workerEntry(thread) {
  /** @type {any} */
  const entry = workers.get(thread) ?? {};
  entry.worker ??= new Promise((resolve) => (entry.found = resolve));
  workers.set(thread, entry);
  return /** @type {NonNullable<ReturnType<typeof workers.get>>} */ (entry);
}

/**
 * @param {number} thread
 * @param {import('./types').Inspector} inspector
 * @param {string | undefined} script
 * @param {{ time: bigint, lock: Int32Array, descriptor?: number }} start
 */
function link(thread, inspector, script, { time, lock, descriptor }) {
  const heap = describe(settings, script, thread !== MAIN, time);
  const made = new Link(settings, inspector, lock, heap, descriptor);
  links.set(thread, made);
  made.released.then(() => links.delete(thread));
  return made;
}

/** @param {import('./types').Call} start */
async function linkWorker(start) {
  const { inspector, url } = await workerEntry(start.id).worker;
  // Node runs module hooks on a worker of its own.
  if (/^(node:)?internal\//.test(url)) return void inspector.close();
  return link(start.id, inspector, url, start);
}

/** @param {import('./types').Call} call */
async function serve(call) {
  const { reason, id, time } = call;
  if (reason === 'killing' || reason === 'signalling') {
    return connect(settings.address, { finish: id, catchable: reason === 'signalling' }).closed;
  }
  if (id === MAIN && reason === 'ending') {
    // An interrupt that is running when Node stops a worker swallows the stop, so every link ends first.
    isEnding = true;
    await Promise.all([...workers.values()].map((each) => each.link));
    return Promise.all([...links.values()].map((each) => each.end(time)));
  }
  if (id !== MAIN && reason === 'starting' && !isEnding) workerEntry(id).link ??= linkWorker(call);
  // One that is ended before it has started would get a recording with nothing in it.
  if (id !== MAIN && reason === 'ending') workerEntry(id).link ??= Promise.resolve(undefined);
  const found = id === MAIN ? links.get(id) : await workers.get(id)?.link;
  return reason === 'starting' ? found?.begun : found?.end(time);
}

/** @param {import('./types').Call} call */
function hold(call) {
  let idle = 0;
  const timer = setInterval(() => {
    idle = Link.busy > 0 ? 0 : idle + TICK_MS;
    if (idle > IDLE_MS[call.reason]) release();
  }, TICK_MS);
  function release() {
    clearInterval(timer);
    if (call.id === MAIN && call.reason === 'ending') leave();
    publish(call.done, 1);
  }
  serve(call).then(release, release);
}

parentPort?.on('message', hold);
new BroadcastChannel('(tenure)').onmessage = (event) => hold(/** @type {any} */ (event).data);
const main = inspectors.connect();
if (!settings.attached) {
  inspectors.watchWorkers((thread, worker) => {
    workerEntry(thread).found(worker);
    worker.inspector.gone.then(() => workers.delete(thread));
  });
}
link(MAIN, main, program, workerData).released.then(async () => {
  isEnding = true;
  await Promise.all([...workers.values()].map(async (each) => (await each.link)?.released));
  leave();
  // Node aborts if a thread ends just as another drops its session, so the main thread ends us.
  parentPort?.postMessage('done');
});
publish(state, RUNNING);
