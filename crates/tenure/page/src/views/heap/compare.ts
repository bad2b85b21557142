// What grew and what shrank since an earlier dump.

import { ask, matcher } from '../../api';
import { h } from '../../dom';
import { menu, search } from '../../parts/controls';
import { bar, card, dim } from '../../parts/layout';
import { className, inspecting } from '../../parts/names';
import { empty, pane } from '../../parts/pane';
import { omission, precision } from '../../parts/precision';
import { local } from '../../parts/rows';
import { figure, table } from '../../parts/table';
import type { Diff, DiffRow } from '../../reports';
import { route } from '../../route';
import { bytes, count, largest, signed } from '../../units';
import type { Scope, Tab } from './scope';

function otherDumps({ subject, source }: Scope): number[] {
  return subject.all.sources.flatMap(({ kind }, at) =>
    kind === 'dump' && at !== source ? [at] : []
  );
}

function sameRun({ subject, source }: Scope): number[] {
  return subject.dumpsWhere(subject.all.sources[source]?.recording ?? null);
}

/** The address's choice, or else the first dump of the same run, or for that one the last. */
function other(scope: Scope): number | undefined {
  const [run, others] = [sameRun(scope), otherDumps(scope)];
  return (
    others.find((at) => String(at) === route.old) ??
    [run[0], run.at(-1)].find((at) => at !== scope.source) ??
    others[0]
  );
}

/** The earlier dump and the later one. Those of a run are numbered in the order that they were taken. */
function pair(scope: Scope): { old: number | undefined; source: number } {
  const [{ source }, at] = [scope, other(scope)];
  const isLater = at !== undefined && at > source && sameRun(scope).includes(at);
  return isLater ? { old: source, source: at } : { old: at, source };
}

/** The earlier dump, if a comparison is shown and can tell which objects of this class are new. */
export async function newSince(scope: Scope, name: string): Promise<number | undefined> {
  const { old, source } = pair(scope);
  if (route.view !== 'heap/compare' || old === undefined || source !== scope.source)
    return undefined;
  const { classes } = await ask('diff', { source, old });
  return classes.find((row) => row.name === name)?.added ? old : undefined;
}

export function compare(scope: Scope): Tab {
  const [{ subject }, others] = [scope, otherDumps(scope)];
  if (others.length === 0) {
    const advice =
      'Give two dumps, as in `tenure view OLD NEW`, or record with `--dump-on start,exit`.';
    return { body: empty('There is no other dump to compare with', advice) };
  }
  const options = others.map((at) => ({ value: String(at), text: subject.label(at) }));

  const body = async () => {
    const diff = await ask('diff', pair(scope));
    const damage = diff.old.damage ?? diff.new.damage;
    const change = signed(diff.new_bytes - diff.old_bytes, bytes);
    return [
      card(
        'Changes by class',
        `${bytes(diff.old_bytes)} → ${bytes(diff.new_bytes)} (${change})`,
        await changes(diff)
      ),
      precision(
        damage ? 'Partial' : 'Exact',
        damage && `A dump is incomplete: ${damage}.`,
        diff.matched_by === 'id'
          ? 'Objects are matched by id, so in the later dump a class leads to its new ones.'
          : 'Only totals are compared, since the dumps have no ids in common.',
        diff.advice,
        'Uncollected garbage counts.',
        route.born && 'The range of births does not apply here.',
        omission(diff.omitted, 'changes')
      ),
    ];
  };
  return {
    controls: [
      pane(['old'], () => dim(pair(scope).source === scope.source ? 'since' : 'until')),
      menu(
        'Other dump',
        options,
        () => other(scope),
        (at) => ({ old: at })
      ),
      search('Search classes'),
    ],
    body: pane(['old', 'q'], body),
  };
}

function changes({ classes, matched_by }: Diff): Promise<HTMLElement> {
  const isMatch = matcher(route.q);
  const max = largest(classes.map((row) => Math.abs(row.bytes_delta)));
  const direction = (delta: number) => (delta > 0 ? 'grew' : 'shrank');
  return table<DiffRow>({
    label: 'Changes by class',
    load: local(classes.filter(({ name }) => isMatch(name))),
    sort: 'bytes_delta',
    sortInAddress: true,
    empty: route.q ? 'No class matches' : 'Nothing changed',
    link: ({ name }) => inspecting({ class: name }),
    columns: [
      { title: 'Class', sort: 'name', cell: ({ name }) => className(name) },
      matched_by === 'id' && figure('New', 'added', 88, count),
      matched_by === 'id' && figure('Gone', 'removed', 88, count),
      {
        title: 'Objects',
        sort: 'count_delta',
        width: 100,
        cell: (row) => signed(row.count_delta, count),
      },
      {
        title: 'Bytes',
        sort: 'bytes_delta',
        width: 96,
        cell: (row) => h('span', {}, signed(row.bytes_delta, bytes)),
      },
      {
        title: '',
        width: 100,
        cell: (row) => bar(Math.abs(row.bytes_delta), max, direction(row.bytes_delta)),
      },
    ],
  });
}
