// The address is the page's state: `#/heap/classes?source=0&object=@12`.

import { encode, type Params } from './api';

/** `view` is the path, and the rest are parameters. */
export type Route = Readonly<Record<string, string | undefined>>;

/** These say what is being looked at, and so outlast a change of view. */
const LASTING = ['source', 'dump', 'born'];

function parse(): Route {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || undefined };
}

export let route = parse();

function announce(): void {
  route = parse();
  dispatchEvent(new Event('route'));
}

addEventListener('hashchange', announce);

/** The address with these changes. Another view starts afresh. */
export function href(changes: Params): string {
  const stays = !('view' in changes) || changes.view === route.view;
  const kept = Object.entries(route).filter(([name]) => stays || LASTING.includes(name));
  const { view, ...params }: Params = { ...Object.fromEntries(kept), ...changes };
  const query = encode(params).replaceAll('%40', '@');
  return `#/${String(view ?? '')}${query && '?'}${query}`;
}

/** Typing and sorting `replace` the address, so that Back skips them. */
export function go(changes: Params, how: 'push' | 'replace' = 'push'): void {
  const address = href(changes);
  if (address === location.hash) return;
  history[`${how}State`](null, '', address);
  announce();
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
