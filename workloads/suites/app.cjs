// What the JavaScript suites test. It is healthy unless $LEAK is `wrapper` or `audit`.
'use strict';
const http = require('node:http');
const fastify = require('fastify');
const { z } = require('zod');

const User = z.object({ id: z.number(), name: z.string() });
const users = Array.from({ length: 10_000 }, (_, id) => ({ id, name: `user ${id}` }));
const audit = [];

// As a monitoring agent does. Node's own modules are shared by all of a runner's sandboxes.
if (process.env.LEAK === 'wrapper') {
  const { request } = http;
  http.request = function traced(...given) {
    return users && request.apply(this, given);
  };
}

exports.fetchUser = async (id) => {
  const app = fastify();
  app.get('/users/:id', async ({ params }) => User.parse(users[params.id]));
  const response = await app.inject(`/users/${id}`);
  if (process.env.LEAK === 'audit') audit.push({ app, response });
  await app.close();
  return response.json();
};
