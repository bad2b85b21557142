// Objects, classes, references and places in the program, as the page spells them.

import { isFile, type Params } from '../api';
import { type Child, h } from '../dom';
import type { ClassRow, CodePosition, HeapObject, ReferenceKind } from '../reports';
import { href, route } from '../route';
import { bytes, count } from '../units';
import { bar, dim } from './layout';

/** With a `library`, in brackets, it is one of several classes of that name. */
type ClassChoice = { class: string; library?: string | null };

export const NO_SELECTION = {
  object: null,
  class: null,
  library: null,
  among: null,
  larger: null,
  find: null,
};

export function classOf({ name, library, has_namesake }: ClassRow): ClassChoice {
  return { class: name, library: has_namesake ? `(${library ?? ''})` : null };
}

/** Where an object or a class is inspected. A finding gives the dump, and the Heap view keeps its own. */
export function inspecting(what: { object: string } | ClassChoice, dump?: number): Params {
  const selection = { ...NO_SELECTION, ...what };
  if (route.view?.startsWith('heap')) return selection;
  return {
    view: 'object' in what ? 'heap/dominators' : 'heap/classes',
    dump,
    born: null,
    ...selection,
  };
}

/** A link, except in a report file, which has no inspector. */
function inspectable(to: Params, ...children: Child[]): HTMLElement {
  return isFile
    ? h('span', 'object', children)
    : h('a', { class: 'object', href: href(to) }, children);
}

const JAVA_CLASS = /^((?:[a-z]\w*\.)+)([A-Z][\w$[\]/]*)$/;
const MAX_NAME_LENGTH = 32;

/** A Java class, with its package last, so that a narrow column cuts that. */
export function className(name: string): HTMLElement {
  const scope = JAVA_CLASS.exec(name)?.[1]?.slice(0, -1);
  return h('span', { class: 'class', title: name }, unqualified(name), scope && [' ', dim(scope)]);
}

function unqualified(name: string): string {
  return JAVA_CLASS.exec(name)?.[2] ?? name;
}

/** Where room is short, a long nested class loses its outer class and not its own name. */
export function brief(name: string): string {
  const whole = unqualified(name);
  const inner = /^[A-Z][\w$]*\w(\$[A-Z]\w+(\[])*)$/.exec(whole)?.[1];
  return inner && whole.length > MAX_NAME_LENGTH ? `…${inner}` : whole;
}

export function objectName({ class: name, value, id, grouping }: HeapObject): Child {
  return [
    h('span', { class: 'class', title: name }, grouping ? value : brief(name)),
    value && !grouping && [' ', h('span', { class: 'value', title: value }, value)],
    ' ',
    h('span', 'id', id),
  ];
}

export function objectLink(object: HeapObject, dump?: number): HTMLElement {
  return inspectable(inspecting({ object: object.id }, dump), objectName(object));
}

/** A reference as the program would write it. */
export function edgeName(label: string, kind: ReferenceKind | null): string {
  if (label.startsWith('[')) return label;
  if (kind === 'field') return label === '' ? '[""]' : `.${label}`;
  if (kind === 'variable') return `variable ${label}`;
  return kind === 'internal' && !/^[<(]/.test(label) ? `<${label}>` : label;
}

/** The largest classes among what something retains. */
export function contents(classes: ClassRow[], whole: number, dump?: number): HTMLElement {
  const row = (one: ClassRow) => [
    h('span', 'figure', bytes(one.bytes)),
    bar(one.bytes, whole),
    h(
      'span',
      'clip',
      dim(`${count(one.count)} × `),
      inspectable(inspecting(classOf(one), dump), h('span', { title: one.name }, brief(one.name)))
    ),
  ];
  return h('div', 'contents', classes.map(row));
}

export function location({ file, line }: CodePosition): string {
  return file === null ? '' : line === null ? file : `${file}:${line}`;
}

/** What tells a site from all others, in an address. */
export function positionKey(place: CodePosition): string {
  return `${location(place)} ${place.function}${bareLine(place)}`.trim();
}

/** Flight Recorder gives lines without their files. */
function bareLine({ file, line }: CodePosition): string {
  return file === null && line !== null ? `:${line}` : '';
}

export function shortLocation(place: CodePosition): string {
  const parts = location(place).split('/');
  // A package's file is `name@version/path`, and the name says more than the folder.
  const name = /^((?:@[^/]+\/)?[^/@]+)@\d/.exec(place.file ?? '')?.[1];
  return (name ? [name, parts.at(-1)] : parts.slice(-2)).join('/');
}

export function positionName(place: CodePosition): HTMLElement {
  const name = h('span', 'function', withoutPackage(place.function) + bareLine(place));
  return h('span', { title: positionKey(place) }, name, ' ', dim(shortLocation(place)));
}

/** A Java method or field, as in `String.value`. */
export function withoutPackage(name: string): string {
  return name.replace(/^(?:[a-z]\w*\.)+(?=[A-Z][\w$/]*(\.[\w$<>]+|\[))/, '');
}
