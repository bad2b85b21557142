// Plants "hunter2" and "swordfish" wherever a program can put data, and leaks sessions. Usage: secrets.cjs DUMP
"use strict";

const v8 = require("node:v8");

// Built at run time, so that only the script's source has the halves.
/** @param {string} tag */
const secret = (tag) => ["hun", "ter2", tag].join("");
const sourceText = "hunter2InSource";

class Session {
  /** @param {number} id */
  constructor(id) {
    this.token = secret(`token${id}`);
    this.role = ["admini", "strator of everything"].join("");
    this.tags = new Map();
    this.scores = new Array(50).fill(id + 0.5);
    this.recent = [];
    this.recent.push(this);
  }
}

const registry = { sessions: new Map() };
for (let id = 0; id < 10000; id++) registry.sessions.set(secret(`id${id}`), new Session(id));

const long = secret("long").repeat(400);
const weakKey = { [secret("weakKeyField")]: {} };
const dictionary = Object.create(null);
for (let id = 0; id < 200; id++) dictionary[secret(`entry${id}`)] = { id };
const instance = new Session(0);
Object.assign(instance, { [secret("expando")]: {} });
const word = ["sword", "fishBoth"].join("");
const symbol = Symbol(secret("symbol"));

Object.assign(globalThis, {
  registry,
  planted: {
    sourceText,
    // Plain words, which only the code tells from names.
    words: [{ [["sword", "fish"].join("")]: {} }, { "swordfish@literal": {} }, { [word]: {} }, word],
    values: [secret("é"), secret("€"), long, long.slice(5, 900), secret("a long left half") + long],
    keys: [{ [secret("key")]: {} }, { [secret("€key")]: {} }, { [long]: {} }, dictionary, instance],
    shapes: Array.from({ length: 500 }, () => ({ [secret("shared")]: {}, plain: {} })),
    accessor: Object.defineProperty({}, secret("getter"), { get: () => 1 }),
    bySymbol: { [symbol]: {} },
    byNumber: { 918273645: {} },
    weak: new WeakMap([[weakKey, secret("weakValue")], [/hunter2weak/, symbol]]),
    weakKey,
    set: new Set([secret("member")]),
    pattern: new RegExp(secret("pattern")),
    error: new Error(secret("message")),
    method: { [secret("method")]: () => 1 },
    bound: secret.bind(null, secret("argument")),
    numbers: [9182736.45, 918273645918273645n],
    buffer: Buffer.from(secret("buffer")),
  },
  [secret("global")]: {},
});
v8.writeHeapSnapshot(process.argv[2]);
