/** The regular expression operators and functions, and SIMILAR TO. */
import { SqlError } from '../errors.ts';
import { checkElementCount, SqlArray } from '../types/array-value.ts';
import { boolType, bpcharType, int4Type, nameType, textType } from '../types/builtin.ts';
import { checkLength, invalidParameter, piecewise } from '../types/errors.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType } from '../types/type.ts';
import { characterCount, characterOffset } from '../types/unicode.ts';
import { defineGeneric, defineOptional, defineScalar, defineSet } from './define.ts';
import { checkEscape } from './like.ts';
import { compileRegex, type Match, type Range, type Regex } from './regex-engine.ts';
import { parseOptions, type RegexOptions } from './regex-syntax.ts';

const textArrayType = arrayOf(textType);
const [text, int] = [textType, int4Type];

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

/** The first `limit` matches from the character `start` on, counted from 1. */
function matchesFrom(
  subject: string,
  regex: Regex,
  start: number,
  limit: number,
  groups: boolean,
): Match[] {
  if (checkParameter('start', start, 1) > characterCount(subject) + 1) return [];
  return regex.matches(subject, { start: characterOffset(subject, start - 1), limit, groups });
}

/** Where a group of the `n`th match lies. Group 1 of a pattern without any is the whole match. */
function findGroup(
  subject: string,
  regex: Regex,
  start: number,
  n: number,
  group: number,
): Range | undefined {
  const groups = checkParameter('subexpr', group, 0) > 0;
  const match = matchesFrom(subject, regex, start, checkParameter('n', n, 1), groups).at(n - 1);
  return match?.[group === 1 && match.length === 1 ? 0 : group];
}

function textOf(subject: string, range: Range | undefined): string | null {
  return range ? subject.slice(range.start, range.end) : null;
}

/** For each match, its groups, or the whole of it if the pattern has none. */
function captures(subject: string, regex: Regex, limit: number): SqlArray[] {
  return regex
    .matches(subject, { limit, groups: true })
    .map((match) =>
      SqlArray.of(match.slice(match.length === 1 ? 0 : 1).map((range) => textOf(subject, range))),
    );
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
  // Literal text and the characters after backslashes, in turn.
  const parts = piecewise(replacement).split(/\\([1-9&\\])/);
  const found = matchesFrom(
    subject,
    compileRegex(pattern, options),
    start,
    wanted || Infinity,
    parts.length > 1,
  );
  checkElementCount(found.length * parts.length);
  let [result, copied] = ['', 0];
  for (const match of found.slice(Math.max(wanted - 1, 0))) {
    result += subject.slice(copied, match[0].start);
    for (const [i, part] of parts.entries()) {
      const added =
        i % 2 === 0 || part === '\\'
          ? part
          : (textOf(subject, match[part === '&' ? 0 : Number(part)]) ?? '');
      checkLength(result.length + added.length);
      result += added;
    }

    copied = match[0].end;
  }
  return result + subject.slice(copied);
}

/** Empty matches do not split at the ends of the text or just after another match. */
function split(subject: string, regex: Regex): string[] {
  const parts: string[] = [];
  let from = 0;
  for (const [{ start, end }] of regex.matches(subject)) {
    if (start >= subject.length || end <= from) continue;
    parts.push(subject.slice(from, start));
    from = end;
  }
  parts.push(subject.slice(from));
  return parts;
}

function substring(subject: string, pattern: string): string | null {
  return textOf(subject, findGroup(subject, compileRegex(pattern), 1, 1, 1));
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
  (_, subject, pattern, flags = '') =>
    captures(subject, compileFor('regexp_match', pattern, flags), 1)[0] ?? null,
);
defineOptional(
  'regexp_count',
  [text, text],
  [int, text],
  int,
  (_, subject, pattern, start = 1, flags = '') =>
    matchesFrom(subject, compileFor('regexp_count', pattern, flags), start, Infinity, false).length,
);
defineOptional(
  'regexp_substr',
  [text, text],
  [int, int, text, int],
  text,
  (_, subject, pattern, start = 1, n = 1, flags = '', group = 0) =>
    textOf(
      subject,
      findGroup(subject, compileFor('regexp_substr', pattern, flags), start, n, group),
    ),
);
defineOptional(
  'regexp_instr',
  [text, text],
  [int, int, int, text, int],
  int,
  (_, subject, pattern, start = 1, n = 1, end = 0, flags = '', group = 0) => {
    checkParameter('endoption', end, 0, 1);
    const range = findGroup(subject, compileFor('regexp_instr', pattern, flags), start, n, group);
    return range ? characterCount(subject.slice(0, end ? range.end : range.start)) + 1 : 0;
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
  defineSet('regexp_matches', parameters, textArrayType, (_, subject, pattern, flags = '') => {
    const options = optionsOf(flags);
    return captures(subject, compileRegex(pattern, options), options.global ? Infinity : 1);
  });
}

defineScalar('substring', [text, text], text, (_, subject, pattern) => substring(subject, pattern));
defineScalar('substring', [text, text, text], text, (_, subject, pattern, escape) =>
  substring(subject, similarToRegex(pattern, escape)),
);
defineOptional('similar_to_escape', [text], [text], text, (_, pattern, escape = '\\') =>
  similarToRegex(pattern, escape),
);
