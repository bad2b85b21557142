// Birth against death, or against lifetime. The stronger a cell's colour, the more fell in it.

import { type Child, fill, h, onKeys, set, styled, svg } from '../dom';
import { dim } from '../parts/layout';
import { hideTip, showTip } from '../parts/tooltip';
import type { Density } from '../reports';
import { bytes, count, largest } from '../units';
import { Chart, clamp, colours, label, canvasContext, rule } from './chart';
import type { Axis } from './time-chart';

type Cell = [column: number, row: number, count: number, bytes: number];

export interface DensityOptions {
  density: Density;
  axis: Axis;
  against: 'deaths' | 'lifetimes';
  by: 'count' | 'bytes';
  /** What is counted. */
  noun: string;
  /** Follows the titles of the axes, if their numbers have no unit. */
  unit: string;
}

const [LEFT, RIGHT, STRIP, TOP, BOTTOM] = [78, 16, 14, 26, 316];
const HEIGHT = BOTTOM + 38;
const THINNEST = 3;
const ROWS_A_DOUBLING = 4;
/** The row of those that never died. */
const ALIVE = -1;

export class DensityPlot extends Chart {
  readonly #canvas = h('canvas');
  readonly #columns: number;
  readonly #rows: number;
  readonly #cells: Cell[];
  readonly #weigh: (cell: Cell) => number;
  readonly #max: number;
  readonly #frame = h('div', 'frame');
  readonly #cursor = h('div', { class: 'cell', hidden: true });
  #at: [column: number, row: number] = [0, ALIVE];

  constructor(private readonly options: DensityOptions) {
    super();
    const { density, against, by } = options;
    this.#columns = Math.floor(density.end / density.step) + 1;
    this.#rows = against === 'deaths' ? this.#columns : Math.floor(this.#rowOf(density.end)) + 1;
    const alive = density.alive.map(([column, , n, size]): Cell => [column, ALIVE, n, size]);
    this.#cells = [...density[against], ...alive];
    this.#weigh = (cell) => cell[by === 'count' ? 2 : 3];
    this.#max = largest(this.#cells.map(this.#weigh));
    const format = by === 'count' ? count : bytes;
    const scale = h(
      'div',
      'scale',
      format(1),
      h('i'),
      format(this.#max),
      dim(' in a cell, on a log scale')
    );
    set(this, { tabindex: 0, role: 'application', 'aria-label': `Births against ${against}` });
    fill(this, this.#canvas, this.#frame, this.#cursor, scale);
    this.#listen();
  }

  protected draw(width: number): void {
    const { axis, density, against, unit } = this.options;
    const context = canvasContext(this.#canvas, width, HEIGHT);
    const [dead = '', alive = ''] = colours(this.#canvas, ['heat', 'hue-1']);
    const pixel = (length: number) => Math.round(length * devicePixelRatio) / devicePixelRatio;
    for (const cell of this.#cells) {
      const { left, top, width, height } = this.#box(cell[0], cell[1]);
      const strength = Math.log1p(this.#weigh(cell)) / Math.log1p(this.#max);
      context.fillStyle = cell[1] === ALIVE ? alive : dead;
      context.globalAlpha = 0.24 + 0.76 * strength ** 1.5;
      context.fillRect(
        pixel(left),
        pixel(top),
        pixel(left + width) - pixel(left),
        Math.max(pixel(top + height) - pixel(top), THINNEST)
      );
    }

    const powers = Array.from({ length: String(density.end).length }, (_, n) => 10 ** n);
    const levels = (against === 'deaths' ? axis.ticks(density.end, 6) : [0, ...powers]).map(
      (time) => {
        const y = BOTTOM - ((BOTTOM - TOP) * this.#rowOf(time)) / this.#rows;
        const text = label(LEFT - 8, y + 4, 'end', time === 0 ? '0' : axis.format(time));
        return [rule(y, LEFT, width - RIGHT, time === 0 ? 'base' : 'grid'), text];
      }
    );
    const times = axis
      .ticks(density.end, width / 110)
      .map((time) =>
        label(
          this.#box(time / density.step, 0).left,
          BOTTOM + 18,
          'middle',
          time === 0 ? '0' : axis.format(time)
        )
      );
    const across = label((LEFT + width - RIGHT) / 2, HEIGHT - 4, 'middle', `Birth${unit}`);
    const up = label(
      -(TOP + BOTTOM) / 2,
      24,
      'middle',
      `${against === 'deaths' ? 'Death' : 'Age at death'}${unit}`
    );
    set(up, { transform: 'rotate(-90)' });
    const strip = label(LEFT - 8, STRIP - 3, 'end', 'alive');
    fill(this.#frame, svg('svg', { width, height: HEIGHT }, levels, times, strip, across, up));
  }

  #rowOf(time: number): number {
    const { against, density } = this.options;
    return against === 'deaths' ? time / density.step : ROWS_A_DOUBLING * Math.log2(time + 1);
  }

  #box(column: number, row: number): Record<'left' | 'top' | 'width' | 'height', number> {
    const width = (this.clientWidth - LEFT - RIGHT) / this.#columns;
    const height = row === ALIVE ? STRIP : (BOTTOM - TOP) / this.#rows;
    return {
      left: LEFT + column * width,
      top: row === ALIVE ? 0 : BOTTOM - (row + 1) * height,
      width,
      height,
    };
  }

  #describe(column: number, row: number): Child {
    const { axis, density, against, noun } = this.options;
    const span = (from: number, to: number) =>
      from >= to ? axis.format(from) : `${axis.format(from)} to ${axis.format(to)}`;
    const step = (n: number) => span(n * density.step, (n + 1) * density.step - 1);
    const age = (n: number) => Math.ceil(2 ** (n / ROWS_A_DOUBLING) - 1);
    const fate =
      against === 'deaths' ? `died ${step(row)}` : `lived ${span(age(row), age(row + 1) - 1)}`;
    const [, , n = 0, size = 0] =
      this.#cells.find((one) => one[0] === column && one[1] === row) ?? [];
    return [
      h('b', {}, `${count(n)} ${noun}, ${bytes(size)}`),
      h('div', 'dim', `Born ${step(column)}, ${row === ALIVE ? 'alive at the end' : fate}`),
    ];
  }

  /** A row past the last is that of the living. */
  #point(column: number, row: number): void {
    this.#at = [clamp(column, 0, this.#columns - 1), row >= this.#rows ? ALIVE : Math.max(row, 0)];
    const box = this.#box(...this.#at);
    const { left, top } = this.getBoundingClientRect();
    styled(this.#cursor, box).hidden = false;
    showTip(left + box.left, top + box.top, this.#describe(...this.#at));
  }

  #listen(): void {
    this.#canvas.addEventListener('pointermove', ({ offsetX, offsetY }) => {
      const { width, height } = this.#box(0, 0);
      this.#point(Math.floor((offsetX - LEFT) / width), Math.floor((BOTTOM - offsetY) / height));
    });
    const leave = () => {
      this.#cursor.hidden = true;
      hideTip();
    };
    this.#canvas.addEventListener('pointerleave', leave);
    this.addEventListener('blur', leave);
    const move = (across: number, up: number) => (event: KeyboardEvent) => {
      const [[column, row], by] = [this.#at, event.shiftKey ? 10 : 1];
      this.#point(column + across * by, (row === ALIVE ? this.#rows : row) + up * by);
    };
    onKeys(this, {
      ArrowLeft: move(-1, 0),
      ArrowRight: move(1, 0),
      ArrowUp: move(0, 1),
      ArrowDown: move(0, -1),
    });
  }
}

customElements.define('t-density', DensityPlot);
