// The page: a bar with the source and the views, and under it the view that the address names.

import { ask, isFile } from './api';
import { type Child, fill, h, set } from './dom';
import { helpButton, listenForShortcuts } from './keyboard';
import { bound, menu } from './parts/controls';
import { note } from './parts/layout';
import { following } from './parts/live';
import { empty, pane } from './parts/pane';
import { unmeasured } from './parts/unmeasured';
import type { Sources } from './reports';
import { go, href, route } from './route';
import { Subject } from './subject';
import { themeButton } from './theme';
import { count, duration } from './units';
import { allocations } from './views/allocations';
import { heap } from './views/heap/heap';
import { lifetimes } from './views/lifetimes';
import { overview } from './views/overview';
import { timeline } from './views/timeline';

const VIEWS: [path: string, title: string, render: (subject: Subject) => Child][] = [
  ['overview', 'Overview', overview],
  ['timeline', 'Timeline', timeline],
  ['allocations', 'Allocations', allocations],
  ['lifetimes', 'Lifetimes', lifetimes],
  ['heap/classes', 'Heap', heap],
];

function currentView(subject: Subject): (typeof VIEWS)[number] | undefined {
  const wanted = route.view ?? (subject.source.kind === 'profile' ? 'allocations' : 'overview');
  return VIEWS.find(([path]) => path.split('/')[0] === wanted.split('/')[0]);
}

function tabs(all: Sources): HTMLElement {
  const links = VIEWS.map(([, title]) => h('a', {}, title));
  return bound(h('nav', { 'aria-label': 'Views' }, links), () => {
    const subject = new Subject(all);
    const current = currentView(subject);
    document.title = `${current?.[1] ?? 'Not found'} · ${subject.source.label} · Tenure`;
    for (const [at, view] of VIEWS.entries()) {
      const attributes = {
        href: href({ view: view[0] }),
        'aria-current': view === current && 'page',
      };
      if (links[at]) set(links[at], attributes);
    }
  });
}

function sourceMenu(all: Sources): HTMLElement {
  const options = all.sources.flatMap(({ label, recording }, at) =>
    recording === null ? [{ value: String(at), text: label }] : []
  );
  if (options.length === 1 || isFile)
    return h('span', 'subject clip', new Subject(all).source.name);
  // Ids, sites and times mean nothing in another source.
  const changes = (source: string) => ({
    ...Object.fromEntries(Object.keys(route).map((name) => [name, null])),
    view: route.view,
    source,
  });
  return menu('Source', options, () => new Subject(all).index, changes);
}

/** A report file has the answers for one source. */
function othersLeftOut(all: Sources): Child {
  const { source } = new Subject(all);
  const alike = all.sources.filter(
    ({ kind, recording }) => kind === source.kind && recording === null
  );
  const which = source.kind === 'recording' ? 'the worst of' : 'the last of';
  const what = `${count(alike.length)} ${source.kind === 'recording' ? 'heaps' : `${source.kind}s`}`;
  return (
    isFile &&
    alike.length > 1 &&
    note(`This file shows ${source.name}, ${which} ${what}. \`tenure view\` shows them all.`)
  );
}

function birthFilter(): HTMLElement {
  const button = h('button', {
    class: 'filter',
    title: 'Show all objects again',
    click: () => go({ born: null }),
  });
  return bound(button, () => {
    const ends = route.born?.split('-').map((ms) => duration(Number(ms)));
    fill(button, `Born ${ends?.join(' to ') ?? ''}`, h('span', {}, '×')).hidden = !ends;
  });
}

async function page(): Promise<Child> {
  const all = await ask('sources');
  const brand = h('span', 'brand', h('i'), h('i'), h('i'), 'Tenure');
  let isRedrawn = false;
  const view = () => {
    const subject = new Subject(all);
    // Its parts are empty while they load, and the reader must not lose their place.
    document.body.style.minHeight = isRedrawn ? `${String(scrollY + innerHeight)}px` : '';
    if (!isRedrawn) scrollTo(0, 0);
    isRedrawn = false;
    return (
      currentView(subject)?.[2](subject) ?? empty('There is no such view', 'Choose one above.')
    );
  };
  const shown = pane(['view', 'source'], view);
  const redraw = () => {
    // A dump does not change.
    isRedrawn = currentView(new Subject(all))?.[2] !== heap;
    if (isRedrawn) shown.reload();
  };
  const live = !isFile && following(all, redraw);
  const tools = h('div', 'tools', live, birthFilter(), themeButton(), helpButton());
  listenForShortcuts(VIEWS.map(([path]) => path));
  return [
    h('header', 'top', brand, sourceMenu(all), tabs(all), tools),
    h('main', {}, unmeasured(all.unmeasured), othersLeftOut(all), shown),
  ];
}

document.body.append(pane([], page));
