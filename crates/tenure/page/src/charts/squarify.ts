// Cuts a rectangle into pieces that are as near square as their areas allow.

export interface Rectangle {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** `weights` descend. What they leave of `whole` stays empty, in the far corner. */
export function squarify(weights: number[], whole: number, within: Rectangle): Rectangle[] {
  const areas = weights.map((weight) => (weight / whole) * within.width * within.height);
  const pieces: Rectangle[] = [];
  let { left, top, width, height } = within;
  while (pieces.length < areas.length) {
    const strip = nextStrip(areas.slice(pieces.length), Math.min(width, height));
    const isUpright = width >= height;
    const thickness = strip.reduce((a, b) => a + b) / (isUpright ? height : width);
    let along = isUpright ? top : left;
    for (const length of strip.map((area) => area / thickness)) {
      pieces.push(
        isUpright
          ? { left, top: along, width: thickness, height: length }
          : { left: along, top, width: length, height: thickness }
      );
      along += length;
    }
    if (isUpright) [left, width] = [left + thickness, width - thickness];
    else [top, height] = [top + thickness, height - thickness];
  }
  return pieces;
}

/** Takes areas for as long as each makes the strip's worst piece squarer. */
function nextStrip(areas: number[], side: number): number[] {
  let [total, best, taken] = [0, Infinity, 0];
  for (const area of areas) {
    total += area;
    const square = (total / side) ** 2;
    const worst = Math.max((areas[0] ?? area) / square, square / area);
    if (worst > best) break;
    [best, taken] = [worst, taken + 1];
  }
  return areas.slice(0, taken);
}
