// Overview: the verdict and the findings, and then what else is worth knowing.

import { ask } from '../api';
import { heapSize, processSize, timeAxis } from '../charts/history';
import { TimeChart } from '../charts/time-chart';
import { type Child, h, prose } from '../dom';
import { finding, holderFinding, outOfMemory, type FindingContext } from '../parts/finding';
import { type Fact, facts, note } from '../parts/layout';
import { empty, pane } from '../parts/pane';
import { peak } from '../parts/peak';
import { ofDump, ofRecording } from '../parts/precision';
import type { DumpOverview, Leaks, Overview } from '../reports';
import { route } from '../route';
import type { Subject } from '../subject';
import { bytes, count, duration } from '../units';
import { totals } from './heap/classes';
import { dumpTables, recordingTables } from './overview-tables';

const UNRECORDED = 'This dump does not say. `tenure record` finds the line.';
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
      await ('recording' in report
        ? recordingOverview(subject, report)
        : dumpOverview(subject, report)),
      filtered,
    ];
  });
}

function banner(kind: string, title: string, detail: Child, ...figures: Fact[]): HTMLElement {
  const words = h('div', {}, h('h1', {}, title), h('p', {}, detail));
  return h('section', `verdict ${kind}`, words, facts(...figures));
}

function verdict(leaks: Leaks, ...figures: Fact[]): HTMLElement {
  const { verdict, summary, advice, detectable_bytes: least } = leaks;
  const { title, meaning, bytes: sizes, caption } = summary;
  const amounts = sizes.length > 0 && `${sizes.map(bytes).join(' → ')} ${caption}. `;
  const heading = meaning ? `${title}: ${meaning}` : title;
  const isSteady = verdict === 'steady' && least !== null;
  const shown = isSteady && `A leak of ${bytes(least)} over the run would have shown.`;
  return banner(verdict, heading, [amounts, shown, advice && prose(advice)], ...figures);
}

async function recordingOverview(subject: Subject, report: Overview): Promise<Child> {
  const { recording, total, curve } = report;
  const findings = ({ leaks, peak: top, summary, dump, live_bytes }: Leaks) => {
    const context: FindingContext = {
      subject,
      dump: subject.dumpNamed(dump),
      liveBytes: live_bytes.at(-1) ?? 0,
      noSite: report.unavailable ?? UNMATCHED,
    };
    const parts = [leaks.map((leak) => finding(leak, context)), top && peak(top, context)];
    return summary.leads_with_peak ? parts.reverse() : parts;
  };
  const dump = subject.dumpNamed(report.dump);
  const remarks = ofRecording(
    report,
    dump !== undefined && `Paths and ids are from ${subject.name(dump)}.`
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
    // Without a verdict, only `leaks` goes on to read a dump, which takes a while.
    report.verdict === 'inconclusive'
      ? pane([], async () => findings(await ask('leaks', { source: subject.index })))
      : findings(report),
    chart,
    await recordingTables(report),
    !recording.damage && remarks,
  ];
}

async function dumpOverview(subject: Subject, report: DumpOverview): Promise<Child> {
  const { total_bytes, reach, holders, large_leaks } = report;
  const liveBytes = total_bytes - (reach?.unreachable_bytes ?? 0);
  const context: FindingContext = { subject, dump: subject.index, liveBytes, noSite: UNRECORDED };
  const figures = totals(report);
  const hasEarlier = subject.dumpsWhere(null).indexOf(subject.index) > 0;
  const series = async () => {
    const leaks = await ask('leaks', { source: subject.index });
    return [verdict(leaks, ...figures), leaks.leaks.map((leak) => finding(leak, context))];
  };
  const alone = () => {
    const detail =
      'One dump shows only what is largest. To find a leak, add a later dump of the same process, or use `tenure record`.';
    const isSpread = large_leaks + holders.length === 0;
    return [
      banner(
        'one-dump',
        isSpread ? 'No one object keeps a tenth of the live heap' : 'Where the memory is',
        prose(detail),
        ...figures
      ),
      large_leaks === 0 && holders.map((holder) => holderFinding(holder, context)),
      report.leaks.map((leak) => finding(leak, context)),
    ];
  };
  const [body, remarks] = [
    [
      report.out_of_memory && outOfMemory(report.out_of_memory, context),
      hasEarlier ? pane([], series) : alone(),
      await dumpTables(report),
    ],
    ofDump(report.dump),
  ];
  return report.dump.damage ? [remarks, body] : [body, remarks];
}
