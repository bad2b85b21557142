// The reader's place, and what a choice in one part of the page shows in another.

import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import {
  click,
  folder,
  json,
  param,
  run,
  see,
  serve,
  settled,
  TENURE,
  visit,
  write,
} from './support.mjs';

const sites = Array.from(
  { length: 400 },
  (_, n) => `kept[#kept + 1] = (function() return { ${n} } end)()`
);
write(
  'place.lua',
  `local Row = { __name = "Row" }
kept, shelves, other = {}, { {}, {} }, {}
local function short() return {} end local function long() return {} end
for n = 1, 3000 do
  short()
  kept[n] = long()
  shelves[n % 3 // 2 + 1][n] = setmetatable({}, Row)
end
for n = 1, 70 do other[n] = setmetatable({}, Row) end
${sites.join('\n')}
local function wrapper() local made = (function() return {} end)() return made end
kept.last = wrapper()
`
);
for (const name of ['first', 'second']) {
  run(TENURE, 'record', '-o', name, '--dump-on', 'start,exit', 'place.lua');
}
const { address } = await serve('first', 'second');
const tree = (page) => page.locator('[aria-label="Dominator tree"] tbody tr').allTextContents();

test('the tree opens down to the chosen object, and an address has its rows and pages', () => {
  const { id } = json('inspect', 'first', 'shelves[2][2999]');
  return visit(`${address}#/heap/dominators?object=${id}`, async (page) => {
    await see(page, '.listing [aria-selected]', id);
    await page.locator('.listing .pager button:enabled').first().click();
    await settled(page);
    await page.locator('.listing [aria-expanded=false] .twisty').first().click();
    await settled(page);
    const rows = await tree(page);

    await page.locator('.inspector .facts a').click();
    await settled(page);
    assert.deepEqual(await tree(page), rows);
    for (const leave of [
      () => page.reload(),
      () => click(page, 'Timeline').then(() => page.goBack()),
    ]) {
      await leave();
      await page.locator('.listing [aria-level]').first().waitFor();
      await settled(page);
      assert.deepEqual(await tree(page), rows);
    }
  });
});

test('the sites keep their order and page, and a search starts at the first', () =>
  visit(`${address}#/allocations`, async (page) => {
    await page.locator('[aria-label=Sites]').getByRole('button', { name: 'Site' }).click();
    await page.getByLabel('Next page').click();
    await see(page, '.pager', '16–30');
    const rows = await page.locator('[aria-label=Sites] tr').allTextContents();
    await page.reload();
    await see(page, '.pager', '16–30');
    assert.deepEqual(await page.locator('[aria-label=Sites] tr').allTextContents(), rows);
    await page.getByPlaceholder('Search functions').fill('place.lua:1');
    await see(page, '.pager', /^«‹1–15/);
  }));

test('a tile of many objects lists just those', () =>
  visit(`${address}#/heap/treemap`, async (page) => {
    await page.getByRole('treeitem', { name: '1,000 × Row', exact: true }).click();
    await see(page, '.inspector [aria-label=Objects] .pager', 'of 1,000');
    await click(page, 'See all of the class');
    await see(page, '.inspector [aria-label=Objects] .pager', 'of 3,070');
  }));

test('a comparison runs forwards from either dump, and menus tell namesakes apart', () =>
  visit(`${address}#/heap/compare?dump=1`, async (page) => {
    await see(page, '[aria-label="Changes by class"] tr', /^Row.*\+3,070/);
    await see(page, '.toolbar', 'until');
    await page.getByLabel('Dump', { exact: true }).selectOption('first/place-exit.heapsnapshot');
    await see(page, '.toolbar', 'since');
    await see(page, '[aria-label="Changes by class"] tr', /^Row.*\+3,070/);
    assert.deepEqual(await page.locator('[aria-label=Source] option').allTextContents(), [
      'first/place.tenure',
      'second/place.tenure',
    ]);
  }));

