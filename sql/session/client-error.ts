import { DeadlockError, LockTimeoutError, SerializationError } from '../../txn/errors.ts';
import { SqlError } from '../errors.ts';
import { describeWait } from '../system-views/locks.ts';
import type { Session } from './session.ts';

/** Whatever a statement threw, as the error that its client gets. */
export function clientError(thrown: unknown, session: Session): SqlError {
  if (thrown instanceof SqlError) return withPosition(thrown, session.activity.query);
  if (thrown instanceof DeadlockError) {
    const steps = thrown.cycle.map(
      (edge) =>
        `Process ${edge.sessionId} waits for ${describeWait(edge, session)}; ` +
        `blocked by process ${edge.blockedBy}.`,
    );
    return new SqlError('40P01', 'deadlock detected', {
      detail: steps.join('\n'),
      hint: 'Retry the transaction.',
    });
  }
  if (thrown instanceof LockTimeoutError) {
    return new SqlError('55P03', 'canceling statement due to lock timeout');
  }
  if (thrown instanceof SerializationError) {
    const message = 'could not serialize access due to read/write dependencies among transactions';
    return new SqlError('40001', message, { hint: 'The transaction might succeed if retried.' });
  }
  if (thrown instanceof RangeError) {
    if (thrown.message.includes('call stack')) {
      return new SqlError('54001', 'stack depth limit exceeded');
    }
    if (/maximum size exceeded|Invalid (string|array) length/.test(thrown.message)) {
      return new SqlError('54000', 'a value or an intermediate result is too large');
    }
  }
  return new SqlError('XX000', 'internal error', { hint: "See the server's log." });
}

function withPosition(error: SqlError, text: string): SqlError {
  const { location, ...fields } = error.fields;
  if (location === undefined || location < 0) return error;
  const before = Buffer.from(text).toString('utf8', 0, location);
  const position = before.replaceAll(/[\udc00-\udfff]/g, '').length + 1;
  return new SqlError(error.code, error.message, { ...fields, position });
}
