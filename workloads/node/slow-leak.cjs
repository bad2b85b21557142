// A service with a bounded cache, which also keeps a receipt for one request in twenty.
const http = require('node:http');

const [cache, receipts] = [new Map(), []];

class Receipt {
  constructor(url) {
    this.lines = Array.from({ length: 20 }, (_, i) => `${url} ${i}`);
  }
}

let requests = 0;
const server = http.createServer(({ url }, response) => {
  cache.set(url, JSON.stringify({ url, prices: new Array(200).fill(requests) }));
  if (cache.size > 5000) cache.delete(cache.keys().next().value);
  if (++requests % 20 === 0) receipts.push(new Receipt(url));
  response.end(cache.get(url));
});
server.listen(process.env.PORT, '127.0.0.1');
process.on('SIGTERM', () => process.exit(0));
