#!/usr/bin/env node
// Prints what Chrome DevTools' own heap snapshot engine computes for a file, as JSON.
//   node oracle.mjs [--nodes] [--threads] FILE
// --nodes    adds one row per node, in file order
// --threads  runs the dominator half in a worker thread, as DevTools does (for timing)
// The engine is bundled on first use from the npm packages in $TENURE_TOOLS/devtools.
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { MessageChannel, Worker, isMainThread, workerData } from 'node:worker_threads';

const self = fileURLToPath(import.meta.url);
const modules = path.join(process.env.TENURE_TOOLS, 'devtools', 'node_modules');
const frontend = path.join(modules, 'chrome-devtools-frontend');
const { version } = JSON.parse(fs.readFileSync(path.join(frontend, 'package.json'), 'utf8'));
const bundle = path.join(modules, '.cache', `engine-${version}.mjs`);

async function loadEngine() {
  if (!fs.existsSync(bundle)) {
    // The engine imports a few barrel files that drag in the browser UI. Narrow each to what it uses.
    const narrowed = {
      'i18n.js': 'export const i18n = { serializeUIString: (text) => text };',
      'heap_snapshot.js': 'export * as HeapSnapshotModel from "./models/heap_snapshot/HeapSnapshotModel.ts";',
      'text_utils.js': 'export * as TextUtils from "./core/text_utils/TextUtils.ts";',
      'common.js': 'export {};',
    };
    const resolveDir = path.join(frontend, 'front_end');
    const { build } = createRequire(import.meta.url)(path.join(modules, 'esbuild'));
    const built = await build({
      stdin: {
        resolveDir,
        contents: `
          export { HeapSnapshotLoader } from './entrypoints/heap_snapshot_worker/HeapSnapshotLoader.ts';
          export { SecondaryInitManager } from './entrypoints/heap_snapshot_worker/HeapSnapshot.ts';`,
      },
      bundle: true, format: 'esm', platform: 'node', target: 'node20', write: false, logLevel: 'error',
      tsconfigRaw: { compilerOptions: { useDefineForClassFields: false } },
      plugins: [{
        name: 'narrow',
        setup(b) {
          b.onResolve({ filter: /\/(i18n|heap_snapshot|text_utils|common)\.js$/ }, (a) => ({ path: path.basename(a.path), namespace: 'narrow' }));
          b.onLoad({ filter: /./, namespace: 'narrow' }, (a) => ({ contents: narrowed[a.path], resolveDir }));
        },
      }],
    });
    fs.mkdirSync(path.dirname(bundle), { recursive: true });
    fs.writeFileSync(`${bundle}.${process.pid}`, built.outputFiles[0].contents);
    fs.renameSync(`${bundle}.${process.pid}`, bundle);
  }
  return import(pathToFileURL(bundle));
}

async function emit(text) {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

async function main() {
  const { values: opt, positionals } = parseArgs({
    allowPositionals: true,
    options: { nodes: { type: 'boolean' }, threads: { type: 'boolean' } },
  });
  if (positionals.length !== 1) throw new Error('usage: oracle.mjs [--nodes] [--threads] FILE');
  for (const level of ['log', 'info', 'warn']) console[level] = console.error; // stdout is for the JSON

  const engine = await loadEngine();
  const { port1, port2 } = new MessageChannel();
  const helper = opt.threads
    ? new Worker(self, { workerData: port2, transferList: [port2] })
    : new engine.SecondaryInitManager(port2);

  const t0 = performance.now();
  const loader = new engine.HeapSnapshotLoader({ sendEvent() {} });
  for await (const chunk of fs.createReadStream(positionals[0], { encoding: 'utf8', highWaterMark: 1 << 20 })) {
    loader.write(chunk);
  }
  loader.close();
  await loader.parsingComplete;
  const t1 = performance.now();
  const snapshot = await loader.buildSnapshot(port1);
  const t2 = performance.now();
  const classes = Object.entries(snapshot.getAggregatesByClassKey(false, 'allObjects'))
    .map(([key, a]) => ({ key, name: a.name, count: a.count, selfSize: a.self, retainedSize: a.maxRet, distance: a.distance }))
    .sort((a, b) => b.retainedSize - a.retainedSize || (a.key < b.key ? -1 : 1));
  const t3 = performance.now();
  console.error(`parse ${Math.round(t1 - t0)} ms, analyse ${Math.round(t2 - t1)} ms, classes ${Math.round(t3 - t2)} ms`);

  const totals = {
    nodes: snapshot.nodeCount,
    edges: snapshot.profile.snapshot.edge_count,
    size: snapshot.totalSize,
    extraNativeBytes: snapshot.profile.snapshot.extra_native_bytes ?? 0,
    statistics: snapshot.getStatistics(),
  };
  await emit(`{"engine":"chrome-devtools-frontend@${version}",\n"totals":${JSON.stringify(totals)},\n`);
  await emit(`"classes":[\n${classes.map((c) => JSON.stringify(c)).join(',\n')}\n]`);
  if (opt.nodes) {
    await emit(',\n"nodeColumns":["id","selfSize","retainedSize","dominatorId","distance"],\n"nodes":[');
    const node = snapshot.createNode(0);
    const dominator = snapshot.createNode(0);
    let text = '';
    for (let i = 0; i < snapshot.nodeCount; i++) {
      node.nodeIndex = i * snapshot.nodeFieldCount;
      dominator.nodeIndex = node.dominatorIndex();
      text += `${i ? ',' : ''}\n[${node.id()},${node.selfSize()},${node.retainedSize()},${dominator.id()},${node.distance()}]`;
      if (text.length > 1 << 16) { await emit(text); text = ''; }
    }
    await emit(`${text}\n]`);
  }
  await emit('}\n');
  port1.close();
  await helper.terminate?.();
}

if (isMainThread) {
  await main().catch((error) => { console.error(`oracle: ${error?.message ?? error}`); process.exit(1); });
} else {
  new (await loadEngine()).SecondaryInitManager(workerData);
}
