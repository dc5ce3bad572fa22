import { SqlError } from '../errors.ts';
import { formatClock, formatOffset, joinMicros, microsPerSecond } from './calendar.ts';
import { parseDateTime } from './datetime-input.ts';
import { exactly } from './errors.ts';
import { encodeInteger, sendInt4 } from './integer.ts';
import { orderingByKey } from './ordering.ts';
import { precisionModifier } from './precision.ts';
import { offsetForLocal, sessionZone } from './time-zone.ts';
import { timeType } from './time.ts';
import { wholeSeconds } from './timestamp.ts';
import type { SqlType } from './type.ts';

export interface ZonedTime {
  readonly micros: number;
  /** Seconds east of Greenwich. */
  readonly offset: number;
}

const offsetLimit = 16 * 3600;
const precision = precisionModifier<number>('time', true);

export const timetzType: SqlType<ZonedTime> = {
  oid: 1266,
  name: 'timetz',
  displayName: 'time with time zone',
  category: 'D',
  preferred: false,
  length: 12,
  input(text, context) {
    const { days, micros, zone } = parseDateTime(text, 'time with time zone', context);
    const local = wholeSeconds(joinMicros(days, micros));
    return { micros, offset: offsetForLocal(zone ?? sessionZone(context), local) };
  },
  output: ({ micros, offset }) => formatClock(micros) + formatOffset(offset),
  receive(bytes) {
    const micros = timeType.receive(exactly(bytes, 12).subarray(0, 8));
    const offset = 0 - bytes.readInt32BE(8);
    if (Math.abs(offset) < offsetLimit) return { micros, offset };
    throw new SqlError('22009', 'time zone displacement out of range');
  },
  send: ({ micros, offset }) => Buffer.concat([timeType.send(micros), sendInt4(-offset)]),
  // The same moment in two zones makes two values.
  ordering: orderingByKey(
    ({ micros, offset }) =>
      encodeInteger(micros - offset * microsPerSecond) + encodeInteger(0 - offset),
  ),
  modifier: {
    ...precision,
    apply: (time, digits) => ({ ...time, micros: precision.apply(time.micros, digits, true) }),
  },
};