test('a site that shares its line has its own plot and figures', () =>
  visit(`${address}#/lifetimes`, async (page) => {
    for (const [name, died] of [
      ['short', 3000],
      ['long', 0],
    ]) {
      await page.getByPlaceholder('Search functions').fill(name);
      const answer = page.waitForResponse(/lifetimes.*filter/);
      await page
        .locator('[aria-label="Lifetimes by site"] tr', { hasText: new RegExp(`^${name} `) })
        .click();
      const { density } = await (await answer).json();
      const counts = [density.deaths, density.alive].map((cells) =>
        cells.reduce((sum, cell) => sum + cell[2], 0)
      );
      assert.deepEqual(counts, [died, 3000 - died]);
      await see(page, '.facts', new RegExp(`${name} .*Died${died / 30}%`));
    }
  }));

test('a click keeps the range of births, and Back undoes its choice', () =>
  visit(`${address}#/timeline`, async (page) => {
    const { x, y, width } = await page.locator('t-time-chart').boundingBox();
    await page.mouse.move(x + 40, y + 100);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + 100);
    await page.mouse.up();
    const born = await param(page, 'born');
    await page.mouse.click(x + width - 100, y + 100);
    assert.ok(born && born === (await param(page, 'born')));
    await page.keyboard.press('Escape');
    assert.equal(await param(page, 'born'), null);
    await page.goBack();
    assert.equal(await param(page, 'born'), born);
  }));

test("a watched heap's chart has the verdict's size, and dates a reading that is far away", () =>
  visit(`${address}#/heap/classes`, async (page) => {
    const history = json('timeline', 'first', '--charts');
    const live = [0, 9000].map((time_ms) => ({
      time_ms,
      heap_bytes: 5e6,
      outside_bytes: [time_ms * 1000, 7e6],
    }));
    const pools = [
      { name: 'buffers', owned: true },
      { name: 'native', owned: false },
    ];
    Object.assign(history, { memory: { pools, sizes: live, live } }).recording.duration_ms = 10000;
    await page.route('**/api/timeline*', (route) => route.fulfill({ json: history }));
    await click(page, 'Timeline');
    await see(page, '.legend > span', /owns outside14.0 MB$/);
    await page.locator('t-time-chart').press('End');
    await see(page, '.legend > span', /owns outside14.0 MB at 9.00 s$/);
  }));

test('names have room in a narrow window, and the overview has whole counts', () =>
  visit(
    address,
    async (page) => {
      await see(page, '[aria-label="On the heap at the last census"] tr', /^Row.*3,070/);
      for (const view of [
        'overview',
        'heap/classes',
        'heap/dominators',
        'heap/compare',
        'heap/strings?q=e',
      ]) {
        await page.goto(`${address}#/${view}`);
        await page.reload();
        await page.locator('th').first().waitFor();
        await settled(page);
        const names = page.locator('th:first-child:not(.figure)');
        const widths = await names.evaluateAll((all) => all.map((th) => th.offsetWidth));
        assert.ok(Math.min(...widths) >= 140, `${view}: ${widths}`);
      }
    },
    { viewport: { width: 1024, height: 768 } }
  ));

test('a report file says what it leaves out', async () => {
  mkdirSync(`${folder}/both`);
  for (const name of ['first', 'second']) run('cp', `${name}/place.tenure`, `both/${name}.tenure`);
  run(TENURE, 'report', 'both', '--html', 'both.html');
  await visit(`${pathToFileURL(`${folder}/both.html`).href}#/allocations`, async (page) => {
    await see(page, 'main > .note', 'the worst of 2 heaps');
    await page.getByPlaceholder('Search functions').fill('long');
    await see(page, '[role=status]', 'Matches hold at least 168 kB');
    await page.getByPlaceholder('Search functions').fill('wrapper');
    await see(page, '[role=status]', 'No match among the stacks that this file keeps');
  });
});

test('a search that falls due just after a click on another view does not undo the click', () =>
  visit(`${address}#/heap/classes`, async (page) => {
    await page.locator('.toolbar input[type=search]').evaluate((input) => {
      const [later, due] = [window.setTimeout, []];
      window.setTimeout = (action) => due.push(action);
      input.value = 'Row';
      input.dispatchEvent(new Event('input'));
      window.setTimeout = later;
      document.querySelector('a[aria-label=Treemap]').click();
      due[0]();
    });
    assert.match(await page.evaluate(() => location.hash), /^#\/heap\/treemap/);
    assert.equal(await param(page, 'q'), null);
  }));
