// Writes snapshots of a growing heap. Usage: series.cjs FILE...
// For the last, V8's ids start again and the heap is let go, so its highest id is the lowest of all.
const inspector = require('node:inspector');
const v8 = require('node:v8');

class Session {}
globalThis.sessions = [];

const files = process.argv.slice(2);
for (const file of files) {
  for (let i = 0; i < 20_000; i++) globalThis.sessions.push(new Session());
  // These make V8 lay out the global object's table again.
  for (let i = 0; i < 300; i++) globalThis[`${file} ${i}`] = i;
  if (files.length > 1 && file === files.at(-1)) {
    const session = new inspector.Session();
    session.connect();
    session.post('HeapProfiler.enable');
    session.post('HeapProfiler.disable');
    session.disconnect();
    globalThis.sessions.length = 0;
  }
  v8.writeHeapSnapshot(file);
}
