// The lines around places in the program.

import { ask } from '../api';
import { type Child, h, styled } from '../dom';
import type { CodePosition } from '../reports';
import type { Subject } from '../subject';
import { dim, note } from './layout';
import { positionName } from './names';
import { pane } from './pane';
import { highlighted } from './syntax';

/** A line that wraps goes on under its own start, unless that leaves it no room. */
const MAX_HANGING_DEPTH = 16;
const NO_ROOT = 'To see the lines here, add `--source-root DIR` with the folder of the program.';

type Site = CodePosition & { user_frame?: CodePosition | null };

/** A site, its callers and its lines. */
export function origin(subject: Subject, site: Site, callers = [site.user_frame]): Child {
  const from = callers.map((frame) => frame && h('li', {}, dim('from '), positionName(frame)));
  return [h('ul', 'stack', h('li', {}, positionName(site)), from), sourceLines(subject, site)];
}

/** For a site in a library, those of the user's frame too. Either may be outside the folder. */
function sourceLines(subject: Subject, site: Site): Child {
  const places = [site, site.user_frame].filter(
    (place) => place?.file && place.line
  ) as CodePosition[];
  if (places.length === 0) return null;
  if (!subject.all.has_source_root) return note(NO_ROOT);
  return pane([], async () => {
    const tried = await Promise.allSettled(
      places.map((place) => excerpt(subject, place, places.length > 1))
    );
    const found = tried.flatMap((one) => (one.status === 'fulfilled' ? [one.value] : []));
    const last = tried.at(-1);
    if (found.length > 0 || last?.status !== 'rejected') return found;
    return note(`No source lines: ${(last.reason as Error).message.replace(/\.$/, '')}.`);
  });
}

async function excerpt(
  subject: Subject,
  { file, line }: CodePosition,
  isNamed: boolean
): Promise<HTMLElement> {
  const { path, first_line, lines } = await ask('lines', { source: subject.index, file, line });
  const indent = Math.min(...lines.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  const row = (text: string, at: number) =>
    h(
      'div',
      { 'aria-current': first_line + at === line },
      h('span', 'number', String(first_line + at)),
      styled(h('code', { title: text.trim() }, highlighted(text.slice(indent), path)), {
        '--indent': `${Math.min(text.search(/\S/) - indent, MAX_HANGING_DEPTH)}ch`,
      })
    );
  const caption = isNamed && h('figcaption', 'clip', path);
  return h('figure', { class: 'source', 'aria-label': path }, caption, lines.map(row));
}
