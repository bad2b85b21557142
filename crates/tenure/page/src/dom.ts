// Builds elements. A string always becomes a text node, so nothing from a heap is ever markup.

export type Child = Node | string | false | null | undefined | readonly Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | (() => void)>;

export function nodes(child: Child): (Node | string)[] {
  if (!child) return [];
  return typeof child === 'string' || child instanceof Node ? [child] : child.flatMap(nodes);
}

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren(...nodes(children));
  return element;
}

/** A function is a listener, as in `click: () => …`. */
export function set<E extends Element>(element: E, attributes: Attributes): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  return element;
}

export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const all = typeof attributes === 'string' ? { class: attributes || null } : attributes;
  return fill(set(document.createElement(tag), all), children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  return fill(set(element, attributes), children);
}

/** The page's policy forbids `style` attributes, but not this. Numbers are pixels. */
export function styled<E extends HTMLElement | SVGElement>(
  element: E,
  styles: Record<string, string | number>
): E {
  for (const [name, value] of Object.entries(styles)) {
    element.style.setProperty(name, typeof value === 'number' ? `${value}px` : value);
  }
  return element;
}

/** One of Tenure's own sentences, with `code` between backticks. */
export function prose(text: string): Child {
  return text.split('`').map((part, at) => (at % 2 === 1 ? h('code', {}, part) : part));
}

/** One of the command line's messages, which begin in lower case and have no full stop. */
export function sentence(message: string): string {
  return `${message.charAt(0).toUpperCase()}${message.slice(1)}${/[.?]$/.test(message) ? '' : '.'}`;
}

/** Calls the handler for a key, and keeps that key from the rest of the page. */
export function onKeys(
  element: HTMLElement,
  handlers: Record<string, (event: KeyboardEvent) => void>
): void {
  element.addEventListener('keydown', (event) => {
    const handler = handlers[event.key];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    handler(event);
  });
}
