/** Arithmetic on dates, times, timestamps and intervals. */
import { SqlError } from '../errors.ts';
import {
  dateType,
  float8Type,
  int4Type,
  intervalType,
  timestampType,
  timestamptzType,
  timeType,
  timetzType,
} from '../types/builtin.ts';
import {
  civilFromDays,
  daysFromCivil,
  daysInMonth,
  floorMod,
  joinMicros,
  microsPerDay,
  microsPerSecond,
  secondsPerDay,
  splitMicros,
} from '../types/calendar.ts';
import { checkDate } from '../types/date.ts';
import { datetimeOutOfRange, divisionByZero } from '../types/errors.ts';
import { roundToEven } from '../types/float.ts';
import {
  addExactly,
  checkInt4,
  divideExactly,
  narrow,
  negate,
  remainder,
} from '../types/integer.ts';
import { type Interval, makeInterval } from '../types/interval.ts';
import { sessionZone, type TimeZone, utc } from '../types/time-zone.ts';
import {
  checkTimestamp,
  isInfinite,
  type Timestamp,
  toInstant,
  toLocal,
} from '../types/timestamp.ts';
import type { SqlType, Value } from '../types/type.ts';
import type { Execution } from '../executor/execution.ts';
import { dateToTimestamp } from './conversions.ts';
import { defineScalar, type Options, stable } from './define.ts';

/** The 31st becomes the last day of a shorter month. */
function addMonths(local: Timestamp, months: number): Timestamp {
  const { days, micros } = splitMicros(local);
  const date = civilFromDays(days);
  const total = date.year * 12 + date.month - 1 + months;
  const [year, month] = [Math.floor(total / 12), floorMod(total, 12) + 1];
  return joinMicros(
    daysFromCivil(year, month, Math.min(date.day, daysInMonth(year, month))),
    micros,
  );
}

/** Months and days move the local calendar; the rest is elapsed time. */
export function addInterval(
  start: Timestamp,
  { months, days, micros }: Interval,
  zone: TimeZone,
): Timestamp {
  if (isInfinite(start)) return start;
  let value = start;
  if (months !== 0)
    value = checkTimestamp(toInstant(addMonths(toLocal(value, zone), months), zone));
  if (days !== 0)
    value = checkTimestamp(toInstant(addExactly(toLocal(value, zone), joinMicros(days, 0)), zone));
  return checkTimestamp(addExactly(value, micros));
}

export function addIntervals(left: Interval, right: Interval): Interval {
  return makeInterval(
    left.months + right.months,
    left.days + right.days,
    addExactly(left.micros, right.micros),
  );
}

export function negateInterval({ months, days, micros }: Interval): Interval {
  return makeInterval(-months, -days, negate(micros));
}

/** Fractions of months spill into days, and fractions of days into time. */
export function scaleInterval(interval: Interval, scale: (part: number) => number): Interval {
  const toMicrosecond = (value: number): number =>
    roundToEven(value * microsPerSecond) / microsPerSecond;
  const [months, days] = [scale(interval.months), scale(interval.days)];
  const spilledDays = toMicrosecond((months % 1) * 30);
  const seconds = toMicrosecond(
    ((days % 1) + spilledDays - Math.trunc(spilledDays)) * secondsPerDay,
  );
  const micros = roundToEven(
    scale(Number(interval.micros)) + (seconds % secondsPerDay) * microsPerSecond,
  );
  if (!Number.isFinite(micros)) throw datetimeOutOfRange('interval');
  const wholeDays =
    Math.trunc(days) + Math.trunc(spilledDays) + Math.trunc(seconds / secondsPerDay);
  return makeInterval(Math.trunc(months), wholeDays, narrow(BigInt(micros)));
}

export function divideInterval(interval: Interval, divisor: number): Interval {
  if (divisor === 0) throw divisionByZero();
  return scaleInterval(interval, (part) => part / divisor);
}

/** Turns each 24 hours into a day, and gives both parts one sign. */
function justifyHours({ months, days, micros }: Interval): Interval {
  const total = addExactly(joinMicros(days, 0), micros);
  return makeInterval(
    months,
    Number(divideExactly(total, microsPerDay)),
    remainder(total, microsPerDay),
  );
}

function justifyDays({ months, days, micros }: Interval): Interval {
  const total = months * 30 + days;
  return makeInterval(Math.trunc(total / 30), total % 30, micros);
}

