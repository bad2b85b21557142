// What is inside an object: a collection's entries, or the lines of its text or bytes.

import { ask, pattern } from '../../api';
import { type Child, h } from '../../dom';
import { search } from '../../parts/controls';
import { dim, note } from '../../parts/layout';
import { inspecting, objectLink, objectName } from '../../parts/names';
import { pane } from '../../parts/pane';
import { table } from '../../parts/table';
import type { CollectionAbout, DataLine, EntryRow, Held } from '../../reports';
import { route } from '../../route';
import { bytes, count } from '../../units';

const ROWS = 12;

function page(source: number, id: string, offset: number) {
  return ask('inspect', { source, id, offset, limit: ROWS, filter: pattern(route.find) });
}

/** A string or a number is its value. Any other object is its class and id. */
function shown(text: string | null, object: Held | null, name: (object: Held) => Child): Child {
  if (object && object.value === undefined) return name(object);
  return text === null ? dim('missing') : h('span', { class: 'value', title: text }, text);
}

export function entries(
  source: number,
  id: string,
  { kind, size, caveat }: CollectionAbout
): Child {
  const rows = () =>
    table<EntryRow>({
      label: 'Entries',
      load: async ({ offset }) => {
        const { entries, omitted_entries } = await page(source, id, offset);
        return { rows: entries, total: entries.length + omitted_entries };
      },
      link: ({ value_object: value }) => value && inspecting({ object: value.id }),
      pageSize: ROWS,
      empty: route.find ? 'No entry matches' : 'None',
      columns: [
        kind === 'map'
          ? { title: 'Key', cell: (row) => shown(row.key, row.key_object, objectLink) }
          : { title: 'Index', width: 84, cell: ({ index }) => dim(String(index)) },
        { title: 'Value', cell: (row) => shown(row.value, row.value_object, objectName) },
        {
          title: 'Retained',
          width: 80,
          cell: ({ value_object: value }) => value && bytes(value.retained),
        },
      ],
    });
  return [
    size > ROWS && search('Search keys and values, then Enter', 'enter', 'find'),
    size > 0 ? pane(['find'], rows) : !caveat && note('It is empty.'),
    caveat && note(caveat),
  ];
}

export function data(source: number, id: string): Child {
  const line = ({ hex, text }: DataLine) =>
    h('span', 'value line', hex !== null && dim(hex.padEnd(49)), text);
  const rows = () =>
    table<DataLine>({
      label: 'Contents',
      load: async ({ offset }) => {
        const { lines = [], omitted_lines = 0 } = (await page(source, id, offset)).data ?? {};
        return { rows: lines, total: lines.length + omitted_lines };
      },
      pageSize: ROWS,
      empty: 'Nothing matches',
      columns: [
        { title: 'Offset', width: 84, cell: ({ offset }) => dim(count(offset)) },
        { title: 'Text', cell: line },
      ],
    });
  return [
    search('Search the contents, then Enter', 'enter', 'find'),
    pane(['find'], rows),
    note(`To save it whole: \`tenure inspect DUMP ${id} --save FILE\`.`),
  ];
}
