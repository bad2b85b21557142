// The dominator tree: under each object, those that only it keeps alive.

import { ask, type Params } from '../../api';
import { type Child, h } from '../../dom';
import { share } from '../../parts/layout';
import { edgeName, inspecting, objectName } from '../../parts/names';
import { pane } from '../../parts/pane';
import type { Loader } from '../../parts/rows';
import { figure, table } from '../../parts/table';
import type { DumpHistogram, Entry } from '../../reports';
import { go, route } from '../../route';
import { bytes, count } from '../../units';
import { remarks, type Scope, type Tab } from './scope';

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

export function dominators(scope: Scope): Tab {
  const { source, born } = scope;
  const body = async () => {
    const { total_bytes, dump } = (await ask('histogram', { source })) as DumpHistogram;
    const tree = await table({
      label: 'Dominator tree',
      load: objects({ source, born, id: route.under }),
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
  return { controls: underFilter(), body: pane(['under'], body) };
}
