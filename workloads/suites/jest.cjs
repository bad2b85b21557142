/* global test, expect */
const { fetchUser } = require('../app.cjs');

for (let id = 0; id < Number(process.env.TESTS); id++) {
  test(`user ${id}`, async () => expect((await fetchUser(id)).id).toBe(id));
}
