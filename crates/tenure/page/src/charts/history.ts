// A recording's history as panels: sizes, classes and survivors.

import { isFile } from '../api';
import { type Child, h, svg } from '../dom';
import { brief } from '../parts/names';
import type { History, MemoryHistory, Sizes } from '../reports';
import { href } from '../route';
import type { Subject } from '../subject';
import { counted, duration, largest, sum } from '../units';
import { type Scale, timeTicks } from './chart';
import { bars, known, line, type Series, stack } from './series';
import type { Axis, Panel } from './time-chart';

/** The room that a dump's name needs. */
const LABEL_WIDTH = 56;

export function timeAxis({ recording, intervals }: History): Axis {
  const end = Math.max(recording.duration_ms, intervals.at(-1)?.end_ms ?? 0);
  return { end, format: duration, ticks: timeTicks };
}

function panel(title: string, height: number, all: (Series | null)[]): Panel | null {
  const series = all.filter((one) => one !== null).filter(({ max }) => max > 0);
  return series.length > 0 ? { title, height, series } : null;
}

/** What a verdict calls live, if that is more than the heap. */
function withOwned({ pools, live }: MemoryHistory): Series | null {
  const owned = pools.flatMap((pool, at) => (pool.owned ? [at] : []));
  const points = known(live, ({ time_ms, heap_bytes, outside_bytes }) => {
    const sizes = owned.flatMap((at) => outside_bytes[at] ?? []);
    return [time_ms, sizes.length > 0 ? heap_bytes + sum(sizes) : null];
  });
  return line('Live, with what it owns outside', 'hue-1', points, 'line');
}

/** With the collections and dumps marked. */
export function heapSize(history: History, subject: Subject, height: number): Panel | null {
  const { memory, curve, recording } = history;
  const heap = (sizes: Sizes[]) => known(sizes, (p) => [p.time_ms, p.heap_bytes]);
  const sizes = panel(
    'Heap',
    height,
    memory
      ? [
          line('In use', 'neutral', heap(memory.sizes), 'area'),
          line('After major collections', 'hue-0', heap(memory.live), 'area'),
          withOwned(memory),
        ]
      : [
          line(
            'Not yet freed',
            'neutral',
            known(curve ?? [], (p) => [p.time_ms, p.heap_bytes]),
            'area'
          ),
          line(
            'Reachable',
            'hue-0',
            known(curve ?? [], (p) => [p.time_ms, p.live_bytes]),
            'area'
          ),
        ]
  );
  const tick = (kind: string, n: number) =>
    n > 0 && h('span', {}, h('i', `tick ${kind}`), counted(n, `${kind} collection`));
  return (
    sizes && {
      ...sizes,
      key: [tick('major', recording.major_collections), tick('minor', recording.minor_collections)],
      marks: (x, top, bottom) => [
        collections(history, x, bottom),
        dumps(history, subject, x, top, bottom),
      ],
    }
  );
}

export function processSize({ memory }: History, height: number): Panel | null {
  const { sizes = [], pools = [] } = memory ?? {};
  const outside = pools.slice(0, 7).map(({ name }, at) =>
    line(
      name,
      `hue-${at + 1}`,
      known(sizes, (p) => [p.time_ms, p.outside_bytes[at]]),
      'line'
    )
  );
  const resident = known(sizes, (p) => [p.time_ms, p.resident_bytes]);
  return panel('Process', height, [line('Resident', 'neutral', resident, 'area'), ...outside]);
}

function collections(history: History, x: Scale, bottom: number): Child {
  return (['minor', 'major'] as const).map((kind) => {
    const marks = history.collections.filter((mark) => mark[kind] > 0);
    const d = marks.map(
      ({ time_ms }) => `M${Math.round(x(time_ms)) + 0.5},${bottom + 1}v${kind === 'major' ? 7 : 3}`
    );
    return svg('path', { class: `tick ${kind}`, d: d.join('') });
  });
}

function dumps(history: History, subject: Subject, x: Scale, top: number, bottom: number): Child {
  // An older `peak` dump has been removed.
  const marks = history.dumps.filter(({ name }) => subject.dumpNamed(name) !== undefined);
  const places = marks.map(({ time_ms }) => Math.round(x(time_ms)) + 0.5);
  let taken = x(0);
  return marks.map(({ time_ms, name, event }, n) => {
    const [at = 0, next = x(Infinity)] = places.slice(n);
    const dump = subject.dumpNamed(name);
    const side = at - taken > LABEL_WIDTH ? -1 : next - at > LABEL_WIDTH ? 1 : 0;
    taken = side === 1 ? at + LABEL_WIDTH : at;
    return svg(
      'a',
      { class: 'dump', href: !isFile && href({ view: 'heap/classes', dump }) },
      svg('title', {}, `Dump ${name}, at ${duration(time_ms)}`),
      svg('path', { class: 'stem', d: `M${at},${top - 6}V${bottom}` }),
      svg('path', { d: `M${at},${top - 15}l5,5l-5,5l-5,-5z` }),
      side !== 0 &&
        svg(
          'text',
          { x: at + 9 * side, y: top - 6, 'text-anchor': side === 1 ? 'start' : 'end' },
          event ?? 'dump'
        )
    );
  });
}

export function classes({ by_class }: History, height: number): Panel | null {
  const { basis, times_ms, other_bytes } = by_class;
  if (times_ms.length === 0) return null;
  const bands = by_class.classes.map(({ name, bytes }, at) => ({
    name: brief(name),
    colour: `hue-${at}`,
    values: bytes,
  }));
  if (sum(other_bytes) > 0) bands.push({ name: 'Others', colour: 'faint', values: other_bytes });
  const title =
    basis === 'objects'
      ? 'By class'
      : `Live by class, at ${counted(times_ms.length, 'census', 'censuses')}`;
  return panel(title, height, stack(times_ms, bands));
}

export function survivors(
  { intervals, peak_bytes, has_births }: History,
  height: number
): Panel | null {
  if (intervals.length < (has_births ? 1 : 2)) return null;
  const spans = (values: number[]) =>
    intervals.map(({ start_ms, end_ms }, at): [number, number, number] => [
      start_ms,
      end_ms,
      values[at] ?? 0,
    ]);
  const left = intervals.map(({ live_bytes }) => live_bytes);
  // Garbage can outweigh the survivors a hundred times, and they are what matters here.
  const max = Math.min(largest([...left, ...(peak_bytes ?? [])]), 2 * largest(left) || Infinity);
  const series = [
    peak_bytes && bars('At their peak', 'dim-fill', spans(peak_bytes), { max, total: null }),
    bars('Alive at the end', 'hue-0', spans(left), { max, total: sum(left) }),
  ];
  const title = has_births ? 'Survivors, by when they were born' : 'Lasting growth, by interval';
  return { title, height, series: series.filter((one) => one !== null) };
}
