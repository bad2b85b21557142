// A flame graph on a canvas, hanging from the top.

import { type Child, fill, h, onKeys, set } from '../dom';
import { palette } from '../parts/layout';
import { positionKey, shortLocation, withoutPackage } from '../parts/names';
import { hideTip, showTip } from '../parts/tooltip';
import { largest } from '../units';
import { Chart, colours, canvasContext } from './chart';
import type { Box } from './flame-layout';

export interface FlameOptions {
  boxes: Box[];
  format(weight: number): string;
  describe(box: Box): Child;
  zoom(box: Box): void;
}

const ROW = 21;
const NARROWEST = 0.4;
const PADDING = 6;
const ROOM_FOR_SIZE = 80;
const HUES = Array.from({ length: 8 }, (_, at) => `tint-${at}`);

export class Flame extends Chart {
  readonly #canvas = h('canvas');
  readonly #hue = palette();
  #shown: { box: Box; left: number; width: number }[] = [];
  #zoomed: Box | undefined;
  #current: Box | undefined;
  #matches: ReadonlySet<Box> | null = null;
  #site: string | undefined;

  constructor(private readonly options: FlameOptions) {
    super();
    set(this, { tabindex: 0, role: 'application', 'aria-label': 'Flame graph' });
    fill(this, this.#canvas);
    this.#listen();
  }

  /** Fills the width with one frame, fades those that a search misses, and outlines a site's. */
  show(zoomed: Box | undefined, matches: ReadonlySet<Box> | null, site: string | undefined): void {
    [this.#zoomed, this.#matches, this.#site] = [zoomed, matches, site];
    if (this.clientWidth > 0) this.draw(this.clientWidth);
  }

  protected draw(width: number): void {
    const zoomed = this.#zoomed ?? this.options.boxes[0];
    if (!zoomed) return;
    const scale = width / zoomed.weight;
    this.#shown = this.options.boxes.flatMap((box) => {
      const left = Math.max((box.start - zoomed.start) * scale, 0);
      const right = Math.min((box.start + box.weight - zoomed.start) * scale, width);
      return right - left >= NARROWEST ? [{ box, left, width: right - left }] : [];
    });
    const rows = largest(this.#shown.map(({ box }) => box.depth)) + 1;
    const names = ['text', 'soft', 'sunken', 'dim-fill', 'match', ...HUES];
    const [ink = '', soft = '', faded = '', plain = '', match = '', ...tints] = colours(
      this.#canvas,
      names
    );
    const context = canvasContext(this.#canvas, width, rows * ROW);
    context.font = `12px ${getComputedStyle(this).fontFamily}`;
    context.textBaseline = 'middle';

    for (const { box, left, width } of this.#shown) {
      const [top, isMatch] = [box.depth * ROW, this.#matches?.has(box)];
      const isFaded = isMatch === false || box.depth < zoomed.depth || !box.parent;
      const tint = (box.frame.file && tints[this.#hue(box.frame.file)]) ?? plain;
      context.fillStyle = isMatch ? match : isFaded ? faded : tint;
      context.fillRect(left, top, Math.max(width - 1, NARROWEST), ROW - 1);
      if (box === this.#current || (this.#site && positionKey(box.frame) === this.#site)) {
        context.strokeStyle = ink;
        context.strokeRect(left + 0.5, top + 0.5, Math.max(width - 2, 1), ROW - 2);
      }
      let [x, room] = [left + PADDING, width - 2 * PADDING];
      const name = box.parent ? withoutPackage(box.frame.function) : 'All';
      for (const [text, colour] of [
        [name, ink],
        [shortLocation(box.frame), soft],
      ] as const) {
        const fitted = room > 14 ? fit(context, text, room) : '';
        if (!fitted || (colour === soft && fitted !== text)) break;
        context.fillStyle = colour;
        context.fillText(fitted, x, top + ROW / 2);
        const used = context.measureText(fitted).width + PADDING;
        [x, room] = [x + used, room - used];
      }
      const size = room > ROOM_FOR_SIZE && this.options.format(box.weight);
      context.fillStyle = soft;
      if (size) context.fillText(size, x + room - context.measureText(size).width, top + ROW / 2);
    }
  }

  #boxAt({ offsetX, offsetY }: MouseEvent): Box | undefined {
    const depth = Math.floor(offsetY / ROW);
    return this.#shown.find(
      ({ box, left, width }) => box.depth === depth && offsetX >= left && offsetX < left + width
    )?.box;
  }

  #mark(box: Box | undefined): void {
    if (box === this.#current) return;
    this.#current = box;
    this.draw(this.clientWidth);
  }

  /** The keyboard's move, from the frame that it is on. */
  #step(next: (box: Box) => Box | null | undefined): void {
    const from = this.#shown.find(({ box }) => box === this.#current)?.box;
    const wanted = from ? next(from) : (this.#zoomed ?? this.options.boxes[0]);
    const to = this.#shown.find(({ box }) => box === wanted);
    if (!to) return;
    this.#mark(to.box);
    const bottom = (to.box.depth + 1) * ROW;
    this.scrollTop = Math.min(Math.max(this.scrollTop, bottom - this.clientHeight), bottom - ROW);
    const { left, top } = this.#canvas.getBoundingClientRect();
    showTip(left + to.left, top + bottom - 8, this.options.describe(to.box));
  }

  #listen(): void {
    this.#canvas.addEventListener('pointermove', (event) => {
      const box = this.#boxAt(event);
      this.#mark(box);
      if (box) showTip(event.clientX, event.clientY, this.options.describe(box));
      else hideTip();
    });
    this.#canvas.addEventListener('pointerleave', () => {
      this.#mark(undefined);
      hideTip();
    });
    const zoom = (box: Box | undefined) => box && this.options.zoom(box);
    this.#canvas.addEventListener('click', (event) => zoom(this.#boxAt(event)));
    const beside = (by: number) => () =>
      this.#step((from) => {
        const row = this.#shown.map(({ box }) => box).filter(({ depth }) => depth === from.depth);
        return row[row.indexOf(from) + by];
      });
    onKeys(this, {
      ArrowUp: () => this.#step((box) => box.parent),
      ArrowDown: () =>
        this.#step((from) => this.#shown.find(({ box }) => box.parent === from)?.box),
      ArrowLeft: beside(-1),
      ArrowRight: beside(1),
      Enter: () => zoom(this.#current),
      Escape: () => zoom(this.options.boxes[0]),
    });
  }
}

customElements.define('t-flame', Flame);

function fit(context: CanvasRenderingContext2D, text: string, room: number): string {
  const { width } = context.measureText(text);
  if (width <= room) return text;
  // A method says more than its class.
  const method = /^[\w$]+(\.[\w$<>]+)$/.exec(text)?.[1];
  if (method) return fit(context, method, room);
  const kept = Math.floor((text.length * room) / width) - 2;
  return kept > 1 ? `${text.slice(0, kept)}…` : '';
}
