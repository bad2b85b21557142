import { expect, test } from 'vitest';
import { fetchUser } from '../app.cjs';

for (let id = 0; id < Number(process.env.TESTS); id++) {
  test(`user ${id}`, async () => expect((await fetchUser(id)).id).toBe(id));
}
