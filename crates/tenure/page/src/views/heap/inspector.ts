// The inspector: one object with its fields, referrers and paths, or one class with its objects.

import { ask, literal } from '../../api';
import { type Child, h, onKeys } from '../../dom';
import { dim, facts, note } from '../../parts/layout';
import {
  className,
  contents,
  edgeName,
  inspecting,
  NO_SELECTION,
  objectLink,
  objectName,
} from '../../parts/names';
import { empty, failure, pane } from '../../parts/pane';
import type { Loader } from '../../parts/rows';
import { origin } from '../../parts/source';
import { type Column, figure, table } from '../../parts/table';
import type { DumpHistogram, Entry, Inspection, Reference } from '../../reports';
import { go, href, route } from '../../route';
import { bytes, count } from '../../units';
import { totals } from './classes';
import { newSince } from './compare';
import { objects } from './dominators';
import { data, entries } from './entries';
import { paths } from './paths';
import type { Scope } from './scope';

const ROWS = 12;
const REACH = { strong: null, weak_only: 'only weakly held', unreachable: 'garbage' };

export function inspector(scope: Scope): HTMLElement {
  const shown = pane(['object', 'class', 'library', 'among', 'larger', 'old'], () => {
    const { object, class: name } = route;
    const body = object ? ofObject(scope, object) : name ? ofClass(scope, name) : null;
    // A mistyped id needs the heading too, for its way out.
    const failed = (error: unknown) => [
      heading(object ?? name),
      failure(error, () => shown.reload()),
    ];
    return body?.catch(failed) ?? ofDump(scope);
  });
  return h('aside', { class: 'card inspector', 'aria-label': 'Inspector' }, shown);
}

function heading(...title: Child[]): HTMLElement {
  const close = h(
    'a',
    { class: 'button icon', href: href(NO_SELECTION), 'aria-label': 'Close' },
    '×'
  );
  return h('header', {}, h('h2', {}, title), close);
}

function part(title: string, ...body: Child[]): HTMLElement {
  return h('section', { 'aria-label': title }, h('h4', {}, title), body);
}

async function ofDump({ subject, source, born }: Scope): Promise<Child> {
  const all = (await ask('histogram', {
    source,
    born,
    sort: 'bytes',
    limit: ROWS,
  })) as DumpHistogram;
  const input = h('input', {
    placeholder: 'Go to an id or name, then Enter',
    'aria-label': 'Object id',
  });
  onKeys(input, { Enter: () => go(inspecting({ object: input.value.trim() })) });
  return [
    h('header', {}, h('h2', {}, subject.label(source), born && dim(' born in the range'))),
    facts(...totals(all)),
    all.classes.length > 0 &&
      part('Most bytes of their own', contents(all.classes, all.total_bytes)),
    h('section', 'start', note('Choose a class or an object to see what keeps it alive.'), input),
  ];
}

async function ofClass(scope: Scope, name: string): Promise<Child> {
  // The address may name a class of another dump.
  const { source } = scope;
  const { classes } = (await ask('histogram', {
    source,
    filter: `^${literal(name)}$`,
  })) as DumpHistogram;
  if (classes.length === 0) return [heading(className(name)), empty('This dump has none')];
  const old = await newSince(scope, name);
  if (route.among) return ofTile(scope, name, route.among);
  const among = {
    source,
    class: route.library ? `${name} ${route.library}` : name,
    ...(old === undefined ? { born: scope.born } : { old }),
  };
  const isCompared = route.view === 'heap/compare' && old === undefined;
  return [
    heading(className(name), route.library && [' ', dim(route.library)]),
    old !== undefined &&
      h('p', 'note only', `Only those that are new since ${scope.subject.label(old)}.`),
    isCompared && h('p', 'note only', `All that ${scope.subject.label(source)} has, old and new.`),
    part('What keeps them', paths(among)),
    part('Objects', await members(objects(among), true)),
  ];
}

/** The objects of a treemap's tile: those of a class under one holder, but for the largest. */
async function ofTile({ source, born }: Scope, name: string, holder: string): Promise<Child> {
  const [id, larger] = [holder === 'root' ? null : holder, Number(route.larger) || 0];
  const isTop = id === (route.under ?? null);
  const all = objects({ source, id, filter: `^${literal(name)}$`, born: isTop && born });
  const rest: Loader<Entry> = async (page) => {
    const { rows, total } = await all({ ...page, offset: page.offset + larger });
    return { rows, total: Math.max(total - larger, 0) };
  };
  const link = h('a', { href: href(inspecting({ class: name })) }, 'See all of the class');
  return [
    heading(className(name)),
    h('p', 'note only', 'Only those of this tile. ', link, '.'),
    id && part('What keeps their holder', paths({ source, id })),
    part('Objects', await members(rest, false)),
  ];
}

function members(load: Loader<Entry>, canSort: boolean): Promise<HTMLElement> {
  const size = (column: Column<Entry>) => (canSort ? column : { ...column, sort: '' });
  return table({
    label: 'Objects',
    load,
    sort: 'retained',
    pageSize: ROWS,
    empty: 'This dump has none',
    link: ({ id }) => inspecting({ object: id }),
    columns: [
      {
        title: 'Object',
        cell: ({ id, value }) => [h('span', 'id', id), ' ', h('span', 'value', value)],
      },
      size(figure('Own', 'bytes', 80, bytes)),
      size(figure('Retained', 'retained', 92, bytes)),
    ],
  });
}

async function ofObject({ subject, source }: Scope, id: string): Promise<Child> {
  const inspect = (id: string, offset: number) =>
    ask('inspect', { source, id, offset, limit: ROWS });
  const object = await inspect(id, 0);
  const { value, dominator, allocated_at: site, defined_at: place, retains, collection } = object;
  const values: Loader<Inspection['values'][number]> = async ({ offset }) => {
    const { values, omitted_values } = await inspect(object.id, offset);
    return { rows: values, total: values.length + omitted_values };
  };
  const edges = (list: 'references' | 'referrers') => {
    const load =
      (id: string): Loader<Reference> =>
      async ({ offset }) => {
        const page = await inspect(id, offset);
        return { rows: page[list], total: page[list].length + page[`omitted_${list}`] };
      };
    return references(list === 'references' ? 'References' : 'Referrers', object.id, load);
  };
  const under = (view: string, text: string) =>
    h('a', { href: href({ view, under: object.id, object: object.id }) }, text);
  const isLost = object.reach === 'unreachable' && object.dump.damage !== null;
  const reach = isLost ? 'no path in this partial dump' : REACH[object.reach];
  const library = object.library && `(${object.library})`;
  return [
    heading(
      h('a', { href: href(inspecting({ class: object.class, library })) }, className(object.class)),
      ' ',
      h('span', 'id', object.id),
      reach && [' ', h('span', 'badge', reach)]
    ),
    facts(
      ['Own', bytes(object.bytes)],
      ['Retained', bytes(object.retained)],
      collection
        ? ['Entries', count(collection.size)]
        : object.length !== null && ['Length', count(object.length)],
      dominator && ['Dominator', objectLink(dominator)]
    ),
    value && !object.data && h('pre', 'value', value),
    collection && part('Entries', entries(source, object.id, collection)),
    object.data && part('Contents', data(source, object.id)),
    place && part('Defined at', origin(subject, place)),
    part('What keeps it', paths({ source, id: object.id })),
    site && part('Allocated at', origin(subject, site)),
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
    object.caveat && h('p', 'note only', object.caveat),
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
