// Colours one line of Lua, JavaScript, Java or Dart. It knows nothing of the lines before.

import { type Child, h } from '../dom';

const WORDS = 'break do else false for function if in return true while';
const LUA = syntax('--.*', `${WORDS} and elseif end goto local nil not or repeat then until`);
const OTHERS = syntax(
  String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[\s/].*|$)`,
  `${WORDS} async await case catch class const continue export extends final finally import let new
    null of private protected public static switch this throw throws try var void yield`
);
const KINDS = ['comment', 'literal', 'keyword'];

function syntax(comment: string, words: string): RegExp {
  const literal = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|\d[\w.]*/.source;
  const keyword = `(?:${words.split(/\s+/).join('|')})(?![\\w$])`;
  return new RegExp(`(${comment})|(${literal})|(${keyword})|\\.?[A-Za-z_$][\\w$]*|[^]`, 'g');
}

export function highlighted(line: string, file: string): Child {
  return [...line.matchAll(file.endsWith('.lua') ? LUA : OTHERS)].map(([text, ...groups]) => {
    const kind = KINDS[groups.findIndex(Boolean)];
    return kind ? h('span', kind, text) : text;
  });
}
