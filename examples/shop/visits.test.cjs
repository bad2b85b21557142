// Each test passes, and leaves its sessions behind.
const assert = require('node:assert');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');

const { visit } = require('./server.cjs');

for (let day = 0; day < 200; day++) {
  test(`the visitors of day ${day} are known by name`, async () => {
    for (let visitor = 0; visitor < 50; visitor++) {
      assert.equal(JSON.parse(visit(`${day}-${visitor}`)).visitor, `${day}-${visitor}`);
    }
    await sleep(20);
  });
}
