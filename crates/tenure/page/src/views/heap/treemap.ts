// The treemap of a dump, or of what one of its objects retains.

import { ask, isFile } from '../../api';
import { TreemapChart } from '../../charts/treemap';
import { h } from '../../dom';
import { bound } from '../../parts/controls';
import { inspecting } from '../../parts/names';
import { empty, pane } from '../../parts/pane';
import { go, route } from '../../route';
import { bytes } from '../../units';
import { underFilter } from './dominators';
import { remarks, type Scope, type Tab } from './scope';

export function treemap(scope: Scope): Tab {
  const body = async () => {
    const map = await ask('treemap', { source: scope.source, born: scope.born, id: route.under });
    if (map.tiles.length === 0) {
      return empty(
        route.under ? 'It retains nothing but itself' : 'None of these objects is in this dump'
      );
    }
    const chart = new TreemapChart({
      map,
      select({ object, class: name, under, larger }) {
        if (isFile) return;
        if (object) go(inspecting({ object: object.id }));
        else if (name)
          go({ ...inspecting({ class: name }), among: under ?? 'root', larger: larger || null });
      },
      zoom(tile) {
        if (!isFile && (!tile || tile.object?.retained_count)) go({ under: tile?.object?.id });
      },
    });
    const areas = `Areas are retained sizes, ${bytes(map.retained)} in all, and hatched tiles stand for many objects.`;
    return [
      h(
        'section',
        'card map',
        bound(chart, () => chart.mark(route.object))
      ),
      remarks(scope, map.dump, areas, !isFile && 'A double click zooms in.'),
    ];
  };
  return { controls: underFilter(), body: pane(['under'], body) };
}
