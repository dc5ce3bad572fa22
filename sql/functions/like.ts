/** LIKE and ILIKE. Matching never backtracks past a `%`, so no pattern takes exponential time. */
import { SqlError } from '../errors.ts';
import { noteWork } from '../overrun.ts';
import { boolType, bpcharType, byteaType, nameType, textType } from '../types/builtin.ts';
import { piecewise } from '../types/errors.ts';
import { search } from '../types/search.ts';
import { characterCount, lowerCase, unitsAt } from '../types/unicode.ts';
import { defineGeneric, defineScalar } from './define.ts';
import { compileRegex, Matcher as RegexMatcher } from './regex/matcher.ts';
import { quoteRegex } from './regex/syntax.ts';
import { withoutPausing } from './step-budget.ts';

/** What stands between two `%`: literal text, and `null` for each `_`. */
type Segment = (string | null)[];
type Matcher = (text: string) => boolean;

/** Searching for a segment costs its parts times the text. Longer ones go to the regex engine. */
const segmentPartsMax = 32;

function parsePattern(pattern: string): { segments: Segment[]; dangling: boolean } {
  const segments: Segment[] = [[]];
  let segment = segments[0];
  for (const [token] of piecewise(pattern).matchAll(/%+|_|\\.?|[^%_\\]+/gsu)) {
    if (token === '\\') return { segments, dangling: true };
    if (token[0] === '%') segments.push((segment = []));
    else if (token === '_') segment.push(null);
    else {
      const literal = token[0] === '\\' ? token.slice(1) : token;
      if (typeof segment.at(-1) === 'string') segment[segment.length - 1] += literal;
      else segment.push(literal);
    }
  }
  return { segments, dangling: false };
}

/** Where a match of `segment` that begins at `start` ends, or -1. */
function matchAt(text: string, segment: Segment, start: number): number {
  let at = start;
  for (const part of segment) {
    if (part === null ? at >= text.length : !text.startsWith(part, at)) return -1;
    at += part === null ? unitsAt(text, at) : part.length;
  }
  return at;
}

/** Where the leftmost match from `start` on ends, or -1. */
function findSegment(text: string, segment: Segment, start: number): number {
  const [first] = segment;
  for (let at = start; at <= text.length; at += unitsAt(text, at)) {
    if (first && (at = search(text, first, at)) < 0) break;
    const end = matchAt(text, segment, at);
    if (end >= 0) return end;
    noteWork(1024);
  }
  return -1;
}

/** Where `segment` must begin in order to end with the text. */
function startOfSuffix(text: string, segment: Segment): number {
  let at = text.length;
  for (let i = segment.length - 1; i >= 0; i--) at -= segment[i]?.length ?? unitsAt(text, at - 2);
  return at;
}

function regexMatcher(segments: Segment[]): Matcher {
  const sources = segments.map((segment) =>
    segment.map((part) => (part === null ? '.' : quoteRegex(part))).join(''),
  );
  const regex = compileRegex(`^${sources.join('.*')}$`);
  return (text) => withoutPausing('LIKE', (pacing) => new RegexMatcher(regex, text, pacing).test());
}

function matcherOf(segments: Segment[]): Matcher {
  const [first, ...middle] = segments;
  const last = middle.pop();
  if (!last) return (text) => matchAt(text, first, 0) === text.length;
  if (middle.some((segment) => segment.length > segmentPartsMax)) return regexMatcher(segments);
  return (text) => {
    let at = matchAt(text, first, 0);
    for (let i = 0; i < middle.length && at >= 0; i++) at = findSegment(text, middle[i], at);
    const start = startOfSuffix(text, last);
    return at >= 0 && start >= at && matchAt(text, last, start) === text.length;
  };
}

function compilePattern(pattern: string): Matcher {
  const { segments, dangling } = parsePattern(pattern);
  if (!dangling) return matcherOf(segments);
  // As in PostgreSQL, a stray escape is only an error for a text that gets as far as it.
  segments[segments.length - 1].push(null);
  const reachesEscape = matcherOf([...segments, []]);
  return (text) => {
    if (!reachesEscape(text)) return false;
    throw new SqlError('22025', 'LIKE pattern must not end with escape character');
  };
}

/** One call's matcher. The pattern is nearly always the same from row to row. */
function like(
  ignoreCase: boolean,
  wanted: boolean,
): (_: unknown, text: string, pattern: string) => boolean {
  let current = '';
  let matches = compilePattern(current);
  return (_, text, pattern) => {
    if (pattern !== current) {
      matches = compilePattern(ignoreCase ? lowerCase(pattern) : pattern);
      current = pattern;
    }
    return matches(ignoreCase ? lowerCase(text) : text) === wanted;
  };
}

export function checkEscape(escape: string): void {
  if (characterCount(escape) <= 1) return;
  throw new SqlError('22025', 'invalid escape string', {
    hint: 'Escape string must be empty or one character.',
  });
}

/** Rewrites a pattern with its own escape character into one that uses the backslash. */
function withBackslashes(pattern: string, escape: string): string {
  checkEscape(escape);
  let result = '';
  let escaped = false;
  for (const character of piecewise(pattern)) {
    const escapes: boolean = character === escape && !escaped;
    result += escapes ? '\\' : character === '\\' && !escaped ? '\\\\' : character;
    escaped = escapes;
  }
  return result;
}

for (const type of [textType, bpcharType, nameType, byteaType]) {
  const operands = [type, type === byteaType ? type : textType] as const;
  defineGeneric('~~', operands, boolType, () => like(false, true));
  defineGeneric('!~~', operands, boolType, () => like(false, false));
  if (type === byteaType) continue;
  defineGeneric('~~*', operands, boolType, () => like(true, true));
  defineGeneric('!~~*', operands, boolType, () => like(true, false));
}
for (const type of [textType, byteaType]) {
  defineScalar('like_escape', [type, type], type, (_, pattern, escape) =>
    withBackslashes(pattern, escape),
  );
}
