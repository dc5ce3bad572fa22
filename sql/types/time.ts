import { formatClock, microsPerDay } from './calendar.ts';
import { parseDateTime } from './datetime-input.ts';
import { datetimeOutOfRange, exactly } from './errors.ts';
import { countOrdering, readInt8, sendInt8 } from './integer.ts';
import { precisionModifier } from './precision.ts';
import type { SqlType } from './type.ts';

/** Microseconds since midnight, up to and including 24:00:00. */
export const timeType: SqlType<number> = {
  oid: 1083,
  name: 'time',
  displayName: 'time without time zone',
  category: 'D',
  preferred: false,
  length: 8,
  input: (text, context) => parseDateTime(text, 'time', context).micros,
  output: (micros) => formatClock(micros),
  receive(bytes) {
    const micros = Number(readInt8(exactly(bytes, 8)));
    if (micros < 0 || micros > microsPerDay) throw datetimeOutOfRange('time');
    return micros;
  },
  send: sendInt8,
  ordering: countOrdering(),
  modifier: precisionModifier('time', false),
};
