// Where a table's rows come from, a page at a time.

import { h } from '../dom';
import { count } from '../units';

/** Names ascend and figures descend, unless the order is reversed. */
export interface Order {
  sort: string | undefined;
  reverse: boolean;
}

export type Loader<R> = (
  page: Order & { offset: number; limit: number }
) => Promise<{ rows: R[]; total: number }>;

/** For rows that the page has already. They sort by the field that is named, or by `name`. */
export function local<R>(all: readonly R[], name?: (row: R) => string): Loader<R> {
  return ({ sort, reverse, offset, limit }) => {
    const field = (row: R) => row[sort as keyof R] as string | number | null | undefined;
    const key = (sort === 'name' && name) || field;
    const sorted = [...all].sort((one, other) => {
      const [a, b] = [key(one) ?? -Infinity, key(other) ?? -Infinity];
      const order = typeof a === 'string' ? a.localeCompare(String(b)) : Number(b) - a || 0;
      return reverse ? -order : order;
    });
    return Promise.resolve({ rows: sorted.slice(offset, offset + limit), total: all.length });
  };
}

export function pager(
  offset: number,
  limit: number,
  total: number,
  turn: (offset: number, button: string) => void
): HTMLElement {
  const last = Math.floor((total - 1) / limit) * limit;
  const button = (label: string, sign: string, to: number) => {
    const disabled = to < 0 || to > last || to === offset;
    const click = () => turn(to, label);
    return h('button', { 'aria-label': label, title: label, disabled, click }, sign);
  };
  const range = `${count(offset + 1)}–${count(Math.min(offset + limit, total))} of ${count(total)}`;
  return h(
    'span',
    'pager',
    button('First page', '«', 0),
    button('Previous page', '‹', offset - limit),
    h('span', {}, range),
    button('Next page', '›', offset + limit),
    button('Last page', '»', last)
  );
}
