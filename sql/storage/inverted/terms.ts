/**
 * The operator classes of inverted indexes. Each takes a value apart into terms, and says which terms
 * a value must have for an operator to hold. That only narrows a search: its condition is tested
 * again on each row. How terms are made is part of the on-disk format.
 */
import type { SqlArray } from '../../types/array-value.ts';
import {
  hstoreType,
  jsonbType,
  numericType,
  textType,
  tsvectorType,
  varcharType,
} from '../../types/builtin.ts';
import { Decimal } from '../../types/decimal.ts';
import type { Hstore } from '../../types/hstore.ts';
import { isArray, isObject, itemsOf, type Jsonb, kindOf } from '../../types/jsonb-value.ts';
import {
  isMultirangeType,
  type Multirange,
  type MultirangeType,
  spanOf,
} from '../../types/multirange.ts';
import { isRangeType, type Range, type RangeType } from '../../types/range.ts';
import type { Query, QueryNode } from '../../types/tsquery.ts';
import { type Vector, wordsOf } from '../../types/tsvector.ts';
import type { Ordering, SqlType, Value } from '../../types/type.ts';
import { lowerCase } from '../../types/unicode.ts';
import { asRange, cellTerms, overlapTerms, rangeExtent } from './range-cells.ts';
import { type Shape, shapeExtent } from './shape-cells.ts';
import { digestOf } from './term-keys.ts';

export interface Search {
  /** `all` of no terms rules out no row. */
  readonly needs: 'all' | 'any';
  readonly terms: readonly (string | Beginning | Search)[];
}

/** Stands for any term that begins so. Only a class that spells out its terms can ask for it. */
export interface Beginning {
  readonly beginning: string;
}

export interface TermClass {
  termsOf(value: Value): readonly string[];
  /** Whether entries hold the terms themselves, and not their digests. */
  readonly isSpelledOut?: true;
  /** By the operator, which has the indexed value on its left. */
  readonly searches: Readonly<Record<string, ((operand: Value) => Search) | undefined>>;
}

const all = (terms: Search['terms']): Search => ({ needs: 'all', terms });
const any = (terms: Search['terms']): Search => ({ needs: 'any', terms });

function present(array: Value): Value[] {
  return (array as SqlArray).elements.filter((element) => element !== null);
}

function scalarClass({ encodeKey }: Ordering): TermClass {
  const termsOf = (value: Value): string[] => [encodeKey(value)];
  return { termsOf, searches: { '=': (value) => all(termsOf(value)) } };
}

function arrayClass({ encodeKey }: Ordering): TermClass {
  const termsOf = (array: Value): string[] => present(array).map(encodeKey);
  const withAll = (array: Value): Search => all(termsOf(array));
  return {
    termsOf,
    searches: { '@>': withAll, '=': withAll, '&&': (array) => any(termsOf(array)) },
  };
}

/** Each scalar under the keys that lead to it. Containment ignores places in arrays, so these do. */
function leafTerms(value: Value, path = '', terms: string[] = []): string[] {
  const json = value as Jsonb;
  if (isArray(json)) for (const item of json) leafTerms(item, path, terms);
  else if (isObject(json)) {
    for (const [key, item] of json) leafTerms(item, digestOf(path + key), terms);
  } else {
    const text = json instanceof Decimal ? numericType.ordering?.encodeKey(json) : String(json);
    terms.push(`${path}${kindOf(json)} ${text}`);
  }
  return terms;
}

/** What `?` takes for keys: an object's own, the strings in an array, or a lone string. */
function topKeys(json: Jsonb): Value[] {
  if (isObject(json)) return Array.from(json, ([key]) => key);
  return (isArray(json) ? itemsOf(json) : [json]).filter((item) => typeof item === 'string');
}

const keyTerm = (key: Value): string => `key ${key as string}`;

const jsonbPathClass: TermClass = {
  termsOf: (value) => leafTerms(value),
  searches: { '@>': (part) => all(leafTerms(part)) },
};

