/** Making JSON from SQL values. `json` keeps PostgreSQL's spacing, which differs by function. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { mapElements, type SqlArray } from '../types/array-value.ts';
import {
  anyArrayType,
  anyElementType,
  anyType,
  boolType,
  hstoreType,
  jsonbType,
  jsonType,
  recordType,
  textType,
  timestampType,
  timestamptzType,
} from '../types/builtin.ts';
import { Decimal } from '../types/decimal.ts';
import { invalidParameter } from '../types/errors.ts';
import type { Hstore } from '../types/hstore.ts';
import { type Int8, integerOrdering } from '../types/integer.ts';
import { checkJsonDepth, JsonScanner } from '../types/json-scanner.ts';
import { parseJsonb } from '../types/jsonb-input.ts';
import {
  isArray,
  isScalar,
  itemsOf,
  type Jsonb,
  jsonNull,
  makeObject,
} from '../types/jsonb-value.ts';
import { TextBuilder } from '../types/text-builder.ts';
import { SqlRecord } from '../types/record.ts';
import { arrayOf } from '../types/registry.ts';
import { sessionZone } from '../types/time-zone.ts';
import { formatTimestamp, type Timestamp } from '../types/timestamp.ts';
import type { FormatContext, SqlType, Value } from '../types/type.ts';
import { collector } from './aggregates.ts';
import { joinTexts } from './array-text.ts';
import {
  defineAggregate,
  defineGeneric,
  defineOptional,
  defineScalar,
  nullable,
  stable,
  variadic,
} from './define.ts';
import { hstoreToJson } from './hstore.ts';
import { jsonFlavour } from './json-access.ts';

/** A scalar's text, as it would stand between quotes. */
function scalarText(type: SqlType, value: Value, format: FormatContext): string {
  if (type === boolType) return String(value);
  if (type !== timestampType && type !== timestamptzType) return type.output(value, format);
  return formatTimestamp(
    value as Timestamp,
    type === timestampType ? undefined : sessionZone(format),
    true,
  );
}

const unquotedTypes = new Set(['bool', 'int2', 'int4', 'int8', 'float4', 'float8', 'numeric']);

function toJson(type: SqlType, value: Value, format: FormatContext): string {
  const { element } = type;
  if (value === null) return 'null';
  if (element)
    return (value as SqlArray).nest(
      (item) => toJson(element, item, format),
      (items) => `[${joinTexts(items, ',')}]`,
    );
  if (value instanceof SqlRecord) return `{${joinTexts(fieldsToJson(value, format), ',')}}`;
  if (type === hstoreType) return hstoreToJson(value as Hstore);
  const text = scalarText(type, value, format);
  if (type === jsonType || type === jsonbType) return text;
  const special = typeof value === 'number' && !Number.isFinite(value);
  return unquotedTypes.has(type.name) && !special ? text : JSON.stringify(text);
}

function fieldsToJson({ names, types, values }: SqlRecord, format: FormatContext): string[] {
  return values.map((value, i) => `${JSON.stringify(names[i])}:${toJson(types[i], value, format)}`);
}

function isComposite(type: SqlType): boolean {
  return (type.element ?? type.fields) !== undefined || type === recordType;
}

function toJsonb(type: SqlType, value: Value, format: FormatContext): Jsonb {
  if (value === null) return jsonNull;
  if (type.ordering === integerOrdering && unquotedTypes.has(type.name))
    return Decimal.of(value as Int8);
  if (type === boolType || value instanceof Decimal) return value as Jsonb;
  return type === jsonbType || type.category === 'S'
    ? (value as Jsonb)
    : parseJsonb(toJson(type, value, format));
}

function keyText(type: SqlType, value: Value, format: FormatContext): string {
  if (!isComposite(type) && type !== jsonType && type !== jsonbType)
    return scalarText(type, value, format);
  throw invalidParameter('key value must be scalar, not array, composite, or json');
}

/** How to put together one of the two types. Only `json` has use for the spacing. */
interface Builder<T extends Value = Value> {
  readonly type: SqlType<T>;
  convert(type: SqlType, value: Value, format: FormatContext): T;
  array(items: T[], separator: string): T;
  object(members: [string, T][], padding: string): T;
  /** The error for a NULL key at this argument, or in an aggregate if there is none. */
  nullKey(argument?: number): SqlError;
}

const jsonBuilder: Builder<string> = {
  type: jsonType,
  convert: toJson,
  array: (items, separator) => `[${joinTexts(items, separator)}]`,
  object: (members, padding) =>
    `{${padding}${joinTexts(
      mapElements(members, ([key, value]) => `${JSON.stringify(key)} : ${value}`),
      ', ',
    )}${padding}}`,
  nullKey: (argument) =>
    argument
      ? invalidParameter(`argument ${argument} cannot be null`, 'Object keys should be text.')
      : invalidParameter('field name must not be null'),
};

const jsonbBuilder: Builder<Jsonb> = {
  type: jsonbType,
  convert: toJsonb,
  array: (items) => items,
  object: makeObject,
  nullKey: (argument) =>
    invalidParameter(
      argument ? `argument ${argument}: key must not be null` : 'field name must not be null',
    ),
};

function buildObject(
  builder: Builder,
  types: readonly SqlType[],
  args: Value[],
  format: FormatContext,
): Value {
  if (args.length % 2 !== 0) {
    throw invalidParameter(
      'argument list must have even number of elements',
      `The arguments of ${builder.type.name}_build_object() must consist of alternating keys and values.`,
    );
  }
  const members: [string, Value][] = [];
  for (let i = 0; i < args.length; i += 2) {
    if (args[i] === null) throw builder.nullKey(i + 1);
    members.push([
      keyText(types[i], args[i], format),
      builder.convert(types[i + 1], args[i + 1], format),
    ]);
  }
  return builder.object(members, '');
}

