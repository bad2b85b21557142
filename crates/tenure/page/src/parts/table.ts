// A sortable, paged table. Rows may open into rows of their own, each level with its own pages.

import type { Params } from '../api';
import { type Child, fill, h, onKeys, set, styled } from '../dom';
import { go, route, Routed } from '../route';
import { sum } from '../units';
import { empty, failure } from './pane';
import { type Place, placeInAddress, spell } from './place';
import { type Loader, type Order, pager } from './rows';

export interface Column<R> {
  title: string;
  cell: (row: R) => Child;
  /** Without one, it takes the room that is left, and is a column of text. */
  width?: number;
  sort?: string;
  hint?: string;
  isText?: boolean;
}

/** A column that shows one field, and sorts by it. */
export function figure<K extends string>(
  title: string,
  field: K,
  width: number,
  format: (n: number | null) => Child,
  hint?: string
): Column<Partial<Record<K, number | null>>> {
  return {
    title,
    sort: field,
    width,
    cell: (row) => format(row[field] ?? null),
    ...(hint && { hint }),
  };
}

export interface Options<R> {
  label: string;
  columns: (Column<R> | false)[];
  load: Loader<R>;
  empty: string;
  /** The first order. If `sortInAddress`, the address overrides it, and keeps the reader's place too. */
  sort?: string;
  sortInAddress?: boolean;
  pageSize?: number;
  children?: (row: R) => Loader<R> | null;
  /** What the address calls a row that is open. */
  key?: (row: R) => string;
  /** Whether a row starts open. Only the first of each level is asked. */
  opens?: (row: R) => boolean;
  /** Where a row leads. It is marked while the address agrees. */
  link?: ((row: R) => Params | null) | false;
}

interface Row {
  depth: number;
  key?: string | undefined;
  link?: Params | null;
  toggle?: (open: boolean) => void;
}

export const PAGE_SIZE = 50;
/** Under a row that is open, few enough to leave its pager and its siblings in sight. */
export const INNER_PAGE_SIZE = 15;
const MAX_OPENED_DEPTH = 8;
const MAX_INDENT_DEPTH = 20;
/** The least that a column of names gets. A table with less room scrolls. */
const MIN_TEXT_WIDTH = 150;

/** A column with no title only draws what another says, and goes first where room is short. */
function kindOf(column: {
  title: string;
  width?: number | undefined;
  isText?: boolean | undefined;
}): string {
  return `${column.width && !column.isText ? 'figure' : ''}${column.title ? '' : ' spare'}`;
}

class Table<R> extends Routed {
  readonly #columns: Column<R>[];
  readonly #head = h('tr');
  readonly #body = h('tbody');
  readonly #rows = new WeakMap<Element, Row>();
  /** The latest request for each level, by the row that it hangs from. */
  readonly #turns = new WeakMap<Element, object>();
  #order: Order;
  #place: Place = { offset: 0, open: null };
  /** The rows that the table opened by itself, which count once the reader opens or closes one. */
  readonly #opened = new Map<string, number>();
  #hasRevealed = false;

