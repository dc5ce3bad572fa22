/** How a transaction's writes leave its buffer: as intents, or as a commit. */
import type { Span } from '../../engine/bytes.ts';
import { SerializationError } from '../errors.ts';
import { recordKey } from '../range/records.ts';
import type { Committed, ReadSet, TxnId } from '../requests.ts';
import type { Task } from '../task.ts';
import { nextTurn } from '../waits.ts';
import type { CoordinatedTransaction } from './transaction.ts';

/** The record comes first, so that every intent and every loaded key can be traced to one. */
export function* ensureRecord({ header, router, session }: CoordinatedTransaction): Task<TxnId> {
  if (header.id !== undefined) return header.id;
  const id = session.services.uniqueKeys.next();
  yield* router.call(recordKey(id), 'openRecord', { id, sessionId: header.sessionId });
  return (header.id = id);
}

/**
 * For a transaction that has a record, drops a span, or has read too much to validate in one step.
 * It prepares, takes a timestamp above the clocks where it did, validates, and commits its record.
 */
export function* commitPrepared(
  transaction: CoordinatedTransaction,
  reads: ReadSet | undefined,
  clear: readonly Span[],
): Task<Committed> {
  const { header, router } = transaction;
  const { clock, environment } = transaction.session.services;
  const id = yield* ensureRecord(transaction);
  yield* transaction.relieve();
  clock.observe(yield* router.call(recordKey(id), 'prepare', { id }));
  const timestamp = clock.tick();
  for (let spans = reads?.spans ?? []; reads && spans.length > 0;) {
    const request = { txn: header, reads: { spans, timestamp: reads.timestamp }, timestamp };
    const rest = yield* router.call(spans[0].start, 'validate', request);
    if (rest === 'conflict') throw new SerializationError();
    spans = rest;
    if (spans.length > 0) yield nextTurn(environment);
  }
  return yield* router.call(recordKey(id), 'commitRecord', { id, timestamp, clear });
}
