/** `ts_rank` and `ts_rank_cd`. Each step rounds to `real` where PostgreSQL's does, so that ties agree. */
import { SqlError } from '../../errors.ts';
import { noteAllocation } from '../../memory.ts';
import { noteWork } from '../../overrun.ts';
import type { SqlArray } from '../../types/array-value.ts';
import { float4Type, int4Type, tsqueryType, tsvectorType } from '../../types/builtin.ts';
import { invalidParameter } from '../../types/errors.ts';
import { arrayOf } from '../../types/registry.ts';
import { type Query, type QueryNode } from '../../types/tsquery.ts';
import { lexemesOf, lookUp, type Place, positionMax, type Vector } from '../../types/tsvector.ts';
import { compareText } from '../../types/unicode.ts';
import { defineOptional } from '../define.ts';
import { accepts, hasWeightFor, type Match, reach, termsOf } from './match.ts';

/** What a place of each weight is worth. */
type Worths = readonly number[];
type Rank = (worths: Worths, vector: Vector, root: QueryNode, flags: number) => number;

const { fround } = Math;
const defaultWorths: Worths = [0.1, 0.2, 0.4, 1].map(fround);
/** What to divide a rank by. */
const flag = { logLength: 1, length: 2, spread: 4, words: 8, logWords: 16, itself: 32 };

/** A stripped lexeme counts as being at the end. */
const unplaced: readonly Place[] = [{ position: positionMax, weight: 0 }];

/** For each of the query's words, the places of each lexeme that it matches. */
function placesByWord(vector: Vector, root: QueryNode): (readonly Place[])[][] {
  return termsOf(root)
    .toSorted((one, other) => compareText(one.word, other.word))
    .filter(({ word }, at, all) => word !== all[at - 1]?.word)
    .map(({ word, isPrefix }) =>
      lookUp(vector, word, isPrefix).map((places) => (places.length > 0 ? places : unplaced)),
    );
}

/** The sum of 1 / n², which the repeats of a word cannot exceed. */
const repeatsLimit = 1.64493406685;

/** Each further place of a word adds less, but its heaviest counts in full. */
function byFrequency(worths: Worths, words: (readonly Place[])[][]): number {
  let rank = 0;
  for (const places of words.flat()) {
    const own = places.map(({ weight }) => worths[weight]);
    const shares = own.map((worth, at) => fround(worth / (at + 1) ** 2));
    const sum = shares.reduce((total, share) => fround(total + share));
    const best = Math.max(...own);
    rank = fround(rank + fround(fround(best + sum) - shares[own.indexOf(best)]) / repeatsLimit);
  }
  return fround(rank / words.length);
}

function closeness(distance: number): number {
  return fround(distance > 100 ? 1e-30 : 1 / (1.005 + 0.05 * Math.exp(distance / 1.5 - 2)));
}

/** Each pair of places of two words adds to it, and the more the closer they are. */
function byCloseness(worths: Worths, words: (readonly Place[])[][]): number {
  let rank: number | undefined;
  const addPairs = (places: readonly Place[], others: readonly Place[]): void => {
    noteWork(16 * places.length * others.length);
    const isKnown = places !== unplaced && others !== unplaced;
    for (const one of places) {
      for (const other of others) {
        const distance = Math.abs(one.position - other.position);
        if (distance === 0 && isKnown) continue;
        const worth = fround(worths[one.weight] * worths[other.weight]);
        const own = fround(Math.sqrt(fround(worth * closeness(distance || Infinity))));
        rank = rank === undefined ? own : fround(1 - (1 - rank) * (1 - own));
      }
    }
  };
  // Of the lexemes that begin with an earlier word, only the last is paired.
  const earlier: (readonly Place[])[] = [];
  for (const lexemes of words) {
    for (const places of lexemes) for (const others of earlier) addPairs(places, others);
    earlier.push(...lexemes.slice(-1));
  }
  return rank ?? fround(1e-20);
}

