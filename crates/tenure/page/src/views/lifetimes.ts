// Lifetimes: when objects died, how that differs by site, and how long the dead waited.

import { ask, isFile, literal, matcher } from '../api';
import { ticks, timeTicks } from '../charts/chart';
import { DensityPlot } from '../charts/density';
import { known, line } from '../charts/series';
import { type Axis, TimeChart } from '../charts/time-chart';
import { type Child, h, svg } from '../dom';
import { choice, chosen, search } from '../parts/controls';
import { card, dim, facts } from '../parts/layout';
import { location, positionKey, positionName } from '../parts/names';
import { empty, pane } from '../parts/pane';
import { ofRecording, omission } from '../parts/precision';
import { local } from '../parts/rows';
import { figure, table } from '../parts/table';
import type { CodePosition, Curve, Figures, Mortality } from '../reports';
import { go, route } from '../route';
import type { Subject } from '../subject';
import { bytes, compact, count, counted, duration, largest, percent } from '../units';
import { cycles } from './cycles';

const AGAINST = [
  { value: 'deaths', text: 'Time of death' },
  { value: 'lifetimes', text: 'Age at death' },
];
const WEIGHTS = [
  { value: 'count', text: 'Count' },
  { value: 'bytes', text: 'Bytes' },
];

export function lifetimes(subject: Subject): Child {
  const load = (filter?: string) =>
    ask('lifetimes', { source: subject.index, born: route.born, filter });
  return pane(['born'], async () => {
    const report = await load();
    const { total, curve, density, clock, sites } = report;
    if (!total || !curve || !density)
      return empty('No lifetimes were recorded', report.unavailable ?? '');
    if (total.died + total.alive === 0) return empty('Nothing was born in this range');
    const axis: Axis =
      clock === 'ms'
        ? { end: density.end, format: duration, ticks: timeTicks }
        : { end: density.end, format: compact, ticks };

    const unit = clock === 'ticks' ? ', in ticks' : '';

    const chosenSite = () => sites?.find((one) => positionKey(one) === route.site);
    const figures = () => summary(report, chosenSite(), total, curve);
    const plot = async () => {
      const site = chosenSite();
      const shown = site
        ? (await load(`^${literal(`${location(site)} ${site.function}`)}$`)).density
        : density;
      const [against, by] = [
        chosen('against', AGAINST) as 'deaths' | 'lifetimes',
        chosen('by', WEIGHTS) as 'count' | 'bytes',
      ];
      const only =
        site &&
        h(
          'button',
          { class: 'filter', click: () => go({ site: null }) },
          positionName(site),
          h('span', {}, '×')
        );
      return [
        new DensityPlot({
          density: shown ?? density,
          axis,
          against,
          by,
          noun: report.counts,
          unit,
        }),
        only,
      ];
    };
    const controls = [choice('Vertical axis', 'against', AGAINST), choice('Weight', 'by', WEIGHTS)];
    const births = card('Birth against death', controls, pane(['site', 'against', 'by'], plot));
    return [
      h(
        'div',
        'columns',
        births,
        h('section', 'card', waiting(curve, axis), pane(['site'], figures))
      ),
      card(
        'Lifetimes by site',
        search('Search functions and files'),
        pane(['q'], () => siteTable(report))
      ),
      total.bracketed > 0 && cycles(subject),
      ofRecording(
        report,
        clock === 'ticks' && 'Time is in ticks, one for each allocation.',
        report.counts !== 'objects' && `Counts are of ${report.counts}, not of objects.`,
        report.survivors_only && 'Objects that died before their first collection are missing.',
        total.bracketed > 0 &&
          `${counted(total.bracketed, 'object')} died in cycles, which only brackets the time.`,
        total.inexact > 0 &&
          `${counted(total.inexact, 'death')} may be late, because of weak references.`,
        'Quantiles are within 1%.',
        omission(report.omitted, 'sites')
      ),
    ];
  });
}

