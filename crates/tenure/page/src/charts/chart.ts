// What all charts share: they redraw when their room or the theme changes, and have round axes.

import { svg } from '../dom';
import { round } from '../units';

export abstract class Chart extends HTMLElement {
  #size = '';
  readonly #redraw = () => this.draw(this.clientWidth);
  readonly #observer = new ResizeObserver(() => this.#fit());

  protected abstract draw(width: number): void;

  /** What a redraw depends on. Most charts choose their own height. */
  protected size(): string {
    return String(this.clientWidth);
  }

  connectedCallback(): void {
    this.#observer.observe(this);
    addEventListener('theme', this.#redraw);
    this.#fit();
  }

  disconnectedCallback(): void {
    this.#observer.disconnect();
    removeEventListener('theme', this.#redraw);
  }

  #fit(): void {
    if (this.#size === this.size() || this.clientWidth === 0) return;
    this.#size = this.size();
    this.#redraw();
  }
}

export type Scale = (value: number) => number;

/** Round numbers from 0 to `max`, about `wanted` of them. */
export function ticks(max: number, wanted: number): number[] {
  const rough = Math.max(max / Math.max(wanted, 1), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  return multiples(max, power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10));
}

/** The same for milliseconds, which past a minute are round in sixties. */
export function timeTicks(max: number, wanted: number): number[] {
  const minutes = [0.5, 1, 2, 5, 10, 30, 60, 120, 360, 720, 1440];
  const step = minutes.find((n) => n * 60_000 >= max / wanted);
  return max / wanted > 20_000 && step ? multiples(max, step * 60_000) : ticks(max, wanted);
}

function multiples(max: number, step: number): number[] {
  return Array.from({ length: Math.floor(max / step) + 1 }, (_, n) => n * step);
}

export function label(x: number, y: number, anchor: string, text: string): SVGElement {
  return svg('text', { x, y, 'text-anchor': anchor }, round(text));
}

export function rule(y: number, left: number, right: number, kind = 'grid'): SVGElement {
  return svg('path', { class: kind, d: `M${left},${Math.round(y) + 0.5}H${right}` });
}

/** Sizes a canvas for the screen's density, and returns a context that works in CSS pixels. */
export function canvasContext(
  canvas: HTMLCanvasElement,
  width: number,
  height: number
): CanvasRenderingContext2D {
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = canvas.getContext('2d');
  if (!context) throw new Error('This browser cannot draw on a canvas.');
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** The theme's colours, resolved for a canvas. */
export function colours(within: HTMLElement, names: string[]): string[] {
  const found = names.map((name) => {
    within.style.color = `var(--${name})`;
    return getComputedStyle(within).color;
  });
  within.style.color = '';
  return found;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}
