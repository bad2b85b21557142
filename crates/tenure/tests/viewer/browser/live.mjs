import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';

import { click, folder, see, serve, TENURE, visit, write } from './support.mjs';

test('the page follows a recording that is being written, until it ends', async () => {
  write(
    'waits.lua',
    `local Guest = { __name = "Guest" }
    require("tenure").dump()
    print("ready") io.stdout:flush() io.read()
    guests = {}
    for n = 1, 50000 do guests[n] = setmetatable({}, Guest) end`
  );
  const recorder = spawn(TENURE, ['record', '-q', '-o', 'waits', 'waits.lua'], { cwd: folder });
  await once(recorder.stdout, 'data');
  try {
    await visit((await serve('waits')).address, async (page) => {
      await see(page, '.tools button', 'Live');
      recorder.stdin.end('\n');
      await see(page, '.finding h2', 'guests');
      await page.getByRole('button', { name: 'Live' }).waitFor({ state: 'detached' });
      await click(page, 'Inspect one');
      await see(page, '.inspector h2', 'Guest');
    });
  } finally {
    recorder.kill();
  }
});
