// node two.cjs list|map SECOND [TICKS [DUMP]]: a known leak beside a steady structure.
// SECOND adds a leak of a twelfth its size: a new `class` or the `same` one under another holder,
// or a new `entry` in the known collection. With DUMP, the program dumps its heap twice.
const v8 = require('node:v8');

const [collection, second, ticks = 300, dump] = process.argv.slice(2);
class Known {
  constructor() {
    this.rows = new Array(100).fill(0);
  }
}
class Fresh {
  constructor() {
    this.rows = new Array(100).fill(0);
  }
}
const table = Array.from({ length: 2000 }, () => new Known());
const known = collection === 'map' ? new Map() : [];
const fresh = [];
let [serial, tick] = [0, 0];

function keep(object) {
  if (collection === 'map') known.set(`key-of-entry-${serial++}`, object);
  else known.push(object);
}

const timer = setInterval(() => {
  for (let count = 0; count < 100; count++) keep(new Known());
  for (let count = 0; count < 8; count++) {
    if (second === 'entry') keep(new Fresh());
    else if (second !== 'none') fresh.push(second === 'same' ? new Known() : new Fresh());
  }
  tick += Math.sign(table.length);
  if (dump && tick % (ticks / 2) === 0) v8.writeHeapSnapshot(`${dump}-${tick / (ticks / 2)}`);
  if (tick >= ticks) clearInterval(timer);
}, 10);
