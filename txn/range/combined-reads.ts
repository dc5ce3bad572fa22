/** Requests that do the work of several, to save another node's session the round trips. */
import type { Bytes } from '../../engine/bytes.ts';
import { RowLockMode } from '../lock-modes.ts';
import { Later, type LockReply, type Outcome, type Reply, type Request } from '../requests.ts';
import type { RangeContext } from './context.ts';
import { get } from './reads.ts';
import { lockRow } from './row-locks.ts';

const replyBytesMax = 1 << 20;

export function getAndLock(
  context: RangeContext,
  request: Request<'getAndLock'>,
): Outcome<'getAndLock'> {
  const read = get(context, request);
  if (read instanceof Later) return new Later(read.wait);
  const { value, timestamp, position } = read;
  if (value === undefined) return { value, timestamp, position, lock: undefined };
  const combine = (lock: LockReply | Later<LockReply>): Outcome<'getAndLock'> => {
    if (!(lock instanceof Later))
      return {
        value,
        timestamp,
        position: Math.max(position, lock.position),
        lock: { ...lock, position: 0 },
      };
    const { wait, resume } = lock;
    return new Later<Reply<'getAndLock'>>(wait, resume && (() => combine(resume())));
  };
  const { txn, key, mode, timeoutMs, sequence, exact } = request;
  return combine(
    lockRow(context, {
      txn,
      key,
      mode,
      timeoutMs,
      timestamp: Math.max(request.snapshotTimestamp, timestamp),
      sequence,
      wait: true,
      exact,
      step: -1,
      buffered: undefined,
    }),
  );
}

export function getAll(
  context: RangeContext,
  { keys, lock, ...point }: Request<'getAll'>,
): Outcome<'getAll'> {
  const values: (Bytes | undefined)[] = [];
  let [bytes, timestamp, position] = [0, 0, 0];
  const asked = {
    mode: RowLockMode.keyShare,
    timeoutMs: 0,
    wait: false,
    exact: false,
    step: -1,
    buffered: undefined,
  };
  for (const key of keys) {
    const read = get(context, { ...point, key });
    if (read instanceof Later) {
      if (values.length === 0) return new Later(read.wait);
      break;
    }
    const outcome =
      lock && read.value !== undefined ? lockRow(context, { ...point, ...asked, key }) : undefined;
    const isBusy = outcome instanceof Later || (outcome && outcome.kind !== 'unchanged');
    values.push(isBusy ? undefined : read.value);
    timestamp = Math.max(timestamp, read.timestamp);
    position = Math.max(position, read.position);
    if ((bytes += read.value?.length ?? 0) > replyBytesMax) break;
  }
  return { values, timestamp, position };
}
