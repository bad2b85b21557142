// The garbage that waited for Python's cycle collector, by site.

import { ask } from '../api';
import { card, dim } from '../parts/layout';
import { positionName } from '../parts/names';
import { pane } from '../parts/pane';
import { local } from '../parts/rows';
import { figure, table } from '../parts/table';
import type { CycleReference, CycleSite } from '../reports';
import type { Subject } from '../subject';
import { bytes, count, duration } from '../units';

function spell({ from, edge, to }: CycleReference): string {
  const joint = edge.startsWith('[') ? '' : edge.startsWith('(') ? ' ' : '.';
  return `${from}${joint}${edge} → ${to}`;
}

function wait(ms: number | null): string {
  return ms === null ? count(ms) : duration(Math.max(1, Math.ceil(ms)));
}

export function cycles(subject: Subject): HTMLElement {
  const sites = async () =>
    table<CycleSite>({
      label: 'Cyclic garbage',
      load: local(
        (await ask('cycles', { source: subject.index })).sites ?? [],
        (it) => it.function
      ),
      sort: 'bytes',
      pageSize: 10,
      empty: 'Nothing had to wait for the cycle collector',
      columns: [
        { title: 'Site', sort: 'name', cell: positionName },
        {
          title: 'Closed by',
          hint: 'The reference that leads back to the oldest object of the cycle',
          cell: ({ closed_by: [first] }) => (first ? spell(first) : dim('not seen')),
        },
        figure('Waited', 'bytes', 104, bytes),
        figure('Objects', 'count', 104, count),
        figure('At once', 'peak_bytes', 96, bytes, 'The most that a measurement found waiting'),
        figure('Median', 'median_wait_ms', 96, wait, 'An upper bound'),
        figure('Longest', 'max_wait_ms', 96, wait, 'An upper bound'),
      ],
    });
  return card('Cyclic garbage', dim('Over the whole run'), pane([], sites));
}
