// Overview: the verdict and the findings, and then what else is worth knowing.

import { ask } from '../api';
import { heapSize, processSize, timeAxis } from '../charts/history';
import { TimeChart } from '../charts/time-chart';
import { type Child, h, prose } from '../dom';
import { finding, gathering, type Setting } from '../parts/finding';
import { type Fact, facts, note } from '../parts/layout';
import { empty, pane } from '../parts/pane';
import { ofDump, ofRecording } from '../parts/precision';
import type { DumpOverview, Leaks, Overview } from '../reports';
import { route } from '../route';
import type { Subject } from '../subject';
import { bytes, count, duration, largest } from '../units';
import { totals } from './heap/classes';
import { dumpTables, recordingTables } from './overview-tables';

const TITLES = {
  growing: 'Growing: a likely leak',
  steady: 'Steady: no sign of a leak',
  inconclusive: 'Inconclusive',
};

const UNRECORDED = 'This dump does not say. `tenure record` finds the line.';
const UNTRACED =
  'The recording has no allocations. On Dart, `--trace-class NAME` records those of a class.';
const UNMATCHED = 'No site that grows matches these objects. Allocations lists all sites.';

export function overview(subject: Subject): Child {
  if (subject.source.kind === 'profile') {
    return empty(
      'A sampling profile has no verdict',
      'It has only stacks, which Allocations shows.'
    );
  }
  const filtered = pane(
    ['born'],
    () => route.born && note('The overview is of the whole run, whatever the range of births.')
  );
  return pane([], async () => {
    const report = await ask('report', { source: subject.index });
    return [
      await ('recording' in report ? ofRun(subject, report) : ofMoment(subject, report)),
      filtered,
    ];
  });
}

function banner(kind: string, title: string, detail: Child, ...figures: Fact[]): HTMLElement {
  const words = h('div', {}, h('h1', {}, title), h('p', {}, detail));
  return h('section', `verdict ${kind}`, words, facts(...figures));
}

function verdict(report: Leaks, ...figures: Fact[]): HTMLElement {
  const { verdict, live_bytes, advice } = report;
  const pool = verdict === 'growing' && outsideGrowth(report);
  const sizes = pool
    ? [Math.max(pool.held_bytes - pool.growth_bytes, 0), pool.held_bytes]
    : live_bytes;
  const what = pool ? `of ${pool.name}` : 'live';
  const amounts =
    verdict === 'steady' && report.evidence === 'recording'
      ? `${bytes(sizes.at(-1) ?? 0)} live, with no lasting rise`
      : `${sizes.map(bytes).join(' → ')} ${what}`;
  const course = sizes.length > 0 && `${amounts}${period(report)}. `;
  const title = pool ? 'Growing outside the heap: a likely leak' : TITLES[verdict];
  return banner(verdict, title, [course, advice && prose(advice)], ...figures);
}

/** The memory outside the heap that grows most, if that is half of all the growth. */
function outsideGrowth({
  growing_pools,
  live_bytes,
}: Leaks): Leaks['growing_pools'][number] | undefined {
  const rise = (live_bytes.at(-1) ?? 0) - (live_bytes[0] ?? 0);
  const most = Math.max(largest(growing_pools.map((pool) => pool.growth_bytes)), rise / 2);
  return growing_pools.find((pool) => pool.growth_bytes >= most);
}

function period({ verdict, evidence, released, partial }: Leaks): string {
  if (verdict === 'inconclusive') return '';
  if (evidence !== 'recording') return ' from dump to dump';
  if (released && verdict === 'growing') return ' late in the run, and let go at its very end';
  return ` in the last third of ${partial ? 'what was recorded' : 'the run'}`;
}

async function ofRun(subject: Subject, report: Overview): Promise<Child> {
  const { recording, total, curve } = report;
  const setting: Setting = {
    subject,
    dump: subject.dumpNamed(report.dump),
    liveBytes: report.live_bytes.at(-1) ?? 0,
    sites: report.growing_sites,
    noSite: report.coverage === null ? UNTRACED : UNMATCHED,
  };
  const remarks = ofRecording(
    report,
    setting.dump !== undefined && `Paths and ids are from ${subject.name(setting.dump)}.`
  );
  const chart = pane([], async () => {
    const history = await ask('timeline', { source: subject.index });
    const isOutside =
      report.growing_pools.length > 0 ||
      report.leaks.some(({ outside_bytes }) => outside_bytes > 0);
    const all = [heapSize(history, subject, 150), isOutside ? processSize(history, 120) : null];
    const panels = all.filter((panel) => panel !== null);
    return panels.length > 0 && h('section', 'card', new TimeChart(panels, timeAxis(history)));
  });
  return [
    verdict(
      report,
      [
        recording.runtime || 'Program',
        h('span', { title: recording.program }, recording.program.split('/').at(-1)),
      ],
      ['Ran for', duration(recording.duration_ms)],
      total?.bytes != null && ['Allocated', bytes(total.bytes)],
      total?.count != null && ['Objects', count(total.count)],
      curve?.peak_live && ['Peak live', bytes(curve.peak_live.bytes)]
    ),
    recording.damage && remarks,
    report.leaks.map((leak) => finding(leak, setting)),
    chart,
    await recordingTables(report),
    !recording.damage && remarks,
  ];
}

async function ofMoment(subject: Subject, report: DumpOverview): Promise<Child> {
  const { total_bytes, reach, holders } = report;
  const liveBytes = total_bytes - (reach?.unreachable_bytes ?? 0);
  const setting: Setting = {
    subject,
    dump: subject.index,
    liveBytes,
    sites: [],
    noSite: UNRECORDED,
  };
  const figures = totals(report);
  const hasEarlier = subject.dumpsWhere(null).indexOf(subject.index) > 0;
  const series = async () => {
    const leaks = await ask('leaks', { source: subject.index });
    return [verdict(leaks, ...figures), leaks.leaks.map((leak) => finding(leak, setting))];
  };
  const alone = () => {
    const large = report.leaks.filter(({ retained }) => retained >= liveBytes / 10);
    const detail =
      'One dump shows where memory is, but not whether it grows. For a verdict, add a later dump of the same process, or use `tenure record`.';
    const isSpread = large.length + holders.length === 0;
    return [
      banner(
        'moment',
        isSpread ? 'No one object keeps a tenth of the live heap' : 'Where the memory is',
        prose(detail),
        ...figures
      ),
      large.length === 0 && holders.map((holder) => gathering(holder, setting)),
      report.leaks.map((leak) => finding(leak, setting)),
    ];
  };
  const [body, remarks] = [
    [hasEarlier ? pane([], series) : alone(), await dumpTables(report)],
    ofDump(report.dump),
  ];
  return report.dump.damage ? [remarks, body] : [body, remarks];
}
