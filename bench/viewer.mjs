// Times the viewer in Chromium, from each click until the frame that shows its outcome.
//
// Usage: viewer.mjs TENURE DUMP...

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { basename } from 'node:path';

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const [tenure, ...dumps] = process.argv.slice(2);
const { chromium } = createRequire(`${process.env.TENURE_TOOLS}/page/`)('playwright-core');
const executablePath = execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();
const browser = await chromium.launch({ executablePath });

/**
 * Runs in the page: clicks the element, and waits until nothing is loading and that is painted.
 * @param {HTMLElement} element
 * @returns {Promise<number>} milliseconds
 */
async function timeClick(element) {
  // Its text may stay the same, as when a million alike are sorted.
  let hasChanged = false;
  const observer = new MutationObserver(() => (hasChanged = true));
  observer.observe(document.body, { childList: true, subtree: true });
  const start = performance.now();
  element.click();
  do {
    await new Promise(requestAnimationFrame);
    if (performance.now() - start > 30_000) throw new Error('the click had no outcome in 30 s');
  } while (!hasChanged || document.querySelector('[aria-busy]'));
  observer.disconnect();
  await new Promise((resolve) => setTimeout(resolve));
  if (document.querySelector('[role=alert]')) throw new Error('the page shows an error');
  return performance.now() - start;
}

/**
 * @param {string} dump
 * @param {(action: string, ms: number) => void} note
 */
async function session(dump, note) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const started = performance.now();
  const server = spawn(tenure, ['view', dump]);
  try {
    const analysed = once(server.stderr, 'data').then(() => performance.now());
    const [address] = await once(server.stdout, 'data');
    await page.goto(address.toString().trim());
    await page.waitForFunction(() => document.querySelector('.verdict'), null, {
      timeout: 300_000,
    });
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    note('The analysis', (await analysed) - started);
    note('First screen, after that', performance.now() - (await analysed));

    /** @type {(action: string, selector: string) => Promise<void>} */
    const click = async (action, selector) =>
      note(action, await page.locator(selector).first().evaluate(timeClick));
    await click('Open the class table', 'nav >> text=Heap');
    await click('Sort', '.listing th >> text=Class');
    await click('Sort', '.listing th >> text=Objects');
    await click('A class: its paths and objects', '.listing tr.link');
    await click('Page', '.inspector [aria-label="Next page"]');
    await click('Page', '.inspector [aria-label="Last page"]');
    await click('Sort', '.inspector th >> text=Retained');

    await click('Open the dominator tree', 'text=Dominators');
    // Row by row down the heaviest branch, which in a fan leads to the million.
    await click('Collapse', '.listing [aria-expanded=true] .twisty');
    for (let level = 1; level <= 6; level++) {
      const row = `.listing tr[aria-level="${level}"]`;
      const state = await page.locator(row).first().getAttribute('aria-expanded');
      if (state === null) break;
      if (state === 'true') await click('Collapse', `${row} .twisty`);
      await click('Expand', `${row} .twisty`);
    }
    for (const turn of ['Next page', 'Last page', 'Previous page']) {
      await click('Page', `.listing [aria-label="${turn}"]:enabled`);
    }
    const pagers = await page.locator('.listing .pager').allTextContents();
    const children = pagers.map((text) => Number(/of ([\d,]+)/.exec(text)[1].replaceAll(',', '')));
    note('Children of the node that is paged (a count)', children[0]);
    const widest = '.listing tr[aria-expanded=true] >> nth=-1';
    await click('An object: its fields and paths', widest);
    const id = await page.locator('.inspector h2 .id').textContent();
    if (await page.locator('.inspector .pager').count())
      await click('Page', '.inspector [aria-label="Last page"]');
    for (const list of ['References', 'Referrers']) {
      const closed = `[aria-label=${list}] [aria-expanded=false] .twisty`;
      if (await page.locator(closed).count()) await click('Expand, in the inspector', closed);
    }
    for (const under of ['', `?under=${id}`]) {
      await page.goto(`${address.toString().trim()}#/heap/dominators${under}`);
      await page.reload();
      await page.locator('.listing tr.link').first().waitFor();
      for (const column of ['Object', 'Own', 'Objects'])
        await click('Sort', `.listing th >> text="${column}"`);
    }
    await page.goto(`${address.toString().trim()}#/heap/classes`);
    await page.locator('[aria-label=Classes] tr.link').first().waitFor();
    await click('Open the treemap', 'text=Treemap');
  } finally {
    server.kill();
    await page.close();
  }
}

/** @type {Map<string, number[][]>} For each action and dump, every time that it took. */
const times = new Map();
for (let round = 0; round < ROUNDS; round++) {
  for (const [at, dump] of dumps.entries()) {
    await session(dump, (action, ms) => {
      if (!times.has(action))
        times.set(
          action,
          dumps.map(() => [])
        );
      times.get(action)[at].push(ms);
    });
  }
}
await browser.close();

console.log(`\n| Median and slowest, in ms | ${dumps.map((dump) => basename(dump)).join(' | ')} |`);
console.log(`|---${'|---'.repeat(dumps.length)}|`);
for (const [action, columns] of times) {
  const sorted = columns.map((all) => all.map(Math.round).sort((a, b) => a - b));
  const cells = sorted.map((all) => `${all[all.length >> 1]}, ${all.at(-1)}`);
  console.log(`| ${action} | ${cells.join(' | ')} |`);
}
