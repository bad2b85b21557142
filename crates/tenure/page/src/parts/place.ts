// How far the reader has got in a table, as the address keeps it: `page=50&open=@5,@9:15`.

import type { Params } from '../api';
import { route } from '../route';

/** Tells "every row is closed" from "as the table begins". */
const NONE = '-';

export interface Place {
  /** The first row that is shown. */
  offset: number;
  /** By the key of each open row, the first that is shown under it. Null leaves that to the table. */
  open: Map<string, number> | null;
}

const offsetIn = (text: string | undefined) => Math.max(Math.floor(Number(text)) || 0, 0);

export function placeInAddress(): Place {
  const rows = route.open?.split(',').filter((row) => row !== NONE);
  const pairs = rows?.map((row) => [row.split(':')[0] ?? '', offsetIn(row.split(':')[1])] as const);
  return { offset: offsetIn(route.page), open: pairs ? new Map(pairs) : null };
}

export function spell({ offset, open }: Place): Params {
  const rows = open && [...open].map(([key, first]) => (first ? `${key}:${first}` : key));
  return { page: offset || null, open: rows && (rows.join(',') || NONE) };
}
