// What the page is about: a recording with its dumps, or a file that came alone.

import type { Source, Sources } from './reports';
import { route } from './route';

export class Subject {
  readonly index: number;
  readonly source: Source;
  /** Its dumps, in the order that they were written. */
  readonly dumps: number[];

  constructor(readonly all: Sources) {
    const wanted = Number(route.source ?? all.first);
    this.index = all.sources[wanted] ? wanted : all.first;
    this.source = all.sources[this.index] ?? {
      name: '',
      label: '',
      kind: 'dump',
      recording: null,
      largest_dump: null,
      is_removed: false,
    };
    this.dumps = this.source.kind === 'dump' ? [this.index] : this.dumpsWhere(this.index);
  }

  /** The dump that the Heap view shows. */
  get dump(): number | undefined {
    const chosen = this.dumps.find((dump) => String(dump) === route.dump);
    return chosen ?? this.source.largest_dump ?? this.dumps[0];
  }

  /** The dumps of a recording, or with null those that came alone. */
  dumpsWhere(recording: number | null): number[] {
    return this.all.sources.flatMap((source, at) =>
      source.kind === 'dump' && source.recording === recording && !source.is_removed ? [at] : []
    );
  }

  name(source: number): string {
    return this.all.sources[source]?.name ?? '';
  }

  /** Its name, with what tells it from any namesakes. */
  label(source: number): string {
    return this.all.sources[source]?.label ?? '';
  }

  /** A dump of this recording, by its name or path. */
  dumpNamed(path: string | null): number | undefined {
    return this.dumps.find((dump) => this.name(dump) === path?.split(/[\\/]/).at(-1));
  }
}
