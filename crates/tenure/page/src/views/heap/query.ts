// Query: SQL over the dump. An id in the answer opens the inspector.

import { askOnce } from '../../api';
import { type Child, h } from '../../dom';
import { bound } from '../../parts/controls';
import { card, dim, note } from '../../parts/layout';
import { inspecting } from '../../parts/names';
import { empty, pane } from '../../parts/pane';
import type { Rows } from '../../reports';
import { go, href, route } from '../../route';
import { count } from '../../units';
import type { Scope, Tab } from './scope';

const ROWS = 200;
const EXAMPLE = `SELECT id, class, retained, holder(id) FROM objects ORDER BY retained DESC LIMIT 20`;

export function query(scope: Scope): Tab {
  const editor = h('textarea', { 'aria-label': 'SQL', rows: 4, spellcheck: 'false' });
  const stop = h('button', { disabled: true, click: () => running?.abort() }, 'Stop');
  let running: AbortController | undefined;

  const answer = async (): Promise<Child> => {
    running?.abort();
    const mine = (running = new AbortController());
    // Closing the request is what stops the server's work, so leaving the tab must close it too.
    const leave = () => setTimeout(() => results.isConnected || mine.abort());
    addEventListener('route', leave, { signal: mine.signal });
    stop.disabled = false;
    try {
      const params = { source: scope.source, sql: route.sql, offset: route.offset, limit: ROWS };
      return rows(await askOnce('query', params, mine.signal));
    } catch (error) {
      if (mine.signal.aborted) return empty('The query was stopped');
      throw error;
    } finally {
      mine.abort();
      if (running === mine) stop.disabled = true;
    }
  };
  const results = pane(['sql', 'offset'], answer);

  const run = () => {
    const sql = editor.value.trim();
    if (sql === route.sql && !route.offset) results.reload();
    else go({ sql, offset: null });
  };
  editor.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) run();
  });
  let shown: string | undefined | null = null;
  const following = bound(editor, () => {
    if (route.sql !== shown) editor.value = (shown = route.sql) ?? EXAMPLE;
  });
  const buttons = h(
    'div',
    'toolbar',
    h('button', { click: run }, 'Run'),
    stop,
    dim('Ctrl+Enter runs it'),
    h('button', { click: () => go({ sql: null, offset: null }) }, 'Tables')
  );
  return { body: h('div', 'query', following, buttons, results) };
}

function rows(report: Rows): Child {
  const offset = Number(route.offset ?? 0);
  const isFigure = report.columns.map(
    (_, at) =>
      !report.id_columns.includes(at) && report.rows.some((row) => typeof row[at] === 'number')
  );
  const cell = (value: Rows['rows'][number][number], at: number): Child => {
    if (value === null) return dim('null');
    if (typeof value !== 'number' || !report.id_columns.includes(at)) return String(value);
    const object = report.hexadecimal_ids ? `0x${value.toString(16)}` : `@${value}`;
    return h('a', { class: 'id', href: href(inspecting({ object })) }, object);
  };
  const line = (tag: 'th' | 'td', cells: Child[]) =>
    h(
      'tr',
      {},
      cells.map((content, at) => h(tag, isFigure[at] ? 'figure' : '', content))
    );
  const table = h(
    'table',
    { 'aria-label': 'Rows' },
    h('thead', {}, line('th', report.columns)),
    h(
      'tbody',
      {},
      report.rows.map((row) => line('td', row.map(cell)))
    )
  );
  const turn = (label: string, to: number) =>
    h('a', { href: href({ offset: to > 0 ? to : null }) }, label);
  const pages = h(
    'span',
    'pager',
    offset > 0 && turn('Previous', offset - ROWS),
    report.rows.length > 0 &&
      h('span', {}, `${count(offset + 1)}–${count(offset + report.rows.length)}`),
    report.more && turn('Next', offset + ROWS)
  );
  return [
    card(route.sql ? 'Rows' : 'Tables', pages, report.rows.length > 0 ? table : empty('No rows')),
    report.notes.map(note),
    route.born && note('The range of births does not apply here.'),
  ];
}
