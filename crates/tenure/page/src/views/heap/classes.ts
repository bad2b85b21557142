// The class table: of a dump, or failing that of a recording's censuses.

import { ask, isFile, matcher, type Params, pattern } from '../../api';
import { type Child, h } from '../../dom';
import { choice, chosen, search } from '../../parts/controls';
import { dim, type Fact, share, toolbar } from '../../parts/layout';
import { className, classOf, inspecting } from '../../parts/names';
import { pane } from '../../parts/pane';
import { ofRecording, omission } from '../../parts/precision';
import { type Loader, local } from '../../parts/rows';
import { type Column, figure, table } from '../../parts/table';
import type { CensusRow, ClassRow, DumpHistogram, Histogram } from '../../reports';
import { route } from '../../route';
import type { Subject } from '../../subject';
import { bytes, count, counted } from '../../units';
import { remarks, type Scope, type Tab } from './scope';

export const NAME: Column<ClassRow | CensusRow> = {
  title: 'Class',
  sort: 'name',
  cell: ({ name, library }) => [
    className(name),
    library && [' ', dim(library.split('/').slice(-2).join('/'))],
  ],
};

export function totals({ total_bytes, total_count, reach, dump }: DumpHistogram): Fact[] {
  return [
    ['Heap', bytes(total_bytes)],
    ['Objects', count(total_count)],
    !!reach?.weak_only_bytes && ['Weakly held', bytes(reach.weak_only_bytes)],
    !!reach?.unreachable_bytes && [
      dump.damage ? 'With no path' : 'Garbage',
      bytes(reach.unreachable_bytes),
    ],
  ];
}

export function classColumns(whole: number): Column<ClassRow>[] {
  return [
    NAME,
    figure('Objects', 'count', 100, count),
    figure('Own', 'bytes', 84, bytes, 'The bytes of the objects themselves'),
    figure('Retained', 'retained', 92, bytes, 'What would be freed with them'),
    { title: '', width: 120, cell: (row) => share(row.retained ?? 0, whole) },
  ];
}

function censusColumns({ total_bytes }: Histogram): Column<CensusRow>[] {
  return [
    NAME,
    figure('Objects', 'count', 96, count, 'The mean'),
    figure('First', 'first_bytes', 80, bytes),
    figure('Peak', 'peak_bytes', 80, bytes),
    figure('Last', 'last_bytes', 80, bytes),
    figure('Mean', 'bytes', 80, bytes),
    { title: '', width: 120, cell: (row) => share(row.bytes, total_bytes) },
  ];
}

/** Searches and sorts rows that the page has. */
function matching<R extends ClassRow | CensusRow>(rows: R[]): Loader<R> {
  const isMatch = matcher(route.q);
  return local(rows.filter(({ name, library }) => isMatch(name) || isMatch(library ?? '')));
}

const GROUPINGS = [
  { value: 'class', text: 'By class' },
  { value: 'package', text: 'Package' },
  { value: 'loader', text: 'Loader' },
];

/** The rows of packages or loaders. A loader's leads to the loader itself. */
async function groups(scope: Scope, by: string): Promise<Child> {
  const { source, born } = scope;
  const page = (params: Params) =>
    ask('histogram', {
      source,
      born,
      by,
      filter: pattern(route.q),
      ...params,
    }) as Promise<DumpHistogram>;
  const all = await page({ limit: 1 });
  const rows = await table<ClassRow>({
    label: 'Groups',
    load: async (order) => {
      const { classes, omitted } = await page({ ...order });
      return { rows: classes, total: classes.length + omitted };
    },
    columns: [
      { ...NAME, title: by === 'loader' ? 'Loader' : 'Package' },
      { title: 'Classes', width: 76, cell: (row) => count(row.classes ?? null) },
      ...classColumns(all.total_bytes).slice(1),
    ],
    sort: 'retained',
    sortInAddress: true,
    empty: 'Nothing matches',
    link: ({ library }) => {
      const object = /^loader (\w+)$/.exec(library ?? '')?.[1];
      return object ? inspecting({ object }) : null;
    },
  });
  return [h('section', 'card', rows), remarks(scope, all.dump)];
}

export function classes(scope: Scope): Tab {
  const { source, born } = scope;
  const paged: Loader<ClassRow> = async (page) => {
    const { classes, omitted } = (await ask('histogram', {
      source,
      born,
      filter: pattern(route.q),
      ...page,
    })) as DumpHistogram;
    return { rows: classes, total: classes.length + omitted };
  };
  const body = async () => {
    const by = chosen('by', GROUPINGS);
    if (by !== 'class' && !isFile) return groups(scope, by);
    const all = (await ask('histogram', { source, born })) as DumpHistogram;
    const rows = await table<ClassRow>({
      label: 'Classes',
      load: isFile ? matching(all.classes) : paged,
      columns: classColumns(all.total_bytes),
      sort: 'retained',
      sortInAddress: true,
      empty: route.q ? 'No class matches' : 'None of these objects is in this dump',
      link: !isFile && ((row) => inspecting(classOf(row))),
    });
    const sum = `${counted(all.total_count, 'object')} take ${bytes(all.total_bytes)}.`;
    return [
      h('section', 'card', rows),
      remarks(scope, all.dump, sum, isFile && omission(all.omitted, 'classes')),
    ];
  };
  const controls = [!isFile && choice('Group by', 'by', GROUPINGS), search('Search classes')];
  return { controls, body: pane(['q', 'by'], body) };
}

export function censuses(subject: Subject): Child {
  const body = async () => {
    const report = (await ask('histogram', { source: subject.index })) as Histogram;
    const rows = await table({
      label: 'Classes',
      load: matching(report.classes),
      columns: censusColumns(report),
      sort: 'bytes',
      sortInAddress: true,
      empty: report.samples === 0 ? 'No census was taken' : 'No class matches',
    });
    const means = `Means are over ${counted(report.samples, 'census', 'censuses')}, whenever the objects were born.`;
    return [
      h('section', 'card', rows),
      ofRecording(report, means, omission(report.omitted, 'classes')),
    ];
  };
  const advice = dim(
    'This recording has no dump. To see single objects, record with ',
    h('code', {}, '--dump-on exit'),
    '.'
  );
  return [toolbar(advice, search('Search classes')), pane(['q'], body)];
}
