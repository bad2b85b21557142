// What the relay and a forked child both know of V8's heap profiler.
'use strict';

/** These versions crawl through a snapshot unless the debugger has found each script's line ends. */
exports.NEEDS_LINE_ENDS = parseInt(process.versions.node, 10) < 22;
/** Up to this, it is not worth finding out which buffers a collection has freed. */
exports.FEW_BUFFER_BYTES = 200_000;

/**
 * As rows, since the tree can be deeper than a parser will go.
 * @param {import('inspector').HeapProfiler.SamplingHeapProfile & { samples: any[] }} profile
 */
exports.flatten = function ({ head, samples }) {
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
};
