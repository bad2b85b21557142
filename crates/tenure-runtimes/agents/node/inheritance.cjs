// Gets the preload into children and workers that are given options or an environment of their own.
// They see only their own: the preload takes ours out again.
'use strict';
const fs = require('fs');
const path = require('path');
const threads = require('worker_threads');

const PRELOAD = path.join(__dirname, 'preload.cjs');
const VARIABLE = 'NODE_OPTIONS=';
const PERMISSION = /^--(permission|experimental-permission|experimental-policy)(=|$)/;
const NAMES_NODE = /\b(node|nodejs|npm|npx|pnpm|yarn)\b|node_modules|\.(sh|[cm]?[jt]s)\b/;

/** @typedef {import('./types').Settings} Settings */

/**
 * Node's own options, and perhaps a few of the script's.
 * @param {string[]} words
 */
function flagsOf(words) {
  const end = words.findIndex((word, at) => at > 0 && word[0] !== '-' && words[at - 1][0] !== '-');
  return end < 0 ? words : words.slice(0, end);
}

/**
 * What `NODE_OPTIONS` should be.
 * @param {Settings} settings
 * @param {string | undefined} theirs
 * @param {string[]} flags
 */
function amended({ options, addedOptions, socket }, theirs, flags) {
  // Under the permission model, Node may end rather than read the preload.
  if ([...flags, ...(theirs ?? '').split(' ')].some((flag) => PERMISSION.test(flag)))
    return theirs?.replace(options, '');
  if (theirs?.includes(PRELOAD) || flags.includes(PRELOAD) || !fs.existsSync(socket)) return theirs;
  if (theirs !== undefined) return `${addedOptions} ${theirs}`;
  // Ours would hide any that the file has.
  return flags.some((flag) => flag.startsWith('--env-file')) ? undefined : addedOptions;
}

/**
 * Any other program is left with exactly the environment that it was given.
 * @param {import('./types').Spawn} spawn
 */
function mayStartNode({ file, args, cwd, envPairs }) {
  if (file === process.execPath || NAMES_NODE.test([file, ...args].join(' '))) return true;
  const folders = envPairs.find((pair) => pair.startsWith('PATH='))?.slice(5) ?? '';
  const found = (file.includes('/') ? [''] : folders.split(':'))
    .map((folder) => path.resolve(cwd ?? '', folder, file))
    .find((candidate) => fs.existsSync(candidate));
  if (!found || !fs.statSync(found).isFile()) return false;
  const [head, descriptor] = [Buffer.alloc(2), fs.openSync(found, 'r')];
  fs.readSync(descriptor, head, 0, head.length, 0);
  fs.closeSync(descriptor);
  return head.toString() === '#!';
}

/**
 * @param {Settings} settings
 * @param {import('./types').Spawn} spawn
 */
function amendChild(settings, spawn) {
  const theirs = spawn.envPairs.find((pair) => pair.startsWith(VARIABLE))?.slice(VARIABLE.length);
  const ours = amended(settings, theirs, flagsOf(spawn.args));
  // Another user may not be able to read the preload.
  const isOtherUser = (spawn.uid ?? process.getuid?.()) !== process.getuid?.();
  if (ours === theirs || isOtherUser || !mayStartNode(spawn)) return;
  const others = spawn.envPairs.filter((pair) => !pair.startsWith(VARIABLE));
  spawn.envPairs = [...others, VARIABLE + ours];
}

/**
 * A worker with neither `env` nor `execArgv` has its parent's options.
 * @param {Settings} settings
 * @param {threads.WorkerOptions} options
 */
function amendWorker(settings, options) {
  const { env, execArgv } = options;
  const own = typeof env === 'object' && env !== null ? env : undefined;
  if (!own && !execArgv) return options;
  const theirs = (own ?? process.env).NODE_OPTIONS;
  const ours = amended({ ...settings, addedOptions: `-r ${PRELOAD}` }, theirs, execArgv ?? []);
  if (ours === theirs) return options;
  const changes =
    env === threads.SHARE_ENV
      ? { execArgv: ['-r', PRELOAD, ...(execArgv ?? [])] }
      : { env: { ...(own ?? process.env), NODE_OPTIONS: ours } };
  return Object.setPrototypeOf(changes, options);
}

/** @param {Settings} settings */
exports.make = (settings) => ({
  socket: settings.socket,
  amendChild: amendChild.bind(null, settings),
  amendWorker: amendWorker.bind(null, settings),
});

/**
 * Takes out what its parent, or the launcher, added for this thread.
 * @param {Settings} settings
 */
exports.hide = function ({ addedOptions }) {
  if (process.execArgv[1] === PRELOAD) process.execArgv.splice(0, 2);
  const options = process.env.NODE_OPTIONS;
  const added = [addedOptions, `-r ${PRELOAD}`].find((ours) =>
    `${options} `.startsWith(`${ours} `)
  );
  if (added === undefined) return;
  if (options === added) delete process.env.NODE_OPTIONS;
  else process.env.NODE_OPTIONS = options?.slice(added.length + 1);
};
