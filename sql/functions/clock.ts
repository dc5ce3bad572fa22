/** The current time. */
import { timestamptzType } from '../types/builtin.ts';
import { timestampFromUnixMs } from '../types/timestamp.ts';
import { defineScalar, stable, volatile } from './define.ts';

for (const name of ['now', 'transaction_timestamp']) {
  defineScalar(name, [], timestamptzType, ({ format }) => format.transactionTime, stable);
}
defineScalar(
  'statement_timestamp',
  [],
  timestamptzType,
  ({ session }) => session.statementTime,
  stable,
);
defineScalar(
  'clock_timestamp',
  [],
  timestamptzType,
  ({ session }) => Math.max(timestampFromUnixMs(Date.now()), session.statementTime),
  volatile,
);
