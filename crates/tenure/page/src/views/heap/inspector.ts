// The inspector: one object with its fields, referrers and paths, or one class with its objects.

import { ask, type Params } from '../../api';
import { type Child, h, onKeys } from '../../dom';
import { dim, facts, note } from '../../parts/layout';
import {
  className,
  contents,
  edgeName,
  inspecting,
  objectLink,
  objectName,
  placeName,
} from '../../parts/names';
import { empty, pane } from '../../parts/pane';
import { path } from '../../parts/path';
import type { Loader } from '../../parts/rows';
import { sourceLines } from '../../parts/source';
import { table } from '../../parts/table';
import type { Inspection, Paths, Reference } from '../../reports/dump';
import { go, href, route } from '../../route';
import { bytes, count, counted, percent } from '../../units';
import { objects } from './dominators';
import type { Scope } from './scope';

const ROWS = 12;
const REACH = { strong: null, weak_only: 'only weakly held', unreachable: 'garbage' };

export function inspector(scope: Scope): HTMLElement {
  const body = () => {
    if (route.object) return ofObject(scope, route.object);
    if (route.class) return ofClass(scope, route.class);
    const input = h('input', { placeholder: 'Or type an id', 'aria-label': 'Object id' });
    onKeys(input, { Enter: () => go(inspecting({ object: input.value.trim() })) });
    const state = empty(
      'Nothing is selected',
      'Choose a class or an object to see what keeps it alive.'
    );
    state.append(input);
    return state;
  };
  return h(
    'aside',
    { class: 'card inspector', 'aria-label': 'Inspector' },
    pane(['object', 'class'], body)
  );
}

function heading(...title: Child[]): HTMLElement {
  const close = h(
    'a',
    { class: 'button icon', href: href({ object: null, class: null }), 'aria-label': 'Close' },
    '×'
  );
  return h('header', {}, h('h2', {}, title), close);
}

function part(title: string, ...body: Child[]): HTMLElement {
  return h('section', { 'aria-label': title }, h('h4', {}, title), body);
}

async function ofClass({ source, born }: Scope, name: string): Promise<Child> {
  const members = await table({
    label: 'Objects',
    load: objects({ source, born, class: name }),
    sort: 'retained',
    pageSize: ROWS,
    empty: 'This dump has none',
    link: ({ id }) => inspecting({ object: id }),
    columns: [
      {
        title: 'Object',
        cell: ({ id, value }) => [h('span', 'id', id), ' ', h('span', 'value', value)],
      },
      { title: 'Own', sort: 'bytes', width: 80, cell: (row) => bytes(row.bytes) },
      { title: 'Retained', sort: 'retained', width: 92, cell: (row) => bytes(row.retained) },
    ],
  });
  return [
    heading(className(name)),
    part('What keeps them', paths({ source, born, class: name })),
    part('Objects', members),
  ];
}

async function ofObject({ subject, source }: Scope, id: string): Promise<Child> {
  const inspect = (id: string, offset: number) =>
    ask('inspect', { source, id, offset, limit: ROWS });
  const object = await inspect(id, 0);
  const { value, dominator, allocated_at: site, retains } = object;
  const values: Loader<Inspection['values'][number]> = async ({ offset }) => {
    const { values, omitted_values } = await inspect(id, offset);
    return { rows: values, total: values.length + omitted_values };
  };
  const edges = (list: 'references' | 'referrers') => {
    const load =
      (id: string): Loader<Reference> =>
      async ({ offset }) => {
        const page = await inspect(id, offset);
        return { rows: page[list], total: page[list].length + page[`omitted_${list}`] };
      };
    return references(list === 'references' ? 'References' : 'Referrers', id, load);
  };
  const under = (view: string, text: string) =>
    h('a', { href: href({ view, under: id, object: id }) }, text);
  const reach = REACH[object.reach];
  return [
    heading(
      h('a', { href: href(inspecting({ class: object.class })) }, className(object.class)),
      ' ',
      h('span', 'id', object.id),
      reach && [' ', h('span', 'badge', reach)]
    ),
    facts(
      ['Own', bytes(object.bytes)],
      ['Retained', bytes(object.retained)],
      object.length !== null && ['Length', count(object.length)],
      dominator && ['Dominator', objectLink(dominator)]
    ),
    value && h('pre', 'value', value),
    part('What keeps it', paths({ source, id })),
    site &&
      part(
        'Allocated at',
        h('ul', 'stack', h('li', {}, placeName(site))),
        sourceLines(subject, site)
      ),
    object.values.length > 0 &&
      part(
        'Values',
        await table({
          label: 'Values',
          load: values,
          pageSize: ROWS,
          empty: '',
          columns: [
            { title: 'Field', cell: ({ name }) => h('span', 'edge', name) },
            {
              title: 'Value',
              cell: ({ value }) => h('span', { class: 'value', title: value }, value),
            },
          ],
        })
      ),
    object.references.length > 0 && (await edges('references')),
    object.referrers.length > 0 && (await edges('referrers')),
    retains.length > 0 &&
      part(
        'Retains',
        contents(retains, object.retained),
        h(
          'p',
          'note',
          'See it all as a ',
          under('heap/dominators', 'tree'),
          ' or a ',
          under('heap/treemap', 'treemap'),
          '.'
        )
      ),
  ];
}

/** Each row opens into the same list of the object at its other end. */
async function references(
  label: string,
  id: string,
  load: (id: string) => Loader<Reference>
): Promise<Child> {
  const cell = (row: Reference) => [
    h('span', 'edge', edgeName(row.edge, row.kind), row.weak && dim(' (weak)')),
    label === 'Referrers' && dim('of '),
    row.root ? 'the root' : objectName(row),
  ];
  const rows = await table({
    label,
    load: load(id),
    children: (row) => (row.root ? null : load(row.id)),
    link: (row) => (row.root ? null : inspecting({ object: row.id })),
    pageSize: ROWS,
    empty: 'None',
    columns: [
      { title: 'Reference', cell },
      { title: 'Retained', width: 80, cell: (row) => !row.root && bytes(row.retained) },
    ],
  });
  return part(label, rows);
}

function paths(params: Params): HTMLElement {
  const drawn = (report: Paths): Child => {
    const isClass = 'class' in params;
    const one = ({ count: n, bytes: size, strong, steps }: Paths['paths'][number]) => [
      isClass &&
        h(
          'p',
          'group',
          h('b', {}, percent(n, report.count)),
          ` ${counted(n, 'object')}, ${bytes(size)}, held like this one`
        ),
      !strong && note('Only a weak reference leads here.'),
      path(steps, n > 1),
    ];
    const more = h('button', {}, `Show more of the ${counted(report.omitted, 'other path')}`);
    more.addEventListener('click', () =>
      more.closest('t-pane')?.replaceWith(paths({ ...params, limit: report.paths.length + 10 }))
    );
    const garbage = isClass
      ? `${count(report.unreachable)} of them are garbage.`
      : 'Nothing: the next collection frees it.';
    return [
      report.paths.map(one),
      report.unreachable > 0 && note(garbage),
      report.omitted > 0 && more,
    ];
  };
  return pane([], async () => drawn(await ask('path', params)));
}
