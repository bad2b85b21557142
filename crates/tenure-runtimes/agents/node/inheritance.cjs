// Gets the preload into children and workers, whatever options and environment they are given.
// They see only their own: the preload takes ours out again.
'use strict';
const fs = require('fs');
const path = require('path');
const threads = require('worker_threads');

const PRELOAD = path.join(__dirname, 'preload.cjs');
const LAUNCHER = path.join(__dirname, 'libtenure-launcher.so');
const PERMISSION = /^--(permission(-audit)?|experimental-permission|experimental-policy)(=|$)/;
const OPTIONS_FILE = /^--(env-file(-if-exists)?|(experimental-)?(default-)?config-file)(=|$)/;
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
 * Under the permission model, Node may end rather than read the preload.
 * @param {string | undefined} options
 * @param {string[]} flags
 */
const isGuarded = (options, flags) =>
  [...flags, ...(options ?? '').split(' ')].some((flag) => PERMISSION.test(flag));

/** @param {string | undefined} text The folder may be named through a symbolic link. */
const hasPreload = (text) => text?.includes(`${path.basename(__dirname)}/preload.cjs`);

/**
 * @param {string} ours
 * @param {string | undefined} theirs
 */
const joined = (ours, theirs) => (theirs === undefined ? ours : `${ours} ${theirs}`);

/**
 * @param {string} ours
 * @param {string | undefined} options
 */
function without(ours, options) {
  if (options === ours) return undefined;
  return options?.replace(options.startsWith(`${ours} `) ? `${ours} ` : ours, '');
}

/** @param {string | undefined} libraries As in `LD_PRELOAD`. */
const hasLauncher = (libraries) => libraries?.includes(path.basename(LAUNCHER));

/**
 * Any other program that is given an environment of its own is left with exactly that.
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
function amendChild({ options, addedOptions, socket }, spawn) {
  /** @param {string} name */
  const get = (name) =>
    spawn.envPairs.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
  /** @param {string} name @param {string | undefined} value */
  function set(name, value) {
    spawn.envPairs = spawn.envPairs.filter((pair) => !pair.startsWith(`${name}=`));
    if (value !== undefined) spawn.envPairs.push(`${name}=${value}`);
  }
  const theirs = without(addedOptions, without(options, get('NODE_OPTIONS')));
  if (isGuarded(theirs, flagsOf(spawn.args))) return set('NODE_OPTIONS', theirs);
  // Another user may not be able to read the preload.
  const isOtherUser = (spawn.uid ?? process.getuid?.()) !== process.getuid?.();
  const isInherited = get('TENURE_NODE_OPTIONS') !== undefined;
  if (isOtherUser || !fs.existsSync(socket) || !(isInherited || mayStartNode(spawn))) return;

  // Ours would hide those in the file. The launcher has another way in.
  const readsFile = theirs === undefined && spawn.args.some((word) => OPTIONS_FILE.test(word));
  set('NODE_OPTIONS', readsFile ? undefined : joined(addedOptions, theirs));
  if (isInherited || hasLauncher(get('LD_PRELOAD')) || !fs.existsSync(LAUNCHER)) return;
  set('LD_PRELOAD', [get('LD_PRELOAD'), LAUNCHER].filter((part) => part !== undefined).join(':'));
  set('TENURE_NODE_ADDED', addedOptions);
}

/**
 * A worker with neither `env` nor `execArgv` has its parent's options.
 * @param {Settings} settings
 * @param {threads.WorkerOptions} options
 */
function amendWorker({ address }, options) {
  const { env, execArgv } = options;
  const own = typeof env === 'object' && env !== null ? env : undefined;
  if (!own && !execArgv) return options;
  const theirs = (own ?? process.env).NODE_OPTIONS;
  if (isGuarded(theirs, execArgv ?? []) || hasPreload(theirs) || !fs.existsSync(address))
    return options;
  const changes =
    env === threads.SHARE_ENV
      ? { execArgv: ['-r', PRELOAD, ...(execArgv ?? [])] }
      : { env: { ...(own ?? process.env), NODE_OPTIONS: joined(`-r ${PRELOAD}`, theirs) } };
  return Object.setPrototypeOf(changes, options);
}

/** @param {Settings} settings */
exports.make = (settings) => ({
  socket: settings.socket,
  amendChild: amendChild.bind(null, settings),
  amendWorker: amendWorker.bind(null, settings),
});

/**
 * @param {string} name
 * @param {string | undefined} value
 */
function setVariable(name, value) {
  if (value === undefined) delete process.env[name];
  else process.env[name] = value;
}

/**
 * Takes out what Tenure, its parent or the launcher added for this thread.
 * @param {Settings} settings
 */
exports.hide = function ({ options, addedOptions, dumpAtLimit }) {
  const { env, execArgv } = process;
  for (let at; (at = execArgv.findIndex(hasPreload)) >= 0;) {
    const first = execArgv[at].startsWith('-') ? at : at - 1;
    const hasFolder = dumpAtLimit && execArgv[at + 1]?.startsWith('--diagnostic-dir=');
    execArgv.splice(first, at - first + (hasFolder ? 2 : 1));
  }
  // An addon can start a child that we do not see. With no launcher, that needs what was inherited.
  const spellings = [
    addedOptions,
    `-r ${PRELOAD}`,
    ...(hasLauncher(env.LD_PRELOAD) ? [options] : []),
  ];
  const theirs = spellings.reduce((rest, ours) => without(ours, rest), env.NODE_OPTIONS);
  if (theirs !== env.NODE_OPTIONS) setVariable('NODE_OPTIONS', theirs);
  if (env.TENURE_NODE_ADDED === undefined || env.TENURE_NODE_OPTIONS !== undefined) return;
  delete env.TENURE_NODE_ADDED;
  const libraries = env.LD_PRELOAD?.split(':').filter((library) => !hasLauncher(library));
  setVariable('LD_PRELOAD', libraries?.length ? libraries.join(':') : undefined);
};
