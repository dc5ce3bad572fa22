/** Translates PostgreSQL's "advanced" regular expressions into RE2's syntax. */
import { SqlError, unsupported } from '../errors.ts';

export interface RegexOptions {
  ignoreCase?: boolean;
  /** `.` and `[^x]` do not match a newline. */
  stopsAtNewline?: boolean;
  /** `^` and `$` match at each line. */
  anchorsAtNewline?: boolean;
  expanded?: boolean;
  literal?: boolean;
  global?: boolean;
}

export interface Translation {
  readonly source: string;
  /** The first quantifier decides whether the whole match is the longest or the shortest. */
  readonly longest: boolean;
}

const optionLetters: Record<string, RegexOptions> = {
  c: { ignoreCase: false },
  i: { ignoreCase: true },
  m: { stopsAtNewline: true, anchorsAtNewline: true },
  n: { stopsAtNewline: true, anchorsAtNewline: true },
  p: { stopsAtNewline: true, anchorsAtNewline: false },
  w: { stopsAtNewline: false, anchorsAtNewline: true },
  s: { stopsAtNewline: false, anchorsAtNewline: false },
  t: { expanded: false },
  x: { expanded: true },
  q: { literal: true },
  g: { global: true },
};

export function parseOptions(letters: string, refuse: (letter: string) => SqlError): RegexOptions {
  const options: RegexOptions = {};
  for (const letter of letters) {
    if (letter === 'b' || letter === 'e')
      throw unsupported(`regular expression option "${letter}"`);
    if (!optionLetters[letter]) throw refuse(letter);
    Object.assign(options, optionLetters[letter]);
  }
  return options;
}

export function invalidRegex(reason: string): SqlError {
  return new SqlError('2201B', `invalid regular expression: ${reason}`);
}

