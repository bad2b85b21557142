import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import {
  click,
  colours,
  folder,
  followFinding,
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

write(
  'app.lua',
  `local Session = { __name = "Session" }
local sessions = {}
local function open(id)
  return setmetatable({ id = id, user = "user" .. id % 25 }, Session)
end
for id = 1, 40000 do
  local session, scratch = open(id), { id }
  if id % 4 == 0 then sessions[#sessions + 1] = session end
end
`
);
run(TENURE, 'record', '-o', 'lua', '--dump-on', 'start,exit', 'app.lua');
const { address } = await serve('lua', '--source-root', '.');
const LINE = 'return setmetatable({ id = id';

test('a Lua finding leads to its object, and on to its source line', () =>
  visit(address, async (page) => {
    await see(page, 'h1', 'Growing');
    await see(page, '.finding .source [aria-current]', LINE);
    await followFinding(page, json('leaks', 'lua').leaks[0]);
    await see(page, '.inspector .source [aria-current]', `4  ${LINE}`);
    await see(page, '.inspector [aria-label=References] tr', '.user');

    const scrolled = () => page.locator('.inspector').evaluate((element) => element.scrollTop);
    await page.locator('[aria-label=Referrers] tr.link').scrollIntoViewIfNeeded();
    assert.ok((await scrolled()) > 0);
    await page.locator('[aria-label=Referrers] tr.link').click();
    await see(page, '.inspector h2', 'sessions');
    assert.equal(await scrolled(), 0);
    await page.goBack();
    await see(page, '.inspector h2', 'Session ');

    const heading = await page.locator('.inspector h2').textContent();
    await page.reload();
    await see(page, '.inspector h2', heading);
    await page.goBack();
    await see(page, 'h1', 'Growing');
  }));

test('a range that is dragged out filters the other views', () =>
  visit(`${address}#/timeline`, async (page) => {
    // From the start to the birth of the middle survivor, wherever a busy machine has put that.
    const { intervals, recording } = json('timeline', 'lua');
    let seen = 0;
    const middle = intervals.find(({ live_count }) => (seen += live_count) > 5000);
    const { x, y, width } = await page.locator('t-time-chart').boundingBox();
    await page.mouse.move(x + 40, y + 100);
    await page.mouse.down();
    await page.mouse.move(
      x + 62 + ((width - 74) * middle.start_ms) / recording.duration_ms,
      y + 100
    );
    await page.mouse.up();

    const [from, to] = (await param(page, 'born')).split('-').map(Number);
    const within = intervals.filter(({ start_ms }) => start_ms >= from && start_ms < to);
    const alive = within.reduce((sum, { live_count }) => sum + live_count, 0);
    await see(page, '.toolbar b', `${alive.toLocaleString('en-US')} objects`);
    await click(page, 'Who allocated them');
    await see(page, '[aria-label=Sites] tr', 'open');
    await settled(page);
    const cells = await page.locator('[aria-label=Sites] td:nth-child(4)').allTextContents();
    assert.equal(
      cells.reduce((sum, cell) => sum + Number(cell.replaceAll(',', '')), 0),
      alive
    );
    await click(page, 'Heap');
    await see(page, '.precision', 'Only the objects born in the range');
    await page.locator('.top .filter').click();
    await see(page, '[aria-label=Classes] tr', /Session.*10,000/);
  }));

test('every view works by keyboard', () =>
  visit(address, async (page) => {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      await settled(page);
    };
    const tabTo = async (selector) => {
      for (let tabs = 0; (await page.locator(`${selector}:focus`).count()) === 0; tabs++) {
        assert.ok(tabs < 60, `Tab does not reach ${selector}`);
        await page.keyboard.press('Tab');
      }
    };
    await press('2');
    await tabTo('t-time-chart');
    await press('Shift+End');
    assert.match(await param(page, 'born'), /^0-\d+$/);
    await press('Escape', '3');
    assert.equal(await param(page, 'born'), null);

    await tabTo('t-flame');
    await press('ArrowDown', 'ArrowDown', 'ArrowDown', 'Enter');
    assert.equal(await param(page, 'site'), 'app.lua:4 open');
    await see(page, '.source [aria-current]', LINE);
    await press('/', ...'OPEN', 'Enter');
    await see(page, '[role=status]', 'Matches hold');
    assert.equal(await page.locator('[aria-label=Sites] tbody tr').count(), 1);

    await press('Escape');
    assert.equal(await param(page, 'q'), null);
    await press('Escape', '4');
    await tabTo('t-density');
    await press('ArrowRight');
    await see(page, '.tooltip', 'alive at the end');

    await press('5');
    await tabTo('[aria-label=Classes] tr');
    await press('ArrowDown', 'Enter');
    await see(page, '.inspector', 'What keeps them');
    await tabTo('a[aria-label=Treemap]');
    await press('Enter');
    await page.locator('t-treemap').waitFor();
    await tabTo('.tile');
    await press('ArrowDown', 'Shift+Enter');
    await see(page, '.toolbar .filter', 'Retained by');
  }));

