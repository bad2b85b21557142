// Allocations: a flame graph of the stacks, and the sites with their source lines.

import { ask, isFile, matcher, pattern } from '../api';
import { Flame } from '../charts/flame';
import { type Box, isPruned, layOut, matchedWeight } from '../charts/flame-layout';
import { type Child, fill, h } from '../dom';
import { bound, choice, chosen, type Option, search } from '../parts/controls';
import { card, dim, share, toolbar } from '../parts/layout';
import { location, positionKey, positionName } from '../parts/names';
import { empty, pane } from '../parts/pane';
import { ofRecording, omission } from '../parts/precision';
import { local } from '../parts/rows';
import { origin } from '../parts/source';
import { figure, table } from '../parts/table';
import type { Allocs, SiteRow, StackNode, Tally } from '../reports';
import { go, route } from '../route';
import type { Subject } from '../subject';
import { bytes, count, counted, percent, sum } from '../units';

type Metric = keyof Tally;

const METRICS: Record<Metric, [title: string, format: (n: number | null) => string]> = {
  live_bytes: ['Live', bytes],
  live_count: ['Live objects', count],
  bytes: ['Allocated', bytes],
  count: ['Objects', count],
};
const DIRECTIONS = [
  { value: 'down', text: 'Top down' },
  { value: 'up', text: 'Bottom up' },
];

export function allocations(subject: Subject): Child {
  const load = (sort?: string) =>
    ask('allocs', { source: subject.index, born: route.born, sort, reverse: route.from === 'up' });
  return pane(['born'], async () => {
    const { total, unavailable } = await load();
    if (!total) return empty('No allocations were recorded', unavailable ?? '');
    const [shows, weights] = options(total);
    const body = async () => {
      const isLive = chosen('show', shows) === 'live';
      const metric = `${isLive ? 'live_' : ''}${chosen('by', weights)}` as Metric;
      return content(subject, await load(isLive ? undefined : 'bytes'), metric);
    };
    return [
      toolbar(
        choice('Objects', 'show', shows),
        choice('Weight', 'by', weights),
        choice('Direction', 'from', DIRECTIONS),
        search('Search functions and files')
      ),
      pane(['show', 'by', 'from'], body),
    ];
  });
}

function options(total: Tally): [Option[], Option[]] {
  const isUncounted = (total.count ?? total.live_count) === null;
  return [
    [
      {
        value: 'live',
        text: 'Live',
        lacking: total.live_bytes === null && 'No deaths were recorded',
      },
      {
        value: 'allocated',
        text: 'Allocated',
        lacking: total.bytes === null && 'Only survivors were recorded',
      },
    ],
    [
      { value: 'bytes', text: 'Bytes' },
      {
        value: 'count',
        text: 'Count',
        lacking: isUncounted && 'The samples have sizes, and no counts',
      },
    ],
  ];
}

function content(subject: Subject, report: Allocs, metric: Metric): Child {
  const { tree, total, sites, omitted } = report;
  const remarks = ofRecording(
    report,
    report.advice,
    total?.live_bytes === null && 'No deaths were seen, so what is live is not known.',
    tree &&
      isPruned(tree, metric) &&
      'The thinnest stacks are not drawn, but count in their callers.',
    omission(omitted, 'sites')
  );
  if (!tree?.[metric] || !sites) {
    const what = metric.startsWith('live') ? 'is alive at the end' : 'was allocated';
    return [empty(`Nothing ${route.born ? 'in this range ' : ''}${what}`), remarks];
  }
  const boxes = layOut(tree, metric);
  const ranked = sites
    .filter((site) => site[metric])
    .sort((a, b) => (b[metric] ?? 0) - (a[metric] ?? 0));
  const source = () => {
    const named = (place: SiteRow | StackNode) => positionKey(place) === route.site;
    const place = sites.find(named) ?? boxes.map(({ frame }) => frame).find(named) ?? ranked[0];
    return place && card('Source', null, h('div', 'body', origin(subject, place)));
  };
  return [
    flameGraph(subject, ranked, boxes, metric),
    h(
      'div',
      'columns uneven',
      card(
        'Sites',
        null,
        pane(['q'], () => siteTable(ranked, tree, metric))
      ),
      pane(['site'], source)
    ),
    remarks,
  ];
}

