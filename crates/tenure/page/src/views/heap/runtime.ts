// Runtime: a JVM's duplicate classes, finalizer queue and system properties.

import { ask, pattern } from '../../api';
import { type Child, h } from '../../dom';
import { search } from '../../parts/controls';
import { dim } from '../../parts/layout';
import { className, contents, inspecting, objectLink } from '../../parts/names';
import { pane } from '../../parts/pane';
import { omission } from '../../parts/precision';
import { local } from '../../parts/rows';
import { figure, table } from '../../parts/table';
import type { DuplicateClass, Finalizers, Property } from '../../reports';
import { route } from '../../route';
import { bytes, count, counted } from '../../units';
import { remarks, type Scope, type Tab } from './scope';

const MAX_ROWS = 5000;
const PAGE_SIZE = 15;

export function runtime(scope: Scope): Tab {
  const body = async () => {
    const report = await ask('runtime', {
      source: scope.source,
      filter: pattern(route.q),
      limit: MAX_ROWS,
    });
    const duplicates = await table<DuplicateClass>({
      label: 'Duplicate classes',
      load: local(report.duplicate_classes),
      sort: 'copies',
      pageSize: PAGE_SIZE,
      empty: route.q ? 'No duplicate matches' : 'No class is loaded twice',
      link: ({ name }) => inspecting({ class: name }),
      columns: [
        { title: 'Class', sort: 'name', cell: ({ name }) => className(name) },
        {
          title: 'Loaders',
          cell: ({ loaders }) => loaders.map((one) => [one ? objectLink(one) : 'bootstrap', ' ']),
        },
        figure('Copies', 'copies', 84, count),
      ],
    });
    const properties = await table<Property>({
      label: 'System properties',
      load: local(report.properties),
      empty: 'No property matches',
      columns: [
        { title: 'Key', cell: ({ key }) => h('span', { title: key }, key) },
        { title: 'Value', cell: ({ value }) => h('span', 'value line', value) },
      ],
    });
    const loaded = `${counted(report.loaded_classes, 'class', 'classes')} in ${counted(report.loaders, 'loader')}`;
    return [
      h(
        'section',
        'card',
        part('Duplicate classes', loaded, duplicates),
        finalizers(report.finalizers),
        part('System properties', null, properties)
      ),
      remarks(
        { ...scope, born: undefined },
        report.dump,
        omission(report.omitted_duplicate_classes + report.omitted_properties, 'rows')
      ),
    ];
  };
  return { controls: search('Search classes and properties'), body: pane(['q'], body) };
}

function part(title: string, aside: string | null, body: Child): Child {
  return [h('header', {}, h('h2', {}, title), aside && dim(aside)), body];
}

function finalizers({ registered, queued, queued_retained, classes }: Finalizers): Child {
  const waiting = `${count(queued)} of ${counted(registered, 'object')} with a finalizer, retaining ${bytes(queued_retained)}`;
  const body =
    queued > 0 && h('div', 'inset', contents(classes.slice(0, PAGE_SIZE), queued_retained));
  return part('Finalizer queue', waiting, body);
}
