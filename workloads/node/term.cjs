// Keeps a heap of about 100 MB, and says when its handler for SIGTERM runs.
'use strict';
const cache = new Map();
for (let id = 0; id < 330_000; id++) {
  cache.set(`user:${id}`, { id, name: `name-${id}`, tags: ['a', 'b'], at: new Date() });
}
process.on('SIGTERM', () => {
  console.log('flushed', cache.size);
  process.exit(0);
});
console.log('up');
setInterval(() => {}, 1000);
