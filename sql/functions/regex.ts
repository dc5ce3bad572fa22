/** The regular expression operators and functions, and SIMILAR TO. */
import { SqlError } from '../errors.ts';
import { SqlArray } from '../types/array-value.ts';
import { boolType, bpcharType, int4Type, nameType, textType } from '../types/builtin.ts';
import { checkLength, invalidParameter, piecewise } from '../types/errors.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType } from '../types/type.ts';
import { characterCount, characterOffset, unitsAt } from '../types/unicode.ts';
import { defineGeneric, defineOptional, defineScalar, defineSet } from './define.ts';
import { checkEscape } from './like.ts';
import { compileRegex, type Regex } from './regex-engine.ts';
import { parseOptions, type RegexOptions } from './regex-syntax.ts';

const textArrayType = arrayOf(textType);
const [text, int] = [textType, int4Type];

/** Valid until the next match is asked for. */
type Match = ReturnType<Regex['matcher']>;

function* matches(subject: string, regex: Regex, start = 0): Generator<Match> {
  const matcher = regex.matcher(piecewise(subject));
  for (let at = start; at <= subject.length && matcher.find(at);) {
    at = matcher.end();
    if (at === matcher.start()) at += unitsAt(subject, at);
    yield matcher;
  }
}

function optionsOf(flags: string): RegexOptions {
  return parseOptions(flags, (letter) =>
    invalidParameter(`invalid regular expression option: "${letter}"`),
  );
}

/** For the functions that have no use for the `g` flag. */
function compileFor(name: string, pattern: string, flags: string): Regex {
  const options = optionsOf(flags);
  if (!options.global) return compileRegex(pattern, options);
  const hint = name === 'regexp_match' ? 'Use the regexp_matches function instead.' : undefined;
  throw invalidParameter(`${name}() does not support the "global" option`, hint);
}

function checkParameter(name: string, value: number, least: number, most = Infinity): number {
  if (value >= least && value <= most) return value;
  throw invalidParameter(`invalid value for parameter "${name}": ${value}`);
}

/** `start` counts characters from 1. */
function matchesFrom(subject: string, regex: Regex, start: number): Iterable<Match> {
  if (checkParameter('start', start, 1) > characterCount(subject) + 1) return [];
  return matches(subject, regex, characterOffset(subject, start - 1));
}

function nthMatch(all: Iterable<Match>, n: number): Match | undefined {
  let seen = 0;
  checkParameter('n', n, 1);
  for (const match of all) if (++seen === n) return match;
  return undefined;
}

/** The groups, or the whole match if the pattern has none. */
function captures(match: Match): SqlArray {
  const count = match.groupCount();
  return SqlArray.of(
    count === 0 ? [match.group()] : Array.from({ length: count }, (_, i) => match.group(i + 1)),
  );
}

function groupOf(match: Match, index: number): string | null {
  return index <= match.groupCount() ? match.group(index) : null;
}

/** Replaces the `n`th match, or all of them if `n` is 0. */
function replace(
  subject: string,
  pattern: string,
  replacement: string,
  flags: string,
  start = 1,
  n?: number,
): string {
  const options = optionsOf(flags);
  const wanted = checkParameter('n', n ?? (options.global ? 0 : 1), 0);
  let [result, copied, seen] = ['', 0, 0];
  for (const match of matchesFrom(subject, compileRegex(pattern, options), start)) {
    if (++seen < wanted) continue;
    let added = 0;
    const expanded = piecewise(replacement).replace(/\\([1-9&\\])/g, (_, code: string) => {
      const part = code === '\\' ? code : (groupOf(match, code === '&' ? 0 : Number(code)) ?? '');
      checkLength((added += part.length));
      return part;
    });
    checkLength(result.length + expanded.length);
    result += subject.slice(copied, match.start()) + expanded;
    copied = match.end();
    if (seen === wanted) break;
  }
  return result + subject.slice(copied);
}

/** Empty matches do not split at the ends of the text or just after another match. */
function split(subject: string, regex: Regex): string[] {
  const parts: string[] = [];
  let start = 0;
  for (const match of matches(subject, regex)) {
    if (match.start() >= subject.length || match.end() <= start) continue;
    parts.push(subject.slice(start, match.start()));
    start = match.end();
  }
  parts.push(subject.slice(start));
  return parts;
}

