// Strings: those that match a search, or else those that are there many times over.

import { ask, pattern } from '../../api';
import { h } from '../../dom';
import { search } from '../../parts/controls';
import { card, dim } from '../../parts/layout';
import { inspecting, withoutPackage } from '../../parts/names';
import { pane } from '../../parts/pane';
import { omission } from '../../parts/precision';
import { local } from '../../parts/rows';
import { figure, table } from '../../parts/table';
import type { StringRow } from '../../reports';
import { route } from '../../route';
import { bytes, count, counted, percent } from '../../units';
import { remarks, type Scope, type Tab } from './scope';

const ROWS = 200;
/** How much of a text comes before the match, so that the match is in view. */
const LEAD = 24;

export function strings(scope: Scope): Tab {
  const body = async () => {
    const report = await ask('strings', {
      source: scope.source,
      born: scope.born,
      filter: pattern(route.q),
      limit: ROWS,
    });
    const rows = await table<StringRow>({
      label: 'Strings',
      load: local(report.strings, (row) => row.text),
      sort: 'wasted_bytes',
      sortInAddress: true,
      empty: route.q ? 'No string matches' : 'No string is there twice',
      link: ({ id }) => (id === null ? null : inspecting({ object: id })),
      columns: [
        { title: 'Text', sort: 'name', cell: quoted },
        { title: 'Mostly held by', width: 190, isText: true, cell: holders },
        figure('Copies', 'count', 80, count),
        figure('Size', 'bytes', 80, bytes),
        figure('Wasted', 'wasted_bytes', 84, bytes, 'What sharing one copy would free'),
      ],
    });
    const totals = `${counted(report.count, 'string')}, ${bytes(report.bytes)}, of which copies waste ${bytes(report.wasted_bytes)}`;
    return [
      card(route.q ? 'Matching strings' : 'Duplicate strings', totals, rows),
      remarks(
        scope,
        report.dump,
        'Holders are estimated from 32 copies.',
        omission(report.omitted, 'rows')
      ),
    ];
  };
  return { controls: search('Search the text, then Enter', 'enter'), body: pane(['q'], body) };
}

function quoted({ text, offset, truncated }: StringRow): HTMLElement {
  const wanted = route.q?.toLowerCase() ?? '';
  const at = wanted ? text.toLowerCase().indexOf(wanted) : -1;
  const [from, end] = [Math.max(at - LEAD, 0), at + wanted.length];
  const escaped = (part: string) => JSON.stringify(part).slice(1, -1);
  const parts =
    at < 0
      ? escaped(text)
      : [
          escaped(text.slice(from, at)),
          h('mark', {}, escaped(text.slice(at, end))),
          escaped(text.slice(end)),
        ];
  return h('span', 'value', offset + from > 0 ? '…' : '"', parts, truncated ? '…' : '"');
}

function holders({ holders }: StringRow): HTMLElement {
  const all = holders.map(({ holder, share }) => `${holder} ${percent(share * 100, 100)}`);
  return h('span', { title: all.join('\n') }, dim(withoutPackage(holders[0]?.holder ?? '')));
}
