// Drives `tenure mcp` with the official client, from a finding to its object, and prints the answers.
// Usage: node client.mjs TENURE SOURCE

import { createRequire } from 'node:module';

const require = createRequire(`${process.env.TENURE_TOOLS}/mcp/`);
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');

const [command, source] = process.argv.slice(2);
const client = new Client({ name: 'test', version: '1' });
await client.connect(new StdioClientTransport({ command, args: ['mcp', source] }));

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

const { tools } = await client.listTools();
const leaks = await call('leaks', {});
const { sources } = await call('sources', {});
const dump = sources.find((one) => one.source.includes('-exit.')).source;
const { id } = leaks.leaks[0].steps.at(-1);
const inspect = await call('inspect', { source: dump, id });
const query = await call('query', { source: dump, sql: `SELECT id, class FROM objects WHERE id = ${id}` });
const path = await call('path', { source: dump, id: query.rows[0][0] });
await client.close();
console.log(JSON.stringify({ tools, leaks, inspect, query, path }));
