/** Parses PostgreSQL's "advanced" regular expressions. */
import { type SqlError, unsupported } from '../../errors.ts';
import {
  characterClass,
  type CharacterTest,
  classEscape,
  constraints,
  inAnyCase,
} from './characters.ts';
import {
  branch,
  character,
  choice,
  constrain,
  depthMax,
  group,
  invalidRegex,
  type Lookaround,
  type Part,
  reference,
  repeat,
  tooComplex,
} from './tree.ts';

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

export interface Pattern {
  readonly root: Part;
  readonly groupCount: number;
  /** Inner ones come before those that hold them. */
  readonly lookarounds: readonly Lookaround[];
  /** It can match only at the start of the text. */
  readonly anchored: boolean;
  readonly ignoreCase: boolean;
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

export function quoteRegex(text: string): string {
  return text.replace(/[!-/:-@[-^`{-~]/g, '\\$&');
}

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
const repetitionsMax = 255;
const newline = 10;

export function parseRegex(source: string, given: RegexOptions): Pattern {
  const [prefix, director, letters = ''] = /^(\*\*\*[:=])?(?:(?<!=)\(\?([a-z]+)\))?/.exec(
    given.literal ? '' : source,
  ) as RegExpExecArray;
  const options = {
    ...given,
    ...parseOptions(letters, () => invalidRegex('invalid embedded option')),
  };
  const body = source.slice(prefix.length);
  const literal = options.literal || director === '***=';
  return new Parser(literal ? quoteRegex(body) : body, {
    ...options,
    expanded: options.expanded && !literal,
  }).run();
}

function isAnchored(part: Part | undefined): boolean {
  if (part?.kind === 'sequence') return isAnchored(part.parts[0]);
  if (part?.kind === 'group') return isAnchored(part.body);
  return part?.kind === 'constraint' && part.constraint === constraints.A;
}

class Parser {
  readonly #pattern: string;
  readonly #options: RegexOptions;
  /** The body of each group, once it is closed. */
  readonly #groups: (Part | undefined)[] = [];
  readonly #lookarounds: Lookaround[] = [];
  #at = 0;
  #depth = 0;
  #inLookaround = false;

  constructor(pattern: string, options: RegexOptions) {
    this.#pattern = pattern;
    this.#options = options;
  }

  run(): Pattern {
    const root = this.#choice();
    if (this.#at < this.#pattern.length) throw invalidRegex('parentheses () not balanced');
    return {
      root,
      groupCount: this.#groups.length,
      lookarounds: this.#lookarounds,
      anchored: isAnchored(root),
      ignoreCase: this.#options.ignoreCase ?? false,
    };
  }

  #take(expected: RegExp): RegExpExecArray | null {
    expected.lastIndex = this.#at;
    const match = expected.exec(this.#pattern);
    if (match) this.#at += match[0].length;
    return match;
  }

  #skipComments(): void {
    while ((this.#options.expanded && this.#take(/\s+|#.*/y)) || this.#take(/\(\?#[^)]*\)?/y));
  }

  #choice(): Part {
    const branches: Part[] = [];
    do {
      const parts: Part[] = [];
      for (this.#skipComments(); !this.#take(/(?=[|)]|$)/y); this.#skipComments()) {
        parts.push(this.#constraint() ?? this.#quantified(this.#atom()));
      }
      branches.push(branch(parts));
    } while (this.#take(/\|/y));
    return choice(branches);
  }

  /** What follows an opening parenthesis, with the closing one. */
  #enclosed(): Part {
    if (++this.#depth > depthMax) throw tooComplex();
    const body = this.#choice();
    if (!this.#take(/\)/y)) throw invalidRegex('parentheses () not balanced');
    this.#depth--;
    return body;
  }

  #constraint(): Part | undefined {
    const match = this.#take(/([$^])|\\([AZyYmM])|\[\[:([<>]):\]\]|\(\?(<?)([=!])/y);
    if (!match) return undefined;
    const [, sign, letter, bracket, behind, test] = match;
    if (test) return this.#lookaround(behind !== '', test === '=');
    if (!sign) return constrain(constraints[letter ?? (bracket === '<' ? 'm' : 'M')]);
    return constrain(constraints[this.#options.anchorsAtNewline ? sign : sign === '^' ? 'A' : 'Z']);
  }

  #lookaround(behind: boolean, wanted: boolean): Part {
    const nested = this.#inLookaround;
    this.#inLookaround = true;
    const lookaround: Lookaround = {
      body: this.#enclosed(),
      behind,
      holds: ({ lookarounds }, at) => (lookarounds?.get(lookaround)?.[at] === 1) === wanted,
    };
    this.#inLookaround = nested;
    this.#lookarounds.push(lookaround);
    return constrain(lookaround);
  }

  #quantified(atom: Part): Part {
    this.#skipComments();
    const match = this.#take(/(?:([*+?])|\{(\d+)(?:,(\d*))?(\}?))(\??)/y);
    if (!match) return atom;
    const [, sign, least, most, close, lazy] = match;
    const prefers = lazy ? 'shortest' : 'longest';
    if (sign) return repeat(atom, sign === '+' ? 1 : 0, sign === '?' ? 1 : Infinity, prefers);
    if (close === '' && this.#at === this.#pattern.length)
      throw invalidRegex('braces {} not balanced');
    const [min, max] = [Number(least), Number(most || least)];
    if (close === '' || max > repetitionsMax || min > max)
      throw invalidRegex('invalid repetition count(s)');
    return repeat(
      atom,
      min,
      most === '' ? Infinity : max,
      most === undefined ? undefined : prefers,
    );
  }

  #atom(): Part {
    if (this.#take(/[*+?]|\{\d/y)) throw invalidRegex('quantifier operand invalid');
    const [token] = this.#take(/\(\?:|./suy) as RegExpExecArray;
    if (token === '(?:' || (token === '(' && this.#inLookaround)) return this.#enclosed();
    if (token === '(') {
      const number = this.#groups.push(undefined);
      return group(number, (this.#groups[number - 1] = this.#enclosed()));
    }
    if (token === '.') return this.#allBut(() => false);
    if (token === '[') return this.#bracket();
    if (token !== '\\') return this.#literal(token.codePointAt(0) as number);
    const letter = this.#take(/[dswDSW]/y)?.[0];
    if (letter) return character(classEscape(letter));
    return this.#reference() ?? this.#literal(this.#escapedCode());
  }

  #cased(test: CharacterTest): CharacterTest {
    return this.#options.ignoreCase ? inAnyCase(test) : test;
  }

  #literal(wanted: number): Part {
    return character(this.#cased((code) => code === wanted));
  }

  #allBut(test: CharacterTest): Part {
    const { stopsAtNewline } = this.#options;
    return character((code) => !test(code) && !(stopsAtNewline && code === newline));
  }

  /** Several digits that name no group are an octal code. */
  #reference(): Part | undefined {
    const digits = this.#take(/[1-9]\d*/y)?.[0];
    if (!digits) return undefined;
    const number = Number(digits);
    if (digits.length > 1 && number > this.#groups.length) {
      this.#at -= digits.length;
      return undefined;
    }
    const body = this.#groups[number - 1];
    if (!body || this.#inLookaround) throw invalidRegex('invalid backreference number');
    return reference(number, body);
  }

  #escapedCode(): number {
    const match = this.#take(
      /x(\p{AHex}+)|u(\p{AHex}{4})|U(\p{AHex}{8})|(0[0-7]{0,2}|[1-3][0-7]{1,2}|[4-7][0-7])|c(.)|([abBefnrtv])|([^a-zA-Z\d])/suy,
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

  #bracket(): Part {
    const negated = this.#take(/\^/y) !== null;
    const items: CharacterTest[] = [];
    do items.push(this.#bracketClass() ?? this.#bracketRange());
    while (!this.#take(/\]/y));
    const test = this.#cased((code) => items.some((item) => item(code)));
    return negated ? this.#allBut(test) : character(test);
  }

  #bracketClass(): CharacterTest | undefined {
    const match = this.#take(/\[:([^:\]]*):\]|\\([dswDSW])/y);
    if (!match) return undefined;
    const test = match[2] ? classEscape(match[2]) : characterClass(match[1]);
    if (!test) throw invalidRegex('invalid character class');
    if (this.#take(/-[^\]]/y)) throw invalidRegex('invalid character range');
    return test;
  }

  #bracketRange(): CharacterTest {
    const first = this.#bracketCode();
    if (!this.#take(/-(?=[^\]])/y)) return (code) => code === first;
    if (this.#take(/\[:|\\[dswDSW]/y)) throw invalidRegex('invalid character range');
    const last = this.#bracketCode();
    if (last < first || this.#take(/-[^\]]/y)) throw invalidRegex('invalid character range');
    return (code) => code >= first && code <= last;
  }

  #bracketCode(): number {
    if (this.#take(/\\/y)) return this.#escapedCode();
    const match = this.#take(/\[([.=])(.)\1\]|./suy);
    if (!match) throw invalidRegex('brackets [] not balanced');
    return (match[2] ?? match[0]).codePointAt(0) as number;
  }
}
