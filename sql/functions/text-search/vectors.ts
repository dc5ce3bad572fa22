/** Making, changing and taking apart a `tsvector`. */
import { SqlError } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import { SqlArray } from '../../types/array-value.ts';
import {
  charType,
  int2Type,
  int4Type,
  jsonbType,
  jsonType,
  regconfigType,
  textType,
  tsvectorType as tsvector,
} from '../../types/builtin.ts';
import { invalidParameter } from '../../types/errors.ts';
import { isArray, isObject, type Jsonb } from '../../types/jsonb-value.ts';
import { checkLexeme, weightLetters } from '../../types/lexeme-reader.ts';
import { arrayOf } from '../../types/registry.ts';
import {
  lexemesOf,
  placesMax,
  positionMax,
  type Vector,
  VectorBuilder,
  vectorOf,
  wordsOf,
} from '../../types/tsvector.ts';
import type { SqlType, Value } from '../../types/type.ts';
import { defineOidCasts } from '../conversions.ts';
import { defineAbsent, defineOptional, defineScalar, defineTable, stable } from '../define.ts';
import { analyze, defaultConfiguration } from './configurations.ts';

const texts = arrayOf(textType);

defineOidCasts(regconfigType);

/** No phrase reaches from one of the texts into the next. */
export function toVector(run: Execution, configuration: number, parts: Iterable<string>): Vector {
  const builder = new VectorBuilder();
  let offset = 0;
  for (const text of parts) {
    let gap = 0;
    const count = analyze(run, configuration, text, (word, position) => {
      if (word === undefined) return;
      builder.add(word, [{ position: offset + position, weight: 0 }]);
      gap = 1;
    });
    offset += count + gap;
  }
  // PostgreSQL keeps one place fewer here than the type holds.
  return builder.finish(placesMax - 1);
}

function* stringsIn(json: Jsonb): Iterable<string> {
  if (typeof json === 'string') yield json;
  else if (isArray(json)) for (const item of json) yield* stringsIn(item);
  else if (isObject(json)) for (const [, item] of json) yield* stringsIn(item);
}

for (const type of [textType, jsonbType] as SqlType[]) {
  const convert = (run: Execution, configuration: number, document: Value): Vector =>
    toVector(run, configuration, stringsIn(document as Jsonb));
  defineScalar('to_tsvector', [regconfigType, type], tsvector, convert);
  defineScalar(
    'to_tsvector',
    [type],
    tsvector,
    (run, document) => convert(run, defaultConfiguration(run), document),
    stable,
  );
}
defineAbsent('to_tsvector', [jsonType]);
defineAbsent('to_tsvector', [regconfigType, jsonType]);

defineScalar('||', [tsvector, tsvector], tsvector, (_, left, right) => {
  const first = lexemesOf(left);
  const offset = first.reduce(
    (last, { places }) => Math.max(last, places.at(-1)?.position ?? 0),
    0,
  );
  // Of the places that are pushed to the last position, a word keeps only the first.
  const full = new Set(
    first.filter(({ places }) => places.at(-1)?.position === positionMax).map(({ word }) => word),
  );
  const second = lexemesOf(right).map(({ word, places }) => ({
    word,
    places: places
      .map(({ position, weight }) => ({ position: position + offset, weight }))
      .filter(
        (_place, at, all) => !full.has(word) && (at === 0 || all[at - 1].position < positionMax),
      ),
  }));
  return vectorOf([...first, ...second]);
});

function weightNamed(letter: Value): number {
  if (letter === null) throw new SqlError('22004', 'weight array may not contain nulls');
  const weight = [...weightLetters].indexOf((letter as string).toUpperCase());
  if (weight < 0) throw invalidParameter(`unrecognized weight: "${letter as string}"`);
  return weight;
}

defineOptional('setweight', [tsvector, charType], [texts], tsvector, (_, vector, letter, only) => {
  const weight = weightNamed(letter);
  const chosen = only && new Set(only.elements);
  return vectorOf(
    lexemesOf(vector).map(({ word, places }) => ({
      word,
      places:
        chosen?.has(word) === false ? places : places.map(({ position }) => ({ position, weight })),
    })),
  );
});
defineScalar('ts_filter', [tsvector, arrayOf(charType)], tsvector, (_, vector, { elements }) => {
  const kept = new Set(elements.map(weightNamed));
  return vectorOf(
    lexemesOf(vector)
      .map(({ word, places }) => ({
        word,
        places: places.filter(({ weight }) => kept.has(weight)),
      }))
      .filter(({ places }) => places.length > 0),
  );
});

function without(vector: Vector, words: readonly Value[]): Vector {
  const dropped = new Set(words);
  return vectorOf(lexemesOf(vector).filter(({ word }) => !dropped.has(word)));
}

defineScalar('ts_delete', [tsvector, textType], tsvector, (_, vector, word) =>
  without(vector, [word]),
);
defineScalar('ts_delete', [tsvector, texts], tsvector, (_, vector, { elements }) =>
  without(vector, elements),
);

function bare(words: readonly Value[]): Vector {
  if (words.includes(null)) throw new SqlError('22004', 'lexeme array may not contain nulls');
  if (words.includes('')) throw new SqlError('2200F', 'lexeme array may not contain empty strings');
  return vectorOf(words.map((word) => ({ word: checkLexeme(word as string), places: [] })));
}

defineScalar('strip', [tsvector], tsvector, (_, vector) => bare(wordsOf(vector)));
defineScalar('array_to_tsvector', [texts], tsvector, (_, { elements }) => bare(elements));
defineScalar('tsvector_to_array', [tsvector], texts, (_, vector) => SqlArray.of(wordsOf(vector)));
defineScalar('length', [tsvector], int4Type, (_, vector) => wordsOf(vector).length);
defineTable(
  'unnest',
  [tsvector],
  { lexeme: textType, positions: arrayOf(int2Type), weights: texts },
  (_, vector) =>
    lexemesOf(vector).map(({ word, places }) =>
      places.length === 0
        ? [word, null, null]
        : [
            word,
            SqlArray.of(places.map(({ position }) => position)),
            SqlArray.of(places.map(({ weight }) => weightLetters[weight])),
          ],
    ),
);
