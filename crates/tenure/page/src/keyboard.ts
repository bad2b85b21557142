// The keys that work everywhere, and the list of all of them.

import { h } from './dom';
import { go } from './route';
import { toggleTheme } from './theme';

const KEYS: [where: string, keys: string, effect: string][] = [
  ['Anywhere', '1 2 3 4 5', 'Go to a view'],
  ['', '/', 'Search. Esc clears it, and then leaves it'],
  ['', 't', 'Switch between light and dark'],
  ['', '?', 'Show this list'],
  ['Tables', '↑ ↓ Home End', 'Move between rows'],
  ['', '→ ←', 'Open or close a row'],
  ['', 'Enter', 'Inspect'],
  ['Timeline', '← →', 'Move the cursor'],
  ['', 'Shift+← Shift+→', 'Choose a range of births'],
  ['', 'Esc', 'Clear the range'],
  ['Flame graph', '↑ ↓ ← →', 'Move between frames'],
  ['', 'Enter Esc', 'Zoom in, or all the way out'],
  ['Density plot', '↑ ↓ ← →', 'Move between cells, by ten with Shift'],
  ['Treemap', '↑ ↓ ← →', 'Move between tiles'],
  ['', 'Enter', 'Inspect'],
  ['', 'Shift+Enter Esc', 'Zoom in, or all the way out'],
];

function showHelp(): void {
  const row = ([where, keys, effect]: (typeof KEYS)[number]) => [
    h('b', {}, where),
    h(
      'span',
      {},
      keys.split(' ').map((key) => h('kbd', {}, key))
    ),
    h('span', {}, effect),
  ];
  const dialog: HTMLDialogElement = h(
    'dialog',
    { 'aria-label': 'Keys', close: () => dialog.remove() },
    h('header', {}, h('h2', {}, 'Keys'), h('button', { click: () => dialog.close() }, 'Close')),
    h('div', 'keys', KEYS.map(row))
  );
  document.body.append(dialog);
  dialog.showModal();
}

export function helpButton(): HTMLElement {
  return h('button', { class: 'icon', 'aria-label': 'Keys', title: 'Keys', click: showHelp }, '?');
}

export function listenForShortcuts(views: string[]): void {
  const actions: Record<string, () => void> = {
    t: toggleTheme,
    '?': showHelp,
    '/': () => document.querySelector<HTMLElement>('input[type=search]')?.focus(),
  };
  for (const [at, view] of views.entries()) actions[at + 1] = () => go({ view });
  addEventListener('keydown', (event) => {
    const isTaken = (event.target as Element).closest('input, textarea, select, dialog');
    const action = actions[event.key];
    if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
