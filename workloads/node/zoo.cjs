// A heap with known contents, written to the current folder.
//   node zoo.cjs snapshots | huge | timeline | profile
'use strict';
const fs = require('node:fs');
const { Session: Inspector } = require('node:inspector');
const { writeHeapSnapshot } = require('node:v8');

class Key {}
class Value { payload = new Array(1000).fill(1.5); }
class Account { opened = new Date(); history = new Array(1000).fill(0.5); }
class Job {}
class Link { constructor(next) { this.next = next; } }
const namesake = () => class Key { other = true; };

const key = new Key();
const zoo = (globalThis.zoo = {
  key,
  otherKey: new (namesake())(),
  weakMap: new WeakMap([[key, new Value()]]),
  weakRef: new WeakRef(key),
  bound: function target() {}.bind(new Key(), new Value()),
  strings: JSON.parse(JSON.stringify(['a\ud800b', '\u{1d800}', 'é中', '\x1b[31mred', 'x'.repeat(5000)])),
  named: { '\ud800': {}, 'a,"b"': {} },
  points: Array.from({ length: 50 }, (_, x) => ({ x: `${x}`, 'y,z': {} })),
  sparse: Object.assign([], { 4000000000: new Job() }),
  list: Array.from({ length: 500 }).reduce((next) => new Link(next), null),
  sessions: new Map(),
  jobs: [],
});

function openSessions(count) {
  for (let i = 0; i < count; i++) zoo.sessions.set(`user ${zoo.sessions.size}`, new Account());
}

function replaceJobs() {
  zoo.jobs = Array.from({ length: 70 }, () => new Job());
}

function churn() {
  for (let i = 0; i < 300; i++) zoo.scratch = new Array(2000).fill(i);
  zoo.scratch = null;
}

function connect() {
  const inspector = new Inspector();
  inspector.connect();
  inspector.post('HeapProfiler.enable');
  return inspector;
}

/** Waits for V8 to close an interval. Its timer alone does not keep the program running. */
async function nextInterval(inspector) {
  const awake = setInterval(() => {}, 1000);
  await new Promise((resolve) => inspector.once('HeapProfiler.lastSeenObjectId', () => setImmediate(resolve)));
  clearInterval(awake);
}

const modes = {
  snapshots() {
    for (const name of ['first', 'second']) {
      openSessions(400);
      replaceJobs();
      writeHeapSnapshot(`${name}.heapsnapshot`);
    }
    // This makes V8 forget its ids, and deal them again.
    connect().disconnect();
    openSessions(400);
    writeHeapSnapshot('renumbered.heapsnapshot');
  },

  huge() {
    // It is never written to, so it costs address space only.
    zoo.huge = new ArrayBuffer(5 * 2 ** 30);
    writeHeapSnapshot('huge.heapsnapshot');
  },

  async timeline() {
    const [inspector, out] = [connect(), fs.openSync('zoo.heaptimeline', 'w')];
    inspector.on('HeapProfiler.addHeapSnapshotChunk', ({ params }) => fs.writeSync(out, params.chunk));
    inspector.post('HeapProfiler.startTrackingHeapObjects', { trackAllocations: true });
    for (const count of [100, 300]) {
      await nextInterval(inspector);
      openSessions(count);
      churn();
    }
    await nextInterval(inspector);
    inspector.post('HeapProfiler.stopTrackingHeapObjects');
  },

  profile() {
    const inspector = connect();
    inspector.post('HeapProfiler.startSampling', { samplingInterval: 4096 });
    openSessions(2000);
    inspector.post('HeapProfiler.stopSampling', (_, { profile }) => {
      fs.writeFileSync('zoo.heapprofile', JSON.stringify(profile));
    });
  },
};
modes[process.argv[2]]();
