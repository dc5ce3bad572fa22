/** Constructors of dates and times, AT TIME ZONE, `age`, `date_bin` and OVERLAPS. */
import { SqlError } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import {
  boolType,
  dateType,
  float8Type,
  int4Type,
  intervalType,
  textType,
  timestampType,
  timestamptzType,
  timeType,
  timetzType,
} from '../types/builtin.ts';
import {
  civilFromDays,
  clockMicros,
  daysFromCivil,
  daysInMonth,
  joinMicros,
  microsPerDay,
  microsPerHour,
  microsPerMinute,
  microsPerSecond,
  splitMicros,
  unixEpochDays,
} from '../types/calendar.ts';
import { isValidDate } from '../types/date.ts';
import { offsetZone } from '../types/datetime-input.ts';
import { datetimeOutOfRange, invalidParameter } from '../types/errors.ts';
import { roundToEven } from '../types/float.ts';
import {
  addExactly,
  divideExactly,
  type Int8,
  multiplyExactly,
  narrow,
  negate,
  remainder,
} from '../types/integer.ts';
import { type Interval, makeInterval } from '../types/interval.ts';
import { zeroPad } from '../types/scanning.ts';
import { fixedZone, sessionZone, type TimeZone, utc } from '../types/time-zone.ts';
import {
  checkTimestamp,
  isInfinite,
  isValidTimestamp,
  offsetAt,
  type Timestamp,
  toInstant,
  toLocal,
} from '../types/timestamp.ts';
import type { ZonedTime } from '../types/timetz.ts';
import type { SqlType } from '../types/type.ts';
import { instantOf, localTime } from './conversions.ts';
import { addInterval, negateInterval } from './datetime-math.ts';
import { namedZone } from './datetime-parts.ts';
import { defineOptional, defineScalar, nullable, stable } from './define.ts';

const [int, float] = [int4Type, float8Type];

function makeDate(eraYear: number, month: number, day: number): number {
  const year = eraYear < 0 ? eraYear + 1 : eraYear;
  const shown = `${year}-${zeroPad(month, 2)}-${zeroPad(day, 2)}`;
  if (eraYear === 0 || month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month)) {
    throw new SqlError('22008', `date field value out of range: ${shown}`);
  }
  const days = daysFromCivil(year, month, day);
  if (!isValidDate(days)) throw new SqlError('22008', `date out of range: ${shown}`);
  return days;
}

function makeTime(hour: number, minute: number, seconds: number): number {
  const micros = clockMicros(hour, minute, roundToEven(seconds * microsPerSecond));
  if (
    hour >= 0 &&
    minute >= 0 &&
    minute < 60 &&
    seconds >= 0 &&
    seconds <= 60 &&
    micros <= microsPerDay
  )
    return micros;
  throw new SqlError(
    '22008',
    `time field value out of range: ${hour}:${zeroPad(minute, 2)}:${zeroPad(seconds, 2)}`,
  );
}

function makeTimestamp(
  year: number,
  month: number,
  day: number,
  hour: number,
  minute: number,
  seconds: number,
): Timestamp {
  return checkTimestamp(joinMicros(makeDate(year, month, day), makeTime(hour, minute, seconds)));
}

function secondsToMicros(seconds: number): Int8 {
  if (!Number.isFinite(seconds * microsPerSecond)) throw datetimeOutOfRange('interval');
  return narrow(BigInt(roundToEven(seconds * microsPerSecond)));
}

const timestampFields = [int, int, int, int, int, float] as const;
defineScalar('make_date', [int, int, int], dateType, (_, year, month, day) =>
  makeDate(year, month, day),
);
defineScalar('make_time', [int, int, float], timeType, (_, hour, minute, seconds) =>
  makeTime(hour, minute, seconds),
);
defineScalar('make_timestamp', timestampFields, timestampType, (_, ...fields) =>
  makeTimestamp(...fields),
);
defineScalar(
  'make_timestamptz',
  timestampFields,
  timestamptzType,
  (run, ...fields) => instantOf(run, makeTimestamp(...fields)),
  stable,
);
defineScalar(
  'make_timestamptz',
  [...timestampFields, textType],
  timestamptzType,
  (_, year, month, day, hour, minute, seconds, zone) =>
    checkTimestamp(
      toInstant(
        makeTimestamp(year, month, day, hour, minute, seconds),
        offsetZone(zone, zone) ?? namedZone(zone),
      ),
    ),
  stable,
);
defineOptional(
  'make_interval',
  [],
  [int, int, int, int, int, int, float],
  intervalType,
  (_, years = 0, months = 0, weeks = 0, days = 0, hours = 0, minutes = 0, seconds = 0) => {
    const clock = addExactly(
      multiplyExactly(hours, microsPerHour),
      multiplyExactly(minutes, microsPerMinute),
    );
    return makeInterval(
      years * 12 + months,
      weeks * 7 + days,
      addExactly(clock, secondsToMicros(seconds)),
    );
  },
);

defineScalar('to_timestamp', [float], timestamptzType, (_, seconds) => {
  if (Number.isNaN(seconds)) throw new SqlError('22008', 'timestamp cannot be NaN');
  if (isInfinite(seconds)) return seconds;
  const sinceEpoch = seconds + (unixEpochDays * microsPerDay) / microsPerSecond;
  const value = secondsToMicros(Math.min(Math.max(sinceEpoch, -1e14), 1e14));
  if (isValidTimestamp(value)) return value;
  throw new SqlError(
    '22008',
    `timestamp out of range: "${Number(seconds.toPrecision(6)).toExponential()}"`,
  );
});

