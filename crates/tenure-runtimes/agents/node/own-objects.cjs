// Tells the reader of a dump which objects are ours, though Node holds them too.
//
// It leaves out our functions, what only they keep, what is in `claimed`, and the values of our
// variables `relay`, `session`, `profiler` and `timer`. It takes a wrapper for its `original`.
'use strict';
const { MessageChannel, MessagePort } = require('worker_threads');

/** @type {WeakRef<object>[]} */
let claimed = [];

/** @param {object | undefined} object */
exports.claim = function (object) {
  if (object) claimed = [...claimed.filter((earlier) => earlier.deref()), new WeakRef(object)];
};

/** V8 keeps a blank one once Node has made a channel. This tells that we are why. */
exports.channel = Object.create(MessageChannel.prototype);
exports.claim(exports.channel);

/**
 * Claims the ports that Node opens for `make`. It keeps some of them to itself, but listens on all.
 * @template T
 * @param {() => T} make
 */
exports.withPorts = function (make) {
  const { prototype } = MessagePort;
  const [theirs, listen] = [Object.getOwnPropertyDescriptor(prototype, 'on'), prototype.on];
  /** @this {object} @param {unknown[]} all */
  function on(...all) {
    exports.claim(this);
    return Reflect.apply(listen, this, all);
  }
  Reflect.defineProperty(prototype, 'on', { value: on, configurable: true });
  try {
    return make();
  } finally {
    if (theirs) Reflect.defineProperty(prototype, 'on', theirs);
    else Reflect.deleteProperty(prototype, 'on');
  }
};