function divisors(
  vector: Vector,
  flags: number,
  logOfLength: (length: number) => number,
): number[] {
  if ((flags & ~flag.itself) === 0) return [];
  const lexemes = lexemesOf(vector);
  const length = lexemes.reduce((sum, { places }) => sum + (places.length || 1), 0);
  return [
    flags & flag.logLength && logOfLength(length + 1),
    flags & flag.length && length,
    flags & flag.words && lexemes.length,
    flags & flag.logWords && Math.log2(lexemes.length + 1),
  ].filter((divisor) => divisor !== 0);
}

const plainRank: Rank = (worths, vector, root, flags) => {
  const words = placesByWord(vector, root);
  const needsAll = (root.kind === 'and' || root.kind === 'phrase') && words.length > 1;
  const rank = divisors(vector, flags, Math.log2).reduce(
    (result, divisor) => fround(result / divisor),
    (needsAll ? byCloseness : byFrequency)(worths, words),
  );
  return flags & flag.itself ? rank / fround(rank + 1) : rank;
};

type Occurrence = Place & Match;

function occurrencesOf(vector: Vector, root: QueryNode): Occurrence[] {
  const terms = termsOf(root);
  const found = lexemesOf(vector).flatMap(({ word, places }) => {
    noteWork(terms.length * (1 + places.length));
    const own = terms.filter((term) => accepts(term, word));
    noteAllocation(8 * own.length * places.length);
    return places.map((place) => ({
      ...place,
      terms: own.filter((term) => hasWeightFor(term, place)),
    }));
  });
  return found
    .filter((occurrence) => occurrence.terms.length > 0)
    .toSorted((one, other) => one.position - other.position || one.weight - other.weight);
}

/** The shortest stretches of the document that match the query. */
function* coversOf(all: readonly Occurrence[], root: QueryNode): Iterable<Occurrence[]> {
  for (let from = 0, last; (last = reach(root, all, from, 1)) !== undefined;) {
    const first = reach(root, all, last, -1) as number;
    yield all.slice(first, last + 1);
    from = first + 1;
  }
}

const coverDensity: Rank = (worths, vector, root, flags) => {
  let [rank, count, spread, previous] = [0, 0, 0, 0];
  for (const cover of coversOf(occurrencesOf(vector, root), root)) {
    const steps = cover.length - 1;
    const [start, end] = [cover[0].position, cover[steps].position];
    const noise = end - start < steps ? steps >> 1 : end - start - steps;
    const inverses = cover.reduce((sum, { weight }) => sum + 1 / worths[weight], 0);
    rank += cover.length / inverses / (1 + noise);
    const middle = (start + end) / 2;
    if (count++ > 0 && middle > previous) spread += 1 / (middle - previous);
    previous = middle;
  }
  if (flags & flag.spread && spread > 0) rank /= count / spread;
  for (const divisor of divisors(vector, flags, Math.log)) rank /= divisor;
  return flags & flag.itself ? rank / (rank + 1) : rank;
};

function worthsIn({ dimensions, elements }: SqlArray): Worths {
  if (dimensions.length !== 1)
    throw new SqlError('2202E', 'array of weight must be one-dimensional');
  if (elements.length < 4) throw new SqlError('2202E', 'array of weight is too short');
  if (elements.includes(null))
    throw new SqlError('22004', 'array of weight must not contain nulls');
  return defaultWorths.map((usual, weight) => {
    const given = elements[weight] as number;
    if (given > 1) throw invalidParameter('weight out of range');
    return given >= 0 ? given : usual;
  });
}

for (const [name, rank] of Object.entries({ ts_rank: plainRank, ts_rank_cd: coverDensity })) {
  const rate = (worths: Worths, vector: Vector, { root }: Query, flags = 0): number =>
    root && vector !== '' ? fround(rank(worths, vector, root, flags)) : 0;
  const pair = [tsvectorType, tsqueryType] as const;
  defineOptional(name, pair, [int4Type], float4Type, (_, ...rest) => rate(defaultWorths, ...rest));
  defineOptional(
    name,
    [arrayOf(float4Type), ...pair],
    [int4Type],
    float4Type,
    (_, given, ...rest) => rate(worthsIn(given), ...rest),
  );
}
