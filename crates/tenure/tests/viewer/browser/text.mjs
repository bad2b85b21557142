import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { click, folder, run, see, serve, settled, TENURE, visit, write } from './support.mjs';

const NAME = '</script><img/src=x/onerror=alert(1)>';
const TEXT = '<em>a string</em>';

test('a class whose name is markup is shown as text', async () => {
  write(
    '<u>.lua',
    `local Class, kept = { __name = "${NAME}" }, {}
    for n = 1, 8000 do kept[n] = setmetatable({ ["<s>"] = "${TEXT}" }, Class) end`
  );
  run(TENURE, 'record', '-o', 'markup', '<u>.lua');
  run(TENURE, 'report', 'markup', '--html', 'markup.html', '--source-root', '.');
  const shows = async (page, selector, text) => {
    await see(page, selector, text);
    await settled(page);
    assert.equal(await page.locator('img, em, u, s').count(), 0);
  };
  const everywhere = async (page) => {
    await shows(page, '.finding h2', NAME);
    await shows(page, '.finding .source', TEXT);
    await click(page, 'Timeline');
    await shows(page, 't-time-chart:has-text("Survivors") .legend', NAME);
    await click(page, 'Allocations');
    await shows(page, '[aria-label=Sites]', '<u>.lua');
    await click(page, 'Heap');
    await shows(page, '[aria-label=Classes]', NAME);
    await click(page, 'Treemap');
    await page.locator('.tile.many', { hasText: NAME }).hover();
    await shows(page, '.tooltip', NAME);
  };
  await visit(pathToFileURL(`${folder}/markup.html`).href, everywhere, { offline: true });
  await visit((await serve('markup', '--source-root', '.')).address, async (page) => {
    await everywhere(page);
    await page.locator('.tile.many', { hasText: NAME }).click();
    await shows(page, '.inspector h2', NAME);
    await page.locator('.inspector tr.link').first().click();
    await shows(page, '[aria-label=References] tr', `.<s>(string) "${TEXT}"`);
  });
});

test('a process that was not recorded is named above every view, as text', async () => {
  write('gap.lua', 'local kept = {}');
  run(TENURE, 'record', '-o', 'gap', 'gap.lua');
  write('gap/unrecorded.jsonl', JSON.stringify({ name: NAME, process: 7, cause: 'not recorded' }));
  run(TENURE, 'report', 'gap', '--html', 'gap.html');
  const everywhere = async (page) => {
    await see(page, '.unmeasured', `${NAME} (process 7): not recorded.`);
    await click(page, 'Timeline');
    await see(page, '.unmeasured', NAME);
  };
  await visit(pathToFileURL(`${folder}/gap.html`).href, everywhere, { offline: true });
  await visit((await serve('gap')).address, everywhere);
});
