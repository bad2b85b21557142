import { copyFileSync } from 'node:fs';
import { test } from 'node:test';

import {
  click,
  folder,
  followFinding,
  json,
  run,
  see,
  serve,
  TENURE,
  TOOLS,
  visit,
} from './support.mjs';

copyFileSync(new URL('../../../../../examples/leaky.py', import.meta.url), `${folder}/leaky.py`);
const python = `${TOOLS}/python314/bin/python3`;
run(TENURE, 'record', '-q', '-o', 'python', '--', python, 'leaky.py', '60000');
const dump = 'python/leaky-exit.heapsnapshot';

test("Python's cyclic garbage stands under its lifetimes", async () =>
  visit((await serve('python')).address, async (page) => {
    await click(page, 'Lifetimes');
    await see(page, '[aria-label="Cyclic garbage"] tr', 'Response.request → Request');
    await see(page, '.precision', 'died in cycles');
  }));

test('a Python finding leads to its object, and the dump has threads', async () =>
  visit((await serve(dump)).address, async (page) => {
    await followFinding(page, json('leaks', dump).leaks[0]);
    await click(page, 'Threads');
    await see(page, '[aria-current=page]', 'Threads');
  }));
