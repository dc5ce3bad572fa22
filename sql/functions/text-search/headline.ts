/** `ts_headline`: the part of a text that best shows why it matches, as PostgreSQL 15 chooses it. */
import type { Execution } from '../../executor/execution.ts';
import { noteAllocation } from '../../memory.ts';
import { noteWork } from '../../overrun.ts';
import { jsonbType, jsonType, regconfigType, textType, tsqueryType } from '../../types/builtin.ts';
import type { Query, QueryNode } from '../../types/tsquery.ts';
import { positionMax } from '../../types/tsvector.ts';
import { utf8Length } from '../../types/unicode.ts';
import { joinTexts } from '../array-text.ts';
import { defineAbsent, defineOptional, stable } from '../define.ts';
import { analyze, defaultConfiguration } from './configurations.ts';
import { type HeadlineOptions, parseHeadlineOptions } from './headline-options.ts';
import { accepts, type Match, reach, termsOf } from './match.ts';
import type { TokenKind } from './tokenizer.ts';

/** One that matches several terms is repeated, without its text, for each after the first. */
interface Token extends Match {
  readonly text: string;
  readonly kind: TokenKind;
  /** One if it counts towards an excerpt's length, or else zero. */
  readonly words: number;
  /** One if it is highlighted, or else zero. */
  readonly matches: number;
  /** An excerpt should not begin or end with a gap, a number or a short word. */
  readonly isGoodEnd: boolean;
}

/** From one token to another, with its number of words and of matches. */
interface Excerpt {
  first: number;
  last: number;
  words: number;
  matches: number;
}

class Headline {
  readonly #tokens: readonly Token[];
  readonly #options: HeadlineOptions;

  constructor(tokens: readonly Token[], options: HeadlineOptions) {
    this.#tokens = tokens;
    this.#options = options;
  }

  /** In the order of the text. */
  excerpts(root: QueryNode | undefined): Excerpt[] {
    const { maxFragments, highlightAll, minWords } = this.#options;
    if (highlightAll && maxFragments === 0) return [this.#from(0, Infinity)];
    const covers = root ? this.#covers(root) : [];
    const chosen = maxFragments === 0 ? this.#best(covers) : this.#fragments(covers);
    return chosen.length > 0 ? chosen : [this.#from(0, minWords)];
  }

  /** For each match, the shortest stretch from it in which the query holds, unless that is long. */
  #covers(root: QueryNode): [first: number, last: number][] {
    const { maxWords, maxFragments } = this.#options;
    const lengthMax = Math.max(10 * maxWords, 100) * Math.max(maxFragments, 1);
    const matches = this.#tokens.flatMap(({ position, terms }, at) =>
      terms.length > 0 ? [{ position, terms, at }] : [],
    );
    let end = 0;
    return matches.flatMap((match, start) => {
      while (end < matches.length && matches[end].at - match.at < lengthMax) end++;
      const last = reach(root, matches, start, 1, end);
      return last === undefined ? [] : [[match.at, matches[last].at]];
    });
  }

