// What a job held at its peak: its largest holders, and who had allocated it.

import { type Child, h } from '../dom';
import type { Peak } from '../reports';
import { bytes, duration } from '../units';
import { finding, type FindingContext } from './finding';
import { bar, note } from './layout';
import { positionName } from './names';

export function peak(top: Peak, context: FindingContext): Child {
  const column = <R extends { bytes: number }>(
    title: string,
    rows: R[],
    name: (row: R) => Child
  ) => {
    const cells = (row: R) => [
      h('span', 'figure', bytes(row.bytes)),
      bar(row.bytes, top.bytes),
      h('span', 'clip', name(row)),
    ];
    return (
      rows.length > 0 && h('div', {}, h('h4', {}, title), h('div', 'contents', rows.map(cells)))
    );
  };
  const columns = [
    column('By the package that allocated it', top.packages, (row) => row.name),
    column('By site', top.sites, positionName),
  ];
  const title = `At its peak, after ${duration(top.time_ms)}, ${bytes(top.bytes)} was live`;
  const inDump = {
    ...context,
    dump: context.subject.dumpNamed(top.dump),
    liveBytes: top.dump_bytes,
    noSite: null,
  };
  return [
    h(
      'article',
      'card finding',
      h('header', {}, h('h2', {}, title)),
      columns.some(Boolean) && h('div', 'evidence', columns)
    ),
    top.holders.length > 0 && note(`The largest holders, in a dump of ${bytes(top.dump_bytes)}:`),
    top.holders.map((holder) => finding(holder, inDump)),
  ];
}
