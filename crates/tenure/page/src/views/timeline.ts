// Timeline: the heap against time. A range that is dragged out here filters the other views.

import { ask, isFile } from '../api';
import { clamp } from '../charts/chart';
import { classes, heapSize, processSize, survivors, timeAxis } from '../charts/history';
import { type Brush, type Panel, type Range, TimeChart } from '../charts/time-chart';
import { type Child, h } from '../dom';
import { bound } from '../parts/controls';
import { dim, toolbar } from '../parts/layout';
import { empty, pane } from '../parts/pane';
import { ofRecording } from '../parts/precision';
import type { History, Interval } from '../reports';
import { go, href, route } from '../route';
import type { Subject } from '../subject';
import { bytes, count, duration, sum } from '../units';

/** The pixels that bars, legends and remarks take. */
const [AROUND_CHART, AROUND_PANEL] = [172, 46];

export function timeline(subject: Subject): Child {
  return pane([], async () => {
    const history = await ask('timeline', { source: subject.index });
    const all = [
      heapSize(history, subject, 140),
      processSize(history, 90),
      classes(history, 110),
      survivors(history, 110),
    ];
    const panels = fillingWindow(all.filter((panel) => panel !== null));
    if (panels.length === 0)
      return empty('The recording has no sizes', 'It ended before any were taken.');
    const canFilter = history.has_births && !isFile;
    const chart = new TimeChart(
      panels,
      timeAxis(history),
      canFilter ? brush(history.intervals) : undefined
    );
    return [
      canFilter && pane(['born'], () => toolbar(selection(history, subject))),
      h(
        'section',
        'card',
        bound(chart, () => chart.point())
      ),
      remarks(history),
    ];
  });
}

function fillingWindow(panels: Panel[]): Panel[] {
  const room = innerHeight - AROUND_CHART - AROUND_PANEL * panels.length;
  const scale = clamp(room / sum(panels.map(({ height }) => height)), 0.8, 2);
  return panels.map((panel) => ({ ...panel, height: Math.floor(panel.height * scale) }));
}

function bornRange(): Range | null {
  const [from, to] = route.born?.split('-').map(Number) ?? [];
  return from === undefined || to === undefined ? null : [from, to];
}

function brush(intervals: Interval[]): Brush {
  return {
    current: bornRange,
    snap([from, to]) {
      const touched = intervals.filter(({ start_ms, end_ms }) => end_ms >= from && start_ms <= to);
      const last = touched.at(-1);
      // An interval is in a range if its start is.
      return last
        ? [touched[0]?.start_ms ?? 0, Math.max(last.end_ms, last.start_ms + 1)]
        : [Math.floor(from), Math.floor(to) + 1];
    },
    choose: (range, how) => go({ born: range?.join('-') }, how),
  };
}

function selection({ intervals, counts, lasting_ids }: History, subject: Subject): Child {
  const range = bornRange();
  if (!range)
    return dim('Drag across the charts to keep the other views to the objects born in that range.');
  const within = intervals.filter(({ start_ms }) => start_ms >= range[0] && start_ms < range[1]);
  const [n, size] = [
    sum(within.map((one) => one.live_count)),
    sum(within.map((one) => one.live_bytes)),
  ];
  const link = (view: string, text: string) =>
    h('a', { class: 'button', href: href({ view }) }, text);
  return [
    h(
      'span',
      {},
      `Of those born from ${range.map(duration).join(' to ')}, `,
      h('b', {}, `${count(n)} ${counts} (${bytes(size)})`),
      ' are alive at the end.'
    ),
    link('allocations', 'Who allocated them'),
    link('lifetimes', 'How long they lived'),
    lasting_ids &&
      subject.source.kind === 'recording' &&
      subject.dumps.length > 0 &&
      link('heap/classes', 'What keeps them'),
  ];
}

function remarks(history: History): Child {
  const { memory, has_births, by_class } = history;
  return ofRecording(
    { ...history, coverage: has_births ? history.coverage : null },
    memory &&
      'Sizes are read from the runtime and the system, and the clock leaves out Tenure’s pauses.',
    by_class.basis === 'objects' &&
      'There were few censuses, so classes are worked out from the objects’ births and deaths.',
    history.curve &&
      'The size of the process is not recorded from inside a VM. The clock leaves out dumps.',
    history.advice,
    !has_births && 'Births are not known, so there is no range to choose.'
  );
}
