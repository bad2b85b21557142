import { test } from 'node:test';

import { click, run, see, serve, TOOLS, visit, write } from './support.mjs';

test('a dump of a JVM that ran out of memory leads from its thread to entries and bytes', async () => {
  write(
    'Export.java',
    `import java.util.*;
    public class Export {
      static final Map<String, byte[]> PAGES = new TreeMap<>();
      static void export(String sql) {
        for (List<long[]> rows = new ArrayList<>(); !sql.isEmpty(); ) rows.add(new long[10000]);
      }
      public static void main(String[] args) throws Exception {
        for (int n = 100; n < 200; n++) PAGES.put("page" + n, (".".repeat(2000) + "<b>" + n).getBytes());
        Thread request = new Thread(() -> export("SELECT 1"), "<i>request</i>");
        request.start();
        request.join();
      }
    }`
  );
  const flags = ['-Xmx32m', '-XX:+HeapDumpOnOutOfMemoryError', '-XX:HeapDumpPath=oom.hprof'];
  run(`${TOOLS}/jdk17/bin/java`, ...flags, '-Dshop.mode=fast', 'Export.java');
  await visit((await serve('oom.hprof')).address, async (page) => {
    await see(page, '.finding h2', '“<i>request</i>” ran out of memory');
    await see(page, '.frames > li:first-child', 'Export.export');
    await click(page, 'All threads');
    await page.locator('.thread[open] a', { hasText: '"SELECT 1"' }).click();
    await see(page, '.inspector pre', 'SELECT 1');
    await page.getByPlaceholder('Search names').fill('Export.main');
    await see(page, '.thread[open] summary', '“main” WAITING');

    await click(page, 'Close');
    await page.getByPlaceholder('Go to an id').fill('Export.PAGES');
    await page.keyboard.press('Enter');
    await page.locator('[aria-label=Entries] [aria-label="Last page"]').click();
    await see(page, '[aria-label=Entries] .pager', '97–100 of 100');
    await page.getByPlaceholder('Search keys').fill('PAGE150');
    await page.keyboard.press('Enter');
    await page.locator('[aria-label=Entries] tr', { hasText: '"page150"' }).click();
    await page.locator('[aria-label=Contents] [aria-label="Last page"]').click();
    await see(page, '[aria-label=Contents] tr', '2,000<b>150');

    await click(page, 'Treemap');
    await see(page, '.tile > span', 'Thread "<i>request</i>"');
    await click(page, 'Runtime');
    await page.getByPlaceholder('Search classes and').fill('shop.');
    await see(page, '[aria-label="System properties"] tr', 'shop.modefast');
    await click(page, 'Classes');
    await click(page, 'Package', 'button');
    await see(page, '[aria-label=Groups] tr', /^java\.util\d/);
    await click(page, 'Loader', 'button');
    await page.locator('[aria-label=Groups] tr', { hasText: 'MemoryClassLoader' }).click();
    await see(page, '.inspector h2', 'MemoryClassLoader');
  });
});
