/** What only `jsonb` has: containment, changed copies, and casts of its scalars. */
import { SqlError } from '../errors.ts';
import type { SqlArray } from '../types/array-value.ts';
import {
  boolType,
  float4Type,
  float8Type,
  int2Type,
  int4Type,
  int8Type,
  jsonbType,
  jsonType,
  numericType,
  textType,
} from '../types/builtin.ts';
import { Decimal } from '../types/decimal.ts';
import { invalidParameter } from '../types/errors.ts';
import { checkJsonDepth, checkJsonSize } from '../types/json-scanner.ts';
import { parseJsonb } from '../types/jsonb-input.ts';
import { formatJsonb } from '../types/jsonb-output.ts';
import {
  isArray,
  isObject,
  isScalar,
  itemsOf,
  type Jsonb,
  jsonNull,
  kindOf,
  makeObject,
  withKey,
} from '../types/jsonb-value.ts';
import { numericOrdering } from '../types/numeric.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType, Value } from '../types/type.ts';
import { defineCast, findCast } from './casts.ts';
import './conversions.ts';
import { defineOptional, defineScalar, nullable } from './define.ts';
import { pathIndex } from './json-access.ts';
import { StepBudget } from './step-budget.ts';

const jsonb = jsonbType;
const textArrayType = arrayOf(textType);

function containsNested(
  whole: Jsonb | undefined,
  part: Jsonb,
  depth: number,
  budget: StepBudget,
): boolean {
  checkJsonDepth(depth);
  budget.spend();
  if (isObject(part)) {
    if (!isObject(whole)) return false;
    for (const [key, value] of part)
      if (!containsNested(whole.get(key), value, depth + 1, budget)) return false;
    return true;
  }
  if (part instanceof Decimal) return whole instanceof Decimal && whole.compare(part) === 0;
  if (!isArray(part) || !isArray(whole)) return whole === part;
  return containsItems(itemsOf(whole), itemsOf(part), depth + 1, budget);
}

function containsItems(
  whole: readonly Jsonb[],
  part: readonly Jsonb[],
  depth: number,
  budget: StepBudget,
): boolean {
  budget.spend(whole.length);
  // Hashing pays only when there are several scalars to look for.
  const scalars = part.length > 4 ? new Set(whole.filter(isScalar).map(scalarKey)) : undefined;
  // Items mostly come in the same order on both sides, so each search goes on from the last find.
  let at = 0;
  return part.every((item) => {
    if (scalars && isScalar(item)) return scalars.has(scalarKey(item));
    for (let left = whole.length; left > 0; left--, at = (at + 1) % whole.length) {
      if (containsNested(whole[at], item, depth, budget)) return true;
    }
    return false;
  });
}

/** Equal for equal scalars. No text holds a zero. */
function scalarKey(scalar: Jsonb): unknown {
  const key = scalar instanceof Decimal ? numericOrdering.hashKey(scalar) : scalar;
  return key !== scalar && typeof key === 'string' ? `\0${key}` : key;
}

/** At the top level only, an array contains its scalars. */
function contains(whole: Jsonb, part: Jsonb): boolean {
  return containsNested(
    whole,
    isArray(whole) && isScalar(part) ? [part] : part,
    0,
    new StepBudget('jsonb containment'),
  );
}

/** The strings in an array count as keys, and so does a string on its own. */
function keyTest(value: Jsonb): (key: Value) => boolean {
  if (isObject(value)) return (key) => key !== null && value.get(key as string) !== undefined;
  const keys = new Set(asItems(value).filter((item) => typeof item === 'string'));
  return (key) => keys.has(key as string);
}

function asItems(value: Jsonb): readonly Jsonb[] {
  return isArray(value) ? itemsOf(value) : [value];
}

function joinItems(left: readonly Jsonb[], right: readonly Jsonb[]): Jsonb {
  checkJsonSize(left.length + right.length);
  return [...left, ...right];
}

function withoutKeys(value: Jsonb, keys: readonly Value[]): Jsonb {
  if (isScalar(value)) throw invalidParameter('cannot delete from scalar');
  const unwanted = new Set(keys);
  return isArray(value)
    ? itemsOf(value).filter((item) => !unwanted.has(item))
    : new Map([...value].filter(([key]) => !unwanted.has(key)));
}

// The names are for clients that take `?` for a parameter, or cannot write an operator at all.
for (const name of ['@>', 'jsonb_contains'])
  defineScalar(name, [jsonb, jsonb], boolType, (_, whole, part) => contains(whole, part));
for (const name of ['<@', 'jsonb_contained'])
  defineScalar(name, [jsonb, jsonb], boolType, (_, part, whole) => contains(whole, part));
for (const name of ['?', 'jsonb_exists']) {
  defineScalar(name, [jsonb, textType], boolType, (_, value, key) => keyTest(value)(key));
}
for (const name of ['?|', 'jsonb_exists_any']) {
  defineScalar(name, [jsonb, textArrayType], boolType, (_, value, keys) =>
    keys.elements.some(keyTest(value)),
  );
}
for (const name of ['?&', 'jsonb_exists_all']) {
  defineScalar(name, [jsonb, textArrayType], boolType, (_, value, keys) =>
    keys.elements.filter((key) => key !== null).every(keyTest(value)),
  );
}
for (const name of ['||', 'jsonb_concat'])
  defineScalar(name, [jsonb, jsonb], jsonb, (_, left, right) =>
    isObject(left) && isObject(right)
      ? makeObject([...left, ...right])
      : joinItems(asItems(left), asItems(right)),
  );
