// Every view says how far its figures can be trusted.

import { type Child, h, prose, sentence } from '../dom';
import type { About, Coverage, DumpAbout, Timing } from '../reports';
import { count } from '../units';

type Remark = string | false | null | undefined;
type Recorded = { recording: About; coverage: Coverage | null; timing?: Timing | null };

const TIMING = {
  exact: 'Times of death are exact.',
  bracketed: 'Each death is known to lie between two collections.',
  estimated: 'Times of death are estimated from a trace that lacks some stores.',
};

export function precision(grade: 'Exact' | 'Sampled' | 'Partial', ...remarks: Remark[]): Child {
  const badge = h('span', `badge ${grade.toLowerCase()}`, grade);
  return h('p', 'precision', badge, h('span', {}, prose(remarks.filter(Boolean).join(' '))));
}

export function ofRecording({ recording, coverage, timing }: Recorded, ...more: Remark[]): Child {
  const { damage, notes } = recording;
  return precision(
    damage ? 'Partial' : coverage === 'sampled' ? 'Sampled' : 'Exact',
    damage && `${sentence(damage)} What is called live includes garbage.`,
    coverage === 'all' && 'Every object is counted.',
    coverage === 'sampled' && 'Allocations are estimated from samples.',
    coverage === null && 'There are totals by class, and nothing about single objects.',
    timing && TIMING[timing],
    ...more,
    ...notes
  );
}

export function ofDump({ format, damage, notes }: DumpAbout, ...more: Remark[]): Child {
  return precision(
    damage ? 'Partial' : 'Exact',
    damage ? sentence(damage) : `${format}, with every object counted.`,
    ...more,
    ...notes
  );
}

export function omission(rows: number, noun: string): string | false {
  return rows > 0 && `The list leaves out ${count(rows)} of the smallest ${noun}.`;
}