function justifyInterval({ months, days, micros }: Interval): Interval {
  const total = addExactly(joinMicros(months * 30 + days, 0), micros);
  return justifyDays({
    months: 0,
    days: Number(divideExactly(total, microsPerDay)),
    micros: remainder(total, microsPerDay),
  });
}

function subtractTimestamps(left: Timestamp, right: Timestamp): Interval {
  if (isInfinite(left) || isInfinite(right))
    throw new SqlError('22008', 'cannot subtract infinite timestamps');
  return justifyHours(makeInterval(0, 0, addExactly(left, negate(right))));
}

function addToTime(time: number, { micros }: Interval): number {
  return splitMicros(addExactly(time, micros)).micros;
}

/** Defines an operator with its operands in both orders. */
function defineCommutative<A extends Value, B extends Value, R extends Value>(
  name: string,
  [left, right]: [SqlType<A>, SqlType<B>],
  returns: SqlType<R>,
  body: (execution: Execution, left: A, right: B) => NoInfer<R>,
  options?: Pick<Options, 'volatility'>,
): void {
  const [first, second, result]: SqlType[] = [left, right, returns];
  defineScalar(name, [first, second], result, (run, a, b) => body(run, a as A, b as B), options);
  defineScalar(name, [second, first], result, (run, b, a) => body(run, a as A, b as B), options);
}

/** Defines adding an interval to a type, in both orders, and subtracting one from it. */
function defineShift<T extends Value, R extends Value>(
  type: SqlType<T>,
  returns: SqlType<R>,
  add: (execution: Execution, value: T, interval: Interval) => NoInfer<R>,
  options?: Pick<Options, 'volatility'>,
): void {
  defineCommutative('+', [type, intervalType], returns, add, options);
  const [operand, result]: SqlType[] = [type, returns];
  defineScalar(
    '-',
    [operand, intervalType],
    result,
    (run, value, interval) => add(run, value as T, negateInterval(interval)),
    options,
  );
}

defineShift(timestampType, timestampType, (_, value, interval) =>
  addInterval(value, interval, utc),
);
defineShift(
  timestamptzType,
  timestamptzType,
  (run, value, interval) => addInterval(value, interval, sessionZone(run.format)),
  stable,
);
defineShift(dateType, timestampType, (_, days, interval) =>
  addInterval(dateToTimestamp(days), interval, utc),
);
defineShift(timeType, timeType, (_, time, interval) => addToTime(time, interval));
defineShift(timetzType, timetzType, (_, { micros, offset }, interval) => ({
  micros: addToTime(micros, interval),
  offset,
}));
defineCommutative('+', [dateType, timetzType], timestamptzType, (_, days, { micros, offset }) =>
  addInterval(dateToTimestamp(days), makeInterval(0, 0, micros - offset * microsPerSecond), utc),
);

defineCommutative('+', [dateType, int4Type], dateType, (_, days, count) => checkDate(days + count));
defineCommutative('+', [dateType, timeType], timestampType, (_, days, time) =>
  addInterval(dateToTimestamp(days), makeInterval(0, 0, time), utc),
);
defineScalar('-', [dateType, int4Type], dateType, (_, days, count) => checkDate(days - count));
defineScalar('-', [dateType, dateType], int4Type, (_, left, right) => {
  if (isInfinite(left) || isInfinite(right))
    throw new SqlError('22008', 'cannot subtract infinite dates');
  return checkInt4(left - right);
});
defineScalar('-', [timeType, timeType], intervalType, (_, left, right) =>
  makeInterval(0, 0, left - right),
);
for (const type of [timestampType, timestamptzType]) {
  defineScalar('-', [type, type], intervalType, (_, left, right) =>
    subtractTimestamps(left, right),
  );
}

defineScalar('+', [intervalType, intervalType], intervalType, (_, a, b) => addIntervals(a, b));
defineScalar('-', [intervalType, intervalType], intervalType, (_, a, b) =>
  addIntervals(a, negateInterval(b)),
);
defineScalar('-', [intervalType], intervalType, (_, interval) => negateInterval(interval));
defineCommutative('*', [intervalType, float8Type], intervalType, (_, interval, factor) =>
  scaleInterval(interval, (part) => part * factor),
);
defineScalar('/', [intervalType, float8Type], intervalType, (_, interval, divisor) =>
  divideInterval(interval, divisor),
);
defineScalar('justify_hours', [intervalType], intervalType, (_, interval) =>
  justifyHours(interval),
);
defineScalar('justify_days', [intervalType], intervalType, (_, interval) => justifyDays(interval));
defineScalar('justify_interval', [intervalType], intervalType, (_, interval) =>
  justifyInterval(interval),
);
