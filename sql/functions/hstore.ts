/** The operators and functions of the extension `hstore`. */
import { SqlError } from '../errors.ts';
import { mapElements, SqlArray } from '../types/array-value.ts';
import {
  anyElementType,
  boolType,
  hstoreType as hstore,
  jsonbType,
  jsonType,
  recordType,
  textType,
} from '../types/builtin.ts';
import { type Hstore, hstoreOf, nullKey, type Pair } from '../types/hstore.ts';
import { jsonNull, makeObject } from '../types/jsonb-value.ts';
import { arrayOf } from '../types/registry.ts';
import type { Value } from '../types/type.ts';
import { joinTexts } from './array-text.ts';
import { defineCast } from './casts.ts';
import { defineAbsent, defineScalar, defineSet, defineTable, nullable } from './define.ts';

const texts = arrayOf(textType);
const badShape = (message: string): SqlError => new SqlError('2202E', message);

function pairOf(key: Value, value: Value): Pair {
  if (key === null) throw nullKey();
  return [key as string, value as string | null];
}

/** Keys and values by turns, or in two columns. */
function fromArray(_: unknown, { dimensions, elements }: SqlArray): Hstore {
  if (dimensions.length > 2) throw badShape('wrong number of array subscripts');
  if (dimensions.length === 2 && dimensions[1].length !== 2)
    throw badShape('array must have two columns');
  if (elements.length % 2 === 1) throw badShape('array must have even number of elements');
  const keys = elements.filter((_key, at) => at % 2 === 0);
  return hstoreOf(keys.map((key, at) => pairOf(key, elements[2 * at + 1])));
}

defineCast(texts, hstore, 'explicit', fromArray);
defineScalar('hstore', [texts], hstore, fromArray);
defineScalar(
  'hstore',
  [textType, textType],
  hstore,
  (_, key, value) => (key === null ? null : hstoreOf([[key, value]])),
  nullable,
);
defineScalar(
  'hstore',
  [texts, texts],
  hstore,
  (_, keys, values) => {
    if (keys === null) return null;
    if ([keys, values].some((array) => array && array.dimensions.length > 1)) {
      throw badShape('wrong number of array subscripts');
    }
    if (values && values.formatBounds() !== keys.formatBounds())
      throw badShape('arrays must have same bounds');
    return hstoreOf(keys.elements.map((key, at) => pairOf(key, values?.elements[at] ?? null)));
  },
  nullable,
);
defineScalar('hstore', [recordType], hstore, ({ format }, { names, types, values }) =>
  hstoreOf(
    values.map((value, at) => [names[at], value === null ? null : types[at].output(value, format)]),
  ),
);

export function hstoreToJson(pairs: Hstore): string {
  const members = mapElements([...pairs], (pair) =>
    pair.map((text) => JSON.stringify(text)).join(': '),
  );
  return `{${joinTexts(members, ', ')}}`;
}

const toJsonb = (_: unknown, pairs: Hstore): ReturnType<typeof makeObject> =>
  makeObject(Array.from(pairs, ([key, value]) => [key, value ?? jsonNull]));

defineCast(hstore, jsonType, 'explicit', (_, pairs) => hstoreToJson(pairs));
defineCast(hstore, jsonbType, 'explicit', toJsonb);
defineScalar('hstore_to_json', [hstore], jsonType, (_, pairs) => hstoreToJson(pairs));
defineScalar('hstore_to_jsonb', [hstore], jsonbType, toJsonb);

const valueAt = (pairs: Hstore, key: Value): string | null => pairs.get(key as string) ?? null;
const presentIn = ({ elements }: SqlArray): string[] =>
  elements.filter((key) => typeof key === 'string');
const isIn = (pairs: Hstore, [key, value]: Pair): boolean => pairs.get(key) === value;
const contains = (whole: Hstore, part: Hstore): boolean =>
  [...part].every((pair) => isIn(whole, pair));
const keeping = (pairs: Hstore, keeps: (pair: Pair) => boolean): Hstore =>
  hstoreOf([...pairs].filter(keeps));

defineScalar('->', [hstore, textType], textType, (_, pairs, key) => valueAt(pairs, key));
defineScalar('->', [hstore, texts], texts, (_, pairs, keys) =>
  keys.map((key) => valueAt(pairs, key)),
);
defineScalar('||', [hstore, hstore], hstore, (_, left, right) => hstoreOf([...right, ...left]));
defineScalar('@>', [hstore, hstore], boolType, (_, whole, part) => contains(whole, part));
defineScalar('<@', [hstore, hstore], boolType, (_, part, whole) => contains(whole, part));
defineScalar(
  'defined',
  [hstore, textType],
  boolType,
  (_, pairs, key) => valueAt(pairs, key) !== null,
);
for (const name of ['?', 'exist']) {
  defineScalar(name, [hstore, textType], boolType, (_, pairs, key) => pairs.has(key));
}
for (const name of ['?&', 'exists_all']) {
  defineScalar(name, [hstore, texts], boolType, (_, pairs, keys) =>
    presentIn(keys).every((key) => pairs.has(key)),
  );
}
for (const name of ['?|', 'exists_any']) {
  defineScalar(name, [hstore, texts], boolType, (_, pairs, keys) =>
    presentIn(keys).some((key) => pairs.has(key)),
  );
}
for (const name of ['-', 'delete']) {
  defineScalar(name, [hstore, textType], hstore, (_, pairs, dropped) =>
    keeping(pairs, ([key]) => key !== dropped),
  );
  defineScalar(name, [hstore, texts], hstore, (_, pairs, { elements }) => {
    const dropped = new Set(elements);
    return keeping(pairs, ([key]) => !dropped.has(key));
  });
  defineScalar(name, [hstore, hstore], hstore, (_, pairs, dropped) =>
    keeping(pairs, (pair) => !isIn(dropped, pair)),
  );
}
defineScalar('slice', [hstore, texts], hstore, (_, pairs, { elements }) => {
  const kept = new Set(elements);
  return keeping(pairs, ([key]) => kept.has(key));
});

defineScalar('akeys', [hstore], texts, (_, pairs) => SqlArray.of([...pairs.keys()]));
defineScalar('avals', [hstore], texts, (_, pairs) => SqlArray.of([...pairs.values()]));
defineSet('skeys', [hstore], textType, (_, pairs) => pairs.keys());
defineSet('svals', [hstore], textType, (_, pairs) => pairs.values());
defineTable('each', [hstore], { key: textType, value: textType }, (_, pairs) => pairs);
for (const name of ['%%', 'hstore_to_array']) {
  defineScalar(name, [hstore], texts, (_, pairs) => SqlArray.of([...pairs].flat()));
}
for (const name of ['%#', 'hstore_to_matrix']) {
  defineScalar(name, [hstore], texts, (_, pairs) =>
    SqlArray.stack(Array.from(pairs, (pair) => SqlArray.of(pair))),
  );
}

for (const name of ['#=', 'populate_record']) defineAbsent(name, [anyElementType, hstore]);
for (const name of ['hstore_to_json_loose', 'hstore_to_jsonb_loose']) defineAbsent(name, [hstore]);
for (const sign of ['#<#', '#<=#', '#>#', '#>=#']) defineAbsent(sign, [hstore, hstore]);
