import { SqlError } from '../errors.ts';
import {
  daysFromCivil,
  formatClock,
  formatDate,
  formatOffset,
  joinMicros,
  julianDayOfEpoch,
  microsPerDay,
  microsPerSecond,
  type Moment,
  secondsPerDay,
  splitMicros,
  unixEpochDays,
} from './calendar.ts';
import { parseDateTime } from './datetime-input.ts';
import { datetimeOutOfRange, exactly } from './errors.ts';
import { addExactly, countOrdering, type Int8, readInt8, sendInt8 } from './integer.ts';
import { precisionModifier } from './precision.ts';
import { offsetForLocal, sessionZone, type TimeZone, utc } from './time-zone.ts';
import type { SqlType } from './type.ts';

/** Microseconds since 2000-01-01, or an infinity. It is a number from 1715 to 2285. */
export type Timestamp = Int8;

const earliest = joinMicros(-julianDayOfEpoch, 0);
const end = joinMicros(daysFromCivil(294277, 1, 1), 0);
/** What stands for infinity on the wire. */
const int8Max = 2n ** 63n - 1n;

export function isInfinite(value: Timestamp): boolean {
  return value === Infinity || value === -Infinity;
}

export function formatInfinity(value: Timestamp): string {
  return value > 0 ? 'infinity' : '-infinity';
}

export function isValidTimestamp(value: Timestamp): boolean {
  return typeof value === 'number' || (value >= earliest && value < end);
}

export function checkTimestamp(value: Timestamp): Timestamp {
  if (!isValidTimestamp(value)) throw datetimeOutOfRange('timestamp');
  return value;
}

export function timestampFromUnixMs(ms: number): number {
  return Math.round(ms * 1000) + unixEpochDays * microsPerDay;
}

export function wholeSeconds(value: Timestamp): number {
  const { days, micros } = splitMicros(value);
  return days * secondsPerDay + Math.floor(micros / microsPerSecond);
}

export function offsetAt(instant: Timestamp, zone: TimeZone): number {
  return zone.fixedOffset ?? zone.offsetAt(wholeSeconds(instant));
}

/** What the clocks in `zone` show at `instant`. */
export function toLocal(instant: Timestamp, zone: TimeZone): Timestamp {
  if (zone === utc || isInfinite(instant)) return instant;
  return addExactly(instant, offsetAt(instant, zone) * microsPerSecond);
}

/** The instant at which the clocks in `zone` show `local`. */
export function toInstant(local: Timestamp, zone: TimeZone): Timestamp {
  if (zone === utc || isInfinite(local)) return local;
  const offset = zone.fixedOffset ?? offsetForLocal(zone, wholeSeconds(local));
  return addExactly(local, -offset * microsPerSecond);
}

function fromParsed({ days, micros }: Moment, zone: TimeZone, text: string): Timestamp {
  if (isInfinite(days)) return days;
  const value = toInstant(joinMicros(days, micros), zone);
  if (!isValidTimestamp(value)) throw new SqlError('22008', `timestamp out of range: "${text}"`);
  return value;
}

/** With a zone, the time there and its offset. JSON wants the `iso` form, with a T. */
export function formatTimestamp(value: Timestamp, zone?: TimeZone, iso = false): string {
  if (isInfinite(value)) return formatInfinity(value);
  const { days, micros } = splitMicros(zone ? toLocal(value, zone) : value);
  const offset = zone ? formatOffset(offsetAt(value, zone), iso) : '';
  return formatDate(days, `${iso ? 'T' : ' '}${formatClock(micros)}${offset}`);
}

function receive(bytes: Buffer): Timestamp {
  const value = readInt8(exactly(bytes, 8));
  return value === int8Max ? Infinity : value === -int8Max - 1n ? -Infinity : checkTimestamp(value);
}

function send(value: Timestamp): Buffer {
  return sendInt8(value === Infinity ? int8Max : value === -Infinity ? -int8Max - 1n : value);
}

export const timestampType: SqlType<Timestamp> = {
  oid: 1114,
  name: 'timestamp',
  displayName: 'timestamp without time zone',
  category: 'D',
  preferred: false,
  length: 8,
  input: (text, context) => fromParsed(parseDateTime(text, 'timestamp', context), utc, text),
  output: (value) => formatTimestamp(value),
  receive,
  send,
  ordering: countOrdering(),
  modifier: precisionModifier('timestamp', false),
};

export const timestamptzType: SqlType<Timestamp> = {
  oid: 1184,
  name: 'timestamptz',
  displayName: 'timestamp with time zone',
  category: 'D',
  preferred: true,
  length: 8,
  input(text, context) {
    const parsed = parseDateTime(text, 'timestamp with time zone', context);
    return fromParsed(parsed, parsed.zone ?? sessionZone(context), text);
  },
  output: (value, context) => formatTimestamp(value, sessionZone(context)),
  receive,
  send,
  ordering: countOrdering(),
  modifier: precisionModifier('timestamp', true),
};