/** Pairs from one array of keys and values in turn, or from an array of each. */
function textPairs({ elements, dimensions }: SqlArray, values?: SqlArray): [Value, Value][] {
  const refuse = (message: string): never => {
    throw new SqlError('2202E', message);
  };
  if (
    dimensions.length > (values ? 1 : 2) ||
    (values && values.dimensions.length !== dimensions.length)
  )
    refuse('wrong number of array subscripts');
  if (values) {
    if (values.elements.length !== elements.length) refuse('mismatched array dimensions');
    return elements.map((key, i) => [key, values.elements[i]]);
  }
  if (dimensions.length === 2 && dimensions[1].length !== 2) refuse('array must have two columns');
  if (elements.length % 2 !== 0) refuse('array must have even number of elements');
  return Array.from({ length: elements.length / 2 }, (_, i) => [
    elements[2 * i],
    elements[2 * i + 1],
  ]);
}

const anyValues = { ...stable, ...nullable, ...variadic };
const textArrayType = arrayOf(textType);

for (const builder of [jsonBuilder, jsonbBuilder] as Builder[]) {
  const { type, convert } = builder;
  defineGeneric(
    `to_${type.name}`,
    [anyElementType],
    type,
    ({ parameters }) =>
      ({ format }, value) =>
        convert(parameters[0], value, format),
    stable,
  );
  defineScalar(`${type.name}_build_array`, [], type, () => builder.array([], ''), stable);
  defineGeneric(
    `${type.name}_build_array`,
    [anyType],
    type,
    ({ parameters }) =>
      ({ format }, ...values) =>
        builder.array(
          values.map((value, i) => convert(parameters[i], value, format)),
          ', ',
        ),
    anyValues,
  );
  defineScalar(`${type.name}_build_object`, [], type, () => builder.object([], ''), stable);
  defineGeneric(
    `${type.name}_build_object`,
    [anyType],
    type,
    ({ parameters }) =>
      ({ format }, ...args) =>
        buildObject(builder, parameters, args, format),
    anyValues,
  );
  defineOptional(
    `${type.name}_object`,
    [textArrayType],
    [textArrayType],
    type,
    ({ format }, keys, values) => {
      noteAllocation(64 * keys.elements.length);
      const pairs = textPairs(keys, values);
      if (pairs.some(([key]) => key === null))
        throw new SqlError('22004', 'null value not allowed for object key');
      return builder.object(
        mapElements(pairs, ([key, value]) => [key as string, convert(textType, value, format)]),
        '',
      );
    },
  );
  defineAggregate(
    `${type.name}_agg`,
    [anyElementType],
    type,
    ({ parameters: [input] }, { format }) =>
      collector(
        (value) => convert(input, value, format),
        (items) => builder.array(items, isComposite(input) ? ', \n ' : ', '),
      ),
    { ...stable, ...nullable },
  );
  defineAggregate(
    `${type.name}_object_agg`,
    [anyType, anyType],
    type,
    ({ parameters }, { format }) =>
      collector(
        (key, value): [string, Value] => {
          if (key === null) throw builder.nullKey();
          return [keyText(parameters[0], key, format), convert(parameters[1], value, format)];
        },
        (members) => builder.object(members, ' '),
      ),
    { ...stable, ...nullable },
  );
}

const separator = (pretty = false): string => (pretty ? ',\n ' : ',');

defineOptional(
  'row_to_json',
  [recordType],
  [boolType],
  jsonType,
  ({ format }, record, pretty) => `{${joinTexts(fieldsToJson(record, format), separator(pretty))}}`,
  stable,
);
defineGeneric(
  'array_to_json',
  [anyArrayType],
  jsonType,
  ({ parameters }) =>
    ({ format }, array) =>
      toJson(parameters[0], array, format),
  stable,
);
defineGeneric(
  'array_to_json',
  [anyArrayType, boolType],
  jsonType,
  ({ parameters }) =>
    ({ format }, array, pretty) =>
      jsonBuilder.array(
        [...jsonFlavour.items(toJson(parameters[0], array, format))],
        separator(pretty),
      ),
  stable,
);

function copyWithoutNullMembers(scanner: JsonScanner, copy: TextBuilder): void {
  const { next } = scanner;
  if (next !== '[' && next !== '{') {
    return copy.append(next === '"' ? JSON.stringify(scanner.string()) : scanner.scalar());
  }
  let count = 0;
  const copyItem = (label = ''): void => {
    copy.append(count++ > 0 ? `,${label}` : label);
    copyWithoutNullMembers(scanner, copy);
  };
  copy.append(next);
  if (next === '[') scanner.array(copyItem);
  else {
    scanner.object((key) =>
      scanner.next === 'n' ? scanner.skipScalar() : copyItem(`${JSON.stringify(key)}:`),
    );
  }
  copy.append(next === '[' ? ']' : '}');
}

function withoutNullMembers(value: Jsonb, depth: number): Jsonb {
  if (isScalar(value)) return value;
  checkJsonDepth(depth);
  noteAllocation(256);
  if (isArray(value)) return itemsOf(value).map((item) => withoutNullMembers(item, depth + 1));
  const kept = new Map<string, Jsonb>();
  for (const [key, item] of value) {
    if (item !== jsonNull) kept.set(key, withoutNullMembers(item, depth + 1));
  }
  return kept;
}

defineScalar('json_strip_nulls', [jsonType], jsonType, (_, text) => {
  const copy = new TextBuilder();
  copyWithoutNullMembers(new JsonScanner(text), copy);
  return copy.finish();
});
defineScalar('jsonb_strip_nulls', [jsonbType], jsonbType, (_, value) =>
  withoutNullMembers(value, 1),
);
