// Leaks carts for each line that it reads.
const carts = new Map();

class Cart {
  items = new Array(50).fill(0);
}

function fill() {
  for (let i = 0; i < 10000; i++) carts.set(carts.size, new Cart());
  console.log('filled');
}

process.stdin.on('data', fill);
console.log('ready');
