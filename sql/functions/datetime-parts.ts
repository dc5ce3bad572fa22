/** `extract`, `date_part` and `date_trunc`. */
import { SqlError } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import { foldCase } from '../identifiers.ts';
import {
  dateType,
  float8Type,
  intervalType,
  numericType,
  textType,
  timestampType,
  timestamptzType,
  timeType,
  timetzType,
} from '../types/builtin.ts';
import {
  civilFromDays,
  dayOfWeek,
  dayOfYear,
  daysFromCivil,
  eraYear,
  isoWeek,
  joinMicros,
  julianDayOfEpoch,
  microsPerDay,
  microsPerHour,
  microsPerMinute,
  microsPerSecond,
  mondayOf,
  secondsPerDay,
  splitMicros,
  unixEpochDays,
} from '../types/calendar.ts';
import { Decimal } from '../types/decimal.ts';
import { invalidParameter } from '../types/errors.ts';
import { addExactly, divideExactly, type Int8, remainder } from '../types/integer.ts';
import { type Interval, truncateInterval } from '../types/interval.ts';
import type { Numeric } from '../types/numeric.ts';
import { findTimeUnit, microsIn, type TimeUnit, yearsIn } from '../types/time-units.ts';
import {
  findZoneOrAbbreviation,
  fixedZone,
  sessionZone,
  type TimeZone,
  utc,
} from '../types/time-zone.ts';
import {
  checkTimestamp,
  isInfinite,
  offsetAt,
  type Timestamp,
  toInstant,
  toLocal,
} from '../types/timestamp.ts';
import type { SqlType, Value } from '../types/type.ts';
import { dateToTimestamp } from './conversions.ts';
import { defineScalar, type Options, stable } from './define.ts';

/** A whole number, an infinity, or a fraction. Undefined if the type has no such part. */
type Part = Numeric | null | undefined;

/** Runs `compute` for a unit that the type has. */
function withUnit<T>(word: string, type: SqlType, compute: (unit: TimeUnit) => T | undefined): T {
  const unit = findTimeUnit(word);
  const result = unit && compute(unit);
  if (result !== undefined) return result;
  const subject = `unit "${foldCase(word)}"`;
  if (!unit) throw invalidParameter(`${subject} not recognized for type ${type.displayName}`);
  throw new SqlError('0A000', `${subject} not supported for type ${type.displayName}`);
}

const asSeconds = (micros: Int8): Decimal => new Decimal(micros, 6);

function clockPart(unit: TimeUnit, micros: Int8): Part {
  const inMinute = Number(remainder(micros, microsPerMinute));
  switch (unit) {
    case 'microsecond':
      return inMinute;
    case 'millisecond':
      return new Decimal(inMinute, 3);
    case 'second':
      return asSeconds(inMinute);
    case 'minute':
      return Number(divideExactly(remainder(micros, microsPerHour), microsPerMinute));
    case 'hour':
      return Number(divideExactly(micros, microsPerHour));
    default:
      return undefined;
  }
}

/** Centuries and millennia begin with year 1, and there is no number 0. */
export function period(year: number, length: number): number {
  return eraYear(Math.ceil(year / length));
}

function datePart(unit: TimeUnit, days: number): Part {
  const { year, month, day } = civilFromDays(days);
  switch (unit) {
    case 'day':
      return day;
    case 'week':
      return isoWeek(days).week;
    case 'month':
      return month;
    case 'quarter':
      return Math.ceil(month / 3);
    case 'year':
      return eraYear(year);
    case 'decade':
      return Math.floor(year / 10);
    case 'century':
      return period(year, 100);
    case 'millennium':
      return period(year, 1000);
    case 'isoyear':
      return eraYear(isoWeek(days).year);
    case 'dow':
      return dayOfWeek(days);
    case 'isodow':
      return dayOfWeek(days) || 7;
    case 'doy':
      return dayOfYear(days);
    case 'julian':
      return days + julianDayOfEpoch;
    case 'epoch':
      return (days - unixEpochDays) * secondsPerDay;
    default:
      return undefined;
  }
}

/** A part that only ever grows is infinite too, and one that cycles is NULL. */
function infinitePart(unit: TimeUnit, infinity: Timestamp): Part {
  return yearsIn[unit] || unit === 'isoyear' || unit === 'julian' || unit === 'epoch'
    ? Number(infinity)
    : null;
}

function timestampPart(unit: TimeUnit, value: Timestamp, zone?: TimeZone): Part {
  if (isInfinite(value)) return infinitePart(unit, value);
  if (unit === 'epoch') return asSeconds(addExactly(value, joinMicros(-unixEpochDays, 0)));
  if (zone && unit.startsWith('timezone')) {
    const offset = offsetAt(value, zone);
    return unit === 'timezone'
      ? offset
      : clockPart(unit === 'timezone_hour' ? 'hour' : 'minute', offset * microsPerSecond);
  }
  const { days, micros } = splitMicros(toLocal(value, zone ?? utc));
  if (unit === 'julian')
    return Decimal.of(micros)
      .divide(Decimal.of(microsPerDay))
      .add(Decimal.of(days + julianDayOfEpoch));
  return clockPart(unit, micros) ?? datePart(unit, days);
}

