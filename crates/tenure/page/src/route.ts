// The address is the page's state: `#/heap/classes?source=0&object=@12`.

import { encode, type Params } from './api';

/** `view` is the path, and the rest are parameters. */
export type Route = Readonly<Record<string, string | undefined>>;

/** These say what is being looked at, and so outlast a change of view. */
const LASTING = ['source', 'dump', 'born'];

/** How far the reader has got in a view's table. That holds only while it has the same rows. */
const PLACE = ['page', 'open'];
/** These choose what is shown beside the table. */
const SELECTION = ['object', 'class', 'library', 'among', 'larger', 'find', 'site', 'zoom'];

function parse(address = location.hash): Route {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/.exec(address) ?? [];
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || undefined };
}

let announced = location.hash;
export let route = parse();

/** A link changes the address at once, and the page hears of that later. A timer may come between. */
export function catchUp(): Route {
  if (announced !== location.hash) {
    announced = location.hash;
    route = parse();
    dispatchEvent(new Event('route'));
  }
  return route;
}

addEventListener('hashchange', catchUp);

// A link within a view was made before the reader sorted, paged or opened the rows.
for (const kind of ['click', 'auxclick', 'contextmenu']) {
  addEventListener(kind, ({ target }) => {
    const link = target instanceof Element ? target.closest('a[href^="#/"]') : null;
    const to = parse(link?.getAttribute('href') ?? '');
    if (!link || to.view !== route.view) return;
    const names = Object.keys({ ...route, ...to }).filter((n) => ![...PLACE, 'sort'].includes(n));
    link.setAttribute('href', href(Object.fromEntries(names.map((name) => [name, to[name]]))));
  });
}

/** The address with these changes. Another view starts afresh. */
export function href(changes: Params): string {
  const stays = !('view' in changes) || changes.view === route.view;
  const hasSameRows = Object.entries(changes).every(
    ([name, value]) =>
      PLACE.includes(name) ||
      SELECTION.includes(name) ||
      String(value ?? '') === (route[name] ?? '')
  );
  const kept = Object.entries(route).filter(
    ([name]) => LASTING.includes(name) || (stays && (hasSameRows || !PLACE.includes(name)))
  );
  const { view, ...params }: Params = { ...Object.fromEntries(kept), ...changes };
  const query = encode(params).replaceAll('%40', '@');
  return `#/${String(view ?? '')}${query && '?'}${query}`;
}

/** Typing and sorting `replace` the address, so that Back skips them. */
export function go(changes: Params, how: 'push' | 'replace' = 'push'): void {
  catchUp();
  const address = href(changes);
  if (address === location.hash) return;
  history[`${how}State`](null, '', address);
  catchUp();
}

/** An element that follows the address for as long as it is in the page. */
export abstract class Routed extends HTMLElement {
  readonly #listener = () => this.follow();

  protected abstract follow(): void;

  connectedCallback(): void {
    addEventListener('route', this.#listener);
    this.follow();
  }

  disconnectedCallback(): void {
    removeEventListener('route', this.#listener);
  }
}
