// The one tooltip, which charts share.

import { type Child, fill, h, styled } from '../dom';

const GAP = 14;

const tip = h('div', { class: 'tooltip', role: 'status', hidden: true });

/** Near a point of the window. */
export function showTip(x: number, y: number, ...content: Child[]): void {
  if (!tip.isConnected) document.body.append(tip);
  fill(tip, content).hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tip;
  styled(tip, {
    left: Math.max(0, x + GAP + width > innerWidth ? x - GAP - width : x + GAP),
    top: y + GAP + height > innerHeight ? y - GAP - height : y + GAP,
  });
}

export function hideTip(): void {
  tip.hidden = true;
}

addEventListener('route', hideTip);
addEventListener('focusout', hideTip);
