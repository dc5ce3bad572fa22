/** Character classes as the locale `C.UTF-8` has them, and the constraints on positions. */
import { lowerCase, unitsAt, upperCase } from '../../types/unicode.ts';
import type { Constraint } from './tree.ts';

export type CharacterTest = (code: number) => boolean;

function testOf(expression: RegExp): CharacterTest {
  const test: CharacterTest = (code) => expression.test(String.fromCodePoint(code));
  const ascii = Array.from({ length: 128 }, (_, code) => test(code));
  return (code) => (code < 128 ? ascii[code] : test(code));
}

const expressions = new Map(
  Object.entries({
    alpha: '(?![0-9])[\\p{Alphabetic}\\p{Nd}]',
    alnum: '[\\p{Alphabetic}\\p{Nd}]',
    word: '[\\p{Alphabetic}\\p{Nd}_]',
    upper: '\\p{Uppercase}',
    lower: '\\p{Lowercase}',
    digit: '[0-9]',
    space: '(?![\\xa0\\u2007\\u202f\\ufeff])\\s',
    blank: '[\\t ]',
    cntrl: '\\p{Cc}',
    punct: '[\\p{P}\\p{S}]',
    xdigit: '\\p{AHex}',
    ascii: '\\p{ASCII}',
    graph: '[\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}]',
    print: '\\P{Cc}',
  }),
);
const tests = new Map<string, CharacterTest>();

export function characterClass(name: string): CharacterTest | undefined {
  const source = expressions.get(name);
  if (source && !tests.has(name)) tests.set(name, testOf(new RegExp(source, 'u')));
  return tests.get(name);
}

/** For `\d`, `\s` and `\w`, and their complements in upper case. */
export function classEscape(letter: string): CharacterTest {
  const name = { d: 'digit', s: 'space' }[letter.toLowerCase()] ?? 'word';
  const test = characterClass(name) as CharacterTest;
  return letter < 'a' ? (code) => !test(code) : test;
}

export function inAnyCase(test: CharacterTest): CharacterTest {
  const changed = (change: (text: string) => string, code: number): number =>
    change(String.fromCodePoint(code)).codePointAt(0) as number;
  return (code) => test(code) || test(changed(lowerCase, code)) || test(changed(upperCase, code));
}

let isWord: CharacterTest | undefined;

function wordAt(text: string, at: number): boolean {
  isWord ??= classEscape('w');
  return at >= 0 && at < text.length && isWord(text.codePointAt(at) as number);
}

function boundary(holds: (before: boolean, after: boolean) => boolean): Constraint {
  return {
    holds: ({ text }, at) => holds(wordAt(text, at - unitsAt(text, at - 2)), wordAt(text, at)),
  };
}

/** By the letter of their escape or, for the ends of lines, by their sign. */
export const constraints: Record<string, Constraint> = {
  A: { atEdges: true, holds: (_, at) => at === 0 },
  Z: { atEdges: true, holds: ({ text }, at) => at === text.length },
  '^': { holds: ({ text }, at) => at === 0 || text[at - 1] === '\n' },
  $: { holds: ({ text }, at) => at === text.length || text[at] === '\n' },
  m: boundary((before, after) => !before && after),
  M: boundary((before, after) => before && !after),
  y: boundary((before, after) => before !== after),
  Y: boundary((before, after) => before === after),
};
