// A retaining path, drawn from the root down.

import { h } from '../dom';
import type { Step } from '../reports';
import { count } from '../units';
import { dim } from './layout';
import { edgeName, objectLink } from './names';

/** The insides of collections are left out. If it stands for `several` paths, what differs is marked. */
export function path(steps: Step[], several: boolean, dump?: number): HTMLElement {
  const list = h('ol', { class: 'path', 'aria-label': 'Retaining path' });
  let isWeak = false;
  for (const [at, step] of steps.entries()) {
    isWeak ||= step.weak;
    if (step.part) continue;
    if (step.skipped > 0) list.append(h('li', 'skipped', dim(`${count(step.skipped)} more links`)));
    const label = through(step, at === 0, several);
    list.append(
      h(
        'li',
        [step.cut && 'cut', isWeak && 'weak'].filter(Boolean).join(' '),
        h('span', { class: 'edge', title: label }, label, isWeak && dim(' (weak)')),
        h(
          'span',
          'target',
          objectLink(step, dump),
          step.linked_by && dim(` and more, linked by ${step.linked_by}`),
          step.cut &&
            h(
              'span',
              { class: 'badge cut', title: 'Clearing this reference frees them' },
              'cut here'
            )
        )
      )
    );
    isWeak = false;
  }
  return list;
}

function through({ edge, kind, entry, varies }: Step, isFirst: boolean, several: boolean): string {
  // Some formats only number their roots.
  if (isFirst) return edge === '' || edge.startsWith('[') ? 'root' : edge;
  return entry ?? edgeName(edge, kind) + (several && varies && !edge.startsWith('[') ? ', …' : '');
}
