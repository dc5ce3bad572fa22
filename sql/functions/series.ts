/** `generate_series`. Values are made as they are asked for, so a series may be endless. */
import {
  int4Type,
  int8Type,
  intervalType,
  numericType,
  timestampType,
  timestamptzType,
} from '../types/builtin.ts';
import { Decimal } from '../types/decimal.ts';
import { invalidParameter } from '../types/errors.ts';
import { addExactly, type Int8 } from '../types/integer.ts';
import { type Interval, intervalSpan } from '../types/interval.ts';
import type { Numeric } from '../types/numeric.ts';
import { sessionZone, type TimeZone, utc } from '../types/time-zone.ts';
import type { Timestamp } from '../types/timestamp.ts';
import { addInterval } from './datetime-math.ts';
import { defineSet, stable } from './define.ts';

function isAscending(step: Int8): boolean {
  if (step === 0) throw invalidParameter('step size cannot equal zero');
  return step > 0;
}

function* integers(start: Int8, stop: Int8, step: Int8): Iterable<Int8> {
  const ascending = isAscending(step);
  for (
    let value = start;
    ascending ? value <= stop : value >= stop;
    value = addExactly(value, step)
  )
    yield value;
}

function finite(value: Numeric, role: string): Decimal {
  if (typeof value !== 'number') return value;
  throw invalidParameter(`${role} cannot be ${Number.isNaN(value) ? 'NaN' : 'infinity'}`);
}

function* decimals(start: Numeric, stop: Numeric, step: Numeric): Iterable<Decimal> {
  const [first, last, by] = [
    finite(start, 'start value'),
    finite(stop, 'stop value'),
    finite(step, 'step size'),
  ];
  const direction = isAscending(by.sign) ? 1 : -1;
  for (let value = first; value.compare(last) !== direction; value = value.add(by)) yield value;
}

function* timestamps(
  start: Timestamp,
  stop: Timestamp,
  step: Interval,
  zone: TimeZone,
): Iterable<Timestamp> {
  const { days, micros } = intervalSpan(step);
  const ascending = isAscending(days || micros);
  for (
    let value = start;
    ascending ? value <= stop : value >= stop;
    value = addInterval(value, step, zone)
  )
    yield value;
}

const name = 'generate_series';
for (const type of [int4Type as typeof int8Type, int8Type]) {
  defineSet(name, [type, type], type, (_, start, stop) => integers(start, stop, 1));
  defineSet(name, [type, type, type], type, (_, start, stop, step) => integers(start, stop, step));
}
defineSet(name, [numericType, numericType], numericType, (_, start, stop) =>
  decimals(start, stop, Decimal.of(1)),
);
defineSet(name, [numericType, numericType, numericType], numericType, (_, start, stop, step) =>
  decimals(start, stop, step),
);
defineSet(
  name,
  [timestampType, timestampType, intervalType],
  timestampType,
  (_, start, stop, step) => timestamps(start, stop, step, utc),
);
defineSet(
  name,
  [timestamptzType, timestamptzType, intervalType],
  timestamptzType,
  (run, start, stop, step) => timestamps(start, stop, step, sessionZone(run.format)),
  stable,
);
