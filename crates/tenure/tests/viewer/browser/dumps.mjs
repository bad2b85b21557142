import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  click,
  followFinding,
  json,
  run,
  see,
  serve,
  settled,
  TOOLS,
  visit,
  write,
} from './support.mjs';

test('a finding in V8 snapshots leads to its object, and the heap can be searched and compared', async () => {
  write(
    'app.cjs',
    `class Order { constructor(n) { this.lines = new Array(40).fill(n); this.state = { paid: n }; } }
    globalThis.shop = { orders: [], motto: ['a needle', 'in the heap'].join(' ') };
    require('v8').writeHeapSnapshot('old.heapsnapshot');
    for (let n = 0; n < 5000; n++) shop.orders.push(new Order(n));
    require('v8').writeHeapSnapshot('new.heapsnapshot');`
  );
  run(process.execPath, 'app.cjs');
  const dumps = ['old.heapsnapshot', 'new.heapsnapshot'];
  const [leak] = json('leaks', ...dumps).leaks;
  assert.equal(leak.class, 'Order');
  await visit((await serve(...dumps)).address, async (page) => {
    await see(page, 'h1', 'Growing');
    await followFinding(page, leak);
    await page.locator('[aria-label=References] tr', { hasText: '.state' }).click();
    await see(page, '.inspector [aria-label=Referrers] tr', '.stateof Order');

    await click(page, 'Compare');
    await see(page, '[aria-label="Changes by class"] tr', /^Order5,0000\+5,000/);
    await page.locator('[aria-label="Changes by class"] tr', { hasText: /^Array\d/ }).click();
    await see(page, '.inspector .only', 'new since old.heapsnapshot');
    await see(page, '.inspector .group', /^(4,99\d|5,00\d) objects/);
    await click(page, 'Strings');
    await page.getByPlaceholder('Search the text').fill('NEEDLE IN');
    await page.keyboard.press('Enter');
    await see(page, '[aria-label=Strings] mark', 'needle in');
    for (const view of ['Timeline', 'Lifetimes', 'Allocations']) {
      await click(page, view);
      await see(page, '.top [aria-current]', view);
      await settled(page);
      await see(page, '.state:not(.error)', 'tenure record');
    }
  });
});

test('a finding in an HPROF file leads to its object, and its holder can be paged and sorted', async () => {
  write(
    'Shop.java',
    `public class Shop {
      static class Order { int quantity = 42; byte[] note = new byte[2000]; }
      static final Order[] ORDERS = new Order[5000];
      public static void main(String[] args) throws Exception {
        for (int n = 0; n < ORDERS.length; n++) ORDERS[n] = new Order();
        java.lang.management.ManagementFactory
          .getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).dumpHeap("shop.hprof", true);
      }
    }`
  );
  run(`${TOOLS}/jdk17/bin/java`, 'Shop.java');
  const [leak] = json('report', 'shop.hprof').leaks;
  assert.equal(leak.class, 'Shop$Order');
  await visit((await serve('shop.hprof')).address, async (page) => {
    await followFinding(page, leak);
    await see(page, '.inspector [aria-label=Values] tr', 'quantity42');

    // The array may also dominate its own class.
    const pager = page.locator('.listing .pager', { hasText: /of 5,00[01]/ });
    await see(page, '.listing [aria-selected]', leak.steps.at(-1).id);
    await pager.getByRole('button', { name: 'First page' }).evaluate((button) => button.click());
    await see(page, '.listing .pager', '1–15 of 5,00');
    await pager.getByRole('button', { name: 'Next page' }).click();
    await see(page, '.listing .pager', '16–30 of 5,00');
    await page
      .locator('.listing tr', { hasText: ']Shop$Order 0x' })
      .last()
      .locator('.twisty')
      .click();
    await page.locator('.listing tr', { hasText: '.notebyte[]' }).click();
    await see(page, '.inspector h2', 'byte[]');
    await page.locator('[aria-label=Values] [aria-label="Last page"]').click();
    await see(page, '[aria-label=Values] tr', '[1999]0');
    await see(page, '[aria-label=Values] .pager', '1,993–2,000 of 2,000');

    await click(page, 'Classes');
    await page.locator('[aria-label=Classes]').getByRole('button', { name: 'Objects' }).click();
    await settled(page);
    const most = json('histogram', 'shop.hprof', '--limit', '0').classes.sort(
      (a, b) => b.count - a.count
    )[0];
    await see(
      page,
      '[aria-label=Classes] tbody tr:first-child',
      most.count.toLocaleString('en-US')
    );
  });
});
