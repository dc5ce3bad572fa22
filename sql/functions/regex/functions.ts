/** The regular expression operators and functions, and SIMILAR TO. */
import type { Task } from '../../../txn/task.ts';
import { SqlError } from '../../errors.ts';
import { noteAllocation } from '../../memory.ts';
import { checkElementCount, SqlArray } from '../../types/array-value.ts';
import { boolType, bpcharType, int4Type, nameType, textType } from '../../types/builtin.ts';
import { invalidParameter, piecewise } from '../../types/errors.ts';
import { arrayOf } from '../../types/registry.ts';
import { TextBuilder } from '../../types/text-builder.ts';
import { characterCount, characterOffset } from '../../types/unicode.ts';
import { defineOptional, definePausing, definePausingSet, lazily } from '../define.ts';
import { checkEscape } from '../like.ts';
import type { Pacing } from '../routine.ts';
import { compileRegex, type Match, Matcher, type Range } from './matcher.ts';
import { parseOptions, type RegexOptions } from './syntax.ts';

const textArrayType = arrayOf(textType);
const [text, int] = [textType, int4Type];

let lastFlags = { flags: '', options: {} };

function optionsOf(flags: string): RegexOptions {
  if (flags === lastFlags.flags) return lastFlags.options;
  const options = parseOptions(flags, (letter) =>
    invalidParameter(`invalid regular expression option: "${letter}"`),
  );
  lastFlags = { flags, options };
  return options;
}

function matcherOf(pacing: Pacing, subject: string, pattern: string, flags = ''): Matcher {
  return new Matcher(compileRegex(pattern, optionsOf(flags)), subject, pacing);
}

/** For the functions that have no use for the `g` flag. */
function withoutGlobal(name: string, flags = ''): string {
  if (!optionsOf(flags).global) return flags;
  const hint = name === 'regexp_match' ? 'Use the regexp_matches function instead.' : undefined;
  throw invalidParameter(`${name}() does not support the "global" option`, hint);
}

function checkParameter(name: string, value: number, least: number, most = Infinity): number {
  if (value >= least && value <= most) return value;
  throw invalidParameter(`invalid value for parameter "${name}": ${value}`);
}

/** The first `limit` matches from the character `start` on, counted from 1. */
function* matchesFrom(
  matcher: Matcher,
  start: number,
  limit: number,
  groups: boolean,
): Task<Match[]> {
  if (start === 1) return yield* matcher.matches({ limit, groups });
  if (checkParameter('start', start, 1) > characterCount(matcher.text) + 1) return [];
  return yield* matcher.matches({ start: characterOffset(matcher.text, start - 1), limit, groups });
}

/** Where a group of the `n`th match lies. Group 1 of a pattern without any is the whole match. */
function* findGroup(
  matcher: Matcher,
  start: number,
  n: number,
  group: number,
): Task<Range | undefined> {
  const groups = checkParameter('subexpr', group, 0) > 0;
  const match = (yield* matchesFrom(matcher, start, checkParameter('n', n, 1), groups)).at(n - 1);
  return match?.[group === 1 && match.length === 1 ? 0 : group];
}

function textOf(subject: string, range: Range | undefined): string | null {
  return range ? subject.slice(range.start, range.end) : null;
}

/** For each match, its groups, or the whole of it if the pattern has none. */
function* captures(matcher: Matcher, limit: number): Task<Iterable<SqlArray>> {
  return lazily(yield* matcher.matches({ limit, groups: true }), (match) =>
    SqlArray.of(
      match.slice(match.length === 1 ? 0 : 1).map((range) => textOf(matcher.text, range)),
    ),
  );
}

/** Replaces the `n`th match, or all of them if `n` is 0. */
function* replace(matcher: Matcher, replacement: string, start: number, n: number): Task<string> {
  const subject = matcher.text;
  // Literal text and the characters after backslashes, in turn.
  const parts = replacement.includes('\\')
    ? piecewise(replacement).split(/\\([1-9&\\])/)
    : [replacement];
  const found = yield* matchesFrom(
    matcher,
    start,
    checkParameter('n', n, 0) || Infinity,
    parts.length > 1,
  );
  checkElementCount(found.length * parts.length);
  const result = new TextBuilder();
  let copied = 0;
  for (const match of n > 1 ? found.slice(n - 1) : found) {
    result.append(subject, copied, match[0].start);
    for (let i = 0; i < parts.length; i++) {
      const part = parts[i];
      const isLiteral = i % 2 === 0 || part === '\\';
      result.append(
        isLiteral ? part : (textOf(subject, match[part === '&' ? 0 : Number(part)]) ?? ''),
      );
    }
    copied = match[0].end;
  }
  result.append(subject, copied);
  return result.finish();
}

/** Empty matches do not split at the ends of the text or just after another match. */
function* split(matcher: Matcher): Task<string[]> {
  const subject = matcher.text;
  const parts: string[] = [];
  let from = 0;
  for (const [{ start, end }] of yield* matcher.matches()) {
    if (start >= subject.length || end <= from) continue;
    parts.push(subject.slice(from, start));
    noteAllocation(48);
    from = end;
  }
  parts.push(subject.slice(from));
  return parts;
}

function* substring(pacing: Pacing, subject: string, pattern: string): Task<string | null> {
  return textOf(subject, yield* findGroup(matcherOf(pacing, subject, pattern), 1, 1, 1));
}