test('the theme follows the system until it is switched', () =>
  visit(
    `${address}#/allocations`,
    async (page) => {
      const look = () =>
        page.evaluate(() => [
          getComputedStyle(document.body).backgroundColor,
          document.querySelector('canvas').toDataURL(),
        ]);
      const dark = await look();
      await page.keyboard.press('t');
      const light = await look();
      assert.deepEqual([dark[0], light[0]], ['rgb(17, 20, 25)', 'rgb(245, 246, 248)']);
      assert.notEqual(dark[1], light[1]);
    },
    { colorScheme: 'dark' }
  ));

test('there are loading, empty and error states', async () => {
  const { address, server } = await serve('lua');
  await visit(`${address}#/heap/classes?q=nothing`, async (page) => {
    await see(page, '.state', 'No class matches');
    await page.getByLabel('Object id').fill('@999999999');
    await page.keyboard.press('Enter');
    await see(page, '.inspector [role=alert]', 'none has the id');
    await click(page, 'Close');
    await see(page, '.inspector h2', 'app-exit.heapsnapshot');

    const { promise: held, resolve } = Promise.withResolvers();
    await page.route('**/api/allocs*', resolve, { times: 1 });
    await click(page, 'Allocations');
    await page.locator('.loading').waitFor();
    await (await held).continue();
    await see(page, '.note', '--source-root');
    server.kill();
    await once(server, 'exit');
    await click(page, 'Lifetimes');
    await see(page, '[role=alert]', 'still running?');
  });
});

test('growth outside the heap is named as the command line names it', () =>
  visit(`${address}#/heap/classes`, async (page) => {
    const report = json('report', 'lua');
    const outside = {
      title: 'Growing outside the heap',
      bytes: [20e6, 30e6],
      caption: 'of buffers',
    };
    Object.assign(report.summary, outside);
    await page.route('**/api/report*', (route) => route.fulfill({ json: report }));
    await click(page, 'Overview');
    await see(page, '.verdict', /outside the heap.*20.0 MB → 30.0 MB of buffers/);
  }));

test("an inconclusive run shows what `leaks` finds, and a job's peak comes first", () =>
  visit(`${address}#/heap/classes`, async (page) => {
    const [report, found] = [json('report', 'lua'), json('leaks', 'lua')];
    const peak = {
      bytes: 30e6,
      time_ms: 1500,
      packages: [{ name: 'typescript', bytes: 20e6 }],
      sites: [{ function: 'parse', file: 'parser.js', line: 7, bytes: 9e6 }],
      holders: found.leaks,
      dump: found.dump,
      dump_bytes: 25e6,
    };
    const summary = { ...found.summary, leads_with_peak: true };
    const undecided = { ...report, verdict: 'inconclusive', leaks: [] };
    await page.route('**/api/report*', (route) => route.fulfill({ json: undecided }));
    await page.route('**/api/leaks*', (route) =>
      route.fulfill({ json: { ...found, peak, summary } })
    );
    await click(page, 'Overview');
    await see(
      page,
      '.finding:first-child',
      /after 1.50 s, 30.0 MB was live.*20.0 MBtypescript.*parser.js:7/
    );
    await see(page, '.note', 'in a dump of 25.0 MB');
    assert.equal(await page.locator('.finding', { hasText: 'kept by sessions' }).count(), 2);
  }));

test('the report file works with the network off', async () => {
  run(TENURE, 'report', 'lua', '--html', 'report.html', '--source-root', '.');
  const steps = async (page) => {
    await see(page, '.finding h2', '10,000 Session objects are kept by sessions');
    await see(page, '.finding .path .cut', 'sessions');
    await see(page, '.finding .source [aria-current]', LINE);
    await click(page, 'Timeline');
    await see(page, 't-time-chart', 'Survivors');
    await click(page, 'Allocations');
    await see(page, '[aria-label=Sites] tr', 'open');
    for (const name of ['Allocated', 'Bottom up', 'Count', 'Live']) {
      await click(page, name, 'button');
      await settled(page);
      assert.ok((await colours(page, 't-flame canvas')) > 3);
    }
    await click(page, 'Lifetimes');
    assert.ok((await colours(page, 't-density canvas')) > 3);
    await click(page, 'Heap');
    await see(page, '[aria-label=Classes] tr', /Session.*10,000/);
    await click(page, 'Treemap');
    await see(page, '.tile', '10,000 × Session');
  };
  await visit(pathToFileURL(`${folder}/report.html`).href, steps, { offline: true });
});
