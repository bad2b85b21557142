// Above every view: the processes and heaps that its figures leave out.

import { type Child, h } from '../dom';
import type { Unmeasured } from '../reports';
import { dim } from './layout';

function row({ name, process, cause, recording }: Unmeasured): HTMLElement {
  const details = [process !== null && `process ${process}`, recording].filter(Boolean).join(', ');
  return h('li', {}, name, details && dim(` (${details})`), `: ${cause}.`);
}

export function unmeasured(all: Unmeasured[]): Child {
  const title = h('b', {}, 'Part of the program was not measured');
  return all.length > 0 && h('section', 'unmeasured', title, h('ul', {}, all.map(row)));
}
