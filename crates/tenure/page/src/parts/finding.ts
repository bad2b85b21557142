// One finding: what is kept, the path that keeps it, and the line that made it.

import { isFile } from '../api';
import { type Child, h } from '../dom';
import type { Holder, Holding, Leak, ThreadRow } from '../reports';
import { href } from '../route';
import type { Subject } from '../subject';
import { bytes, count, counted, percent } from '../units';
import { dim, facts, note } from './layout';
import { contents, inspecting, objectName } from './names';
import { path } from './path';
import { origin } from './source';
import { stack, threadName } from './stack';

export interface FindingContext {
  subject: Subject;
  /** The dump that the ids are from. */
  dump: number | undefined;
  liveBytes: number;
  /** Why a finding may have no allocation site, and what would give it one. */
  noSite: string | null;
}

export function finding(leak: Leak, context: FindingContext): HTMLElement {
  const holdings = [leak, ...leak.other_holders].filter(({ holder }) => holder !== null);
  const dump = leak.dump === null ? context.dump : context.subject.dumpNamed(leak.dump);
  const example = leak.samples === null && leak.steps.at(-1);
  const drawn = ({ holder, steps }: Holding, at: number) => {
    const drawing = path(steps, (leak.count ?? 0) > 1, dump);
    if (at === 0) return [h('h4', {}, 'Kept by'), drawing];
    return h('details', {}, h('summary', {}, dim('Also by '), h('code', {}, holder)), drawing);
  };
  const kept = holdings.length > 0 && holdings.map(drawn);
  const made = madeOf(leak, dump);
  const site = allocation(leak, context);
  // Source lines make their column the taller one.
  const hasLines = context.subject.all.has_source_root && leak.allocated_at?.line;
  return article(
    headline(leak, holdings),
    example && inspectButton('Inspect one', example.id, dump),
    [figures(leak, context.liveBytes), leak.explanation && h('p', 'explanation', leak.explanation)],
    hasLines ? [[kept, made], site] : [kept, [made, site]]
  );
}

/** An object in which much of the heap gathers, where no class accumulates. */
export function holderFinding(holder: Holder, { dump, liveBytes }: FindingContext): HTMLElement {
  const { retained, steps } = holder;
  return article(
    [`${bytes(retained)} is kept by `, objectName(holder)],
    inspectButton('Inspect it', holder.id, dump),
    facts(['Retained', bytes(retained)], ['Of the heap', percent(retained, liveBytes)]),
    [[h('h4', {}, 'Kept by'), path(steps, false, dump)], madeOf(holder, dump)]
  );
}

export function outOfMemory(thread: ThreadRow, { dump, liveBytes }: FindingContext): HTMLElement {
  const { retained } = thread;
  return article(
    `The thread ${threadName(thread)} ran out of memory`,
    !isFile && h('a', { class: 'button', href: href({ view: 'heap/threads' }) }, 'All threads'),
    [
      facts(['It retains', bytes(retained)], ['Of the heap', percent(retained, liveBytes)]),
      stack(thread, liveBytes / 100, dump),
    ],
    []
  );
}

function article(title: Child, button: Child, summary: Child, columns: Child[]): HTMLElement {
  const header = h('header', {}, h('h2', {}, title), h('div', 'aside', button));
  const filled = columns.map((column) => h('div', {}, column)).filter((one) => one.firstChild);
  return h(
    'article',
    'card finding',
    header,
    summary,
    filled.length > 0 && h('div', 'evidence', filled)
  );
}

function inspectButton(text: string, object: string, dump: number | undefined): Child {
  return !isFile && h('a', { class: 'button', href: href(inspecting({ object }, dump)) }, text);
}

function madeOf({ retains, retained }: Leak | Holder, dump: number | undefined): Child {
  return retains.length > 0 && [h('h4', {}, 'Made of'), contents(retains, retained, dump)];
}

function headline(
  { count: n, short_class: name, pool, retained, samples }: Leak,
  holdings: Holding[]
): Child {
  const noun = name && [h('code', {}, name), ' '];
  const what =
    n === null
      ? [bytes(retained), pool ? ` of ${pool}` : noun && [' of ', noun, 'objects']]
      : [count(n), samples === null ? ' ' : ' sampled ', noun, n === 1 ? 'object' : 'objects'];
  const verb = n === null || n === 1 ? ' is ' : ' are ';
  if (holdings.length === 0) return [what, verb, pool ? 'in use' : 'alive'];
  const [first, second] = holdings.map(({ holder }) => h('code', {}, holder));
  if (!second) return [what, verb, 'kept by ', first];
  const others = holdings.length === 2 ? second : `${holdings.length - 1} others`;
  return [what, verb, 'kept jointly by ', first, ' and ', others];
}

function figures(leak: Leak, liveBytes: number): HTMLElement {
  const { retained, growth_bytes, rate, outside_bytes, survivors, pool } = leak;
  if (leak.samples !== null && growth_bytes === null)
    return facts(['Fingerprint', h('code', 'dim', leak.fingerprint)]);
  return facts(
    [leak.holder === null ? 'Size' : 'Retained', bytes(retained)],
    !pool && liveBytes > 0 && ['Of what is live', percent(retained, Math.max(liveBytes, retained))],
    growth_bytes !== null && ['Grew by', bytes(growth_bytes)],
    rate && [
      leak.by_fit ? 'Best fits the growth of' : 'Growing at',
      [bytes(rate.bytes), dim(` ${rate.per}`)],
    ],
    outside_bytes > 0 && !pool && ['Outside the heap, estimated', bytes(outside_bytes)],
    survivors && ['Born between the first two dumps', counted(survivors.count, 'object')],
    leak.dump !== null && ['Let go at the end, so this is from', leak.dump],
    ['Fingerprint', h('code', 'dim', leak.fingerprint)]
  );
}

function allocation(
  { allocated_at: site, pool }: Leak,
  { subject, noSite }: FindingContext
): Child {
  if (!site) return !pool && noSite && [h('h4', {}, 'Allocated at'), note(noSite)];
  const qualifier = site.basis !== 'exact' && ` (matched by ${site.basis})`;
  return [
    h('h4', {}, qualifier ? 'Probably allocated at' : 'Allocated at', qualifier),
    origin(subject, site, [site.user_frame, ...site.callers]),
  ];
}
