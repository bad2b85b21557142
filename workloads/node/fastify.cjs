// A service on $PORT, with a full cache of 50 MB, logs, metrics and a session for each request.
// It is healthy unless $LEAK has some of `session`, `listener` and `prom`.
'use strict';
const { randomBytes, randomUUID } = require('crypto');
const { EventEmitter } = require('events');
const fastify = require('fastify');
const { LRUCache } = require('lru-cache');
const pino = require('pino');
const metrics = require('prom-client');

const leaks = process.env.LEAK ?? '';
const PRODUCTS = 40_000;
const catalog = new LRUCache({ max: PRODUCTS });
const sessions = new Map();
const flags = new EventEmitter().setMaxListeners(0);

/** @param {number} id */
function product(id) {
  let found = catalog.get(id);
  if (!found) {
    const description = Buffer.alloc(1000, `product ${id} `).toString('latin1');
    const tags = [`a${id % 50}`, `b${id % 7}`];
    found = { id, name: `Product ${id}`, description, tags, price: id * 0.37 };
    catalog.set(id, found);
  }
  return found;
}

metrics.collectDefaultMetrics();
const latency = new metrics.Histogram({
  name: 'http_seconds',
  help: 'latency',
  labelNames: ['route', 'status'],
});
const app = fastify({
  loggerInstance: pino(pino.destination('/dev/null')),
  genReqId: () => randomUUID(),
});

app.addHook('onResponse', async (request, reply) => {
  const route = leaks.includes('prom') ? request.url : request.routeOptions.url;
  latency.labels(route, `${reply.statusCode}`).observe(reply.elapsedTime / 1000);
});

/** @param {string} id @param {object} headers */
function openSession(id, headers) {
  const token = randomBytes(450).toString('hex');
  sessions.set(id, { id, token, headers: { ...headers }, createdAt: new Date() });
}

/** @param {string} id @param {string} url */
function watchFlags(id, url) {
  const state = { id, url, beta: false };
  const onChange = (/** @type {boolean} */ beta) => (state.beta = beta);
  flags.on('change', onChange);
  return () => flags.off('change', onChange);
}

app.get('/products/:id', async ({ id, url, headers, params }) => {
  openSession(id, headers);
  const stop = watchFlags(id, url);
  const found = product(Number(params.id));
  if (!leaks.includes('listener')) stop();
  if (!leaks.includes('session')) sessions.delete(id);
  return found;
});

for (let id = 0; id < PRODUCTS; id++) product(id);
app.listen({ host: '127.0.0.1', port: Number(process.env.PORT) });
process.once('SIGTERM', () => app.close().then(() => process.exit(0)));
