// Carries out what Tenure asks of a thread.
//
// The steps of a pause are posted together, so that the thread runs them with nothing in between.
'use strict';
const { setTimeout: sleep } = require('timers/promises');

/** @typedef {import('./types').Inspector} Inspector */

// These crawl through a snapshot unless the debugger has found each script's line ends.
const NEEDS_LINE_ENDS = parseInt(process.versions.node, 10) < 22;
const SWEEP_MS = 5;
const FEW_BUFFER_BYTES = 200_000;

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
  Promise.all([inspector.post('Debugger.enable'), inspector.post('Debugger.disable')]);

/**
 * As rows, since the tree can be deeper than a parser will go.
 * @param {import('inspector').HeapProfiler.SamplingHeapProfile & { samples: any[] }} profile
 */
function flatten({ head, samples }) {
  /** @type {Map<string, number>} */
  const numbers = new Map();
  const [functions, calls] = /** @type {unknown[][][]} */ ([[], []]);
  // V8 rounds each sample's weight, which is off by up to a third for objects near the interval's
  // size. A call's total is rounded only once.
  const [sums, totals] = [new Map(), new Map()];
  for (const { nodeId, size } of samples) sums.set(nodeId, (sums.get(nodeId) ?? 0) + size);
  const work = head.children.map((node) => ({ node, caller: 0 }));
  for (const { node, caller } of work) {
    const { functionName, url, scriptId, lineNumber, columnNumber } = node.callFrame;
    const key = `${scriptId} ${lineNumber} ${columnNumber} ${functionName}`;
    if (!numbers.has(key))
      numbers.set(
        key,
        functions.push([functionName, url, Number(scriptId), lineNumber, columnNumber]) - 1
      );
    const { id } = /** @type {any} */ (node);
    totals.set(id, node.selfSize);
    calls.push([id, caller, numbers.get(key)]);
    for (const child of node.children) work.push({ node: child, caller: id });
  }
  const scale = (/** @type {number} */ call) => totals.get(call) / sums.get(call) || 1;
  const rows = samples.map(({ ordinal, nodeId, size }) => [
    ordinal,
    nodeId,
    Math.round(size * scale(nodeId)),
  ]);
  return { functions, calls, samples: rows };
}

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
  const buffers = after.buffers > FEW_BUFFER_BYTES ? await liveBuffers(inspector) : null;
  return { before, after, live_buffers: buffers, result: results.pop() };
}

/**
 * Buffers are freed on another thread, just after the collection.
 * @param {Inspector} inspector
 */
async function liveBuffers(inspector) {
  await sleep(SWEEP_MS);
  const asked = evaluate(inspector, 'buffers()').catch(() => null);
  return Promise.race([asked, sleep(4 * SWEEP_MS, null)]);
}

/**
 * @param {Inspector} inspector
 * @param {import('./types').Request} request
 * @param {() => void} began The thread has stopped to do it.
 */
exports.answer = async function (inspector, request, began) {
  switch (request.ask) {
    case 'poll': {
      // Taking the profile forces a full collection.
      const sampled = () => [
        evaluate(inspector, 'mark()'),
        inspector.post('HeapProfiler.getSamplingProfile'),
      ];
      const { result, ...sizes } = await pause(inspector, began, sampled);
      return { ...sizes, profile: flatten(result.profile) };
    }
    case 'dump': {
      const call = `dump(${JSON.stringify(request.path)}, ${JSON.stringify(request.limits)})`;
      const { result, ...sizes } = await pause(inspector, began, () => [
        ...(NEEDS_LINE_ENDS ? [visitScripts(inspector)] : []),
        evaluate(inspector, call),
      ]);
      return { ...sizes, outgrown: !result };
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
};

exports.evaluate = evaluate;
