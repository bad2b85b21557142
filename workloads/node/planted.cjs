// Plants the lines of secrets.txt as values, keys, names and characters, and leaks sessions and
// the entries under a secret key. Usage: planted.cjs [DUMP]
"use strict";

const { EventEmitter } = require("node:events");
const fs = require("node:fs");
const v8 = require("node:v8");
const vm = require("node:vm");

// A stack trace would keep the bytecode of the top level alive.
Error.stackTraceLimit = 0;

const secrets = fs.readFileSync("secrets.txt", "utf8").trim().split("\n");
const [word, other] = secrets;
const letters = [..."abcdefghijklmnopqrstuvwxyz"];

/** Each list is a table of values, and then those that spell the first secret. */
class Spelt {
  characters = [...letters, ...word];
  flags = [false, true, ...[...word].map((letter) => letter > "m")];
  joined = [...letters, ...word].reduce((text, letter) => text + letter, "--------------------");
}

/** @param {string} secret */
function plantAsKeys(secret) {
  const parsed = JSON.parse(JSON.stringify(Array(50).fill({ id: 1, acl: { [secret]: secret } })));
  // Fills an inline cache with the key.
  for (let round = 0; round < 100; round++) for (const row of parsed) row.id += row.acl[secret].length;
  const symbol = Symbol(secret);
  return [
    parsed,
    new Map([[secret, secret]]),
    new WeakMap([[parsed, secret]]),
    new EventEmitter().on(secret, () => {}),
    { [symbol]: {}, [Symbol.for(secret)]: {} },
    Object.defineProperty({}, secret, { get: () => 1 }),
    new Error(secret),
  ];
}

/** @param {string} secret */
function plantAsNames(secret) {
  const Renamed = Object.defineProperty(class {}, "name", { value: secret });
  const computed = { [secret]: class {} };
  const name = secret.replace(/\W/g, "_");
  const source = `(function _${name}(__${name}) { return [{ ${name}_: {} }, () => __${name}] })`;
  const compiled = [
    eval(`${source}//# sourceURL=${secret}`),
    new Function(`return ${source}`)(),
    vm.runInThisContext(source, { filename: `/tenants/${secret}/index.js` }),
  ];
  return [
    new Renamed(),
    new computed[secret](),
    { [Symbol.toStringTag]: secret, [secret]: () => 1 },
    new RegExp(`(?<_${name}>a)`).exec("a"),
    vm.createContext({}, { name: secret, origin: `https://${secret}` }),
    compiled,
    compiled.map((one) => one({})),
    import(`data:text/javascript,export const _${name} = ${source}`),
  ];
}

class Session {
  /** @param {string} token */
  constructor(token) {
    this.token = token;
    this[word] = new Array(40).fill(0.5);
  }
}

// Only this code names `sessions`. It runs once, and is beyond what a snapshot keeps of a script.
const registry = { sessions: new Map() };
/** @type {Record<string, object[]>} */
const byUser = { [other]: [] };
const planted = [new Spelt(), secrets.map(plantAsKeys), secrets.slice(1, 4).map(plantAsNames)];
Object.assign(globalThis, { registry, byUser, planted, [word]: {} });

let rounds = 0;
const timer = setInterval(() => {
  const [held] = Object.values(registry);
  for (let id = 0; id < 250; id++) {
    const token = `${secrets[id % secrets.length]}-${held.size + 1000}`;
    held.set(token, new Session(token));
    byUser[other].push({ [word]: new Array(20).fill(0.5) });
  }
  if (++rounds < 20) return;
  clearInterval(timer);
  for (let collections = 0; collections < 3; collections++) globalThis.gc?.();
  if (process.argv[2]) v8.writeHeapSnapshot(process.argv[2]);
}, 1);
