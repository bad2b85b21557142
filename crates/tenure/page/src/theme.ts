// Light or dark: the system's choice, until the user makes one.

import { h, svg } from './dom';

const system = matchMedia('(prefers-color-scheme: dark)');
const root = document.documentElement;

function apply(theme: string | null): void {
  root.dataset.theme = theme ?? (system.matches ? 'dark' : 'light');
  dispatchEvent(new Event('theme'));
}

/** A browser may deny storage, above all to a file. */
function stored(theme?: string): string | null {
  try {
    if (theme) localStorage.setItem('tenure-theme', theme);
    return localStorage.getItem('tenure-theme');
  } catch {
    return theme ?? null;
  }
}

export function toggleTheme(): void {
  apply(stored(root.dataset.theme === 'dark' ? 'light' : 'dark'));
}

export function themeButton(): HTMLElement {
  const label = 'Switch between light and dark';
  const icon = svg(
    'svg',
    { viewBox: '0 0 16 16', width: 14, height: 14 },
    svg('circle', {
      cx: 8,
      cy: 8,
      r: 7,
      fill: 'none',
      stroke: 'currentColor',
      'stroke-width': 1.5,
    }),
    svg('path', { d: 'M8 1a7 7 0 0 1 0 14z', fill: 'currentColor' })
  );
  return h(
    'button',
    { class: 'icon', 'aria-label': label, title: label, click: toggleTheme },
    icon
  );
}

system.addEventListener('change', () => apply(stored()));
apply(stored());
