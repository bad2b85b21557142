import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';

export const { TENURE, TENURE_TOOLS: TOOLS } = process.env;
export const folder = mkdtempSync(join(tmpdir(), 'tenure-'));

const { chromium } = createRequire(`${TOOLS}/page/`)('playwright-core');
// The whole browser spends most of its time on the window of each new context.
const executablePath = run('sh', '-c', 'command -v chromium-headless-shell').trim();
// Nothing waits for a time, so these limits only end a test that has failed.
const TIMEOUT = 120_000;
const browser = await chromium.launch({ executablePath, timeout: TIMEOUT });
const servers = [];

after(async () => {
  servers.forEach((server) => server.kill());
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function write(name, text) {
  writeFileSync(join(folder, name), text);
}

export function run(program, ...args) {
  return execFileSync(program, args, { cwd: folder, stdio: 'pipe' }).toString();
}

export function json(...args) {
  return JSON.parse(run(TENURE, ...args, '--json'));
}

export async function serve(...args) {
  const server = spawn(TENURE, ['view', ...args], {
    cwd: folder,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  servers.push(server);
  const [address] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
  return { address: address.toString().trim(), server };
}

/** Fails if the page throws, breaks its policy, or asks for anything that is not its own. */
export async function visit(address, steps, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1366, height: 768 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(TIMEOUT);
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'console',
    (line) => /Failed to load resource/.test(line.text()) || faults.push(line.text())
  );
  page.on(
    'request',
    (request) => request.url().startsWith(address.split('#')[0]) || faults.push(request.url())
  );
  try {
    await page.goto(address);
    await settled(page);
    await steps(page);
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
  }
}

export async function settled(page) {
  await page.locator('main').waitFor();
  await page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
}

/** Waits for an element that has this text. */
export function see(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

export function click(page, name, role = 'link') {
  return page.getByRole(role, { name, exact: true }).first().click();
}

/** The address, which a click changes before the page hears of it. */
export function param(page, name) {
  return page.evaluate((name) => new URLSearchParams(location.hash.split('?')[1]).get(name), name);
}

/** How many colours a canvas has. A blank one has one. */
export function colours(page, selector) {
  return page.locator(selector).evaluate((canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    return new Set(
      new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer)
    ).size;
  });
}

/** From the first finding to one of its objects, which must be the one that the command line names. */
export async function followFinding(page, leak) {
  const [example, cut] = [leak.steps.at(-1), leak.steps.find((step) => step.cut)];
  await see(page, '.finding h2', leak.holder);
  await see(page, '.finding .path .cut', cut.id);
  await click(page, 'Inspect one');
  await see(page, '.inspector h2', `${example.class} ${example.id}`);
  await see(page, '.inspector .path', cut.id);
}
