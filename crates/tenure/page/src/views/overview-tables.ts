// The short tables under the findings.

import { isFile } from '../api';
import { type Child, h } from '../dom';
import { bar, card, dim, share, sparkline } from '../parts/layout';
import { className, classOf, inspecting, positionKey, positionName } from '../parts/names';
import { local } from '../parts/rows';
import { type Column, figure, type Options, table } from '../parts/table';
import type { CollectionRow, DumpOverview, Overview, SiteRow } from '../reports';
import { href } from '../route';
import { bytes, count } from '../units';
import { classColumns, NAME } from './heap/classes';

const CLASSES = { view: 'heap/classes' };

async function summary<R>(
  label: string,
  rows: R[] | null,
  whole: Parameters<typeof href>[0] | null,
  options: Pick<Options<R>, 'columns' | 'link'>
): Promise<Child> {
  if (!rows?.length) return null;
  const columns = options.columns.map((column) => column && { ...column, sort: '' });
  const all = whole && h('a', { href: href(whole) }, 'See all');
  return card(
    label,
    all,
    await table({ ...options, columns, label, load: local(rows), empty: '' })
  );
}

export async function recordingTables({
  live_sites,
  busy_sites,
  histogram,
  live_classes,
}: Overview): Promise<Child> {
  const site: Column<SiteRow> = { title: 'Site', cell: positionName };
  const sites = (show: string) => ({ view: 'allocations', born: null, show });
  const link = (show: string) => (row: SiteRow) => ({ ...sites(show), site: positionKey(row) });
  const max = busy_sites?.[0]?.bytes ?? 0;
  const tables = await Promise.all([
    summary('Alive at the end', live_sites, sites('live'), {
      link: link('live'),
      columns: [
        site,
        { title: 'Trend', width: 104, isText: true, cell: (row) => sparkline(row.trend) },
        !!live_sites?.[0]?.live_count && figure('Objects', 'live_count', 96, count),
        figure('Live', 'live_bytes', 84, bytes),
      ],
    }),
    summary('Allocated most', busy_sites, sites('allocated'), {
      link: link('allocated'),
      columns: [
        site,
        { title: '', width: 104, cell: (row) => bar(row.bytes ?? 0, max) },
        !!busy_sites?.[0]?.count && figure('Objects', 'count', 104, count),
        figure('Total', 'bytes', 84, bytes),
      ],
    }),
  ]);
  const classes = await summary('On the heap at the last census', live_classes, CLASSES, {
    columns: [
      NAME,
      figure('Objects', 'last_count', 96, count),
      figure('Bytes', 'last_bytes', 80, bytes),
      figure('At first', 'first_bytes', 80, bytes),
      figure('Peak', 'peak_bytes', 80, bytes),
      { title: '', width: 120, cell: (row) => share(row.last_bytes, histogram.last_bytes) },
    ],
  });
  // Two fit side by side.
  const all = [...tables, classes].filter(Boolean);
  return [h('div', 'columns', all.slice(0, 2)), all.slice(2)];
}

export async function dumpTables({
  classes,
  total_bytes,
  collections,
}: DumpOverview): Promise<Child> {
  const holders = ({ holders }: CollectionRow) => holders[0] && dim(` in ${holders[0].holder}`);
  const unproven = figure(
    'Unproven',
    'unproven_bytes',
    100,
    bytes,
    'Unused, or holds small integers, which the dump leaves out'
  );
  const tables = await Promise.all([
    summary('Classes with the most bytes of their own', classes, CLASSES, {
      columns: classColumns(total_bytes),
      link: !isFile && ((row) => inspecting(classOf(row))),
    }),
    summary('Collections with room to spare', collections.slice(0, classes.length), null, {
      columns: [
        { title: 'Class', cell: (row) => [className(row.class), holders(row)] },
        figure('Empty', 'empty', 100, count),
        figure('Sparse', 'mostly_empty', 100, count, 'Under a quarter full'),
        figure('Wasted', 'wasted_bytes', 100, bytes),
        ...(collections.some((row) => row.unproven > 0) ? [unproven] : []),
      ],
    }),
  ]);
  return h('div', 'columns', tables);
}