function waiting({ points, peak_live }: Curve, axis: Axis): Child {
  const series = [
    line(
      'Not yet freed',
      'neutral',
      known(points, (p) => [p.time, p.heap_bytes]),
      'area'
    ),
    line(
      'Reachable',
      'hue-0',
      known(points, (p) => [p.time, p.live_bytes]),
      'area'
    ),
  ].filter((one) => one !== null);
  const title = peak_live ? 'Reachable against not yet freed' : 'Not yet freed';
  return new TimeChart([{ title, height: 290, series }], axis);
}

function formatter({ clock }: Mortality): (time: number | null) => string {
  return (time) => (time !== null && clock === 'ms' ? duration(time) : count(time));
}

function median(report: Mortality, { median_low, median_high }: Figures): string {
  const [low, high] = [median_low, median_high].map(formatter(report));
  return low === high ? (high ?? '') : `${low ?? ''} to ${high ?? ''}`;
}

/** The peaks are of the whole heap, and so do not stand beside a site's figures. */
function summary(
  report: Mortality,
  site: (CodePosition & Figures) | undefined,
  all: Figures,
  { peak_live, peak_heap }: Curve
): Child {
  const total = site ?? all;
  const unit = (n: number | null) => report.clock === 'ticks' && dim(n === 1 ? ' tick' : ' ticks');
  return facts(
    site && ['Site', positionName(site)],
    ['Died', percent(total.died, total.died + total.alive)],
    total.died > 0 && ['Median lifetime', [median(report, total), unit(total.median_high)]],
    total.median_wait !== null && [
      'Median wait to be freed',
      [formatter(report)(total.median_wait), unit(total.median_wait)],
    ],
    !site && peak_live && ['Peak reachable', bytes(peak_live.bytes)],
    !site && ['Peak not freed', bytes(peak_heap.bytes)]
  );
}

/** A column for each doubling of the lifetime, and last one for those that never died. */
function distribution(
  { distribution, alive }: Figures,
  columns: number,
  format: (n: number) => string
): Child {
  const max = largest([...distribution, alive]);
  const column = (n: number, at: number, title: string, kind = '') => {
    const height = Math.max((18 * n) / max, 1);
    return (
      n > 0 &&
      svg(
        'rect',
        { x: at, y: 18 - height, width: 0.85, height, class: kind },
        svg('title', {}, `${count(n)} ${title}`)
      )
    );
  };
  return svg(
    'svg',
    { class: 'distribution', viewBox: `0 0 ${columns + 2} 18`, preserveAspectRatio: 'none' },
    distribution.map((n, at) =>
      column(n, at, `lived ${format(Math.floor(2 ** (at - 1)))} to ${format(2 ** at - 1)}`)
    ),
    column(alive, columns + 1, 'are alive at the end', 'alive')
  );
}

function siteTable(report: Mortality): Promise<HTMLElement> {
  const [isMatch, format] = [matcher(route.q), formatter(report)];
  const columns = report.total?.distribution.length ?? 0;
  return table<CodePosition & Figures>({
    label: 'Lifetimes by site',
    load: local(
      report.sites?.filter((site) => isMatch(positionKey(site))) ?? [],
      (site) => site.function
    ),
    sort: 'died',
    sortInAddress: true,
    pageSize: 15,
    empty: 'No site matches',
    link: !isFile && ((site) => ({ site: positionKey(site) })),
    columns: [
      { title: 'Site', sort: 'name', cell: positionName },
      {
        title: 'Short to long, then alive',
        hint: 'Each column is a doubling of the lifetime',
        width: 230,
        isText: true,
        cell: (site) => distribution(site, columns, format),
      },
      figure('Died', 'died', 104, count),
      figure('Alive', 'alive', 92, count),
      {
        title: 'Median',
        sort: 'median_high',
        width: report.timing === 'bracketed' ? 160 : 96,
        cell: (site) => median(report, site),
      },
      figure('90%', 'p90', 96, format),
      figure('Longest', 'max', 96, format),
      report.timing !== 'bracketed' &&
        figure('Wait', 'median_wait', 96, format, 'The median time from death to being freed'),
    ],
  });
}
