// The dominator tree as nested tiles, whose areas are retained sizes.

import { type Child, fill, h, onKeys, set, styled } from '../dom';
import { dim, palette } from '../parts/layout';
import { brief, edgeName, objectName } from '../parts/names';
import { hideTip, showTip } from '../parts/tooltip';
import type { Tile, Treemap } from '../reports';
import { bytes, count, counted, percent, sum } from '../units';
import { Chart } from './chart';
import { type Rectangle, squarify } from './squarify';

export interface TreemapOptions {
  map: Treemap;
  select(tile: Tile): void;
  zoom(tile: Tile | null): void;
}

const [HEADER, INSET] = [21, 3];

export class TreemapChart extends Chart {
  readonly #hue = palette();
  #tiles = new Map<Element, Tile>();
  #selected: string | undefined;

  constructor(private readonly options: TreemapOptions) {
    super();
    set(this, { role: 'tree', 'aria-label': 'Treemap' });
    this.#listen();
  }

  mark(id: string | undefined): void {
    this.#selected = id;
    for (const [element, tile] of this.#tiles) {
      set(element, { 'aria-selected': id !== undefined && tile.object?.id === id });
    }
  }

  protected override size(): string {
    return `${this.clientWidth}×${this.clientHeight}`;
  }

  protected draw(width: number): void {
    const { tiles } = this.options.map;
    const room = { left: 0, top: 0, width, height: this.clientHeight };
    this.#tiles.clear();
    fill(this, this.#place(tiles, sum(tiles.map(({ retained }) => retained)), room));
    this.firstElementChild?.setAttribute('tabindex', '0');
    this.mark(this.#selected);
  }

  #place(tiles: Tile[], whole: number, room: Rectangle): Child {
    const pieces = squarify(
      tiles.map(({ retained }) => retained),
      whole,
      room
    );
    return tiles.map((tile, at) => {
      const piece = pieces[at];
      if (!piece || piece.width < 3 || piece.height < 3) return null;
      const [width, height] = [piece.width - 1, piece.height - 1];
      const inside = {
        left: INSET,
        top: HEADER,
        width: width - 2 * INSET + 1,
        height: height - HEADER - INSET + 1,
      };
      const element = h(
        'div',
        {
          class: tile.object ? 'tile' : 'tile many',
          role: 'treeitem',
          tabindex: -1,
          'aria-label': title(tile),
        },
        width > 44 && height > 17 && h('span', 'clip', title(tile), ' ', dim(bytes(tile.retained))),
        inside.width > 40 && inside.height > 20 && this.#place(tile.tiles, tile.retained, inside)
      );
      const name = tile.object?.class ?? tile.class;
      this.#tiles.set(element, tile);
      return styled(element, {
        ...piece,
        width,
        height,
        '--tint': name ? `var(--tint-${this.#hue(name)})` : 'var(--sunken)',
      });
    });
  }

  #describe({ object, class: name, count: n, retained, skipped }: Tile): Child {
    return [
      h(
        'b',
        {},
        object ? objectName(object) : name ? `${count(n)} × ${name}` : counted(n, 'smaller object')
      ),
      h(
        'div',
        {},
        `${bytes(retained)} retained, ${percent(retained, this.options.map.retained)} of the map`
      ),
      skipped > 0 &&
        h('div', 'dim', `Held through ${counted(skipped, 'object')} that hold little else`),
    ];
  }

  #focus(element: Element | null | undefined): void {
    const tile = element && this.#tiles.get(element);
    if (!tile || !(element instanceof HTMLElement)) return;
    this.querySelector('[tabindex="0"]')?.setAttribute('tabindex', '-1');
    set(element, { tabindex: 0 }).focus();
    const { left, top } = element.getBoundingClientRect();
    showTip(left, top + HEADER / 2, this.#describe(tile));
  }

  #listen(): void {
    const elementOf = (event: Event) => (event.target as Element).closest('.tile') ?? this;
    const onTile = (act: (tile: Tile, event: MouseEvent) => void) => (event: Event) => {
      const tile = this.#tiles.get(elementOf(event));
      if (tile) act(tile, event as MouseEvent);
    };
    const describe = onTile((tile, event) =>
      showTip(event.clientX, event.clientY, this.#describe(tile))
    );
    const [select, zoom] = [
      onTile((tile) => this.options.select(tile)),
      onTile((tile) => this.options.zoom(tile)),
    ];
    this.addEventListener('pointermove', describe);
    this.addEventListener('pointerleave', hideTip);
    this.addEventListener('click', select);
    this.addEventListener('dblclick', zoom);
    onKeys(this, {
      ArrowLeft: (event) => this.#focus(elementOf(event).previousElementSibling),
      ArrowRight: (event) => this.#focus(elementOf(event).nextElementSibling),
      ArrowUp: (event) => this.#focus(elementOf(event).parentElement),
      ArrowDown: (event) => this.#focus(elementOf(event).querySelector('.tile')),
      Enter: (event) => (event.shiftKey ? zoom : select)(event),
      Escape: () => this.options.zoom(null),
    });
  }
}

customElements.define('t-treemap', TreemapChart);

function title({ object, class: name, count: n }: Tile): string {
  if (!object) return name ? `${count(n)} × ${brief(name)}` : `${count(n)} more`;
  const isNamed = object.edge !== null && (object.kind === 'field' || object.kind === 'variable');
  const named = [brief(object.class), object.value].filter(Boolean).join(' ');
  const what = (object.grouping && object.value) || named;
  return isNamed ? `${edgeName(object.edge ?? '', 'field')} ${what}` : what;
}