function flameGraph(subject: Subject, sites: SiteRow[], boxes: Box[], metric: Metric): HTMLElement {
  const [whole, format] = [boxes[0]?.weight ?? 0, METRICS[metric][1]];
  const amount = (weight: number) =>
    `${format(weight)}${metric.endsWith('count') ? ' objects' : ''}`;
  const flame = new Flame({
    boxes,
    format,
    zoom: ({ parent, key, frame }) =>
      go({ zoom: parent && key, site: parent && positionKey(frame) }),
    describe: ({ frame, weight }) => [
      h('b', {}, frame.function, frame.recursive && dim(' (recursive)')),
      h('div', 'dim', location(frame)),
      frame.skipped > 0 &&
        h(
          'div',
          'dim',
          `Called through ${counted(frame.skipped, 'frame')} that the graph leaves out`
        ),
      h(
        'div',
        {},
        `${amount(weight)}, ${percent(weight, whole)}`,
        !!frame.self[metric] && dim(` · ${format(frame.self[metric])} its own`)
      ),
    ],
  });
  const status = h('span', { role: 'status' });
  const out = h('button', { click: () => go({ zoom: null }) }, 'Zoom out');
  const isWhole = !boxes.some(
    ({ frame, parent }) => frame.skipped > 0 || (!parent && isPruned(frame, metric))
  );
  const holding = (weight: number, bound = '') =>
    `Matches hold ${bound}${amount(weight)}, ${percent(weight, whole)}`;
  /** The frames that are drawn are only some. The server counts them all, and a file has the sites too. */
  const tally = async (search: string, drawn: number) => {
    if (isWhole) return holding(drawn);
    if (!isFile) {
      const filter = pattern(search);
      const { tree } = await ask('allocs', {
        source: subject.index,
        born: route.born,
        filter,
        limit: 1,
      });
      return holding(tree?.[metric] ?? 0);
    }
    const isMatch = matcher(search);
    const listed = sites.filter((site) => isMatch(positionKey(site)));
    const least = Math.max(drawn, sum(listed.map((site) => site[metric] ?? 0)));
    return least > 0
      ? holding(least, 'at least ')
      : 'No match among the stacks that this file keeps';
  };
  const follow = () => {
    const zoomed = boxes.find(({ key }) => key === route.zoom);
    let matches: Set<Box> | null = null;
    try {
      const isMatch = matcher(route.q);
      if (route.q)
        matches = new Set(
          boxes.filter(({ parent, frame }) => parent && isMatch(positionKey(frame)))
        );
    } catch {
      // The table of sites says what is wrong with the search.
    }
    const { q: search } = route;
    if (!matches || !search) fill(status, 'Click a frame to zoom in');
    else {
      const show = (text: string) => route.q === search && fill(status, text);
      tally(search, matchedWeight(boxes, matches)).then(show, () => show('Matches are not known'));
    }
    out.hidden = !zoomed;
    flame.show(zoomed, matches, route.site);
  };
  return card(
    metric.startsWith('live') ? 'Alive at the end, by stack' : 'Allocated, by stack',
    [status, out],
    bound(flame, follow)
  );
}

function siteTable(sites: SiteRow[], total: Tally, metric: Metric): Promise<HTMLElement> {
  const isMatch = matcher(route.q);
  const known = (Object.keys(METRICS) as Metric[]).filter((name) => total[name] !== null);
  const column = (name: Metric) =>
    figure(METRICS[name][0], name, name.endsWith('count') ? 108 : 92, METRICS[name][1]);
  return table<SiteRow>({
    label: 'Sites',
    load: local(
      sites.filter((site) => isMatch(positionKey(site))),
      (site) => site.function
    ),
    sort: metric,
    sortInAddress: true,
    pageSize: 15,
    empty: 'No site matches',
    link: (site) => ({ site: positionKey(site) }),
    columns: [
      { title: 'Site', sort: 'name', cell: positionName },
      { title: '', width: 110, cell: (site) => share(site[metric] ?? 0, total[metric] ?? 0) },
      ...known.map(column),
    ],
  });
}
