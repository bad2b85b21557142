// A shop that opens a session for each visitor, and never closes one.
const http = require('node:http');

const sessions = new Map();

class Session {
  /** @param {string} visitor */
  constructor(visitor) {
    this.visitor = visitor;
    this.viewsByPage = new Array(300).fill(0);
  }
}

/** @param {string} visitor */
function visit(visitor) {
  if (!sessions.has(visitor)) sessions.set(visitor, new Session(visitor));
  return JSON.stringify(sessions.get(visitor));
}

const server = http.createServer((request, response) => response.end(visit(request.url ?? '')));
if (require.main === module) server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1');

module.exports = { visit };
