// The lines around a place in the program.

import { ask } from '../api';
import { type Child, h } from '../dom';
import type { Place } from '../reports/recording';
import type { Subject } from '../subject';
import { note } from './layout';
import { pane } from './pane';

const NO_ROOT = 'To see the lines here, add `--source-root DIR` with the folder of the program.';

export function sourceLines(subject: Subject, { file, line }: Place): Child {
  if (file === null || line === null) return null;
  if (!subject.all.has_source_root) return note(NO_ROOT);
  return pane([], async () => {
    try {
      const { path, first_line, lines } = await ask('lines', { source: subject.index, file, line });
      const indents = lines.filter((text) => text.trim()).map((text) => text.search(/\S/));
      const row = (text: string, at: number) =>
        h(
          'div',
          { 'aria-current': first_line + at === line },
          h('span', 'number', String(first_line + at)),
          h('code', {}, text.slice(Math.min(...indents)))
        );
      return h('div', { class: 'source', role: 'figure', 'aria-label': path }, lines.map(row));
    } catch (error) {
      return note(`No source lines: ${(error as Error).message.replace(/\.$/, '')}.`);
    }
  });
}
