// Numbers as people read them, and as the command line prints them.

const UNKNOWN = '–';
const grouped = new Intl.NumberFormat('en-US');

export function count(n: number | null): string {
  if (n === null) return UNKNOWN;
  return grouped.format(n >= 10 ? Math.round(n) : Number(n.toFixed(1)));
}

export function counted(n: number, noun: string, plural = `${noun}s`): string {
  return `${count(n)} ${n === 1 ? noun : plural}`;
}

/** Three significant digits, in powers of 1,000. */
function scaled(n: number, units: string[]): string {
  let [value, at] = [n, 0];
  for (; value >= 999.5 && at < units.length - 1; at++) value /= 1000;
  const decimals = at === 0 ? 0 : Number(value < 99.95) + Number(value < 9.995);
  return `${value.toFixed(decimals)}${units[at] ?? ''}`;
}

export function bytes(n: number | null): string {
  return n === null ? UNKNOWN : scaled(n, [' B', ' kB', ' MB', ' GB', ' TB', ' PB']);
}

export function compact(n: number): string {
  return scaled(n, ['', 'k', 'M', 'G', 'T']);
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(2)} s`;
  const seconds = Math.floor(ms / 1000);
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export function percent(part: number, whole: number): string {
  const share = (100 * part) / Math.max(whole, 1);
  return share > 0 && share < 0.5 ? '<1%' : `${share.toFixed(0)}%`;
}

export function signed(n: number, format: (n: number) => string): string {
  return `${n > 0 ? '+' : n < 0 ? '−' : ''}${format(Math.abs(n))}`;
}

/** For an axis, whose numbers are round: `2 MB` for `2.00 MB`. */
export function round(text: string): string {
  return text.replace(/\.0+(?!\d)|(?<=\.\d*[1-9])0+(?!\d)| 0 (s|min)$/g, '');
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function largest(values: readonly (number | null | undefined)[]): number {
  return values.reduce<number>((max, value) => Math.max(max, value ?? 0), 0);
}
