/** The three ways to commit, cheapest first. */
import type { Span } from '../../engine/bytes.ts';
import type { Timestamp } from '../api.ts';
import { SerializationError, UnavailableError } from '../errors.ts';
import {
  Later,
  sameSite,
  type Committed,
  type FinalWrites,
  type KeyWrite,
  type ReadSet,
  type Reply,
} from '../requests.ts';
import { again, settle } from '../router.ts';
import type { Task } from '../task.ts';
import { nextTurn } from '../waits.ts';
import { wholeTrail, versionsOf } from '../write.ts';
import { distribute, prepare } from './batches.ts';
import type { Branch } from './branches.ts';
import type { CoordinatedSession } from './session.ts';
import type { CoordinatedTransaction } from './transaction.ts';

/**
 * One request, for a buffered transaction whose writes, locks and reads to validate all lie at one
 * site. Returns undefined for any other, and for one that has read too much to validate in a step.
 */
export function* commitAtOneSite(
  transaction: CoordinatedTransaction,
  writes: readonly KeyWrite[],
  reads: ReadSet | undefined,
): Task<Committed | undefined> {
  const { branches, router, session, header: txn } = transaction;
  for (;;) {
    const branch = branches.at(writes[0].key);
    if (session.services.peers && !holdsEverything(transaction, branch, writes, reads)) {
      return undefined;
    }
    // What was read here must be durable before another node's log builds on it.
    const durability = branch.isLocal ? undefined : session.durability();
    if (durability) yield durability;
    const sent = router.transport.send(branch.site, 'commitWrites', { txn, writes, reads });
    const reply = sent instanceof Later ? yield* settle<Reply<'commitWrites'>>(sent) : sent;
    if (reply === again) {
      branches.requireIntact();
      continue;
    }
    if (reply.kind === 'conflict') throw new SerializationError();
    if (reply.kind !== 'committed') return undefined;
    branch.hasEnded = true;
    return reply;
  }
}

function holdsEverything(
  { branches, router: { ranges } }: CoordinatedTransaction,
  branch: Branch,
  writes: readonly KeyWrite[],
  reads: ReadSet | undefined,
): boolean {
  const read = (reads?.spans ?? []).flatMap((span) => ranges.overlapping(span));
  return (
    branches.needed.every((other) => other === branch) &&
    writes.every(({ key }) => sameSite(ranges.rangeOf(key), branch.site)) &&
    read.every((range) => sameSite(range, branch.site))
  );
}

/**
 * Reserves a small transaction's writes at their sites, and logs them all with one append. Returns
 * undefined if it is too large for that, or a site has declined.
 */
export function* commitJointly(
  transaction: CoordinatedTransaction,
  writes: readonly KeyWrite[],
  reads: ReadSet | undefined,
): Task<Committed | undefined> {
  const { branches, buffer, session } = transaction;
  const { clock, peers } = session.services;
  if (!peers || !buffer || buffer.bytes > peers.jointLog.bytesMax) return undefined;
  const round: ReserveRound = { transaction, reserved: [], isDeclined: false };
  const { reserved } = round;
  const reserve = (branch: Branch, its: KeyWrite[]): Task<boolean> => reserveAt(round, branch, its);
  yield* distribute(transaction, writes, ({ key }) => key, branches.needed, reserve);
  if (round.isDeclined) return undefined;
  const timestamp = clock.tick();
  if (reads) yield* validate(transaction, reads, timestamp);
  // Replicas must get whatever this node has logged of the same keys first.
  const durability = session.durability();
  if (durability) yield durability;
  requireNamedLocks(session);
  const shares = reserved.map(([{ site }, its]) => ({
    site,
    mutations: versionsOf(its, timestamp),
  }));
  const commit = { id: branches.name(), timestamp, shares };
  yield* branches.commitJointly(
    peers.jointLog,
    commit,
    reserved.map(([branch]) => branch),
  );
  return { kind: 'committed', timestamp, position: 0 };
}

interface ReserveRound {
  readonly transaction: CoordinatedTransaction;
  readonly reserved: [Branch, FinalWrites][];
  isDeclined: boolean;
}

function* reserveAt(round: ReserveRound, branch: Branch, writes: KeyWrite[]): Task<boolean> {
  const { branches, session, header: txn } = round.transaction;
  const request = {
    txn,
    keys: writes.map(({ key }) => key),
    values: writes.map(({ write }) => write.value),
    trails: writes.map(({ write }) => wholeTrail(write)),
  };
  const reply = yield* branches.reserve(branch, request);
  if (reply === again) return false;
  if (reply) {
    session.services.clock.observe(reply.clock);
    session.dependOnPosition(reply.position);
    round.reserved.push([branch, request]);
  } else round.isDeclined = true;
  return true;
}

/** Prepares, takes a timestamp above the clocks where it did, validates, and logs the decision. */
export function* commitPrepared(
  transaction: CoordinatedTransaction,
  writes: readonly KeyWrite[],
  reads: ReadSet | undefined,
  dropped: readonly Span[],
): Task<Committed> {
  const { branches, session } = transaction;
  const { clock } = session.services;
  clock.observe(yield* prepare(transaction, writes, dropped));
  const timestamp = clock.tick();
  if (reads) yield* validate(transaction, reads, timestamp);
  requireNamedLocks(session);
  return { kind: 'committed', timestamp, position: branches.commit(timestamp) };
}

function* validate(
  { header, router, session }: CoordinatedTransaction,
  reads: ReadSet,
  timestamp: Timestamp,
): Task<void> {
  for (let { spans } = reads; spans.length > 0;) {
    const request = { txn: header, reads: { spans, timestamp: reads.timestamp }, timestamp };
    const rest = yield* router.call(spans[0].start, 'validate', request);
    if (rest === 'conflict') throw new SerializationError();
    spans = rest;
    if (spans.length > 0) yield nextTurn(session.services.environment);
  }
}

export function requireNamedLocks({ services, owner }: CoordinatedSession): void {
  if (services.namedLocks.areIntact(owner)) return;
  throw new UnavailableError('this node cannot confirm that it is still part of the cluster');
}
