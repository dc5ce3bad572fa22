/** The built-in casts. Casts to and from text, and between arrays, need no entry. */
import { SqlError } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import {
  boolType,
  bpcharType,
  charType,
  dateType,
  float4Type,
  float8Type,
  int2Type,
  int4Type,
  int8Type,
  intervalType,
  nameType,
  numericType,
  oidType,
  textType,
  timestampType,
  timestamptzType,
  timeType,
  timetzType,
  varcharType,
  xmlType,
} from '../types/builtin.ts';
import { joinMicros, splitMicros } from '../types/calendar.ts';
import { Decimal } from '../types/decimal.ts';
import { outOfRange } from '../types/errors.ts';
import { floatOutOfRange, roundToEven, toSignificant } from '../types/float.ts';
import { checkInt2, checkInt4, checkInt8, type Int8 } from '../types/integer.ts';
import { makeInterval } from '../types/interval.ts';
import type { Numeric } from '../types/numeric.ts';
import { charOfByte, trimPadding, truncateName } from '../types/text.ts';
import { sessionZone } from '../types/time-zone.ts';
import {
  checkTimestamp,
  isInfinite,
  isValidTimestamp,
  offsetAt,
  type Timestamp,
  toInstant,
  toLocal,
} from '../types/timestamp.ts';
import type { SqlType } from '../types/type.ts';
import { defineCast } from './casts.ts';

export function floatToNumeric(value: number, digits = 15): Numeric {
  if (!Number.isFinite(value)) return value;
  // Up to 15 digits, rounding gives the shortest spelling if that fits.
  const shortest = String(value);
  if (digits <= 15 && shortest.length <= digits) return Decimal.parse(shortest) as Decimal;
  return (Decimal.parse(toSignificant(value, digits)) as Decimal).trimmed();
}

export function numericToInteger(value: Numeric, type: SqlType): Int8 {
  if (typeof value !== 'number') return value.round(0).units;
  const what = Number.isNaN(value) ? 'NaN' : 'infinity';
  throw new SqlError('0A000', `cannot convert ${what} to ${type.displayName}`);
}

export function floatToInteger(value: number, type: SqlType): Int8 {
  if (!Number.isFinite(value)) throw outOfRange(type.displayName);
  const rounded = roundToEven(value) + 0;
  return Number.isSafeInteger(rounded) ? rounded : BigInt(rounded);
}

export function toFloat4(value: number): number {
  const rounded = Math.fround(value);
  if (Number.isFinite(value) && !Number.isFinite(rounded)) throw floatOutOfRange('overflow');
  if (rounded === 0 && value !== 0) throw floatOutOfRange('underflow');
  return rounded;
}

/** Each integer type with its range check, from narrow to wide. */
export const integerTypes: readonly [SqlType<Int8>, (value: Int8) => Int8][] = [
  [int2Type, checkInt2],
  [int4Type, checkInt4],
  [int8Type, checkInt8],
];

for (const [type, check] of integerTypes) {
  for (const [other] of integerTypes) {
    if (other.length < type.length) defineCast(other, type, 'implicit');
    if (other.length > type.length)
      defineCast(other, type, 'assignment', (_, value) => check(value));
  }
  defineCast(type, float4Type, 'implicit', (_, value) => Math.fround(Number(value)));
  defineCast(type, float8Type, 'implicit', (_, value) => Number(value));
  defineCast(type, numericType, 'implicit', (_, value) => Decimal.of(value));
  defineCast(numericType, type, 'assignment', (_, value) => check(numericToInteger(value, type)));
  for (const float of [float4Type, float8Type]) {
    defineCast(float, type, 'assignment', (_, value) => check(floatToInteger(value, type)));
  }
}

defineCast(float4Type, float8Type, 'implicit');
defineCast(float8Type, float4Type, 'assignment', (_, value) => toFloat4(value));
defineCast(float4Type, numericType, 'assignment', (_, value) => floatToNumeric(value, 6));
defineCast(float8Type, numericType, 'assignment', (_, value) => floatToNumeric(value));
defineCast(numericType, float4Type, 'implicit', ({ format }, value) =>
  float4Type.input(String(value), format),
);
defineCast(numericType, float8Type, 'implicit', ({ format }, value) => {
  const near = typeof value === 'number' ? value : value.toNumber();
  // Input refuses what overflows or underflows.
  return near !== 0 && Number.isFinite(near) ? near : float8Type.input(String(value), format);
});
defineCast(int4Type, boolType, 'explicit', (_, value) => value !== 0);
defineCast(boolType, int4Type, 'explicit', (_, value) => Number(value));

