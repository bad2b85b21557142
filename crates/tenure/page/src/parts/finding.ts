// One finding: what is kept, the path that keeps it, and the line that made it.

import { isFile } from '../api';
import { type Child, h } from '../dom';
import type { Holder, Holding, Leak, Leaks } from '../reports/dump';
import { href } from '../route';
import type { Subject } from '../subject';
import { bytes, count, counted, percent } from '../units';
import { dim, facts, note } from './layout';
import { contents, inspecting, objectName, placeKey, placeName, unqualified } from './names';
import { path } from './path';
import { sourceLines } from './source';

const CALLERS = 2;

export interface Setting {
  subject: Subject;
  /** The dump that the ids are from. */
  dump: number | undefined;
  liveBytes: number;
  sites: Leaks['growing_sites'];
}

export function finding(leak: Leak, setting: Setting): HTMLElement {
  const holdings = [leak, ...leak.other_holders].filter(({ holder }) => holder !== null);
  const example = leak.steps.at(-1);
  const button =
    example &&
    !isFile &&
    h(
      'a',
      { class: 'button', href: href(inspecting({ object: example.id }, setting.dump)) },
      'Inspect one'
    );
  const drawn = ({ holder, steps }: Holding, at: number) => {
    const drawing = path(steps, (leak.count ?? 0) > 1, setting.dump);
    if (at === 0) return [h('h4', {}, 'Kept by'), drawing];
    return h('details', {}, h('summary', {}, dim('Also by '), h('code', {}, holder)), drawing);
  };
  const madeOf = leak.retains.length > 0 && [
    h('h4', {}, 'Made of'),
    contents(leak.retains, leak.retained, setting.dump),
  ];
  const origin = allocation(leak, setting);
  return h(
    'article',
    'card finding',
    h('header', {}, h('h2', {}, headline(leak, holdings)), h('div', 'aside', button)),
    figures(leak, setting.liveBytes),
    leak.explanation && h('p', 'explanation', leak.explanation),
    h(
      'div',
      'evidence',
      holdings.length > 0 && h('div', {}, holdings.map(drawn), origin && madeOf),
      h('div', {}, origin ?? madeOf)
    )
  );
}

/** An object in which much of the heap gathers, where no class accumulates. */
export function gathering(holder: Holder, { dump, liveBytes }: Setting): HTMLElement {
  const to = href(inspecting({ object: holder.id }, dump));
  return h(
    'article',
    'card finding',
    h(
      'header',
      {},
      h('h2', {}, `${bytes(holder.retained)} is kept by `, objectName(holder)),
      h('div', 'aside', !isFile && h('a', { class: 'button', href: to }, 'Inspect it'))
    ),
    facts(
      ['Retained', bytes(holder.retained)],
      ['Of the heap', percent(holder.retained, liveBytes)]
    ),
    h(
      'div',
      'evidence',
      h(
        'div',
        {},
        h('h4', {}, 'Kept by'),
        holder.steps.length > 0 ? path(holder.steps, false, dump) : note('No root leads to it.')
      ),
      holder.retains.length > 0 &&
        h('div', {}, h('h4', {}, 'Made of'), contents(holder.retains, holder.retained, dump))
    )
  );
}

function headline({ count: n, class: name, pool, retained }: Leak, holdings: Holding[]): Child {
  const noun = name && name !== 'Object' && [h('code', {}, unqualified(name)), ' '];
  const what =
    n === null
      ? [bytes(retained), pool ? ` of ${pool}` : noun && [' of ', noun, 'objects']]
      : [count(n), ' ', noun, n === 1 ? 'object' : 'objects'];
  const verb = n === null || n === 1 ? ' is ' : ' are ';
  if (holdings.length === 0) return [what, verb, pool ? 'in use' : 'alive'];
  const [first, second] = holdings.map(({ holder }) => h('code', {}, holder));
  if (!second) return [what, verb, 'kept by ', first];
  const others = holdings.length === 2 ? second : `${holdings.length - 1} others`;
  return [what, verb, 'kept jointly by ', first, ' and ', others];
}

function figures(leak: Leak, liveBytes: number): HTMLElement {
  const { retained, growth_bytes, bytes_per_minute, outside_bytes, survivors, pool } = leak;
  return facts(
    ['Retained', bytes(retained)],
    !pool && liveBytes > 0 && ['Of what is live', percent(retained, Math.max(liveBytes, retained))],
    growth_bytes !== null && ['Grew by', bytes(growth_bytes)],
    bytes_per_minute !== null && ['Growth a minute', bytes(bytes_per_minute)],
    outside_bytes > 0 && !pool && ['Outside the heap, estimated', bytes(outside_bytes)],
    survivors && ['Born between the first two dumps', counted(survivors.count, 'object')],
    ['Fingerprint', h('code', 'dim', leak.fingerprint)]
  );
}

function allocation({ allocated_at: site }: Leak, { subject, sites }: Setting): Child {
  if (!site) return null;
  const stack = sites.find((one) => placeKey(one) === placeKey(site))?.stack ?? [];
  const outer = stack.slice(stack.findIndex((frame) => placeKey(frame) === placeKey(site)) + 1);
  const callers = site.user_frame ? [site.user_frame] : outer.filter(({ line }) => line !== null);
  const doubt = site.basis !== 'exact' && ` (matched by ${site.basis})`;
  const from = callers
    .slice(0, CALLERS)
    .map((frame) => h('li', {}, dim('from '), placeName(frame)));
  return [
    h('h4', {}, doubt ? 'Probably allocated at' : 'Allocated at', doubt),
    h('ul', 'stack', h('li', {}, placeName(site)), from),
    sourceLines(subject, site),
  ];
}
