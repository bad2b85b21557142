// Panels that share an axis of time, a cursor, and perhaps a range that the user drags out.

import { type Child, fill, h, onKeys, set, styled, svg } from '../dom';
import { dim } from '../parts/layout';
import { bytes, largest } from '../units';
import { Chart, clamp, label, rule, type Scale, ticks } from './chart';
import type { Series } from './series';

export interface Panel {
  title: string;
  height: number;
  series: Series[];
  /** Drawn over the series, between the panel's top and bottom. */
  marks?: (x: Scale, top: number, bottom: number) => Child;
  /** What the marks mean. */
  key?: Child;
}

export type Range = [from: number, to: number];

export interface Axis {
  end: number;
  format: (time: number) => string;
  ticks: (max: number, wanted: number) => number[];
}

export interface Brush {
  current(): Range | null;
  /** Widens a range to what can be told apart. */
  snap(range: Range): Range;
  choose(range: Range | null, how: 'push' | 'replace'): void;
}

const [LEFT, RIGHT, TOP, AXIS] = [58, 16, 18, 22];
const KEY_STEPS = 50;
/** A reading that is more pixels than this from the cursor says when it was taken. */
const NEAR = 6;

export class TimeChart extends Chart {
  readonly #cursor = h('div', { class: 'cursor', hidden: true }, h('span'));
  readonly #range = h('div', { class: 'range', hidden: true });
  readonly #plots: HTMLElement[];
  readonly #readings = new Map<Series, HTMLElement>();
  #time: number | null = null;
  #anchor: number | null = null;

  constructor(
    private readonly panels: Panel[],
    private readonly axis: Axis,
    private readonly brush?: Brush
  ) {
    super();
    this.#plots = panels.map(() => h('div'));
    const parts = panels.map((panel, at) => [this.#legend(panel), this.#plots[at]]);
    const name = panels.map(({ title }) => title).join('; ');
    set(this, { tabindex: 0, role: 'group', 'aria-label': name, class: brush && 'brushable' });
    fill(this, parts, this.#range, this.#cursor);
    this.#listen();
  }

  protected draw(width: number): void {
    const x = (time: number) => this.#x(time);
    for (const [at, { height, series, marks }] of this.panels.entries()) {
      const max = largest(series.map((one) => one.max)) || 1;
      const y = (value: number) => height - ((height - TOP) * value) / max;
      const levels = ticks(max, Math.min((height - TOP) / 22, 7)).map((value) => [
        rule(y(value), LEFT, width - RIGHT, value === 0 ? 'base' : 'grid'),
        label(LEFT - 8, y(value) + 4, 'end', value === 0 ? '0' : bytes(value)),
      ]);
      const isLast = at === this.panels.length - 1;
      const times =
        isLast &&
        this.axis
          .ticks(this.axis.end, width / 110)
          .map((time) =>
            label(x(time), height + AXIS - 4, 'middle', time === 0 ? '0' : this.axis.format(time))
          );
      const drawn = [levels, series.map((one) => one.draw(x, y)), marks?.(x, TOP, height), times];
      this.#plots[at]?.replaceChildren(
        svg('svg', { width, height: height + (isLast ? AXIS : AXIS / 2) }, drawn)
      );
    }
    this.point(this.#time);
  }

  /** Moves the cursor, and shows the range. */
  point(time: number | null = this.#time): void {
    this.#time = time === null ? null : clamp(time, 0, this.axis.end);
    for (const [series, reading] of this.#readings) {
      const point = series.at(this.#time);
      const isFar = point && time !== null && Math.abs(this.#x(point[0]) - this.#x(time)) > NEAR;
      fill(reading, point && bytes(point[1]), isFar && dim(` at ${this.axis.format(point[0])}`));
    }
    styled(this.#cursor, { left: this.#x(this.#time ?? 0) }).hidden = time === null;
    this.#cursor.firstElementChild?.replaceChildren(this.axis.format(this.#time ?? 0));
    const range = this.#dragged() ?? this.brush?.current();
    const [left = 0, right = 0] = range?.map((end) => this.#x(end)) ?? [];
    styled(this.#range, { left, width: right - left }).hidden = !range;
  }

  #legend({ title, series, key }: Panel): HTMLElement {
    const entry = (one: Series) => {
      const reading = h('b');
      this.#readings.set(one, reading);
      const swatch = styled(h('i'), { background: `var(--${one.colour})` });
      return h('span', { title: one.name }, swatch, h('span', 'clip', one.name), reading);
    };
    return h('header', {}, h('h2', {}, title), h('div', 'legend', series.map(entry), key));
  }

  #x(time: number): number {
    const share = clamp(time / Math.max(this.axis.end, 1), 0, 1);
    return LEFT + share * (this.clientWidth - LEFT - RIGHT);
  }

  #dragged(): Range | null {
    const [a, b] = [this.#anchor, this.#time];
    if (a === null || b === null || Math.abs(this.#x(a) - this.#x(b)) < 3) return null;
    return this.brush?.snap([Math.min(a, b), Math.max(a, b)]) ?? null;
  }

  /** Without a range it leaves the one that there is, and with null it drops that. */
  #settle(range?: Range | null): void {
    this.#anchor = null;
    if (range !== undefined) this.brush?.choose(range, 'push');
    this.point();
  }

  #listen(): void {
    const timeOf = ({ clientX }: PointerEvent) =>
      ((clientX - this.getBoundingClientRect().left - LEFT) / (this.clientWidth - LEFT - RIGHT)) *
      this.axis.end;
    this.addEventListener('pointermove', (event) => this.point(timeOf(event)));
    this.addEventListener('pointerleave', () => this.point(null));
    this.addEventListener('pointerdown', (event) => {
      if (!this.brush || event.button !== 0 || (event.target as Element).closest('a')) return;
      this.setPointerCapture(event.pointerId);
      this.point(timeOf(event));
      this.#anchor = this.#time;
    });
    this.addEventListener(
      'pointerup',
      () => this.#anchor !== null && this.#settle(this.#dragged() ?? undefined)
    );

    const move = (steps: number) => (event: KeyboardEvent) => {
      const time = this.#time ?? 0;
      const how = this.#dragged() ? 'replace' : 'push';
      this.#anchor = event.shiftKey ? (this.#anchor ?? time) : null;
      this.point(time + (steps * this.axis.end) / KEY_STEPS);
      if (this.#dragged()) this.brush?.choose(this.#dragged(), how);
    };
    onKeys(this, {
      ArrowLeft: move(-1),
      ArrowRight: move(1),
      Home: move(-KEY_STEPS),
      End: move(KEY_STEPS),
      Escape: () => this.#settle(null),
    });
    this.addEventListener('keyup', ({ key }) => key === 'Shift' && (this.#anchor = null));
  }
}

customElements.define('t-time-chart', TimeChart);
