// The reports on a dump, as far as the page reads them. docs/commands.md describes the fields.

import type { Place } from './recording';

export interface DumpAbout {
  format: string;
  notes: string[];
  damage: string | null;
}

export interface HeapObject {
  id: string;
  class: string;
  bytes: number;
  value?: string;
}

export interface ClassRow {
  name: string;
  library: string | null;
  count: number;
  bytes: number;
  retained?: number;
}

export interface Step extends HeapObject {
  edge: string;
  kind: string;
  weak: boolean;
  skipped: number;
  varies: boolean;
  linked_by: string | null;
  part: boolean;
  entry: string | null;
  cut: boolean;
}

export interface Holding {
  holder: string | null;
  steps: Step[];
}

export interface Leak extends Holding {
  fingerprint: string;
  class: string | null;
  count: number | null;
  retained: number;
  outside_bytes: number;
  retains: ClassRow[];
  other_holders: Holding[];
  explanation: string | null;
  growth_bytes: number | null;
  bytes_per_minute: number | null;
  survivors: { count: number; bytes: number } | null;
  allocated_at: (Place & { user_frame: Place | null; basis: string }) | null;
  pool: string | null;
}

export interface Leaks {
  verdict: 'growing' | 'steady' | 'inconclusive';
  advice: string | null;
  evidence: 'dump' | 'dumps' | 'recording';
  live_bytes: number[];
  released: boolean;
  dump: string | null;
  growing_sites: (Place & { stack: Place[] })[];
  growing_pools: { name: string; held_bytes: number; growth_bytes: number }[];
  leaks: Leak[];
  partial?: boolean;
}

export interface Classes {
  dump: DumpAbout;
  total_bytes: number;
  total_count: number;
  reach: { strong_bytes: number; weak_only_bytes: number; unreachable_bytes: number } | null;
  classes: ClassRow[];
  omitted: number;
}

export interface Owner {
  holder: string;
  share: number;
}

export interface Slack {
  class: string;
  empty: number;
  mostly_empty: number;
  wasted_bytes: number;
  unproven: number;
  unproven_bytes: number;
  holders: Owner[];
}

export type Holder = HeapObject & { retained: number; retains: ClassRow[]; steps: Step[] };

export interface DumpOverview extends Classes {
  leaks: Leak[];
  holders: Holder[];
  collections: Slack[];
}

export interface Entry extends HeapObject {
  retained: number;
  retained_count: number;
  edge: string | null;
  kind: string | null;
}

export interface Objects {
  dump: DumpAbout;
  total_bytes: number;
  objects: Entry[];
  omitted: number;
}

export interface Tile {
  object: Entry | null;
  class: string | null;
  count: number;
  retained: number;
  skipped: number;
  tiles: Tile[];
}

export interface Treemap {
  dump: DumpAbout;
  object: Entry | null;
  retained: number;
  tiles: Tile[];
}

export interface Reference extends HeapObject {
  edge: string;
  kind: string;
  weak: boolean;
  retained: number;
  root: boolean;
}

export interface Inspection extends HeapObject {
  library: string | null;
  length: number | null;
  retained: number;
  reach: 'strong' | 'weak_only' | 'unreachable';
  dominator: HeapObject | null;
  retains: ClassRow[];
  values: { name: string; value: string }[];
  omitted_values: number;
  references: Reference[];
  omitted_references: number;
  referrers: Reference[];
  omitted_referrers: number;
  allocated_at: Place | null;
}

export interface Paths {
  count: number;
  unreachable: number;
  paths: { count: number; bytes: number; strong: boolean; steps: Step[] }[];
  omitted: number;
}

export interface StringRow {
  text: string;
  offset: number;
  truncated: boolean;
  id: string;
  count: number;
  bytes: number;
  wasted_bytes: number;
  holders: Owner[];
}

export interface Strings {
  dump: DumpAbout;
  count: number;
  bytes: number;
  wasted_bytes: number;
  strings: StringRow[];
  omitted: number;
}

export interface Change {
  name: string;
  count_delta: number;
  bytes_delta: number;
  bytes: number;
  added: number | null;
  removed: number | null;
}

export interface Diff {
  old: DumpAbout;
  new: DumpAbout;
  matched_by: 'id' | 'class';
  old_bytes: number;
  new_bytes: number;
  classes: Change[];
  omitted: number;
}
