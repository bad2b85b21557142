// A real heap: the TypeScript compiler holding type-checked programs, about 100 MB of snapshot each.
//   --programs N  how many to check
//   --api         also checks the compiler's own declarations
//   --churn       keeps only the newest, so that the others become garbage
//   --out FILE    writes a snapshot at the end
'use strict';
const path = require('node:path');
const { parseArgs } = require('node:util');
const ts = require('typescript');

const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
const { values } = parseArgs({ options: { programs: text, api: flag, churn: flag, out: text } });
const lib = ['lib.esnext.d.ts', 'lib.dom.d.ts'];
const folder = path.dirname(require.resolve('typescript'));
const roots = [...lib, ...(values.api ? ['typescript.d.ts'] : [])].map((name) => path.join(folder, name));

const held = (globalThis.heldPrograms = []);
for (let made = 0; made < Number(values.programs ?? 1); made++) {
  const options = { strict: true, noEmit: true, types: [], target: ts.ScriptTarget.ESNext, lib };
  const program = ts.createProgram(roots, options);
  ts.getPreEmitDiagnostics(program);
  if (values.churn) held.length = 0;
  held.push(program);
}
if (values.out) require('node:v8').writeHeapSnapshot(values.out);
