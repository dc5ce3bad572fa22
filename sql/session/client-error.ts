import { ConsensusError } from '../../txn/cluster/consensus.ts';
import { NetworkError } from '../../txn/cluster/network.ts';
import {
  CommitUnknownError,
  DeadlockError,
  LocksLostError,
  LockTimeoutError,
  ReadRestartError,
  SerializationError,
  UnavailableError,
} from '../../txn/errors.ts';
import { SqlError } from '../errors.ts';
import { describeWait } from '../system-views/locks.ts';
import type { Session } from './session.ts';

const tooLarge =
  /maximum size exceeded|^Invalid (string|array) length|^Cannot create a string longer|^Maximum BigInt size/;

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
    const cause =
      thrown instanceof LocksLostError
        ? 'locks lost with a node or a lease'
        : 'read/write dependencies among transactions';
    const message = `could not serialize access due to ${cause}`;
    return new SqlError('40001', message, { hint: 'The transaction might succeed if retried.' });
  }
  if (thrown instanceof ReadRestartError) {
    const message = 'could not serialize access due to a commit within the uncertainty of clocks';
    return new SqlError('40001', message, { hint: 'The transaction might succeed if retried.' });
  }
  if (thrown instanceof RangeError) {
    if (thrown.message.includes('call stack')) {
      return new SqlError('54001', 'stack depth limit exceeded');
    }
    if (thrown.message.includes('allocation failed')) return new SqlError('53200', 'out of memory');
  }
  if (thrown instanceof Error && tooLarge.test(thrown.message)) {
    return new SqlError('54000', 'a value or an intermediate result is too large');
  }
  return (
    outageError(thrown) ??
    new SqlError('XX000', 'internal error', { hint: "See the server's log." })
  );
}

export function commitUnknown(): SqlError {
  return new SqlError('40003', 'could not learn whether the transaction has committed', {
    hint: 'Check its effects before running it again.',
  });
}

/** The error for a failure of other nodes or of etcd, if `thrown` is one. */
export function outageError(thrown: unknown): SqlError | undefined {
  if (thrown instanceof CommitUnknownError) return commitUnknown();
  if (!isUnreachable(thrown)) return undefined;
  return new SqlError('57P03', `the cluster is unavailable: ${thrown.message}`, {
    hint: 'Retry the transaction.',
  });
}

export function isUnreachable(thrown: unknown): thrown is Error {
  return (
    thrown instanceof UnavailableError ||
    thrown instanceof ConsensusError ||
    thrown instanceof NetworkError
  );
}

function withPosition(error: SqlError, text: string): SqlError {
  const { location, ...fields } = error.fields;
  if (location === undefined || location < 0) return error;
  const before = Buffer.from(text).toString('utf8', 0, location);
  const position = before.replaceAll(/[\udc00-\udfff]/g, '').length + 1;
  return new SqlError(error.code, error.message, { ...fields, position });
}
