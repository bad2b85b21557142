// Heap: one dump, in several ways, with the inspector beside it.

import { ask, isFile } from '../../api';
import { type Child, h } from '../../dom';
import { menu } from '../../parts/controls';
import { toolbar } from '../../parts/layout';
import { empty, pane } from '../../parts/pane';
import type { DumpHistogram } from '../../reports';
import { href, route } from '../../route';
import type { Subject } from '../../subject';
import { censuses, classes } from './classes';
import { compare } from './compare';
import { dominators } from './dominators';
import { inspector } from './inspector';
import { query } from './query';
import { runtime } from './runtime';
import { type Scope, scopeOf, type Tab } from './scope';
import { strings } from './strings';
import { threads } from './threads';
import { treemap } from './treemap';

const TABS: [view: string, title: string, render: (scope: Scope) => Tab, isInFile?: boolean][] = [
  ['heap/classes', 'Classes', classes, true],
  ['heap/dominators', 'Dominators', dominators],
  ['heap/treemap', 'Treemap', treemap, true],
  ['heap/strings', 'Strings', strings],
  ['heap/compare', 'Compare', compare],
  ['heap/query', 'Query', query],
  ['heap/threads', 'Threads', threads],
  ['heap/runtime', 'Runtime', runtime],
];
/** The tabs that only some formats have anything for. */
const FORMATS: Record<string, RegExp> = {
  'heap/threads': /^HPROF|^Python/,
  'heap/runtime': /^HPROF/,
};

/** Only a dump that has been read tells its format, and the other tabs need not wait for that. */
function shownFor(formats: RegExp, link: HTMLElement, source: number | undefined): HTMLElement {
  link.hidden = true;
  const show = (all: DumpHistogram) => (link.hidden = !formats.test(all.dump.format));
  (ask('histogram', { source }) as Promise<DumpHistogram>).then(show, () => null);
  return link;
}

export function heap(subject: Subject): Child {
  if (subject.source.kind === 'profile') return empty('A sampling profile has no objects');
  if (subject.dump === undefined) return censuses(subject);
  const tabs = TABS.filter((tab) => !isFile || tab[3]);
  const current = tabs.find(([view]) => view === route.view) ?? tabs[0];
  const links = () =>
    tabs.map((tab) => {
      const to = href({
        view: tab[0],
        object: route.object,
        class: route.class,
        library: route.library,
      });
      const link = h(
        'a',
        { href: to, 'aria-current': tab === current && 'page', 'aria-label': tab[1] },
        tab[1]
      );
      const formats = FORMATS[tab[0]];
      return formats && tab !== current ? shownFor(formats, link, subject.dump) : link;
    });
  const options = subject.dumps.map((dump) => ({ value: String(dump), text: subject.label(dump) }));
  const changes = (dump: string) => ({
    dump,
    object: null,
    library: null,
    among: null,
    under: null,
    old: null,
  });

  return pane(['dump', 'born'], async () => {
    const scope = await scopeOf(subject, subject.dump ?? subject.index);
    const { controls, body } = current?.[2](scope) ?? {};
    const hasMenu = options.length > 1 && !isFile;
    return [
      toolbar(
        h(
          'nav',
          { class: 'choice', 'aria-label': 'Ways to see the heap' },
          pane(['object', 'class', 'library'], links)
        ),
        hasMenu && menu('Dump', options, () => subject.dump, changes),
        !hasMenu &&
          subject.source.kind === 'recording' &&
          h('span', 'dim', subject.name(scope.source)),
        controls
      ),
      h('div', 'split', h('div', 'listing', body), !isFile && inspector(scope)),
    ];
  });
}
