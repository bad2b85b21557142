// Snapshots a page with a detached DOM tree.
//   node chromium-page.mjs OUT
import { close, evaluate, snapshot } from './chromium.mjs';

function page() {
  class Key {}
  class Value {}
  const list = document.createElement('ul');
  for (let i = 0; i < 100; i++) list.append(Object.assign(document.createElement('li'), { id: `row${i}` }));
  const key = new Key();
  const strings = ['Q1 a\ud800b', 'Q2 a\udc00b', 'Q3 \u{1f600}', 'Q4 \u00e9\u4e2d', 'Q5 a\0b', `Q7 ${'x'.repeat(5000)}`];
  globalThis.roomy = Array.from({ length: 100 }, () => Object.assign(new Array(10000), [key]));
  globalThis.bare = Array.from({ length: 100 }, () => []);
  globalThis.cases = { list, key, weakMap: new WeakMap([[key, new Value()]]), strings: JSON.parse(JSON.stringify(strings)) };
}
await evaluate(`(${page})()`);
await snapshot(process.argv[2]);
close();
