// Where each frame of a flame graph lies, in the units of its weight.

import { positionKey } from '../parts/names';
import type { StackNode, Tally } from '../reports';

export interface Box {
  frame: StackNode;
  /** The same for the same stack, whatever the weight. */
  key: string;
  depth: number;
  start: number;
  weight: number;
  parent: Box | null;
  children: Box[];
}

/** In preorder, the heaviest child first. The server limits the depth. */
export function layOut(root: StackNode, metric: keyof Tally): Box[] {
  const boxes: Box[] = [];
  const weigh = (frame: StackNode) => frame[metric] ?? 0;
  const place = (frame: StackNode, parent: Box | null, start: number, seed?: number): Box => {
    const code = hash(positionKey(frame), seed);
    const depth = parent ? parent.depth + 1 : 0;
    const box: Box = {
      frame,
      key: code.toString(36),
      depth,
      start,
      weight: weigh(frame),
      parent,
      children: [],
    };
    boxes.push(box);
    let next = start;
    for (const child of frame.children.filter(weigh).sort((a, b) => weigh(b) - weigh(a))) {
      box.children.push(place(child, box, next, code));
      next += weigh(child);
    }
    return box;
  };
  place(root, null, 0);
  return boxes;
}

/** Whether the report's limit left out some frames. */
export function isPruned(frame: StackNode, metric: keyof Tally): boolean {
  const shown = frame.children.reduce(
    (total, child) => total + (child[metric] ?? 0),
    frame.self[metric] ?? 0
  );
  return shown < (frame[metric] ?? 0) || frame.children.some((child) => isPruned(child, metric));
}

/** The weight under the matches, where one inside another counts once. */
export function matchedWeight(boxes: Box[], matches: ReadonlySet<Box>): number {
  let [total, countedUntil] = [0, 0];
  for (const box of boxes) {
    if (matches.has(box) && box.start >= countedUntil) {
      [total, countedUntil] = [total + box.weight, box.start + box.weight];
    }
  }
  return total;
}

function hash(text: string, seed = 0x811c9dc5): number {
  let state = seed;
  for (let at = 0; at < text.length; at++)
    state = Math.imul(state ^ text.charCodeAt(at), 0x1000193);
  return state >>> 0;
}
