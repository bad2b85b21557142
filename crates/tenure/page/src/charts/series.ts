// The shapes that a size takes against time.

import { type Child, styled, svg } from '../dom';
import type { Scale } from './chart';

export type Point = [time: number, value: number];

export interface Series {
  name: string;
  /** A colour of the theme. */
  colour: string;
  /** The top of what it draws. */
  max: number;
  draw(x: Scale, y: Scale): Child;
  /** Its nearest point to a time, or with none its last. */
  at(time: number | null): Point | null;
}

/** So few points are shown as points, so that nobody takes the line between them for data. */
const FEW = 48;

export function known<T>(
  rows: readonly T[],
  point: (row: T, at: number) => [number, number | null | undefined]
): Point[] {
  return rows.map(point).filter((one): one is Point => one[1] != null);
}

function trace(points: Point[], x: Scale, y: Scale): string {
  return points.map(([time, value]) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`).join('L');
}

function nearest(points: Point[], time: number | null): Point | null {
  let best = points.at(-1);
  for (const point of time === null ? [] : points) {
    if (!best || Math.abs(point[0] - (time ?? 0)) < Math.abs(best[0] - (time ?? 0))) best = point;
  }
  return best ?? null;
}

function shape(kind: string, colour: string, d: string): SVGElement {
  return styled(svg('path', { class: kind, d }), { color: `var(--${colour})` });
}

function highest(points: Point[]): number {
  return points.reduce((max, [, value]) => Math.max(max, value), 0);
}

export function line(
  name: string,
  colour: string,
  points: Point[],
  style: 'area' | 'line'
): Series | null {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return null;
  const draw = (x: Scale, y: Scale) => {
    const d = `M${trace(points, x, y)}`;
    const dots = points.map(([time, value]) => `M${x(time)},${y(value)}h0`);
    return [
      style === 'area' && shape('area', colour, `${d}L${x(last[0])},${y(0)}H${x(first[0])}Z`),
      shape('line', colour, d),
      points.length <= FEW && shape('dots', colour, dots.join('')),
    ];
  };
  return { name, colour, max: highest(points), draw, at: (time) => nearest(points, time) };
}

/** Bands, each on top of those before it. */
export function stack(
  times: number[],
  bands: { name: string; colour: string; values: number[] }[]
): Series[] {
  let tops = times.map((time): Point => [time, 0]);
  return bands.map(({ name, colour, values }) => {
    const lower = tops;
    const upper = (tops = lower.map(([time, below], at) => [time, below + (values[at] ?? 0)]));
    const draw = (x: Scale, y: Scale) => {
      const outline = `M${trace([...upper, ...[...lower].reverse()], x, y)}Z`;
      // A lone census has no band, so its marker is a column.
      const width = times.length === 1 ? 60 : 2;
      const markers = upper.map(
        ([time, top], at) => `M${x(time)},${y(top)}h${-width}V${y(lower[at]?.[1] ?? 0)}h${width}Z`
      );
      return [
        shape('band', colour, outline),
        times.length <= FEW && shape('bars', colour, markers.join('')),
      ];
    };
    const own = known(times, (time, at) => [time, values[at]]);
    return { name, colour, max: highest(upper), draw, at: (time) => nearest(own, time) };
  });
}

/** A bar for each span of time. Without a time, its value is their sum, if that means anything. */
export function bars(
  name: string,
  colour: string,
  spans: [from: number, to: number, value: number][],
  { max, total }: { max: number; total: number | null }
): Series {
  const draw = (x: Scale, y: Scale) => {
    const bar = ([from, to, value]: (typeof spans)[number]) => {
      const room = x(to) - x(from);
      const top = Math.min(y(Math.min(value, max)), y(0) - 1);
      return `M${x(from).toFixed(1)},${y(0)}V${top.toFixed(1)}h${Math.max(room - Number(room > 4), 1)}V${y(0)}Z`;
    };
    const all = (kind: string, wanted: (value: number) => boolean) =>
      shape(
        kind,
        colour,
        spans
          .filter((span) => wanted(span[2]))
          .map(bar)
          .join('')
      );
    return [all('bars', (n) => n > 0 && n <= max), all('bars cropped', (n) => n > max)];
  };
  const at = (time: number | null): Point | null => {
    const value =
      time === null ? total : spans.find(([from, to]) => from <= time && time <= to)?.[2];
    return value == null ? null : [time ?? 0, value];
  };
  return { name, colour, max, draw, at };
}
