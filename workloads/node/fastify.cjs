// A healthy service on $PORT, with a full cache of 50 MB, logs, metrics and a session for each request.
'use strict';
const { randomBytes, randomUUID } = require('crypto');
const { EventEmitter } = require('events');
const fastify = require('fastify');
const { LRUCache } = require('lru-cache');
const pino = require('pino');
const metrics = require('prom-client');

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
  latency.labels(request.routeOptions.url, `${reply.statusCode}`).observe(reply.elapsedTime / 1000);
});

app.get('/products/:id', async ({ id, headers, params }) => {
  const token = randomBytes(450).toString('hex');
  const session = { id, token, headers: { ...headers }, createdAt: new Date(), beta: false };
  const onChange = (/** @type {boolean} */ beta) => (session.beta = beta);
  sessions.set(id, session);
  flags.on('change', onChange);
  const found = product(Number(params.id));
  flags.off('change', onChange);
  sessions.delete(id);
  return found;
});

for (let id = 0; id < PRODUCTS; id++) product(id);
app.listen({ host: '127.0.0.1', port: Number(process.env.PORT) });
process.once('SIGTERM', () => app.close().then(() => process.exit(0)));
