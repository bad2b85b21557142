// Overview: the verdict and the findings, and then what else is worth knowing.

import { ask } from '../api';
import { heapSize, processSize, timeAxis } from '../charts/history';
import { TimeChart } from '../charts/time-chart';
import { type Child, h, prose } from '../dom';
import { finding, gathering, type Setting } from '../parts/finding';
import { type Fact, facts, note } from '../parts/layout';
import { empty, pane } from '../parts/pane';
import { ofDump, ofRecording } from '../parts/precision';
import type { DumpOverview, Leaks } from '../reports/dump';
import type { Overview } from '../reports/recording';
import { route } from '../route';
import type { Subject } from '../subject';
import { bytes, count, duration } from '../units';
import { dumpTables, recordingTables } from './overview-tables';

const TITLES = {
  growing: 'Growing: a likely leak',
  steady: 'Steady: no sign of a leak',
  inconclusive: 'Inconclusive',
};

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
  const { verdict, evidence, released, live_bytes, advice, leaks } = report;
  const late = released
    ? 'late in the run, and let go at its very end'
    : 'in the last third of the run';
  const when =
    verdict === 'inconclusive' ? '' : ` ${evidence === 'recording' ? late : 'from dump to dump'}`;
  const isOutside = verdict === 'growing' && leaks.length > 0 && leaks.every(({ pool }) => pool);
  const sizes = live_bytes.length > 0 && `${live_bytes.map(bytes).join(' → ')} live${when}. `;
  const title = isOutside ? 'Growing outside the heap: a likely leak' : TITLES[verdict];
  return banner(verdict, title, [sizes, advice && prose(advice)], ...figures);
}

async function ofRun(subject: Subject, report: Overview): Promise<Child> {
  const { recording, total, curve } = report;
  const setting: Setting = {
    subject,
    dump: subject.dumpNamed(report.dump),
    liveBytes: report.live_bytes.at(-1) ?? 0,
    sites: report.growing_sites,
  };
  const remarks = ofRecording(
    report,
    setting.dump !== undefined && `Paths and ids are from ${subject.name(setting.dump)}.`
  );
  const chart = pane([], async () => {
    const history = await ask('timeline', { source: subject.index });
    const isOutside = report.leaks.some(({ outside_bytes }) => outside_bytes > 0);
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
  const { total_bytes, total_count, reach, holders } = report;
  const setting: Setting = {
    subject,
    dump: subject.index,
    liveBytes: reach?.strong_bytes ?? total_bytes,
    sites: [],
  };
  const figures: Fact[] = [
    ['Heap', bytes(total_bytes)],
    ['Objects', count(total_count)],
    !!reach?.weak_only_bytes && ['Weakly held', bytes(reach.weak_only_bytes)],
    !!reach?.unreachable_bytes && ['Garbage', bytes(reach.unreachable_bytes)],
  ];
  const hasEarlier = subject.dumpsWhere(null).indexOf(subject.index) > 0;
  const series = async () => {
    const leaks = await ask('leaks', { source: subject.index });
    return [verdict(leaks, ...figures), leaks.leaks.map((leak) => finding(leak, setting))];
  };
  const alone = () => {
    const large = report.leaks.filter(({ retained }) => retained >= total_bytes / 10);
    const detail =
      'One dump shows where memory is, but not whether it grows. For a verdict, add a later dump of the same process, or use `tenure record`.';
    const isSpread = large.length + holders.length === 0;
    return [
      banner(
        'moment',
        isSpread ? 'No one object keeps a tenth of the heap' : 'Where the memory is',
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