defineScalar('-', [jsonb, textType], jsonb, (_, value, key) => withoutKeys(value, [key]));
defineScalar('-', [jsonb, textArrayType], jsonb, (_, value, keys) =>
  withoutKeys(value, keys.elements),
);
defineScalar('-', [jsonb, int4Type], jsonb, (_, value, index) => {
  if (isArray(value)) return index < -value.length ? value : itemsOf(value).toSpliced(index, 1);
  throw invalidParameter(
    isObject(value) ? 'cannot delete from object using integer index' : 'cannot delete from scalar',
  );
});
defineScalar('jsonb_pretty', [jsonb], textType, (_, value) => formatJsonb(value, true));

/** What to do at the end of a path. Only `delete` has no value. */
interface Edit {
  readonly action: 'delete' | 'replace' | 'set' | 'insertBefore' | 'insertAfter';
  readonly values: [Jsonb] | [];
}

function editArray(array: readonly Jsonb[], index: number, { action, values }: Edit): Jsonb {
  const exists = index >= 0 && index < array.length;
  if (!exists)
    return action === 'replace' ? array : array.toSpliced(Math.max(index, 0), 0, ...values);
  return array.toSpliced(
    action === 'insertAfter' ? index + 1 : index,
    action.startsWith('insert') ? 0 : 1,
    ...values,
  );
}

/** A path that leads nowhere changes nothing. */
function editAt(value: Jsonb, path: readonly Value[], level: number, edit: Edit): Jsonb {
  const step = path[level] as string | null;
  const last = level === path.length - 1;
  checkJsonDepth(level);
  if (step === null) throw new SqlError('22004', `path element at position ${level + 1} is null`);
  if (isScalar(value)) return value;
  if (isArray(value)) {
    const given = pathIndex(step);
    if (given === undefined)
      throw new SqlError(
        '22P02',
        `path element at position ${level + 1} is not an integer: "${step}"`,
      );
    const items = itemsOf(value);
    const index = given < 0 ? given + items.length : given;
    if (last) return editArray(items, index, edit);
    return index in items ? items.with(index, editAt(items[index], path, level + 1, edit)) : value;
  }
  const old = value.get(step);
  if (!last)
    return old === undefined ? value : withKey(value, step, editAt(old, path, level + 1, edit));
  if (old !== undefined && edit.action.startsWith('insert')) {
    throw invalidParameter(
      'cannot replace existing key',
      'Try using the function jsonb_set to replace key value.',
    );
  }
  if (edit.values.length === 0) return withoutKeys(value, [step]);
  return old === undefined && edit.action === 'replace'
    ? value
    : withKey(value, step, edit.values[0]);
}

function applyEdit(value: Jsonb, path: SqlArray, edit: Edit): Jsonb {
  if (path.dimensions.length > 1) throw new SqlError('2202E', 'wrong number of array subscripts');
  if (isScalar(value))
    throw invalidParameter(`cannot ${edit.action === 'delete' ? 'delete' : 'set'} path in scalar`);
  return path.elements.length === 0 ? value : editAt(value, path.elements, 0, edit);
}

for (const name of ['#-', 'jsonb_delete_path'])
  defineScalar(name, [jsonb, textArrayType], jsonb, (_, value, path) =>
    applyEdit(value, path, { action: 'delete', values: [] }),
  );
defineOptional(
  'jsonb_set',
  [jsonb, textArrayType, jsonb],
  [boolType],
  jsonb,
  (_, value, path, item, create = true) =>
    applyEdit(value, path, { action: create ? 'set' : 'replace', values: [item] }),
);
defineOptional(
  'jsonb_set_lax',
  [jsonb, textArrayType, jsonb],
  [boolType, textType],
  jsonb,
  (_, value, path, item, create = true, treatment = 'use_json_null') => {
    if (value === null || path === null || create === null) return null;
    const action = create ? 'set' : 'replace';
    if (treatment !== null && (item !== null || treatment === 'use_json_null')) {
      return applyEdit(value, path, { action, values: [item ?? jsonNull] });
    }
    if (treatment === 'return_target') return value;
    if (treatment === 'delete_key') return applyEdit(value, path, { action: 'delete', values: [] });
    if (treatment === 'raise_exception') throw new SqlError('22004', 'JSON value must not be null');
    throw invalidParameter(
      'null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"',
    );
  },
  nullable,
);
defineOptional(
  'jsonb_insert',
  [jsonb, textArrayType, jsonb],
  [boolType],
  jsonb,
  (_, value, path, item, after = false) =>
    applyEdit(value, path, { action: after ? 'insertAfter' : 'insertBefore', values: [item] }),
);

defineCast(jsonType, jsonb, 'assignment', (_, text) => parseJsonb(text));
defineCast(jsonb, jsonType, 'assignment', (_, value) => formatJsonb(value));
for (const type of [
  boolType,
  numericType,
  int2Type,
  int4Type,
  int8Type,
  float4Type,
  float8Type,
] as SqlType[]) {
  const convert = findCast(numericType, type, 'explicit')?.convert;
  defineCast(jsonb, type, 'explicit', (run, value) => {
    const kind = kindOf(value);
    if (kind === (type === boolType ? 'boolean' : 'number'))
      return convert ? convert(run, value) : value;
    throw invalidParameter(
      `cannot cast jsonb ${kind === 'number' ? 'numeric' : kind} to type ${type.displayName}`,
    );
  });
}
