// A real heap: the TypeScript compiler holding type-checked programs, about 100 MB of snapshot each.
//   node ts-program.cjs PROGRAMS OUT
'use strict';
const path = require('node:path');
const ts = require('typescript');

const [programs, out] = process.argv.slice(2);
const lib = ['lib.esnext.d.ts', 'lib.dom.d.ts'];
const folder = path.dirname(require.resolve('typescript'));
const roots = [...lib, 'typescript.d.ts'].map((name) => path.join(folder, name));

globalThis.heldPrograms = Array.from({ length: Number(programs) }, () => {
  const options = { strict: true, noEmit: true, types: [], target: ts.ScriptTarget.ESNext, lib };
  const program = ts.createProgram(roots, options);
  ts.getPreEmitDiagnostics(program);
  return program;
});
require('node:v8').writeHeapSnapshot(out);
