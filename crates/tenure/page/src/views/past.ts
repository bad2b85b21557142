// What the views of a heap over time share.

import { Lacking } from '../api';
import type { Subject } from '../subject';

/** A dump or profile may or may not have a past. If not, the server's refusal says what would. */
export function fromPast<T>(subject: Subject, answer: Promise<T>): Promise<T> {
  return answer.catch((error: unknown) => {
    const why = /^cannot read .*: ((?:a|the|only) .*)$/.exec((error as Error).message)?.[1];
    if (subject.source.kind === 'recording' || !why) throw error;
    throw new Lacking(`${why.charAt(0).toUpperCase()}${why.slice(1)}.`);
  });
}

export function omission(rows: number, noun: string): string | false {
  return rows > 0 && `The smallest ${rows.toLocaleString('en-US')} ${noun} are left out.`;
}