export function quoteRegex(text: string): string {
  return text.replace(/[!-/:-@[-^`{-~]/g, '\\$&');
}

const word = '\\pL0-9_';
const classes = new Map(
  Object.entries({
    alpha: '\\pL',
    alnum: '\\pL0-9',
    upper: '\\p{Lu}',
    lower: '\\p{Ll}',
    word,
    digit: '0-9',
    space: '\\t-\\r \\x{2000}-\\x{2006}\\x{2008}-\\x{200a}\\x{2028}\\x{2029}\\x{3000}',
    blank: '\\t ',
    cntrl: '\\p{Cc}',
    punct: '\\pP\\pS',
    xdigit: '[:xdigit:]',
    ascii: '[:ascii:]',
    graph: '\\pL\\pM\\pN\\pP\\pS',
    print: '\\P{Cc}',
  }),
);
const classEscapes: Record<string, string | undefined> = {
  d: '0-9',
  s: classes.get('space'),
  w: word,
};
const characterEscapes: Record<string, number> = {
  a: 7,
  b: 8,
  B: 92,
  e: 27,
  f: 12,
  n: 10,
  r: 13,
  t: 9,
  v: 11,
};
const constraintEscapes: Record<string, string> = {
  A: '\\A',
  Z: '\\z',
  y: '\\b',
  Y: '\\B',
  m: `(?<![${word}])\\b`,
  M: `(?<=[${word}])\\b`,
};
const repetitionsMax = 255;

const codeLiteral = (code: number): string => `\\x{${code.toString(16)}}`;

export function translateRegex(pattern: string, given: RegexOptions): Translation {
  const [prefix, director, letters = ''] = /^(\*\*\*[:=])?(?:(?<!=)\(\?([a-z]+)\))?/.exec(
    given.literal ? '' : pattern,
  ) as RegExpExecArray;
  const options = {
    ...given,
    ...parseOptions(letters, () => invalidRegex('invalid embedded option')),
  };
  const body = pattern.slice(prefix.length);
  const { source, longest } =
    options.literal || director === '***='
      ? { source: quoteRegex(body), longest: true }
      : new Translator(body, options).run();
  const flags =
    (options.ignoreCase ? 'i' : '') +
    (options.anchorsAtNewline ? 'm' : '') +
    (options.stopsAtNewline ? '' : 's');
  return { source: flags ? `(?${flags})${source}` : source, longest };
}

class Translator {
  readonly #pattern: string;
  readonly #options: RegexOptions;
  #at = 0;
  #longest: boolean | undefined;
  /** For each open group, whether `#longest` was still undecided when it began. */
  readonly #groups: boolean[] = [];
  /** The last atom is such a group, so a quantifier on it overrules what it holds. */
  #afterDecidingGroup = false;
  /** Whether a quantifier may come next. */
  #afterAtom = false;

  constructor(pattern: string, options: RegexOptions) {
    this.#pattern = pattern;
    this.#options = options;
  }

  run(): Translation {
    const parts: { text: string; greedy: boolean }[] = [];
    while (this.#at < this.#pattern.length) {
      if ((this.#options.expanded && this.#take(/\s+|#.*/y)) || this.#take(/\(\?#[^)]*\)?/y))
        continue;
      const quantifier = this.#quantifier();
      parts.push({
        text: quantifier ?? this.#atom(),
        greedy: /^(?:.|.*\})$/.test(quantifier ?? ''),
      });
    }
    if (this.#groups.length > 0) throw invalidRegex('parentheses () not balanced');
    const longest = this.#longest ?? true;
    // RE2 has no shortest match, but finds it when every quantifier is lazy.
    const source = parts
      .map(({ text, greedy }) => (greedy && !longest ? `${text}?` : text))
      .join('');
    return { source, longest };
  }

  #take(expected: RegExp): RegExpExecArray | null {
    expected.lastIndex = this.#at;
    const match = expected.exec(this.#pattern);
    if (match) this.#at += match[0].length;
    return match;
  }

  #quantifier(): string | undefined {
    const match = this.#take(/([*+?]|\{(\d+)(?:,(\d*))?(\}?))(\??)/y);
    if (!match) return undefined;
    const [, quantifier, least, most, close, lazy] = match;
    if (!this.#afterAtom) throw invalidRegex('quantifier operand invalid');
    if (close === '' && this.#at === this.#pattern.length)
      throw invalidRegex('braces {} not balanced');
    if (
      close === '' ||
      Number(most || least) > repetitionsMax ||
      Number(least) > Number(most || least)
    ) {
      throw invalidRegex('invalid repetition count(s)');
    }
    this.#afterAtom = false;
    const fixed = least !== undefined && most === undefined;
    if (!fixed && (this.#longest === undefined || this.#afterDecidingGroup))
      this.#longest = lazy === '';
    return quantifier + lazy;
  }

  #atom(): string {
    this.#afterAtom = this.#afterDecidingGroup = false;
    if (this.#take(/\(\?[=!]/y)) throw unsupported('lookahead in a regular expression');
    const boundary = this.#take(/\\([AZyYmM])|\[\[:([<>]):\]\]/y);
    if (boundary) return constraintEscapes[boundary[1] ?? (boundary[2] === '<' ? 'm' : 'M')];
    const [token] = this.#take(/\((?:\?(?::|<[=!]))?|./suy) as RegExpExecArray;
    if (token[0] === '(') this.#groups.push(this.#longest === undefined);
    if (token === '|' && (this.#groups.at(-1) ?? true)) this.#longest = true;
    if ('(|^$'.includes(token[0])) return token;
    this.#afterAtom = true;
    if (token === ')') {
      if (this.#groups.length === 0) throw invalidRegex('parentheses () not balanced');
      this.#afterDecidingGroup = this.#groups.pop() === true;
    }
    if (token === ')' || token === '.') return token;
    if (token === '[') return this.#bracket();
    if (token !== '\\') return quoteRegex(token);
    const letter = this.#take(/[dswDSW]/y)?.[0];
    if (letter) return `[${letter < 'a' ? '^' : ''}${classEscapes[letter.toLowerCase()]}]`;
    if (this.#take(/[1-9](?!\d\d)/y)) throw unsupported('a back reference in a regular expression');
    return codeLiteral(this.#escapedCode());
  }

  #escapedCode(): number {
    const match = this.#take(
      /x(\p{AHex}+)|u(\p{AHex}{4})|U(\p{AHex}{8})|(0[0-7]{0,2}|[1-3][0-7]{2})|c(.)|([abBefnrtv])|([^a-zA-Z\d])/suy,
    );
    if (match) {
      const [, x, u, longU, octal, control, named, plain] = match;
      if (octal) return parseInt(octal, 8);
      if (control) return control.charCodeAt(0) & 31;
      if (named) return characterEscapes[named];
      const code = plain?.codePointAt(0) ?? parseInt(x ?? u ?? longU, 16);
      if (code <= 0x10ffff) return code;
    }
    throw invalidRegex('invalid escape \\ sequence');
  }

  #bracket(): string {
    const negated = this.#take(/\^/y) !== null;
    let items = negated && this.#options.stopsAtNewline ? '\\n' : '';
    do items += this.#bracketClass() ?? this.#bracketRange();
    while (!this.#take(/\]/y));
    return `[${negated ? '^' : ''}${items}]`;
  }

  #bracketClass(): string | undefined {
    const match = this.#take(/\[:([^:\]]*):\]|\\([dswDSW])/y);
    if (!match) return undefined;
    const [all, name, letter] = match;
    const items = letter ? (classEscapes[letter] ?? all) : classes.get(name);
    if (items === undefined) throw invalidRegex('invalid character class');
    if (this.#take(/-[^\]]/y)) throw invalidRegex('invalid character range');
    return items;
  }

  #bracketRange(): string {
    const first = this.#bracketCode();
    if (!this.#take(/-(?=[^\]])/y)) return codeLiteral(first);
    const last = this.#bracketCode();
    if (last < first) throw invalidRegex('invalid character range');
    return `${codeLiteral(first)}-${codeLiteral(last)}`;
  }

  #bracketCode(): number {
    if (this.#take(/\\/y)) return this.#escapedCode();
    const match = this.#take(/\[([.=])(.)\1\]|./suy);
    if (!match) throw invalidRegex('brackets [] not balanced');
    return (match[2] ?? match[0]).codePointAt(0) as number;
  }
}