const jsonbClass: TermClass = {
  termsOf: (value) => leafTerms(value, '', topKeys(value as Jsonb).map(keyTerm)),
  searches: {
    ...jsonbPathClass.searches,
    '?': (key) => all([keyTerm(key)]),
    '?&': (keys) => all(present(keys).map(keyTerm)),
    '?|': (keys) => any(present(keys).map(keyTerm)),
  },
};

/** Every three characters in a row. */
function trigramsOf(text: Value): string[] {
  const characters = [...lowerCase(text as string)];
  return characters.slice(2).map((last, at) => characters[at] + characters[at + 1] + last);
}

function likeSearch(pattern: Value): Search {
  const fixedParts = (pattern as string).match(/(?:\\.|[^%_\\])+/gsu) ?? [];
  return all(fixedParts.flatMap((part) => trigramsOf(part.replaceAll(/\\(.)/gsu, '$1'))));
}

const trigramClass: TermClass = {
  termsOf: trigramsOf,
  searches: { '~~': likeSearch, '~~*': likeSearch, '=': (text) => all(trigramsOf(text)) },
};

function rangeClass(type: RangeType): TermClass {
  const overlapping = (operand: Value): Search =>
    any(overlapTerms(rangeExtent(type, asRange(operand))));
  // The empty range overlaps nothing, yet is in everything.
  const around = (range: Range): Search => (range.length === 0 ? all([]) : overlapping(range));
  const containing = (operand: Value): Search => around(asRange(operand));
  return {
    termsOf: (range) => cellTerms(rangeExtent(type, range as Range)),
    searches: { '&&': overlapping, '@>': containing, '=': containing },
  };
}

/** A multirange is filed as the range that spans it. */
function multirangeClass({ rangeType }: MultirangeType): TermClass {
  const { termsOf, searches } = rangeClass(rangeType);
  return { termsOf: (ranges) => termsOf(spanOf(ranges as Multirange)), searches };
}

const nearSearch = (shape: Value): Search => any(overlapTerms(shapeExtent(shape as Shape)));

const shapeClass: TermClass = {
  termsOf: (shape) => cellTerms(shapeExtent(shape as Shape)),
  searches: { '&&': nearSearch, '@>': nearSearch, '<@': nearSearch, '~=': nearSearch },
};

function wordSearch(node: QueryNode | undefined): Search {
  if (!node) return any([]);
  if (node.kind === 'term') return all([node.isPrefix ? { beginning: node.word } : node.word]);
  if (node.kind === 'not') return all([]);
  const needs = node.kind === 'or' ? 'any' : 'all';
  // A long chain of one operator must become one list, or each step through it would go as deep.
  const terms = node.operands
    .map(wordSearch)
    .flatMap((part) => (part.needs === needs ? part.terms : [part]));
  return { needs, terms };
}

const wordClass: TermClass = {
  termsOf: (vector) => wordsOf(vector as Vector),
  isSpelledOut: true,
  searches: { '@@': (query) => wordSearch((query as Query).root) },
};

const pairTerms = (pairs: Value): string[] =>
  Array.from(pairs as Hstore, ([key, value]) => `pair ${key}\0${value}`);

const hstoreClass: TermClass = {
  termsOf: (pairs) => Array.from((pairs as Hstore).keys(), keyTerm).concat(pairTerms(pairs)),
  searches: { ...jsonbClass.searches, '@>': (part) => all(pairTerms(part)) },
};

/** The class of that name, or else the type's default one. Undefined if it does not take the type. */
export function termClass(type: SqlType, name?: string): TermClass | undefined {
  if (name === 'jsonb_path_ops') return type === jsonbType ? jsonbPathClass : undefined;
  if (name !== undefined) {
    return type === textType || type === varcharType ? trigramClass : undefined;
  }
  if (type === jsonbType) return jsonbClass;
  if (type === tsvectorType) return wordClass;
  if (type === hstoreType) return hstoreClass;
  if (type.category === 'G') return shapeClass;
  if (isRangeType(type)) return rangeClass(type);
  if (isMultirangeType(type)) return multirangeClass(type);
  const { ordering } = type.element ?? type;
  return ordering && (type.element ? arrayClass(ordering) : scalarClass(ordering));
}