function intervalZone({ format }: Execution, offset: Interval): TimeZone {
  if (offset.months === 0 && offset.days === 0)
    return fixedZone(Number(divideExactly(offset.micros, microsPerSecond)));
  throw invalidParameter(
    `interval time zone "${intervalType.output(offset, format)}" must not include months or days`,
  );
}

for (const [from, to, shift] of [
  [timestamptzType, timestampType, toLocal],
  [timestampType, timestamptzType, toInstant],
] as const) {
  defineScalar('timezone', [textType, from], to, (_, zone, value) =>
    checkTimestamp(shift(value, namedZone(zone))),
  );
  defineScalar('timezone', [intervalType, from], to, (run, offset, value) =>
    checkTimestamp(shift(value, intervalZone(run, offset))),
  );
}

function inZone({ format }: Execution, time: ZonedTime, zone: TimeZone): ZonedTime {
  const offset = offsetAt(format.transactionTime, zone);
  const { micros } = splitMicros(time.micros + (offset - time.offset) * microsPerSecond);
  return { micros, offset };
}

defineScalar(
  'timezone',
  [textType, timetzType],
  timetzType,
  (run, zone, time) => inZone(run, time, namedZone(zone)),
  stable,
);
defineScalar('timezone', [intervalType, timetzType], timetzType, (run, offset, time) =>
  inZone(run, time, intervalZone(run, offset)),
);

/** Subtracts field by field. A borrowed month has the length of the earlier date's month. */
function age(later: Timestamp, earlier: Timestamp): Interval {
  if (isInfinite(later) || isInfinite(earlier)) throw datetimeOutOfRange('timestamp');
  if (later < earlier) return negateInterval(age(earlier, later));
  const [end, start] = [splitMicros(later), splitMicros(earlier)];
  const [to, from] = [civilFromDays(end.days), civilFromDays(start.days)];
  const { days: borrowed, micros } = splitMicros(end.micros - start.micros);
  const days = to.day - from.day + borrowed;
  const months = (to.year - from.year) * 12 + to.month - from.month;
  if (days >= 0) return makeInterval(months, days, micros);
  return makeInterval(months - 1, days + daysInMonth(from.year, from.month), micros);
}

function midnight(run: Execution): Timestamp {
  return joinMicros(splitMicros(localTime(run, run.format.transactionTime)).days, 0);
}

defineScalar('age', [timestampType, timestampType], intervalType, (_, later, earlier) =>
  age(later, earlier),
);
defineScalar(
  'age',
  [timestamptzType, timestamptzType],
  intervalType,
  (run, later, earlier) => age(localTime(run, later), localTime(run, earlier)),
  // PostgreSQL calls this immutable, but it depends on the time zone.
  stable,
);
defineScalar(
  'age',
  [timestampType],
  intervalType,
  (run, value) => age(midnight(run), value),
  stable,
);
defineScalar(
  'age',
  [timestamptzType],
  intervalType,
  (run, value) => age(midnight(run), localTime(run, value)),
  stable,
);

function bin(stride: Interval, value: Timestamp, origin: Timestamp): Timestamp {
  if (isInfinite(value)) return value;
  if (isInfinite(origin)) throw datetimeOutOfRange('origin');
  if (stride.months !== 0)
    throw new SqlError(
      '0A000',
      'timestamps cannot be binned into intervals containing months or years',
    );
  const width = addExactly(joinMicros(stride.days, 0), stride.micros);
  if (width <= 0) throw new SqlError('22008', 'stride must be greater than zero');
  const rest = remainder(addExactly(value, negate(origin)), width);
  return checkTimestamp(addExactly(value, negate(rest < 0 ? addExactly(rest, width) : rest)));
}

for (const type of [timestampType, timestamptzType]) {
  defineScalar('date_bin', [intervalType, type, type], type, (_, stride, value, origin) =>
    bin(stride, value, origin),
  );
}
for (const type of [dateType, timestampType, timestamptzType] as SqlType<Int8>[]) {
  defineScalar('isfinite', [type], boolType, (_, value) => !isInfinite(value));
}
defineScalar('isfinite', [intervalType], boolType, () => true);

type Bound = Int8 | null;

/** Periods are half open, and their two ends may come in either order. */
function overlaps(...bounds: [Bound, Bound, Bound, Bound]): boolean | null {
  const ordered = (a: Bound, b: Bound): [Bound, Bound] =>
    a === null || (b !== null && a > b) ? [b, a] : [a, b];
  const [start, end] = ordered(bounds[0], bounds[1]);
  const [otherStart, otherEnd] = ordered(bounds[2], bounds[3]);
  if (start === null || otherStart === null) return null;
  const [later, earlierEnd] = start > otherStart ? [start, otherEnd] : [otherStart, end];
  if (start !== otherStart && earlierEnd !== null && later < earlierEnd) return true;
  return end === null || otherEnd === null ? null : start === otherStart;
}

for (const type of [timestampType, timestamptzType, timeType] as SqlType<Int8>[]) {
  const endOf = ({ format }: Execution, start: Bound, end: Bound | Interval): Bound => {
    if (end === null || typeof end !== 'object') return end;
    if (start === null) return null;
    if (type === timeType) return splitMicros(addExactly(start, end.micros)).micros;
    return addInterval(start, end, type === timestampType ? utc : sessionZone(format));
  };
  for (const first of [type, intervalType]) {
    for (const second of [type, intervalType]) {
      const immutable = type !== timestamptzType || (first === type && second === type);
      defineScalar(
        'overlaps',
        [type, first, type, second],
        boolType,
        (run, a, b, c, d) => overlaps(a, endOf(run, a, b), c, endOf(run, c, d)),
        { ...nullable, volatility: immutable ? 'immutable' : 'stable' },
      );
    }
  }
}
