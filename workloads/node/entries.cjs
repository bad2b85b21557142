// Fills one of each collection, and writes a snapshot and what their own iterators give.
// Usage: entries.cjs SNAPSHOT LISTING
const fs = require('node:fs');
const v8 = require('node:v8');

class Registry extends Map {}
class Shop {
  static carts = new Map([['ada', { note: 'for ada' }]]);
}

const keys = Array.from({ length: 300 }, (_, n) => ['ключ', n].join(''));

function filled(collection, add) {
  keys.forEach(add.bind(collection));
  keys.filter((_, n) => n % 5 === 0).forEach((key) => collection.delete(key));
  return collection;
}

function set(key, n) {
  this.set(key, [`v${n}`, n, null][n % 3]);
}

const all = {
  map: filled(new Map(), set).set(7, 'of seven').set(keys[0], 'again'),
  subclass: filled(new Registry(), set),
  set: filled(new Set(), Set.prototype.add),
  array: ['a', 1, null, true, undefined, 'z'],
  small: new Map([['a', 'b']]),
  empty: new Map(),
  none: [],
};
globalThis.shop = { all, open: () => Shop, byId: { 'a.b': 'dotted', 12: 'twelve' } };
globalThis.shop.weak = new WeakMap([[all, 'of all']]);

// A snapshot has no small integers, and no other primitive but strings in a table.
const spell = (value, isInArray) =>
  typeof value === 'string' ? `"${value}"` : isInArray && typeof value !== 'number' ? String(value) : '?';
const lines = Object.entries(all).flatMap(([name, one]) => [
  `= ${name}`,
  ...[...one].map((entry, index) =>
    one instanceof Map ? entry.map((it) => spell(it)).join('\t') : `${index}\t${spell(entry, Array.isArray(one))}`
  ),
]);
fs.writeFileSync(process.argv[3], lines.join('\n'));
v8.writeHeapSnapshot(process.argv[2]);
