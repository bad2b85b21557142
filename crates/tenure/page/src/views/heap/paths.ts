// The paths that keep an object alive, or in groups those of a class.

import { ask, type Params } from '../../api';
import { type Child, h } from '../../dom';
import { note } from '../../parts/layout';
import { pane } from '../../parts/pane';
import { path } from '../../parts/path';
import type { Paths } from '../../reports';
import { bytes, count, counted, percent } from '../../units';

const MORE = 10;

export function paths(params: Params): HTMLElement {
  let limit: number | undefined;
  const shown = pane([], async () => {
    const report = await ask('path', { ...params, limit });
    const click = () => {
      limit = report.paths.length + MORE;
      shown.reload();
    };
    const more = h(
      'button',
      { click, 'aria-label': 'More paths' },
      `More paths (${count(report.omitted)} left)`
    );
    return [drawn(report, 'class' in params), report.omitted > 0 && more];
  });
  return shown;
}

function drawn(report: Paths, isClass: boolean): Child {
  const one = ({ count: n, bytes: size, strong, steps }: Paths['paths'][number]) => {
    const share = ` (${percent(n, report.count)}), ${bytes(size)}${n > 1 ? ', held like this one' : ''}`;
    return [
      isClass && h('p', 'group', h('b', {}, counted(n, 'object')), share),
      !strong && note('Only a weak reference leads here.'),
      path(steps, n > 1),
    ];
  };
  const garbage = isClass
    ? `${count(report.unreachable)} of them are garbage.`
    : 'Nothing: the next collection frees it.';
  const lost = `What keeps ${isClass ? `${count(report.unreachable)} of them` : 'it'} may be in the part of the dump that is lost.`;
  return [
    report.paths.map(one),
    report.unreachable > 0 && note(report.dump.damage ? lost : garbage),
  ];
}
