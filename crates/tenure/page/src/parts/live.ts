// Follows a recording that is still being written.

import { ask, forget } from '../api';
import { type Child, fill, h, set } from '../dom';
import type { Sources } from '../reports';

const PERIOD_MS = 2000;
/** A long recording takes a while to read, and the program needs the machine too. */
const PERIOD_PER_WORK = 5;
const TICK_MS = 50;

const sleep = (ms: number) => new Promise((done) => setTimeout(done, ms));

/** Redrawing would take away what the reader has selected or is typing in. */
function isInUse(): boolean {
  const isTyping = document.activeElement?.matches('input, select, textarea') ?? false;
  return document.hidden || isTyping || getSelection()?.isCollapsed === false;
}

/** A button that pauses it. `all` is kept up to date, and `redraw` is called whenever it has changed. */
export function following(all: Sources, redraw: () => void): Child {
  if (!all.is_live) return null;
  let isPaused = false;
  const button = h('button', { class: 'filter', title: 'It is still being recorded' }, 'Live');
  button.addEventListener('click', () => {
    isPaused = !isPaused;
    fill(set(button, { 'aria-pressed': String(isPaused) }), isPaused ? 'Paused' : 'Live');
  });
  const follow = async () => {
    for (let wait = PERIOD_MS; all.is_live;) {
      await sleep(wait);
      const now = isPaused || isInUse() ? null : await ask('sources').catch(() => null);
      if (!now) continue;
      const [started, hasChanged] = [performance.now(), now.revision !== all.revision];
      Object.assign(all, now);
      if (hasChanged) {
        forget();
        redraw();
      }
      do await sleep(TICK_MS);
      while (document.querySelector('[aria-busy]'));
      wait = Math.max(PERIOD_MS, (performance.now() - started) * PERIOD_PER_WORK);
    }
    button.remove();
  };
  void follow();
  return button;
}
