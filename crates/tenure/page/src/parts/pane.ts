// A part of the page that waits for an answer: it has the loading, empty and error states.

import { ask, isFile, Lacking } from '../api';
import { type Child, fill, h, prose, sentence, set } from '../dom';
import { route, Routed } from '../route';

const POLL_MS = 400;

class Pane extends Routed {
  #key: string | undefined;
  #turn = 0;

  constructor(
    private readonly params: readonly string[],
    private readonly render: () => Promise<Child> | Child
  ) {
    super();
  }

  protected follow(): void {
    const key = JSON.stringify(this.params.map((name) => route[name]));
    // A pane that is loading is about to replace those inside it.
    if (key === this.#key || this.parentElement?.closest('t-pane[aria-busy]')) return;
    this.#key = key;
    this.reload();
  }

  reload(): void {
    void this.#load();
  }

  async #load(): Promise<void> {
    const turn = ++this.#turn;
    const isWaiting = () => turn === this.#turn && this.isConnected && this.ariaBusy === 'true';
    let content: Child;
    try {
      const made = this.render();
      if (made instanceof Promise) {
        set(this, { 'aria-busy': true });
        this.querySelector(':scope > .loading')?.remove();
        this.append(loading(isWaiting));
      }
      content = made instanceof Promise ? await made : made;
    } catch (error) {
      content = failure(error, () => this.reload());
    }
    if (turn !== this.#turn) return;
    const focused = this.contains(document.activeElement) && document.activeElement;
    fill(set(this, { 'aria-busy': false }), content);
    if (this.parentElement?.matches('.card')) this.parentElement.scrollTop = 0;
    if (focused) refocus(this, focused);
  }
}

customElements.define('t-pane', Pane);

/** Shows what `render` makes, and again whenever one of these parameters of the address changes. */
export function pane(params: readonly string[], render: () => Promise<Child> | Child): Pane {
  return new Pane(params, render);
}

/** The keyboard keeps its place: at the twin of what it was on, or else at the pane's start. */
function refocus(within: HTMLElement, before: Element): void {
  const label = before.getAttribute('aria-label');
  const labelled = [...within.querySelectorAll<HTMLElement>('[aria-label]')];
  const twin = labelled.find((one) => one.getAttribute('aria-label') === label);
  (twin ?? set(within, { tabindex: -1 })).focus({ preventScroll: true });
}

function loading(isWaiting: () => boolean): HTMLElement {
  const [words, meter] = [h('span', {}, 'Working…'), h('progress')];
  const poll = async () => {
    if (!isWaiting()) return;
    const working = (await ask('sources').catch(() => null))?.working;
    fill(words, `${working?.stage ?? 'Working'}…`);
    set(meter, { value: working?.share });
    setTimeout(() => void poll(), POLL_MS);
  };
  if (!isFile) setTimeout(() => void poll(), POLL_MS);
  return h('div', { class: 'loading', role: 'status' }, words, meter);
}

export function empty(title: string, detail = ''): HTMLElement {
  return h('div', 'state', h('h3', {}, title), detail && h('p', {}, prose(detail)));
}

export function failure(error: unknown, retry: () => void): HTMLElement {
  const message = sentence(error instanceof Error ? error.message : String(error));
  if (error instanceof Lacking) return empty('Nothing to show', message);
  return h(
    'div',
    { class: 'state error', role: 'alert' },
    h('h3', {}, 'That did not work'),
    h('p', {}, prose(message)),
    !isFile && h('button', { click: retry }, 'Try again')
  );
}
