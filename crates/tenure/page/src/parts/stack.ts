// A thread's stack, with the objects that each frame holds.

import { type Child, h } from '../dom';
import type { Held, ThreadRow } from '../reports';
import { bytes } from '../units';
import { dim } from './layout';
import { objectLink, positionName } from './names';

export function threadName({ name, class: kind }: ThreadRow): string {
  return name === null ? kind : `“${name}”`;
}

/** Only the locals that retain at least `least` bytes are shown. */
export function stack({ frames, other_locals }: ThreadRow, least = 0, dump?: number): HTMLElement {
  const local = (held: Held) =>
    held.retained >= least &&
    h('li', 'clip', h('span', 'figure', bytes(held.retained)), objectLink(held, dump));
  const frame = (title: Child, locals: Held[]) =>
    h('li', {}, h('div', 'clip', title), h('ul', {}, locals.map(local)));
  return h(
    'ol',
    { class: 'frames', 'aria-label': 'Stack' },
    frames.map((one) => frame([positionName(one), one.native && dim(' native')], one.locals)),
    other_locals.some((held) => held.retained >= least) && frame(dim('In no frame'), other_locals)
  );
}
