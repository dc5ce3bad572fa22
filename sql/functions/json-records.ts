/** `json_to_record` and its relatives, whose columns are given by the query or by a record. */
import { SqlError } from '../errors.ts';
import { SqlArray } from '../types/array-value.ts';
import { jsonbType, jsonType, recordType } from '../types/builtin.ts';
import { fitted } from '../types/composite.ts';
import { invalidParameter } from '../types/errors.ts';
import { SqlRecord } from '../types/record.ts';
import {
  noModifier,
  type FormatContext,
  type Row,
  type SqlType,
  type Value,
} from '../types/type.ts';
import { lazily } from './define.ts';
import { type Flavour, flavours } from './json-access.ts';
import { register } from './registry.ts';
import type { OutputColumn } from './routine.ts';

function toArray(
  flavour: Flavour,
  value: Value,
  element: SqlType,
  format: FormatContext,
  modifier: number,
): SqlArray {
  const items = flavour.items(value);
  const nested = (item: Value): boolean => flavour.kind(item) === 'array';
  if (items.length === 0 || !nested(items[0])) {
    return SqlArray.of(items.map((item) => toValue(flavour, item, element, format, modifier)));
  }
  if (!items.every(nested)) throw new SqlError('22P02', 'expected JSON array');
  return SqlArray.stack(items.map((item) => toArray(flavour, item, element, format, modifier)));
}

function toValue(
  flavour: Flavour,
  value: Value,
  type: SqlType,
  format: FormatContext,
  modifier: number,
  base: Value = null,
): Value {
  const kind = flavour.kind(value);
  if (kind === 'null') return null;
  if (type === jsonType || type === jsonbType)
    return type.input(flavour.type.output(value, format), format);
  if (type.fields && kind !== 'string') {
    const { fields } = type;
    const [object] = objectsOf(flavour, value, 'populate_composite');
    const values = toRow(flavour, object, fields, format, (base as SqlRecord | null)?.values ?? []);
    return new SqlRecord(
      fields.map(({ name }) => name),
      fields.map((field) => field.type),
      values,
    );
  }
  if (!type.element || kind === 'string')
    return type.input(flavour.text(value) as string, format, modifier);
  if (kind !== 'array') throw new SqlError('22P02', 'expected JSON array');
  return toArray(flavour, value, type.element, format, modifier);
}

function toRow(
  flavour: Flavour,
  object: Value,
  columns: readonly OutputColumn[],
  format: FormatContext,
  defaults: readonly Value[],
): Row {
  const members = new Map(flavour.members(object));
  return columns.map(({ name, type, modifier = noModifier }, at) => {
    const member = members.get(name);
    const base = defaults[at] ?? null;
    const value =
      member === undefined ? base : toValue(flavour, member, type, format, modifier, base);
    return fitted(value, columns[at]);
  });
}

function objectsOf(flavour: Flavour, value: Value, name: string): readonly Value[] {
  const kind = flavour.kind(value);
  const many = name.endsWith('set');
  if (kind !== (many ? 'array' : 'object')) {
    const found = kind === 'array' || kind === 'object' ? `an ${kind}` : 'a scalar';
    throw invalidParameter(`cannot call ${name} on ${found}`);
  }
  const objects = many ? flavour.items(value) : [value];
  if (objects.every((object) => flavour.kind(object) === 'object')) return objects;
  throw invalidParameter(`argument of ${name} must be an array of objects`);
}

function defineRecords(flavour: Flavour, name: string, takesBase: boolean): void {
  register({
    kind: 'set',
    name,
    parameters: takesBase ? [recordType, flavour.type] : [flavour.type],
    returns: recordType,
    volatility: 'stable',
    strict: false,
    implement:
      ({ columns = [] }) =>
      ({ format }, ...args) => {
        const value = args.pop() as Value;
        const base = args[0] as SqlRecord | null | undefined;
        if (base && columns.some(({ type }, at) => type !== base.types[at])) {
          throw new SqlError(
            '42804',
            'function return row and query-specified return row do not match',
          );
        }
        const defaults = columns.map((_, at) => base?.values[at] ?? null);
        if (value === null) return name.endsWith('set') ? [] : [defaults];
        return lazily(objectsOf(flavour, value, name), (object) =>
          toRow(flavour, object, columns, format, defaults),
        );
      },
  });
}

for (const flavour of flavours) {
  for (const result of ['record', 'recordset']) {
    defineRecords(flavour, `${flavour.type.name}_to_${result}`, false);
    defineRecords(flavour, `${flavour.type.name}_populate_${result}`, true);
  }
}
