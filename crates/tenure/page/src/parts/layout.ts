// The small pieces that every view is laid out with.

import { type Child, h, prose, styled, svg } from '../dom';
import { largest, percent } from '../units';

export function card(title: string, aside: Child, ...body: Child[]): HTMLElement {
  const header = h('header', {}, h('h2', {}, title), h('div', 'aside', aside));
  return h('section', 'card', header, body);
}

export function toolbar(...controls: Child[]): HTMLElement {
  return h('div', 'toolbar', controls);
}

export type Fact = [label: string, value: Child] | false | null | undefined;

export function facts(...rows: Fact[]): HTMLElement {
  const fact = (row: Fact) => row && h('div', {}, h('dt', {}, row[0]), h('dd', {}, row[1]));
  return h('dl', 'facts', rows.map(fact));
}

export function note(text: string): HTMLElement {
  return h('p', 'note', prose(text));
}

export function dim(...children: Child[]): HTMLElement {
  return h('span', 'dim', children);
}

export function bar(part: number, whole: number, kind = ''): HTMLElement {
  const width = `${Math.min(100, (100 * part) / Math.max(whole, 1))}%`;
  return h('span', `bar ${kind}`, part > 0 && styled(h('i'), { width }));
}

/** A bar and a percentage. */
export function share(part: number, whole: number): HTMLElement {
  return h('span', 'share', bar(part, whole), dim(percent(part, whole)));
}

/** A trend, on a scale of its own. */
export function sparkline(values: number[]): SVGElement {
  const [max, last] = [largest(values) || 1, Math.max(values.length - 1, 1)];
  const line = values.map((value, at) => `${(100 * at) / last},${17 - (16 * value) / max}`);
  return svg(
    'svg',
    { class: 'spark', viewBox: '0 0 100 18', preserveAspectRatio: 'none', 'aria-hidden': true },
    svg('polygon', { points: `0,18 ${line.join(' ')} 100,18` }),
    svg('polyline', { points: line.join(' ') })
  );
}

/** Gives each name one of eight tints, in the order that they are asked for. */
export function palette(): (name: string) => number {
  const given = new Map<string, number>();
  return (name) => {
    if (!given.has(name)) given.set(name, given.size % 8);
    return given.get(name) ?? 0;
  };
}
