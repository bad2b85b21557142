// Answers come from the server, or in a report file from the JSON inside the page.

import type * as reports from './reports';

interface Routes {
  sources: reports.Sources;
  lines: reports.Excerpt;
  report: reports.Overview | reports.DumpOverview;
  leaks: reports.Leaks;
  histogram: reports.Histogram | reports.DumpHistogram;
  timeline: reports.History;
  allocs: reports.Allocs;
  lifetimes: reports.Mortality;
  top: reports.Top<reports.Entry>;
  treemap: reports.Treemap;
  inspect: reports.Inspection;
  path: reports.Paths;
  strings: reports.StringsReport;
  diff: reports.Diff;
  threads: reports.Threads;
  runtime: reports.RuntimeReport;
  query: reports.Rows;
}

type Answer<R extends keyof Routes> = reports.Answer<Routes[R]>;
export type Params = Record<string, string | number | boolean | null | undefined>;

/** The source does not have what was asked for, which is no failure. */
export class Lacking extends Error {}

const MAX_KEPT = 24;

const embedded = document.getElementById('answers')?.textContent;
const answers = embedded ? (JSON.parse(embedded) as Record<string, unknown>) : null;
const kept = new Map<string, Promise<unknown>>();

export const isFile = answers !== null;

/** In alphabetical order, and without what is absent, false or empty. */
export function encode(params: Params): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value || value === 0) query.set(name, String(value));
  }
  query.sort();
  return query.toString();
}

export function ask<R extends keyof Routes>(route: R, params: Params = {}): Promise<Answer<R>> {
  const question = `${route}?${encode(params)}`;
  const answer = kept.get(question) ?? find(question);
  kept.delete(question);
  if (route !== 'sources') kept.set(question, answer);
  if (kept.size > MAX_KEPT) kept.delete(kept.keys().next().value ?? '');
  answer.catch(() => kept.delete(question));
  return answer as Promise<Answer<R>>;
}

/** For when a recording has grown. */
export function forget(): void {
  kept.clear();
}

/** For an answer that is not worth keeping, and that may never come. */
export function askOnce<R extends keyof Routes>(route: R, params: Params, signal: AbortSignal) {
  return find(`${route}?${encode(params)}`, signal) as Promise<Answer<R>>;
}

async function find(question: string, signal: AbortSignal | null = null): Promise<unknown> {
  const answer = answers ? answers[question] : await request(question, signal);
  if (!answer) throw new Lacking('That is not in this file. `tenure view` shows it.');
  const { error, lacking } = answer as Partial<reports.ApiError>;
  if (error === undefined) return answer;
  throw lacking ? new Lacking(error) : new Error(error);
}

async function request(question: string, signal: AbortSignal | null): Promise<unknown> {
  try {
    return await (await fetch(`api/${question}`, { signal })).json();
  } catch {
    throw new Error('The viewer does not answer. Is `tenure view` still running?');
  }
}

/** A search as a pattern: any case, unless it is written as `/regex/`. */
export function pattern(search: string | undefined): string | undefined {
  if (!search) return undefined;
  return /^\/(.+)\/$/.exec(search)?.[1] ?? `(?i)${literal(search)}`;
}

export function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** The same search, for rows that the page has. */
export function matcher(search: string | undefined): (text: string) => boolean {
  const source = /^\/(.+)\/$/.exec(search ?? '')?.[1];
  const regex = source ? new RegExp(source) : new RegExp(literal(search ?? ''), 'i');
  return (text) => regex.test(text);
}
