// Each token is a few bytes of Node's buffer pool, and keeps a whole slab of it.
const { setTimeout: pause } = require('node:timers/promises');

const tokens = new Map();

async function main() {
  for (let number = 0; number < 3000; number++) {
    for (let part = 0; part < 3; part++) Buffer.from(`request ${number}`.padEnd(3000));
    tokens.set(number, Buffer.from(`token ${number}`));
    if (number % 10 === 0) await pause(14);
  }
}
main();