function intervalPart(unit: TimeUnit, { months, days, micros }: Interval): Part {
  const years = yearsIn[unit];
  if (years) return Math.trunc(months / 12 / years) + 0;
  if (unit === 'day') return days;
  if (unit === 'month') return (months % 12) + 0;
  if (unit === 'quarter') return Math.trunc((months % 12) / 3) + 1;
  if (unit !== 'epoch') return clockPart(unit, micros);
  const seconds = (Math.trunc(months / 12) * 365.25 + (months % 12) * 30 + days) * secondsPerDay;
  return Decimal.of(seconds).add(asSeconds(micros));
}

function defineParts<T extends Value>(
  type: SqlType<T>,
  part: (unit: TimeUnit, value: T, execution: Execution) => Part,
  options?: Pick<Options, 'volatility'>,
): void {
  const parameters = [textType, type as SqlType] as const;
  const compute = (run: Execution, word: string, value: Value): Numeric | null =>
    withUnit(word, type, (unit) => part(unit, value as T, run));
  defineScalar(
    'extract',
    parameters,
    numericType,
    (run, word, value) => {
      const result = compute(run, word, value);
      return typeof result === 'number' && Number.isFinite(result) ? Decimal.of(result) : result;
    },
    options,
  );
  if ((type as SqlType) === dateType) return;
  defineScalar(
    'date_part',
    parameters,
    float8Type,
    (run, word, value) => toFloat(compute(run, word, value)),
    options,
  );
}

function toFloat(part: Numeric | null): number | null {
  return part instanceof Decimal ? part.toNumber() : part;
}

defineParts(timestampType, (unit, value) => timestampPart(unit, value));
defineParts(
  timestamptzType,
  (unit, value, { format }) => timestampPart(unit, value, sessionZone(format)),
  stable,
);
defineParts(intervalType, intervalPart);
defineParts(timeType, (unit, micros) =>
  unit === 'epoch' ? asSeconds(micros) : clockPart(unit, micros),
);
defineParts(timetzType, (unit, { micros, offset }) => {
  if (unit === 'epoch') return asSeconds(micros - offset * microsPerSecond);
  return unit.startsWith('timezone')
    ? timestampPart(unit, 0, fixedZone(offset))
    : clockPart(unit, micros);
});
defineParts(dateType, (unit, days) => {
  const part = datePart(unit, isInfinite(days) ? 0 : days);
  return part !== undefined && isInfinite(days) ? infinitePart(unit, days) : part;
});
defineScalar('date_part', [textType, dateType], float8Type, (_, word, days) =>
  toFloat(withUnit(word, timestampType, (unit) => timestampPart(unit, dateToTimestamp(days)))),
);

function firstDay(unit: TimeUnit, days: number): number | undefined {
  if (unit === 'day') return days;
  if (unit === 'week') return mondayOf(days);
  const { year, month } = civilFromDays(days);
  if (unit === 'month') return daysFromCivil(year, month, 1);
  if (unit === 'quarter') return daysFromCivil(year, month - ((month - 1) % 3), 1);
  const years = yearsIn[unit];
  const first = unit === 'decade' ? 0 : 1;
  return years && daysFromCivil(Math.floor((year - first) / years) * years + first, 1, 1);
}

function truncateTimestamp(
  word: string,
  value: Timestamp,
  type: SqlType,
  zone: TimeZone,
): Timestamp {
  if (isInfinite(value)) return value;
  const { days, micros } = splitMicros(toLocal(value, zone));
  return withUnit(word, type, (unit) => {
    const step = microsIn[unit];
    if (step) return addExactly(value, -(micros % step));
    const first = firstDay(unit, days);
    return first === undefined ? undefined : checkTimestamp(toInstant(joinMicros(first, 0), zone));
  });
}

export function namedZone(name: string): TimeZone {
  const zone = findZoneOrAbbreviation(name);
  if (!zone) throw invalidParameter(`time zone "${name}" not recognized`);
  return zone;
}

defineScalar('date_trunc', [textType, timestampType], timestampType, (_, word, value) =>
  truncateTimestamp(word, value, timestampType, utc),
);
defineScalar(
  'date_trunc',
  [textType, timestamptzType],
  timestamptzType,
  ({ format }, word, value) => truncateTimestamp(word, value, timestamptzType, sessionZone(format)),
  stable,
);
defineScalar(
  'date_trunc',
  [textType, timestamptzType, textType],
  timestamptzType,
  (_, word, value, zone) => truncateTimestamp(word, value, timestamptzType, namedZone(zone)),
  stable,
);
defineScalar('date_trunc', [textType, intervalType], intervalType, (_, word, interval) =>
  withUnit(word, intervalType, (unit) => truncateInterval(interval, unit)),
);