function substring(subject: string, pattern: string): string | null {
  const match = nthMatch(matches(subject, compileRegex(pattern)), 1);
  return match ? match.group(Math.min(match.groupCount(), 1)) : null;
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
  for (const name of ['~', '!~', '~*', '!~*']) {
    const [wanted, options] = [!name.startsWith('!'), { ignoreCase: name.endsWith('*') }];
    defineGeneric(name, [type, text], boolType, () => {
      let last: { pattern: string; regex: Regex } | undefined;
      return (_, subject, pattern) => {
        if (last?.pattern !== pattern) last = { pattern, regex: compileRegex(pattern, options) };
        return last.regex.test(subject) === wanted;
      };
    });
  }
}

defineOptional('regexp_like', [text, text], [text], boolType, (_, subject, pattern, flags = '') =>
  compileFor('regexp_like', pattern, flags).test(subject),
);
defineOptional(
  'regexp_match',
  [text, text],
  [text],
  textArrayType,
  (_, subject, pattern, flags = '') => {
    const match = nthMatch(matches(subject, compileFor('regexp_match', pattern, flags)), 1);
    return match ? captures(match) : null;
  },
);
defineOptional(
  'regexp_count',
  [text, text],
  [int, text],
  int,
  (_, subject, pattern, start = 1, flags = '') =>
    [...matchesFrom(subject, compileFor('regexp_count', pattern, flags), start)].length,
);
defineOptional(
  'regexp_substr',
  [text, text],
  [int, int, text, int],
  text,
  (_, subject, pattern, start = 1, n = 1, flags = '', group = 0) => {
    const match = nthMatch(
      matchesFrom(subject, compileFor('regexp_substr', pattern, flags), start),
      n,
    );
    checkParameter('subexpr', group, 0);
    return match ? groupOf(match, group === 1 && match.groupCount() === 0 ? 0 : group) : null;
  },
);
defineOptional(
  'regexp_instr',
  [text, text],
  [int, int, int, text, int],
  int,
  (_, subject, pattern, start = 1, n = 1, end = 0, flags = '', group = 0) => {
    const match = nthMatch(
      matchesFrom(subject, compileFor('regexp_instr', pattern, flags), start),
      n,
    );
    checkParameter('endoption', end, 0, 1);
    const index =
      checkParameter('subexpr', group, 0) === 1 && match?.groupCount() === 0 ? 0 : group;
    if (!match || groupOf(match, index) === null) return 0;
    return characterCount(subject.slice(0, end ? match.end(index) : match.start(index))) + 1;
  },
);
defineOptional(
  'regexp_replace',
  [text, text, text],
  [text],
  text,
  (_, subject, pattern, replacement, flags = '') => replace(subject, pattern, replacement, flags),
);
defineOptional(
  'regexp_replace',
  [text, text, text, int],
  [int, text],
  text,
  (_, subject, pattern, replacement, start, n, flags = '') =>
    replace(subject, pattern, replacement, flags, start, n),
);
defineOptional(
  'regexp_split_to_array',
  [text, text],
  [text],
  textArrayType,
  (_, subject, pattern, flags = '') =>
    SqlArray.of(split(subject, compileFor('regexp_split_to_array', pattern, flags))),
);

for (const parameters of [
  [text, text],
  [text, text, text],
] as SqlType<string>[][]) {
  defineSet('regexp_split_to_table', parameters, text, (_, subject, pattern, flags = '') =>
    split(subject, compileFor('regexp_split_to_table', pattern, flags)),
  );
  defineSet(
    'regexp_matches',
    parameters,
    textArrayType,
    function* (_, subject, pattern, flags = '') {
      const options = optionsOf(flags);
      for (const match of matches(subject, compileRegex(pattern, options))) {
        yield captures(match);
        if (!options.global) return;
      }
    },
  );
}

defineScalar('substring', [text, text], text, (_, subject, pattern) => substring(subject, pattern));
defineScalar('substring', [text, text, text], text, (_, subject, pattern, escape) =>
  substring(subject, similarToRegex(pattern, escape)),
);
defineOptional('similar_to_escape', [text], [text], text, (_, pattern, escape = '\\') =>
  similarToRegex(pattern, escape),
);
