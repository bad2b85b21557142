// Keeps 20,000 `Planted` objects, and allocates as fast as it can until its input ends. So does a
// worker, if there is an argument. Some of the garbage lives long enough to be promoted.
// A byte of input makes the main thread rest, and another makes it go on.
'use strict';
const { Worker, isMainThread, parentPort } = require('worker_threads');

class Planted {}
globalThis.planted = Array.from({ length: 20_000 }, () => new Planted());

const recent = new Array(8000);
let made = 0;
let bytesRead = 0;
(function churn() {
  if (bytesRead % 2) return void setTimeout(churn, 5);
  for (let i = 0; i < 5000; i++, made++) {
    recent[made % recent.length] = { made, name: `item ${made}`, parts: [made, made + 0.5] };
  }
  Buffer.alloc(100_000);
  setImmediate(churn);
})();

if (isMainThread) {
  const ready = () => console.log(process.pid);
  if (process.argv[2]) new Worker(__filename).on('message', ready);
  else ready();
  process.stdin.on('end', () => process.exit(0)).on('data', ({ length }) => (bytesRead += length));
} else {
  parentPort.postMessage('ready');
}
