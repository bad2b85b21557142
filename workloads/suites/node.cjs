const assert = require('node:assert');
const test = require('node:test');
const { fetchUser } = require('../app.cjs');

for (let id = 0; id < Number(process.env.TESTS); id++) {
  test(`user ${id}`, async () => assert.equal((await fetchUser(id)).id, id));
}
