// The dominator tree: under each object, those that only it keeps alive.

import { ask, type Params } from '../../api';
import { type Child, h } from '../../dom';
import { share } from '../../parts/layout';
import { edgeName, inspecting, objectName } from '../../parts/names';
import { pane } from '../../parts/pane';
import { spell } from '../../parts/place';
import type { Loader } from '../../parts/rows';
import { figure, INNER_PAGE_SIZE, PAGE_SIZE, table } from '../../parts/table';
import type { DumpHistogram, Entry } from '../../reports';
import { go, route } from '../../route';
import { bytes, count } from '../../units';
import { remarks, type Scope, type Tab } from './scope';

const MAX_REVEALED = 16;

export function objects(params: Params): Loader<Entry> {
  return async (page) => {
    const { objects, omitted } = await ask('top', { ...params, ...page });
    return { rows: objects, total: objects.length + omitted };
  };
}

/** Says which object the view is kept to, and leads back to the whole heap. */
export function underFilter(): Child {
  const button = () =>
    route.under &&
    h(
      'button',
      { class: 'filter', title: 'Show the whole heap', click: () => go({ under: null }) },
      `Retained by ${route.under}`,
      h('span', {}, '×')
    );
  return pane(['under'], button);
}

/** The address at which the tree is open down to an object. Of a deep one, it has the nearest levels. */
async function placeOf(source: number, id: string): Promise<Params> {
  const { objects, omitted } = await ask('top', { source, id, view: 'above', limit: MAX_REVEALED });
  const under = omitted > 0 ? objects[0]?.id : null;
  const chain = objects.slice(under ? 1 : 0);
  const pageOf = (at: number, size: number) => Math.floor((chain[at]?.rank ?? 0) / size) * size;
  const open = chain
    .slice(0, -1)
    .map((row, at) => [row.id, pageOf(at + 1, INNER_PAGE_SIZE)] as const);
  return { under, ...spell({ offset: pageOf(0, PAGE_SIZE), open: new Map(open) }) };
}

export function dominators(scope: Scope): Tab {
  const { source, born } = scope;
  const body = async () => {
    const { total_bytes, dump } = (await ask('histogram', { source })) as DumpHistogram;
    const tree = await table({
      label: 'Dominator tree',
      load: objects({ source, born, id: route.under }),
      key: ({ id }) => id,
      children: ({ id, retained_count }) => (retained_count > 0 ? objects({ source, id }) : null),
      // The way down to the bulk of the heap is what everyone opens first.
      opens: ({ retained }) => retained > total_bytes / 2,
      sort: 'retained',
      sortInAddress: true,
      empty: route.under
        ? 'It retains nothing but itself'
        : 'None of these objects is in this dump',
      link: ({ id }) => inspecting({ object: id }),
      columns: [
        {
          title: 'Object',
          sort: 'name',
          cell: (row) => [
            row.edge !== null && h('span', 'edge', edgeName(row.edge, row.kind)),
            objectName(row),
          ],
        },
        {
          title: 'Objects',
          sort: 'count',
          width: 100,
          hint: 'How many others it retains',
          cell: (row) => count(row.retained_count),
        },
        figure('Own', 'bytes', 80, bytes),
        figure('Retained', 'retained', 92, bytes, 'What would be freed with it'),
        { title: '', width: 110, cell: (row) => share(row.retained, total_bytes) },
      ],
    });
    return [
      h('section', 'card', tree),
      remarks(
        scope,
        dump,
        'An object that several others keep lies under the nearest one that keeps them all.'
      ),
    ];
  };
  const revealing = async () => {
    const { object, view } = route;
    if (object && !born && !['under', 'page', 'open', 'sort'].some((name) => route[name])) {
      // The inspector says what is wrong with an id.
      const place = await placeOf(source, object).catch(() => null);
      if (place && route.view === view) go(place, 'replace');
    }
    return pane(['under'], body);
  };
  return { controls: underFilter(), body: pane([], revealing) };
}
