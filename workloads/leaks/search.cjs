// Answers queries from a large index that is built once, and remembers every query to suggest it again.
const { setTimeout: pause } = require('node:timers/promises');

const index = Array.from({ length: 40000 }, (_, page) => ({ page, weights: new Array(80).fill(page / 3) }));
const suggestions = new Map();

/** @param {number} number */
function answer(number) {
  const hits = Array.from({ length: 60 }, (_, i) => index[(number * 31 + i) % index.length].weights[i]);
  suggestions.set(`query ${number}`, { hits, asked: Date.now() });
  return hits.length;
}

async function main() {
  let hits = 0;
  for (let round = 0; round < 100; round++) {
    for (let i = 0; i < 100; i++) hits += answer(round * 100 + i);
    await pause(25);
  }
  console.log(hits);
  process.exit(0);
}
main();
