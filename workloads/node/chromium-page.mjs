// Snapshots a page with a detached DOM tree, over Chromium's pipe transport (no port).
//   node chromium-page.mjs OUT
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'page-'));
// Chromium refuses to start its sandbox as root.
const asRoot = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
const browser = spawn(process.env.CHROMIUM ?? 'chromium', [
  ...asRoot, '--headless', '--disable-gpu', '--disable-background-networking', '--disable-component-update',
  '--disable-sync', '--no-first-run', '--remote-debugging-pipe', `--user-data-dir=${profile}`, 'about:blank',
], { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
browser.on('exit', () => fs.rmSync(profile, { recursive: true, force: true, maxRetries: 5 }));

const out = fs.openSync(process.argv[2], 'w');
const waiting = new Map();
let seq = 0, partial = '';
const call = (method, params, sessionId) => new Promise((resolve) => {
  waiting.set(++seq, resolve);
  browser.stdio[3].write(`${JSON.stringify({ id: seq, method, params, sessionId })}\0`);
});
browser.stdio[4].setEncoding('utf8').on('data', (data) => {
  const messages = (partial + data).split('\0');
  partial = messages.pop();
  for (const m of messages.map((text) => JSON.parse(text))) {
    if (m.id) waiting.get(m.id)(m.result ?? m.error);
    else if (m.method === 'HeapProfiler.addHeapSnapshotChunk') fs.writeSync(out, m.params.chunk);
  }
});

function page() {
  class Key {}
  class Value {}
  const list = document.createElement('ul');
  for (let i = 0; i < 100; i++) list.append(Object.assign(document.createElement('li'), { id: `row${i}` }));
  const key = new Key();
  const strings = ['Q1 a\ud800b', 'Q2 a\udc00b', 'Q3 \u{1f600}', 'Q4 \u00e9\u4e2d', 'Q5 a\0b', `Q7 ${'x'.repeat(5000)}`];
  globalThis.roomy = Array.from({ length: 100 }, () => Object.assign(new Array(10000), [key]));
  globalThis.bare = Array.from({ length: 100 }, () => []);
  globalThis.cases = { list, key, weakMap: new WeakMap([[key, new Value()]]), strings: JSON.parse(JSON.stringify(strings)) };
}
const { targetId } = await call('Target.createTarget', { url: 'about:blank' });
const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });
await call('Runtime.evaluate', { expression: `(${page})()` }, sessionId);
await call('HeapProfiler.takeHeapSnapshot', {}, sessionId);
call('Browser.close');
