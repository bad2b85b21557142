import assert from 'node:assert/strict';
import { test } from 'node:test';

import { click, json, param, run, see, serve, TENURE, visit, write } from './support.mjs';

test('a query has rows whose ids are links, names its mistakes, and can be stopped', async () => {
  write(
    'guests.lua',
    `local Guest = { __name = "Guest" }
    guests = {}
    for n = 1, 250 do guests[n] = setmetatable({ name = "<b>guest " .. n }, Guest) end`
  );
  run(TENURE, 'record', '-o', 'guests', '--dump-format', 'hprof', 'guests.lua');
  const sql = "SELECT id, field(id, 'name') FROM objects WHERE class = 'Guest'";
  const { rows } = json('query', 'guests', sql);
  const spelt = (row) => `0x${rows[row][0].toString(16)}`;
  await visit(`${(await serve('guests')).address}#/heap/query`, async (page) => {
    const ask = async (text) => {
      await page.getByLabel('SQL').fill(text);
      await page.keyboard.press('Control+Enter');
    };
    await see(page, '[aria-label=Rows] tr', 'source, target');
    await ask(sql);
    await see(page, '[aria-label=Rows] tr', `${spelt(0)}${rows[0][1]}`);
    assert.equal(await page.locator('[aria-label=Rows] b').count(), 0);
    await click(page, 'Next');
    await see(page, '.query .pager', '201–250');
    await click(page, spelt(249));
    await see(page, '.inspector h2', `Guest ${spelt(249)}`);
    assert.equal(await param(page, 'sql'), sql);

    await ask('SELECT id,\n  clas FROM objects');
    await see(page, '.query [role=alert]', 'Line 2, column 3: no such column: clas');
    await ask('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n');
    await click(page, 'Stop', 'button');
    await see(page, '.query', 'The query was stopped');
  });
});