/** An escaped double quote marks each end of the part that `substring` returns. */
function similarToRegex(pattern: string, escape: string): string {
  checkEscape(escape);
  const separators = ['){1,1}?(', '){1,1}(?:'];
  const specials: Record<string, string> = {
    '%': '.*',
    _: '.',
    '(': '(?:',
    '\\': '\\\\',
    '.': '\\.',
    '^': '\\^',
    $: '\\$',
  };
  let [source, escaped, bracketDepth] = ['', false, 0];
  for (const character of piecewise(pattern)) {
    if (escaped && character === '"' && bracketDepth === 0) {
      if (separators.length === 0) {
        throw new SqlError(
          '2200C',
          'SQL regular expression may not contain more than two escape-double-quote separators',
        );
      }
      source += separators.shift();
    } else if (escaped) source += `\\${character}`;
    else if (character !== escape) {
      source +=
        bracketDepth > 0 && character !== '\\' ? character : (specials[character] ?? character);
      if (character === '[') bracketDepth++;
      if (character === ']' && bracketDepth > 0) bracketDepth--;
    }
    escaped = !escaped && character === escape;
  }
  return `^(?:${source})$`;
}

for (const type of [textType, bpcharType, nameType]) {
  for (const [name, options] of [
    ['~', {}],
    ['~*', { ignoreCase: true }],
  ] as const) {
    const test = (pacing: Pacing, subject: string, pattern: string): Task<boolean> =>
      new Matcher(compileRegex(pattern, options), subject, pacing).test();
    definePausing(name, [type, text], [], boolType, test);
    definePausing(`!${name}`, [type, text], [], boolType, function* (pacing, subject, pattern) {
      return !(yield* test(pacing, subject, pattern));
    });
  }
}

definePausing('regexp_like', [text, text], [text], boolType, (pacing, subject, pattern, flags) =>
  matcherOf(pacing, subject, pattern, withoutGlobal('regexp_like', flags)).test(),
);
definePausing(
  'regexp_match',
  [text, text],
  [text],
  textArrayType,
  function* (pacing, subject, pattern, flags) {
    const matcher = matcherOf(pacing, subject, pattern, withoutGlobal('regexp_match', flags));
    const [first = null] = yield* captures(matcher, 1);
    return first;
  },
);
definePausing(
  'regexp_count',
  [text, text],
  [int, text],
  int,
  function* (pacing, subject, pattern, start = 1, flags = '') {
    const matcher = matcherOf(pacing, subject, pattern, withoutGlobal('regexp_count', flags));
    return (yield* matchesFrom(matcher, start, Infinity, false)).length;
  },
);
definePausing(
  'regexp_substr',
  [text, text],
  [int, int, text, int],
  text,
  function* (pacing, subject, pattern, start = 1, n = 1, flags = '', group = 0) {
    const matcher = matcherOf(pacing, subject, pattern, withoutGlobal('regexp_substr', flags));
    return textOf(subject, yield* findGroup(matcher, start, n, group));
  },
);
definePausing(
  'regexp_instr',
  [text, text],
  [int, int, int, text, int],
  int,
  function* (pacing, subject, pattern, start = 1, n = 1, end = 0, flags = '', group = 0) {
    checkParameter('endoption', end, 0, 1);
    const matcher = matcherOf(pacing, subject, pattern, withoutGlobal('regexp_instr', flags));
    const range = yield* findGroup(matcher, start, n, group);
    return range ? characterCount(subject.slice(0, end ? range.end : range.start)) + 1 : 0;
  },
);
definePausing(
  'regexp_replace',
  [text, text, text],
  [text],
  text,
  (pacing, subject, pattern, replacement, flags = '') =>
    replace(
      matcherOf(pacing, subject, pattern, flags),
      replacement,
      1,
      flags.includes('g') ? 0 : 1,
    ),
);
definePausing(
  'regexp_replace',
  [text, text, text, int],
  [int, text],
  text,
  (pacing, subject, pattern, replacement, start, n = 1, flags = '') =>
    replace(matcherOf(pacing, subject, pattern, flags), replacement, start, n),
);
definePausing(
  'regexp_split_to_array',
  [text, text],
  [text],
  textArrayType,
  function* (pacing, subject, pattern, flags) {
    const matcher = matcherOf(
      pacing,
      subject,
      pattern,
      withoutGlobal('regexp_split_to_array', flags),
    );
    return SqlArray.of(yield* split(matcher));
  },
);
definePausingSet(
  'regexp_split_to_table',
  [text, text],
  [text],
  text,
  (pacing, subject, pattern, flags) =>
    split(matcherOf(pacing, subject, pattern, withoutGlobal('regexp_split_to_table', flags))),
);
definePausingSet(
  'regexp_matches',
  [text, text],
  [text],
  textArrayType,
  (pacing, subject, pattern, flags) =>
    captures(matcherOf(pacing, subject, pattern, flags), flags?.includes('g') ? Infinity : 1),
);
definePausing('substring', [text, text], [text], text, (pacing, subject, pattern, escape) =>
  substring(pacing, subject, escape === undefined ? pattern : similarToRegex(pattern, escape)),
);
defineOptional('similar_to_escape', [text], [text], text, (_, pattern, escape = '\\') =>
  similarToRegex(pattern, escape),
);
