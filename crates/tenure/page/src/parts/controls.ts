// Controls, each of which shows and sets one parameter of the address.

import type { Params } from '../api';
import { type Child, fill, h, onKeys, set } from '../dom';
import { catchUp, go, route, Routed } from '../route';

const TYPING_MS = 180;

class Bound extends Routed {
  constructor(
    control: Child,
    protected readonly follow: () => void
  ) {
    super();
    fill(this, control);
  }
}

customElements.define('t-bound', Bound);

/** Calls `follow` now, and whenever the address changes. */
export function bound(control: Child, follow: () => void): HTMLElement {
  return new Bound(control, follow);
}

export interface Option {
  value: string;
  text: string;
  /** Why it cannot be chosen. */
  lacking?: string | false;
}

/** The address's choice if that is on offer, and otherwise the first that is. */
export function chosen(param: string, options: Option[]): string {
  const open = options.filter((option) => !option.lacking);
  return (open.find((option) => option.value === route[param]) ?? open[0])?.value ?? '';
}

export function choice(label: string, param: string, options: Option[]): HTMLElement {
  const buttons = options.map(({ value, text, lacking }) => {
    const click = () => go({ [param]: value }, 'replace');
    return h('button', { value, click, disabled: !!lacking, title: lacking }, text);
  });
  return bound(h('div', { class: 'choice', role: 'group', 'aria-label': label }, buttons), () => {
    const now = chosen(param, options);
    for (const button of buttons) set(button, { 'aria-pressed': String(button.value === now) });
  });
}

export function menu(
  label: string,
  options: Option[],
  current: () => number | undefined,
  changes: (value: string) => Params
): HTMLElement {
  const select: HTMLSelectElement = h(
    'select',
    { 'aria-label': label, change: () => go(changes(select.value)) },
    options.map(({ value, text }) => h('option', { value }, text))
  );
  return bound(select, () => (select.value = String(current())));
}

/** A costly search waits for Enter. */
export function search(
  label: string,
  when: 'typing' | 'enter' = 'typing',
  param = 'q'
): HTMLElement {
  const title = 'Any part, in any case, or /a regex/';
  const input = h('input', { type: 'search', placeholder: label, 'aria-label': label, title });
  let timer: number | undefined;
  const { view } = route;
  const submit = () =>
    catchUp().view === view && input.isConnected && go({ [param]: input.value }, 'replace');
  input.spellcheck = false;
  input.addEventListener('input', () => {
    clearTimeout(timer);
    if (when === 'typing' || !input.value) timer = setTimeout(submit, TYPING_MS);
  });
  const leave = () => {
    if (!input.value) return input.blur();
    input.value = '';
    submit();
  };
  onKeys(input, { Enter: submit, Escape: leave });
  let shown: string | undefined;
  return bound(input, () => {
    if (route[param] !== shown) input.value = (shown = route[param]) ?? '';
  });
}
