// Which dump the Heap view is showing, and which of its objects.

import { ask } from '../../api';
import type { Child } from '../../dom';
import { ofDump } from '../../parts/precision';
import type { DumpAbout } from '../../reports';
import { route } from '../../route';
import type { Subject } from '../../subject';

export interface Scope {
  subject: Subject;
  source: number;
  /** The range of births, if there is one and this dump can follow it. */
  born: string | undefined;
}

export interface Tab {
  controls?: Child;
  body: Child;
}

export async function scopeOf(subject: Subject, source: number): Promise<Scope> {
  const { born } = route;
  if (!born || subject.source.kind !== 'recording') return { subject, source, born: undefined };
  const { lasting_ids } = await ask('timeline', { source: subject.index });
  return { subject, source, born: lasting_ids ? born : undefined };
}

export function remarks({ born }: Scope, about: DumpAbout, ...more: (string | false)[]): Child {
  const births = born
    ? 'Only the objects born in the range are listed. Retained sizes count objects of any age.'
    : route.born && 'The range of births does not apply here.';
  return ofDump(about, births, ...more);
}
