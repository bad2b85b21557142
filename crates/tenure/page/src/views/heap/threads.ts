// Threads: the one that ran out of memory, and then those that retain most. Each opens into its stack.

import { ask, pattern } from '../../api';
import { type Child, h } from '../../dom';
import { search } from '../../parts/controls';
import { card, dim } from '../../parts/layout';
import { objectLink } from '../../parts/names';
import { empty, pane } from '../../parts/pane';
import { pager } from '../../parts/rows';
import { stack, threadName } from '../../parts/stack';
import type { ThreadRow } from '../../reports';
import { go, route } from '../../route';
import { bytes, count, counted } from '../../units';
import { remarks, type Scope, type Tab } from './scope';

const ROWS = 50;

export function threads(scope: Scope): Tab {
  const page = (offset: number) =>
    ask('threads', { source: scope.source, filter: pattern(route.q), offset, limit: ROWS });
  const body = async () => {
    const wanted = Number(route.from) || 0;
    // A new search may have fewer pages.
    const offset = (await page(wanted)).threads.length > 0 ? wanted : 0;
    const { threads, omitted, states, total_count, dump } = await page(offset);
    const total = threads.length + omitted;
    const counts = states.map((one) => `${count(one.count)} ${one.state}`).join(', ');
    return [
      card(
        counted(total_count, 'thread'),
        counts,
        total === 0 && empty('No thread matches'),
        threads.map((one, at) => thread(one, at === 0)),
        total > ROWS && pager(offset, ROWS, total, (from) => go({ from }, 'replace'))
      ),
      remarks({ ...scope, born: undefined }, dump, 'A dump does not name a frame’s variables.'),
    ];
  };
  return { controls: search('Search names and frames'), body: pane(['q', 'from'], body) };
}

function thread(row: ThreadRow, open: boolean): Child {
  const traits = [row.state, row.virtual && 'virtual', row.daemon && !row.virtual && 'daemon'];
  const title = h(
    'summary',
    {},
    h('span', 'figure', bytes(row.retained)),
    h('b', {}, threadName(row)),
    row.threw_oom && [' ', h('span', 'badge', 'ran out of memory')],
    dim(` ${traits.filter(Boolean).join(', ')}`)
  );
  const itself = objectLink({ id: row.id, class: row.class, bytes: 0, grouping: false });
  return h('details', { class: 'thread', open }, title, h('p', {}, itself), stack(row));
}
