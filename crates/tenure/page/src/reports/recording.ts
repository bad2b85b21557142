// The reports on a recording, as far as the page reads them. docs/commands.md describes the fields.

import type { Leaks } from './dump';

export interface About {
  runtime: string;
  program: string;
  duration_ms: number;
  minor_collections: number;
  major_collections: number;
  watching: { paused_ms: number } | null;
  notes: string[];
  damage: string | null;
}

export interface Recorded {
  recording: About;
  coverage: 'all' | 'sampled' | null;
  timing?: 'exact' | 'bracketed' | 'estimated' | null;
}

export interface Place {
  function: string;
  file: string | null;
  line: number | null;
}

export interface Tally {
  count: number | null;
  bytes: number | null;
  live_count: number | null;
  live_bytes: number | null;
}

export interface Site extends Place, Tally {
  user_frame: Place | null;
}

export interface CensusRow {
  name: string;
  library: string | null;
  count: number;
  bytes: number;
  first_bytes: number;
  peak_bytes: number;
  last_bytes: number;
}

export interface Censuses extends Recorded {
  samples: number;
  total_bytes: number;
  classes: CensusRow[];
  omitted: number;
}

export interface Curve {
  peak_live: { bytes: number } | null;
  peak_heap: { bytes: number };
  points: { time: number; live_bytes: number | null; heap_bytes: number }[];
}

export interface Overview extends Recorded, Leaks {
  total: Tally | null;
  curve: Curve | null;
  live_sites: (Site & { trend: number[] })[] | null;
  busy_sites: Site[] | null;
  histogram: Censuses;
}

export interface Sizes {
  time_ms: number;
  heap_bytes: number;
  resident_bytes: number | null;
  outside_bytes: (number | null)[];
}

export interface Interval {
  start_ms: number;
  end_ms: number;
  live_count: number;
  live_bytes: number;
}

export interface History extends Recorded {
  counts: string;
  intervals: Interval[];
  peak_bytes: number[] | null;
  has_births: boolean;
  memory: { pools: { name: string }[]; sizes: Sizes[]; live: Sizes[] } | null;
  curve: { time_ms: number; live_bytes: number | null; heap_bytes: number }[] | null;
  by_class: {
    basis: 'censuses' | 'objects';
    times_ms: number[];
    classes: { name: string; bytes: number[] }[];
    other_bytes: number[];
  };
  collections: { time_ms: number; minor: number; major: number }[];
  dumps: { time_ms: number; name: string }[];
}

export interface Frame extends Place, Tally {
  recursive: boolean;
  skipped: number;
  self: Tally;
  children: Frame[];
}

export interface Allocs extends Recorded {
  unavailable: string | null;
  total: Tally | null;
  sites: Site[] | null;
  omitted: number;
  tree: Frame | null;
}

export interface Figures {
  died: number;
  alive: number;
  inexact: number;
  median_low: number | null;
  median_high: number | null;
  p90: number | null;
  max: number | null;
  median_wait: number | null;
  distribution: number[];
}

export type Cell = [column: number, row: number, count: number, bytes: number];

export interface Density {
  step: number;
  end: number;
  deaths: Cell[];
  lifetimes: Cell[];
  alive: Cell[];
}

export interface Lifetimes extends Recorded {
  clock: 'ticks' | 'ms';
  counts: string;
  survivors_only: boolean;
  unavailable: string | null;
  total: Figures | null;
  curve: Curve | null;
  sites: (Place & Figures)[] | null;
  omitted: number;
  density: Density | null;
}
