import { SqlError } from '../errors.ts';
import { daysFromCivil, formatDate, julianDayOfEpoch } from './calendar.ts';
import { parseDateTime } from './datetime-input.ts';
import { datetimeOutOfRange, exactly } from './errors.ts';
import { countOrdering, sendInt4 } from './integer.ts';
import { formatInfinity, isInfinite } from './timestamp.ts';
import type { SqlType } from './type.ts';

const end = daysFromCivil(5874898, 1, 1);
/** What stands for infinity on the wire. */
const int4Max = 2 ** 31 - 1;

export function isValidDate(days: number): boolean {
  return (days >= -julianDayOfEpoch && days < end) || isInfinite(days);
}

export function checkDate(days: number): number {
  if (!isValidDate(days)) throw datetimeOutOfRange('date');
  return days;
}

/** Days since 2000-01-01, or an infinity. */
export const dateType: SqlType<number> = {
  oid: 1082,
  name: 'date',
  displayName: 'date',
  category: 'D',
  preferred: false,
  length: 4,
  input(text, context) {
    const { days } = parseDateTime(text, 'date', context);
    if (!isValidDate(days)) throw new SqlError('22008', `date out of range: "${text}"`);
    return days;
  },
  output: (days) => (isInfinite(days) ? formatInfinity(days) : formatDate(days)),
  receive(bytes) {
    const days = exactly(bytes, 4).readInt32BE();
    return days === int4Max ? Infinity : days === -int4Max - 1 ? -Infinity : checkDate(days);
  },
  send: (days) => sendInt4(Math.min(Math.max(days, -int4Max - 1), int4Max)),
  ordering: countOrdering(),
};