  constructor(private readonly options: Options<R>) {
    super();
    this.#columns = options.columns.filter((column) => column !== false);
    const saved = options.sortInAddress ? route.sort : undefined;
    const sort = this.#columns.find((one) => one.sort === saved?.replace('-', ''))?.sort;
    this.#order = { sort: sort ?? options.sort, reverse: !!sort && !!saved?.startsWith('-') };
    const role = options.children ? 'treegrid' : 'grid';
    const head = h(
      'thead',
      {},
      fill(
        this.#head,
        this.#columns.map((one) => this.#heading(one))
      )
    );
    const least = sum(
      this.#columns.map(({ title, width }) => (title ? (width ?? MIN_TEXT_WIDTH) : 0))
    );
    const whole = h('table', { role, 'aria-label': options.label }, head, this.#body);
    fill(this, styled(whole, { 'min-width': least }));
    if (options.sortInAddress) this.#place = placeInAddress();
    this.#markOrder();
    this.#listen();
  }

  /** Shows the rows at the reader's place. Returns how many there are at the top. */
  start(): Promise<number> {
    return this.show(null, this.options.load, this.#place.offset);
  }

  protected follow(): void {
    const [now, before] = [placeInAddress(), this.#place].map((it) => JSON.stringify(spell(it)));
    const isReplaced = this.parentElement?.closest('t-pane[aria-busy]');
    if (this.options.sortInAddress && now !== before && !isReplaced) {
      this.#place = placeInAddress();
      void this.#update(null, this.options.load, this.#place.offset);
    }
    this.#markSelection();
  }

  /** Keeps the page that is shown under a row, or with null that the row is closed. */
  #remember(parent: Element | null, offset: number | null): void {
    const key = parent && this.#rows.get(parent)?.key;
    if (!this.options.sortInAddress) return;
    if (key) {
      const open = (this.#place.open ??= new Map(this.#opened));
      if (offset === null) open.delete(key);
      else open.set(key, offset);
    } else if (!parent) this.#place.offset = offset ?? 0;
    go(spell(this.#place), 'replace');
  }

  #markSelection(): void {
    for (const element of this.#body.children) {
      const link = this.#rows.get(element)?.link;
      const agrees = ([name, value]: [string, unknown]) => route[name] == value;
      if (link) set(element, { 'aria-selected': Object.entries(link).every(agrees) });
    }
    const selected = this.#body.querySelector('[aria-selected]');
    if (selected && this.options.key && this.isConnected && !this.#hasRevealed) {
      this.#hasRevealed = true;
      selected.scrollIntoView({ block: 'nearest' });
    }
  }

  /** Shows a page of the rows that hang from `parent`. Returns how many there are in all. */
  async show(parent: Element | null, load: Loader<R>, offset: number): Promise<number> {
    const max = parent ? INNER_PAGE_SIZE : PAGE_SIZE;
    const [turn, limit] = [{}, Math.min(this.options.pageSize ?? max, max)];
    this.#turns.set(parent ?? this, turn);
    const { rows, total } = await load({ ...this.#order, offset, limit });
    const isGone = parent && (!parent.parentNode || parent.ariaExpanded !== 'true');
    if (this.#turns.get(parent ?? this) !== turn || isGone) return total;
    // An address may be of another list.
    if (offset > 0 && offset >= total) return this.show(parent, load, 0);

    const depth = this.#depth(parent) + 1;
    const made = rows.map((row) => this.#row(row, depth));
    const turnPage = (offset: number, button: string) => {
      this.#remember(parent, offset);
      void this.#update(parent, load, offset).then(() => this.#focusPager(parent, button));
    };
    if (total > limit) made.push(this.#wideRow(pager(offset, limit, total, turnPage), depth));
    if (total === 0 && parent) made.push(this.#wideRow(h('span', 'dim', 'None'), depth));
    if (!parent) this.closest('.listing .card')?.scrollTo(0, 0);
    this.#replaceUnder(parent, made);
    for (const [at, row] of rows.entries()) {
      const { key = '', toggle } = this.#rows.get(made[at] ?? this) ?? {};
      const isFirst = at === 0 && offset === 0 && depth < MAX_OPENED_DEPTH;
      const byItself = !this.#place.open && isFirst && this.options.opens?.(row);
      if (byItself) this.#opened.set(key, 0);
      if (byItself || this.#place.open?.has(key)) toggle?.(true);
    }
    return total;
  }

  async #update(parent: Element | null, load: Loader<R>, offset: number): Promise<void> {
    set(parent ?? this, { 'aria-busy': true });
    await this.show(parent, load, offset).catch((error: unknown) => {
      const state = failure(error, () => void this.#update(parent, load, offset));
      this.#replaceUnder(parent, [this.#wideRow(state, this.#depth(parent) + 1)]);
    });
    set(parent ?? this, { 'aria-busy': false });
  }

  #heading({ title, width, sort, hint, isText }: Column<R>): HTMLElement {
    const click = () => {
      this.#order = { sort, reverse: this.#order.sort === sort && !this.#order.reverse };
      const saved = `${this.#order.reverse ? '-' : ''}${sort ?? ''}`;
      this.#place = { offset: 0, open: null };
      if (this.options.sortInAddress) go({ ...spell(this.#place), sort: saved }, 'replace');
      this.#markOrder();
      void this.#update(null, this.options.load, 0);
    };
    const attributes = { scope: 'col', title: hint, class: kindOf({ title, width, isText }) };
    const cell = h('th', attributes, sort ? h('button', { click }, title) : title);
    return width ? styled(cell, { width }) : cell;
  }

  #markOrder(): void {
    for (const [at, { sort, width }] of this.#columns.entries()) {
      const direction = !width === this.#order.reverse ? 'descending' : 'ascending';
      const cell = this.#head.children[at];
      if (cell && sort) set(cell, { 'aria-sort': sort === this.#order.sort && direction });
    }
  }

  #row(row: R, depth: number): HTMLElement {
    const cells = this.#columns.map((column) => h('td', kindOf(column), column.cell(row)));
    const key = this.options.key?.(row);
    const link = this.options.link ? this.options.link(row) : null;
    const element = h('tr', { tabindex: -1, class: link && 'link' }, cells);
    const children = this.options.children?.(row);
    const toggle = (open: boolean) => {
      set(element, { 'aria-expanded': String(open) });
      if (open && children)
        void this.#update(element, children, this.#place.open?.get(key ?? '') ?? 0);
      else this.#replaceUnder(element, []);
    };
    if (this.options.children) {
      set(element, { 'aria-level': depth + 1, 'aria-expanded': children && 'false' });
      cells[0]?.prepend(this.#indented(h('span', 'twisty'), depth));
    }
    this.#rows.set(element, { depth, key, link, ...(children && { toggle }) });
    return element;
  }

  #wideRow(content: HTMLElement, depth: number): HTMLElement {
    const cell = h('td', { colspan: this.#columns.length }, this.#indented(content, depth));
    const element = h('tr', { class: depth === 0 ? 'wide foot' : 'wide', tabindex: -1 }, cell);
    this.#rows.set(element, { depth });
    return element;
  }

  #indented(element: HTMLElement, depth: number): HTMLElement {
    return styled(element, { '--depth': String(Math.min(depth, MAX_INDENT_DEPTH)) });
  }

  #depth(row: Element | null): number {
    return (row && this.#rows.get(row)?.depth) ?? -1;
  }

  #under(parent: Element | null): Element[] {
    const found = [];
    let row = parent ? parent.nextElementSibling : this.#body.firstElementChild;
    for (; row && this.#depth(row) > this.#depth(parent); row = row.nextElementSibling) {
      found.push(row);
    }
    return found;
  }

  #replaceUnder(parent: Element | null, rows: Element[]): void {
    for (const row of this.#under(parent)) row.remove();
    if (parent) parent.after(...rows);
    else this.#body.append(...rows);
    const first = this.#body.firstElementChild;
    if (first && !this.#body.querySelector('tr[tabindex="0"]')) set(first, { tabindex: 0 });
    this.#markSelection();
  }

  #focusPager(parent: Element | null, label: string): void {
    const row = this.#under(parent).at(-1);
    const button = row?.querySelector(`[aria-label="${label}"]:enabled`);
    if (!row?.matches('.listing .foot')) row?.scrollIntoView({ block: 'nearest' });
    this.#focus(row, true);
    if (button instanceof HTMLElement) button.focus({ preventScroll: true });
  }

  #focus(row: Element | null | undefined, preventScroll = false): void {
    if (!(row instanceof HTMLElement)) return;
    this.#body.querySelector('tr[tabindex="0"]')?.setAttribute('tabindex', '-1');
    set(row, { tabindex: 0 }).focus({ preventScroll });
  }

  #listen(): void {
    const rowOf = (event: Event) => (event.target as Element).closest('tr');
    const activate = (element: Element | null, byTwisty: boolean) => {
      const { link, toggle } = (element && this.#rows.get(element)) ?? {};
      if (toggle && (byTwisty || !link)) {
        const opens = element?.ariaExpanded === 'false';
        this.#remember(element, opens ? 0 : null);
        toggle(opens);
      } else if (link) go(link);
    };
    this.#body.addEventListener('click', (event) => {
      const target = event.target as Element;
      if (target.closest('a, button')) return;
      this.#focus(rowOf(event));
      activate(rowOf(event), target.matches('.twisty'));
    });
    onKeys(this.#body, {
      ArrowDown: (event) => this.#focus(rowOf(event)?.nextElementSibling),
      ArrowUp: (event) => this.#focus(rowOf(event)?.previousElementSibling),
      Home: () => this.#focus(this.#body.firstElementChild),
      End: () => this.#focus(this.#body.lastElementChild),
      ArrowRight: (event) => {
        if (rowOf(event)?.ariaExpanded === 'false') activate(rowOf(event), true);
      },
      ArrowLeft: (event) => {
        let row: Element | null = rowOf(event);
        if (row?.ariaExpanded === 'true') return activate(row, true);
        const depth = this.#depth(row);
        while (row && this.#depth(row) >= depth) row = row.previousElementSibling;
        this.#focus(row);
      },
      Enter: (event) => (event.target as HTMLElement).click(),
    });
  }
}

customElements.define('t-table', Table);

/** Resolves once the first page is in it. */
export async function table<R>(options: Options<R>): Promise<HTMLElement> {
  const made = new Table(options);
  return (await made.start()) === 0 ? empty(options.empty) : made;
}