  #count(excerpt: Excerpt, at: number, sign = 1): void {
    noteWork(16);
    excerpt.words += sign * this.#tokens[at].words;
    excerpt.matches += sign * this.#tokens[at].matches;
  }

  #from(first: number, wordsMax: number, lastMax = this.#tokens.length - 1): Excerpt {
    const excerpt = { first, last: first - 1, words: 0, matches: 0 };
    while (excerpt.last < lastMax && excerpt.words < wordsMax) this.#count(excerpt, ++excerpt.last);
    return excerpt;
  }

  /** The cover, cut or lengthened to a good end between the two limits. */
  #around(first: number, last: number): Excerpt {
    const { minWords, maxWords } = this.#options;
    const tokens = this.#tokens;
    const excerpt = this.#from(first, maxWords, last);
    const mayEndAt = (at: number): boolean =>
      excerpt.words >= maxWords || (tokens[at].isGoodEnd && excerpt.words >= minWords);
    if (excerpt.words >= maxWords) {
      let at = Math.min(excerpt.last + 1, last);
      for (; excerpt.words > minWords && !tokens[at].isGoodEnd; excerpt.last = --at)
        this.#count(excerpt, at, -1);
      return excerpt;
    }
    while (!mayEndAt(excerpt.last) && excerpt.last < tokens.length - 1)
      this.#count(excerpt, ++excerpt.last);
    if (excerpt.words >= minWords) return excerpt;
    while (excerpt.first > 0) {
      this.#count(excerpt, --excerpt.first);
      if (mayEndAt(excerpt.first)) break;
    }
    return excerpt;
  }

  /** One that holds its whole cover, then one with more matches, then one that ends well. */
  #best(covers: readonly [number, number][]): Excerpt[] {
    let best: { excerpt: Excerpt; merit: number } | undefined;
    for (const [first, last] of covers) {
      const excerpt = this.#around(first, last);
      const merit =
        Number(excerpt.last >= last) * 2 ** 32 +
        2 * excerpt.matches +
        Number(this.#tokens[excerpt.last].isGoodEnd);
      if (!best || merit > best.merit) best = { excerpt, merit };
    }
    return best ? [best.excerpt] : [];
  }

  /** A cover in pieces that are short enough, and begin and end with a match. */
  *#pieces([first, last]: [number, number]): Iterable<Excerpt> {
    const isMatch = (at: number): boolean => this.#tokens[at].matches > 0;
    for (let at = first; at <= last;) {
      while (at < last && !isMatch(at)) at++;
      const piece = this.#from(at, this.#options.maxWords, last);
      if (piece.last + 1 < last) {
        for (piece.last++; !isMatch(piece.last); piece.last--) this.#count(piece, piece.last, -1);
      } else piece.last = last;
      noteAllocation(64);
      yield piece;
      at = piece.last + 1;
    }
  }

  /** The pieces with the most matches, each lengthened on both sides as far as the others allow. */
  #fragments(covers: readonly [number, number][]): Excerpt[] {
    const { maxWords, maxFragments } = this.#options;
    const isTaken = new Uint8Array(this.#tokens.length);
    const widen = (piece: Excerpt, end: 'first' | 'last', step: number, wordsMax: number): void => {
      const start = piece[end];
      while (piece.words < wordsMax && isTaken[piece[end] + step] === 0)
        this.#count(piece, (piece[end] += step));
      for (; piece[end] !== start && !this.#tokens[piece[end]].isGoodEnd; piece[end] -= step) {
        this.#count(piece, piece[end], -1);
      }
    };
    const chosen: Excerpt[] = [];
    const pieces = covers.flatMap((cover) => [...this.#pieces(cover)]);
    for (const piece of pieces.toSorted(
      (one, other) => other.matches - one.matches || one.words - other.words,
    )) {
      if (chosen.length >= maxFragments) break;
      if (isTaken.subarray(piece.first, piece.last + 1).includes(1)) continue;
      widen(piece, 'first', -1, piece.words + ((maxWords - piece.words) >> 1));
      widen(piece, 'last', 1, maxWords);
      isTaken.fill(1, piece.first, piece.last + 1);
      chosen.push(piece);
    }
    return chosen.toSorted((one, other) => one.first - other.first);
  }
}

function headline(
  run: Execution,
  configuration: number,
  document: string,
  { root }: Query,
  settings = '',
): string {
  const options = parseHeadlineOptions(settings, run.format);
  const wanted = termsOf(root);
  const tokens: Token[] = [];
  analyze(run, configuration, document, (word, position, text, kind) => {
    const terms = word === undefined ? [] : wanted.filter((term) => accepts(term, word));
    noteWork(wanted.length);
    noteAllocation(192 * (1 + terms.length));
    const isPlain = kind === 'word' || kind === 'name';
    const words = Number(isPlain || kind === 'number' || kind === 'markup');
    const isLong = isPlain && utf8Length(text) > options.shortWord;
    const matches = Math.sign(terms.length);
    const token: Token = {
      text,
      kind,
      position: Math.min(position, positionMax),
      words,
      matches,
      terms: terms.slice(0, 1),
      isGoodEnd: isLong || matches > 0,
    };
    tokens.push(token);
    for (const term of terms.slice(1))
      tokens.push({ ...token, text: '', matches: 0, terms: [term], isGoodEnd: isLong });
  });
  const parts: string[] = [];
  let shown: number | undefined;
  for (const { first, last } of new Headline(tokens, options).excerpts(root)) {
    if (shown !== undefined && first > shown + 1) parts.push(options.fragmentDelimiter);
    for (const { text, kind, matches } of tokens.slice(first, last + 1)) {
      if (kind === 'tag' && !options.highlightAll) parts.push(' ');
      else if (kind.startsWith('whole')) continue;
      else parts.push(matches > 0 ? options.startSel + text + options.stopSel : text);
    }
    shown = last;
  }
  return joinTexts(parts, '');
}

defineOptional(
  'ts_headline',
  [regconfigType, textType, tsqueryType],
  [textType],
  textType,
  headline,
);
defineOptional(
  'ts_headline',
  [textType, tsqueryType],
  [textType],
  textType,
  (run, ...rest) => headline(run, defaultConfiguration(run), ...rest),
  stable,
);
for (const type of [jsonType, jsonbType]) {
  for (const before of [[], [regconfigType]]) {
    for (const after of [[], [textType]])
      defineAbsent('ts_headline', [...before, type, tsqueryType, ...after]);
  }
}
