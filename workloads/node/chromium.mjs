// Drives a blank page in Chromium, over its pipe transport (no port).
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

const waiting = new Map();
let seq = 0, partial = '', out;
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

const { targetId } = await call('Target.createTarget', { url: 'about:blank' });
const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });

export const evaluate = (expression) => call('Runtime.evaluate', { expression, awaitPromise: true }, sessionId);
export const close = () => void call('Browser.close');

export async function snapshot(file) {
  out = fs.openSync(file, 'w');
  await call('HeapProfiler.takeHeapSnapshot', {}, sessionId);
  fs.closeSync(out);
}
