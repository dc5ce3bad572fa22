import {
  formatClock,
  microsPerHour,
  microsPerMinute,
  type Moment,
  splitMicros,
} from './calendar.ts';
import { Decimal } from './decimal.ts';
import { datetimeOutOfRange, exactly, invalidParameter } from './errors.ts';
import {
  addExactly,
  divideExactly,
  encodeInteger,
  fitsInt4,
  fitsInt8,
  type Int8,
  negate,
  readInt8,
  remainder,
  sendInt4,
  sendInt8,
} from './integer.ts';
import { parseInterval } from './interval-input.ts';
import { checkPrecision, roundMicros } from './precision.ts';
import { microsIn, type TimeUnit, yearsIn } from './time-units.ts';
import { type Modifier, noModifier, type SqlType } from './type.ts';

/** The three parts stay apart because months and days vary in length. */
export interface Interval {
  readonly months: number;
  readonly days: number;
  readonly micros: Int8;
}

export function makeInterval(months: number, days: number, micros: Int8): Interval {
  if (!fitsInt4(months) || !fitsInt4(days) || !fitsInt8(micros))
    throw datetimeOutOfRange('interval');
  return { months: months | 0, days: days | 0, micros };
}

/** The length when a month is 30 days and a day 24 hours, which is how intervals compare. */
export function intervalSpan(interval: Interval): Moment {
  const { days, micros } = splitMicros(interval.micros);
  return { days: days + interval.days + interval.months * 30, micros };
}

function encodeKey(interval: Interval): string {
  const { days, micros } = intervalSpan(interval);
  return encodeInteger(days) + encodeInteger(micros);
}

function output({ months, days, micros }: Interval): string {
  const parts: string[] = [];
  let afterNegative = false;
  const counts = { year: Math.trunc(months / 12), mon: months % 12, day: days };
  for (const [unit, count] of Object.entries(counts)) {
    if (count === 0) continue;
    parts.push(`${afterNegative && count > 0 ? '+' : ''}${count} ${unit}${count === 1 ? '' : 's'}`);
    afterNegative = count < 0;
  }
  if (micros !== 0 || parts.length === 0) {
    const size = splitMicros(micros < 0 ? negate(micros) : micros);
    parts.push(
      (micros < 0 ? '-' : afterNegative ? '+' : '') + formatClock(size.micros, size.days * 24),
    );
  }
  return parts.join(' ');
}

function outputIso({ months, days, micros }: Interval): string {
  const field = (count: Int8 | Decimal, unit: string): string =>
    String(count) === '0' ? '' : `${count}${unit}`;
  const date = field(Math.trunc(months / 12), 'Y') + field(months % 12, 'M') + field(days, 'D');
  const time =
    field(divideExactly(micros, microsPerHour), 'H') +
    field(divideExactly(remainder(micros, microsPerHour), microsPerMinute), 'M') +
    field(new Decimal(remainder(micros, microsPerMinute), 6).trimmed(), 'S');
  return time === '' ? `P${date || 'T0S'}` : `P${date}T${time}`;
}

/** A modifier holds a set of fields in its upper half and a precision in its lower half. */
const fieldBits: [TimeUnit, number][] = [
  ['year', 4],
  ['month', 2],
  ['day', 8],
  ['hour', 1024],
  ['minute', 2048],
  ['second', 4096],
];
const allFields = 0x7fff;
const anyPrecision = 0xffff;

function fieldsOf(modifier: number): TimeUnit[] {
  const mask = modifier >> 16;
  if (modifier < 0 || mask === allFields) return [];
  return fieldBits.filter(([, bit]) => mask & bit).map(([unit]) => unit);
}

/** Drops what is smaller than `unit`. Undefined for a unit, such as weeks, that has no field. */
export function truncateInterval(interval: Interval, unit: TimeUnit): Interval | undefined {
  const { months, days, micros } = interval;
  const step = microsIn[unit];
  if (step) return makeInterval(months, days, addExactly(micros, negate(remainder(micros, step))));
  if (unit === 'day') return makeInterval(months, days, 0);
  const monthStep = unit === 'month' ? 1 : unit === 'quarter' ? 3 : 12 * (yearsIn[unit] ?? 0);
  return monthStep === 0 ? undefined : makeInterval(months - (months % monthStep), 0, 0);
}

const modifier: Modifier<Interval> = {
  parse([mask, precision, ...rest]) {
    const known = fieldBits.reduce((bits, [, bit]) => bits | bit, 0);
    if (rest.length > 0 || (mask !== allFields && (mask === 0 || mask & ~known))) {
      throw invalidParameter('invalid INTERVAL type modifier');
    }
    if (precision !== undefined) return (mask << 16) | checkPrecision(precision, 'INTERVAL');
    return mask === allFields ? noModifier : (mask << 16) | anyPrecision;
  },
  format(packed) {
    const [first, ...others] = fieldsOf(packed);
    const fields = (first ? ` ${first}` : '') + (others.length > 0 ? ` to ${others.at(-1)}` : '');
    const precision = packed & anyPrecision;
    return `interval${fields}${precision === anyPrecision ? '' : `(${precision})`}`;
  },
  apply(value, packed) {
    const last = fieldsOf(packed).at(-1) ?? 'second';
    const { months, days, micros } =
      last === 'second' ? value : (truncateInterval(value, last) as Interval);
    return makeInterval(months, days, roundMicros(micros, packed & anyPrecision));
  },
};

export const intervalType: SqlType<Interval> = {
  oid: 1186,
  name: 'interval',
  displayName: 'interval',
  category: 'T',
  preferred: true,
  length: 16,
  input: (text, _, packed = noModifier) => parseInterval(text, fieldsOf(packed)),
  output: (value, context) =>
    context.intervalStyle === 'iso_8601' ? outputIso(value) : output(value),
  receive: (bytes) =>
    makeInterval(exactly(bytes, 16).readInt32BE(12), bytes.readInt32BE(8), readInt8(bytes)),
  send: ({ months, days, micros }) =>
    Buffer.concat([sendInt8(micros), sendInt4(days), sendInt4(months)]),
  ordering: {
    compare(left, right) {
      const [a, b] = [intervalSpan(left), intervalSpan(right)];
      return a.days - b.days || a.micros - b.micros;
    },
    hashKey: encodeKey,
    encodeKey,
  },
  modifier,
};
