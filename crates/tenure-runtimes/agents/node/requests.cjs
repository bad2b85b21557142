// Carries out what Tenure asks of a thread.
//
// The steps of a pause are posted together, so that the thread runs them with nothing in between.
'use strict';
const { setTimeout: sleep } = require('timers/promises');
const { FEW_BUFFER_BYTES, NEEDS_LINE_ENDS, flatten } = require('./profile.cjs');

/** @typedef {import('./types').Inspector} Inspector */

const SWEEP_MS = 5;

/**
 * @param {Inspector} inspector
 * @param {string} call
 */
async function evaluate(inspector, call) {
  const expression = `this["(tenure)"].${call}`;
  const { result, exceptionDetails } = await inspector.post('Runtime.evaluate', {
    expression,
    silent: true,
  });
  if (exceptionDetails) throw new Error(`${result.description}`.split('\n')[0]);
  return result.value;
}

/** @param {Inspector} inspector */
const sense = async (inspector) => JSON.parse(await evaluate(inspector, 'sense()'));

/** @param {Inspector} inspector */
const visitScripts = (inspector) =>
  Promise.all([
    evaluate(inspector, 'protectCoverage()'),
    inspector.post('Debugger.enable'),
    inspector.post('Debugger.disable'),
  ]);

/**
 * @param {Inspector} inspector
 * @param {() => void} began
 * @param {() => Promise<any>[]} steps
 */
async function pause(inspector, began, steps) {
  const first = sense(inspector).then((sizes) => (began(), sizes));
  const [before, results, after] = await Promise.all([
    first,
    Promise.all(steps()),
    sense(inspector),
  ]);
  return { before, after, result: results.pop() };
}

/**
 * Buffers are freed on another thread, just after the collection.
 * @type {(...all: Parameters<typeof pause>) => Promise<Awaited<ReturnType<typeof pause>> & { live_buffers?: number }>}
 */
async function collect(inspector, began, steps) {
  const done = await pause(inspector, began, steps);
  if (done.after.buffers <= FEW_BUFFER_BYTES) return done;
  await sleep(SWEEP_MS);
  const asked = evaluate(inspector, 'buffers()').catch(() => null);
  return { ...done, live_buffers: await Promise.race([asked, sleep(4 * SWEEP_MS, null)]) };
}

/**
 * @param {Inspector} inspector
 * @param {import('./types').Request} request
 * @param {() => void} began The thread has stopped to do it.
 */
async function carryOut(inspector, request, began) {
  switch (request.ask) {
    case 'poll': {
      // Taking the profile forces a full collection.
      const sampled = () => [
        evaluate(inspector, 'mark()'),
        inspector.post('HeapProfiler.getSamplingProfile'),
      ];
      const { result, ...sizes } = await collect(inspector, began, sampled);
      return { ...sizes, profile: flatten(result.profile) };
    }
    case 'dump': {
      const call = `dump(${JSON.stringify(request.path)}, ${request.max_heap})`;
      const { result, ...sizes } = await collect(inspector, began, () => [
        ...(NEEDS_LINE_ENDS ? [visitScripts(inspector)] : []),
        evaluate(inspector, call),
      ]);
      return { ...sizes, outgrown: !result };
    }
    case 'fork': {
      const forked = () => [
        evaluate(inspector, 'mark()'),
        evaluate(inspector, `fork(${JSON.stringify(request)})`),
      ];
      const { result, ...sizes } = await pause(inspector, began, forked);
      return { ...sizes, was_quiet: result };
    }
    case 'maps': {
      /** @type {Record<string, string>} */
      const maps = {};
      inspector.onEvent = (method, { scriptId, sourceMapURL }) => {
        if (method === 'Debugger.scriptParsed' && request.scripts.includes(scriptId))
          maps[scriptId] = sourceMapURL ?? '';
      };
      const { before, after } = await pause(inspector, began, () => [visitScripts(inspector)]);
      inspector.onEvent = () => {};
      return { before, after, maps };
    }
    default:
      return { before: await sense(inspector) };
  }
}

/** @param {Parameters<typeof carryOut>} all */
exports.answer = async (...all) => ({
  ...(await carryOut(...all)),
  relay: process.memoryUsage().heapTotal,
});

exports.evaluate = evaluate;