/** The casts between the integers and `oid`, or a type such as `regclass` that stands for one. */
export function defineOidCasts(type: SqlType<number>): void {
  defineCast(int2Type, type, 'implicit', (_, value) => value >>> 0);
  defineCast(int4Type, type, 'implicit', (_, value) => value >>> 0);
  defineCast(int8Type, type, 'implicit', (_, value) => {
    if (value < 0 || value >= 2 ** 32) throw outOfRange('OID');
    return Number(value);
  });
  defineCast(type, int4Type, 'assignment', (_, value) => value | 0);
  defineCast(type, int8Type, 'assignment');
  if (type === oidType) return;
  defineCast(oidType, type, 'implicit');
  defineCast(type, oidType, 'implicit');
}

defineOidCasts(oidType);

defineCast(textType, varcharType, 'implicit');
defineCast(varcharType, textType, 'implicit');
defineCast(nameType, textType, 'implicit');
defineCast(nameType, varcharType, 'assignment');
defineCast(nameType, bpcharType, 'assignment');
defineCast(bpcharType, nameType, 'implicit', (_, value) => truncateName(trimPadding(value)));
for (const type of [textType, varcharType]) {
  defineCast(type, bpcharType, 'implicit');
  defineCast(bpcharType, type, 'implicit', (_, value) => trimPadding(value));
  defineCast(type, nameType, 'implicit', (_, value) => truncateName(value));
}
for (const type of [textType, varcharType, bpcharType]) {
  defineCast(xmlType, type, 'assignment');
  defineCast(boolType, type, 'assignment', (_, value) => String(value));
  defineCast(type, charType, 'assignment', ({ format }, value) => charType.input(value, format));
}
defineCast(charType, textType, 'implicit', ({ format }, value) => charType.output(value, format));
defineCast(charType, int4Type, 'explicit', (_, value) => (value.charCodeAt(0) << 24) >> 24);
defineCast(int4Type, charType, 'explicit', (_, value) => {
  if (value < -128 || value > 127) throw outOfRange('"char"');
  return charOfByte(value);
});

export function dateToTimestamp(days: number): Timestamp {
  const value = isInfinite(days) ? days : joinMicros(days, 0);
  if (!isValidTimestamp(value)) throw new SqlError('22008', 'date out of range for timestamp');
  return value;
}

export function localTime({ format }: Execution, instant: Timestamp): Timestamp {
  return checkTimestamp(toLocal(instant, sessionZone(format)));
}

export function instantOf({ format }: Execution, local: Timestamp): Timestamp {
  return checkTimestamp(toInstant(local, sessionZone(format)));
}

const dateOf = (value: Timestamp): number =>
  isInfinite(value) ? Number(value) : splitMicros(value).days;
const timeOf = (value: Timestamp): number | null =>
  isInfinite(value) ? null : splitMicros(value).micros;

defineCast(dateType, timestampType, 'implicit', (_, days) => dateToTimestamp(days));
defineCast(
  dateType,
  timestamptzType,
  'implicit',
  (run, days) => instantOf(run, dateToTimestamp(days)),
  'stable',
);
defineCast(timestampType, timestamptzType, 'implicit', instantOf, 'stable');
defineCast(timestampType, dateType, 'assignment', (_, value) => dateOf(value));
defineCast(timestampType, timeType, 'assignment', (_, value) => timeOf(value));
defineCast(timestamptzType, timestampType, 'assignment', localTime, 'stable');
defineCast(
  timestamptzType,
  dateType,
  'assignment',
  (run, value) => dateOf(localTime(run, value)),
  'stable',
);
defineCast(
  timestamptzType,
  timeType,
  'assignment',
  (run, value) => timeOf(localTime(run, value)),
  'stable',
);
defineCast(timeType, intervalType, 'implicit', (_, micros) => makeInterval(0, 0, micros));
defineCast(intervalType, timeType, 'assignment', (_, { micros }) => splitMicros(micros).micros);

defineCast(timetzType, timeType, 'assignment', (_, { micros }) => micros);
defineCast(
  timeType,
  timetzType,
  'implicit',
  ({ format }, micros) => timetzType.input(timeType.output(micros, format), format),
  'stable',
);
defineCast(
  timestamptzType,
  timetzType,
  'assignment',
  (run, value) => {
    const micros = timeOf(localTime(run, value));
    return micros === null ? null : { micros, offset: offsetAt(value, sessionZone(run.format)) };
  },
  'stable',
);
