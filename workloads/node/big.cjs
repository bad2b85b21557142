// Fills a cache of about as many megabytes as its argument says, and then idles for 300 turns.
// It prints how long each turn took, and at the end its own peak resident size.
'use strict';
const { writeSync } = require('fs');

const ENTRIES_PER_MB = 3300;
const entries = Number(process.argv[2] ?? 300) * ENTRIES_PER_MB;
const cache = new Map();
let [last, idleTurns] = [performance.now(), 0];

const timer = setInterval(() => {
  const now = performance.now();
  // Unbuffered, so that the lines of --trace-gc fall between the right turns.
  writeSync(1, `turn ${(now - last).toFixed(1)} ms\n`);
  last = now;
  if (cache.size < entries) {
    for (let id = cache.size, end = id + 10_000; id < end; id++) {
      cache.set(`user:${id}`, { id, name: `name-${id}`, tags: ['a', 'b'], at: new Date() });
    }
  } else if (++idleTurns === 300) {
    clearInterval(timer);
  }
}, 10);

process.on('exit', () => writeSync(1, `peak ${process.resourceUsage().maxRSS * 1024} bytes\n`));
