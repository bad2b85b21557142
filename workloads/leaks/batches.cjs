// Gathers rows into batches, and lets each batch go once it is written.
const { setTimeout: pause } = require('node:timers/promises');

let batch = [];
let written = 0;

async function main() {
  for (let round = 0; round < 100; round++) {
    for (let i = 0; i < 1000; i++) batch.push({ round, cells: new Array(50).fill(i / 3) });
    if (round % 17 === 16) {
      written += batch.length;
      batch = [];
    }
    await pause(25);
  }
  console.log(written);
  process.exit(0);
}
main();
