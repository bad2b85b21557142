// Each test passes, and leaves its sessions behind.
const assert = require('node:assert');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');

const { visit } = require('./server.cjs');

for (let day = 0; day < 25; day++) {
  test(`the visitors of day ${day} are known by name`, async () => {
    for (let visitor = 0; visitor < 400; visitor++) {
      assert.equal(JSON.parse(visit(`${day}-${visitor}`)).visitor, `${day}-${visitor}`);
      if (visitor % 50 === 0) await sleep(20);
    }
  });
}
