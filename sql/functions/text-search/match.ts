/** Whether a document matches a query: `@@`. */
import type { Execution } from '../../executor/execution.ts';
import { noteWork } from '../../overrun.ts';
import { boolType, textType, tsqueryType, tsvectorType } from '../../types/builtin.ts';
import { nodesOf, type Query, type QueryNode, type Term } from '../../types/tsquery.ts';
import { lookUp, type Place, type Vector } from '../../types/tsvector.ts';
import { defineScalar, stable } from '../define.ts';
import { defaultConfiguration } from './configurations.ts';
import { toQuery } from './queries.ts';
import { toVector } from './vectors.ts';

/** The positions of a term in a document. Undefined if it is there, but has been stripped of them. */
type Locate = (term: Term) => readonly number[] | undefined;

/** Where a part of a phrase ends, or with `isNegated`, all the places where it does not. */
interface Hits {
  readonly ends: ReadonlySet<number>;
  readonly isNegated: boolean;
  /** From its first word to its last. */
  readonly width: number;
}

const nowhere: Hits = { ends: new Set(), isNegated: false, width: 0 };
const isFound = ({ ends, isNegated }: Hits): boolean => isNegated || ends.size > 0;

/** Undefined if it depends on positions that are not known. */
function hitsOf(node: QueryNode, locate: Locate): Hits | undefined {
  if (node.kind === 'term') {
    const positions = locate(node);
    return positions && { ...nowhere, ends: new Set(positions) };
  }
  const { kind, operands, distance } = node;
  const left = hitsOf(operands[0], locate);
  if (kind === 'not') return left && { ...left, isNegated: !left.isNegated };
  const right = hitsOf(operands[1], locate);
  const missing = [left, right].filter((side) => side && !isFound(side)).length;
  if (missing > (kind === 'or' ? 1 : 0)) return nowhere;
  if (!left || !right) return undefined;

  // The sides of `&` and `|` begin together, so the narrower is moved to end with the wider.
  const [leftWidth, rightWidth] = [left, right].map((side) => (isFound(side) ? side.width : 0));
  const width =
    kind === 'phrase' ? leftWidth + distance + rightWidth : Math.max(leftWidth, rightWidth);
  const [leftShift, rightShift] = [width - leftWidth, kind === 'phrase' ? 0 : width - rightWidth];
  const combine = (one: boolean, other: boolean): boolean =>
    kind === 'or' ? one || other : one && other;
  const isNegated = combine(left.isNegated, right.isNegated);
  const ends = [
    ...Array.from(left.ends, (end) => end + leftShift),
    ...Array.from(right.ends, (end) => end + rightShift),
  ].filter(
    (end) =>
      combine(
        left.ends.has(end - leftShift) !== left.isNegated,
        right.ends.has(end - rightShift) !== right.isNegated,
      ) !== isNegated,
  );
  noteWork(64 * (left.ends.size + right.ends.size));
  return { ends: new Set(ends), isNegated, width };
}

function holds(node: QueryNode, locate: Locate): boolean {
  switch (node.kind) {
    case 'term':
      return locate(node)?.length !== 0;
    case 'not':
      return !holds(node.operands[0], locate);
    case 'and':
      return holds(node.operands[0], locate) && holds(node.operands[1], locate);
    case 'or':
      return holds(node.operands[0], locate) || holds(node.operands[1], locate);
    case 'phrase':
      return isFound(hitsOf(node, locate) ?? nowhere);
  }
}

/** False if the query cannot hold with only these terms, wherever they are. */
function mayHold(node: QueryNode, present: ReadonlyMap<Term, unknown>): boolean {
  noteWork(16);
  if (node.kind === 'term') return present.has(node);
  if (node.kind === 'not') return true;
  const [left, right] = node.operands;
  return node.kind === 'or'
    ? mayHold(left, present) || mayHold(right, present)
    : mayHold(left, present) && mayHold(right, present);
}

export function termsOf(root: QueryNode | undefined): Term[] {
  return nodesOf({ root }).filter((node) => node.kind === 'term');
}

export function accepts(term: Term, word: string): boolean {
  return term.isPrefix ? word.startsWith(term.word) : word === term.word;
}

/** A word of a document, with the terms that it matches. */
export interface Match {
  readonly position: number;
  readonly terms: readonly Term[];
}

/** How far to go through the matches from `start`, and short of `end`, until the query holds. */
export function reach(
  root: QueryNode,
  all: readonly Match[],
  start: number,
  step: 1 | -1,
  end = -1,
): number | undefined {
  const seen = new Map<Term, number[]>();
  const locate: Locate = (term) => {
    noteWork(16);
    return seen.get(term) ?? [];
  };
  for (let at = start, isPossible = false; all[at] && at !== end; at += step) {
    const { position, terms } = all[at];
    const known = seen.size;
    noteWork(16 * terms.length);
    for (const term of terms) if (!seen.get(term)?.push(position)) seen.set(term, [position]);
    isPossible ||= seen.size > known && mayHold(root, seen);
    if (isPossible && holds(root, locate)) return at;
  }
  return undefined;
}

export function hasWeightFor({ weights }: Term, { weight }: Place): boolean {
  return weights === 0 || (weights & (1 << weight)) !== 0;
}

function matches(vector: Vector, { root }: Query): boolean {
  const locate: Locate = (term) => {
    const positions: number[] = [];
    for (const places of lookUp(vector, term.word, term.isPrefix)) {
      if (places.length === 0) return undefined;
      for (const place of places) if (hasWeightFor(term, place)) positions.push(place.position);
    }
    return positions;
  };
  return root !== undefined && holds(root, locate);
}

function textMatches(run: Execution, text: string, query: Query): boolean {
  return matches(toVector(run, defaultConfiguration(run), [text]), query);
}

for (const sign of ['@@', '@@@']) {
  defineScalar(sign, [tsvectorType, tsqueryType], boolType, (_, vector, query) =>
    matches(vector, query),
  );
  defineScalar(sign, [tsqueryType, tsvectorType], boolType, (_, query, vector) =>
    matches(vector, query),
  );
}
defineScalar('@@', [textType, tsqueryType], boolType, textMatches, stable);
defineScalar(
  '@@',
  [textType, textType],
  boolType,
  (run, text, words) =>
    textMatches(run, text, toQuery('plainto_tsquery', run, defaultConfiguration(run), words)),
  stable,
);
