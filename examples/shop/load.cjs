// Sends the shop 6,000 visitors, over about six seconds.
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

/** @param {string} path */
function get(path) {
  return new Promise((resolve, reject) => {
    const address = { host: '127.0.0.1', port: process.env.PORT ?? 3000, path };
    http.get(address, (response) => response.resume().on('end', resolve)).on('error', reject);
  });
}

async function main() {
  // The shop may still be starting.
  while (await get('/').then(() => false, Boolean)) await sleep(100);
  for (let visitor = 0; visitor < 6000; visitor++) {
    await get(`/${process.pid}-${visitor}`);
    if (visitor % 10 === 0) await sleep(8);
  }
}

main();
