import { spanContains, spansOverlap, type Key, type Span } from '../../../engine/bytes.ts';
import { ReadRestartError } from '../../errors.ts';
import { forDisplay } from '../../lock-waits.ts';
import type { TransactionRecord } from '../../range/records.ts';
import {
  Later,
  sameSite,
  siteRequests,
  type KeyWrite,
  type Outcome,
  type RangeDescriptor,
  type ReadSet,
  type Request,
  type RequestKind,
  type Transport,
  type TxnHeader,
} from '../../requests.ts';
import { nextTurn, Signal } from '../../waits.ts';
import type { ClusterContext } from '../context.ts';
import { siteName } from './ids.ts';
import { touches } from './reservations.ts';

/** This node cannot serve the request, and has done nothing. */
export const notServed = Symbol('not served');

/** The fields of any request that say what it touches. */
export interface Touches {
  readonly txn?: TxnHeader;
  readonly key?: Key;
  readonly keys?: readonly Key[];
  readonly lock?: boolean;
  readonly span?: Span;
  readonly values?: readonly (string | undefined)[];
  readonly writes?: readonly KeyWrite[];
  readonly reads?: ReadSet;
  readonly timestamp?: number;
}

/** These let go of things, which needs no lease. */
const ending: ReadonlySet<RequestKind> = new Set(['commitRecord', 'abortRecord', 'undoIntents']);

const holding: ReadonlySet<RequestKind> = new Set([
  'getAndLock',
  'lockRow',
  'lockRows',
  'lockLatest',
  'claim',
  'claimAll',
  'reserve',
  'writeIntents',
  'prepare',
  'load',
]);

/** Whether the request leaves something behind that ties the range to this node. */
export function isHolding(kind: RequestKind, request: Touches): boolean {
  return holding.has(kind) || request.lock === true;
}

/** A span whose lease is being handed on. Once `sealed`, nothing in it is served. */
export interface Handover {
  readonly span: Span;
  /** The sessions that were using the span. Others wait before they take a lock in it. */
  readonly admitted: ReadonlySet<number>;
  sealed: boolean;
}

/** Lets a request through to the range server only under a valid lease on all that it touches. */
export class LeaseGate {
  readonly #context: ClusterContext;
  readonly #server: Transport;
  readonly #name: string;
  readonly #handovers = new Set<Handover>();
  readonly #handoverEnded = new Signal();
  readonly #written = new Map<number, { generation: number; bytes: number }>();

  constructor(context: ClusterContext, server: Transport) {
    this.#context = context;
    this.#server = server;
    this.#name = siteName(context.self);
  }

  serves(range: RangeDescriptor): boolean {
    return this.#hasLease(range) && this.#context.mesh.membership.isServing();
  }

  send<Kind extends RequestKind>(
    range: RangeDescriptor,
    kind: Kind,
    request: Request<Kind>,
    serial = this.#context.reservations.serial,
  ): Outcome<Kind> | typeof notServed {
    const { environment, reservations } = this.#context;
    const touched = request as Touches;
    if (!ending.has(kind)) {
      const refusal = this.#refusal(range, kind, touched);
      if (refusal) return refusal;
      const reservation = reservations.inWayOf(kind, touched, serial);
      if (reservation) {
        return new Later(reservation.changed.wait, () => {
          const outcome = this.send(range, kind, request, serial);
          return outcome === notServed ? new Later(nextTurn(environment)) : outcome;
        });
      }
      if (touched.reads && reservations.intrudeOn(touched)) {
        return (kind === 'validate' ? 'conflict' : { kind: 'conflict' }) as Outcome<Kind>;
      }
    }
    const { txn, timestamp } = touched;
    if (txn?.id === undefined) return this.#server.send(range, kind, request);
    if (kind === 'reserve')
      return reservations.reserve(request as Request<'reserve'>) as Outcome<Kind>;
    if (kind === 'commitRecord') reservations.commit(txn.id, timestamp as number);
    else if (kind === 'abortRecord' || kind === 'prepare') reservations.drop(txn.id);
    const here = { sessionId: txn.sessionId, id: this.recordId(txn.id) };
    return this.#server.send(range, kind, { ...request, txn: here });
  }

  recordId(txnId: string): string {
    return this.#name + txnId;
  }

  bytesWritten({ id, generation }: RangeDescriptor): number {
    const written = this.#written.get(id);
    return written?.generation === generation ? written.bytes : 0;
  }

  /** Undefined if a part of the span is being handed on already. */
  beginHandover(span: Span): Handover | undefined {
    if ([...this.#handovers].some((other) => spansOverlap(other.span, span))) return undefined;
    const handover = { span, admitted: this.usersOf(span), sealed: false };
    this.#handovers.add(handover);
    return handover;
  }

  endHandover(handover: Handover): void {
    this.#handovers.delete(handover);
    this.#handoverEnded.notify();
  }

  /** The sessions that hold or await a row lock in the span, or have undecided writes there. */
  usersOf(span: Span): Set<number> {
    const locking = this.#context.locks
      .list()
      .filter((lock) => lock.space === 'row' && spanContains(span, forDisplay(lock).name));
    const reserving = this.#context.reservations.list().filter((other) => touches(other, span));
    return new Set(
      [...locking, ...reserving, ...this.#openRecordsIn(span)].map(({ sessionId }) => sessionId),
    );
  }

  /** Whether the span's users have nothing here but locks, which can be carried to another node. */
  holdsOnlyLocks(span: Span): boolean {
    const users = this.usersOf(span);
    const isReserving = this.#context.reservations
      .list()
      .some(({ sessionId }) => users.has(sessionId));
    return !isReserving && this.#openRecordsIn(span).length === 0;
  }

  #openRecordsIn(span: Span): TransactionRecord[] {
    return this.#context.records
      .list()
      .filter((record) => record.isAttached && record.isOpen && record.intentSpans.overlaps(span));
  }

  #hasLease(range: RangeDescriptor): boolean {
    if (!sameSite(range, this.#context.self)) return false;
    for (const { span, sealed } of this.#handovers) {
      if (sealed && spansOverlap(span, range.span)) return false;
    }
    return true;
  }

  #refusal(
    range: RangeDescriptor,
    kind: RequestKind,
    request: Touches,
  ): Later | typeof notServed | undefined {
    const { ranges, mesh } = this.#context;
    if (!mesh.membership.isServing()) return notServed;
    if (!siteRequests.has(kind)) {
      if (!ranges.isCurrent(range) || !this.#hasLease(range)) return notServed;
      this.#requireHistory(range, request.reads?.timestamp ?? request.timestamp);
      return request.key === undefined ? undefined : this.#wait(kind, request, [request.key]);
    }
    const keys = request.keys ?? request.writes?.map(({ key }) => key) ?? [];
    if (!keys.every((key) => this.#hasLease(ranges.rangeOf(key)))) return notServed;
    if (kind === 'getAll')
      for (const key of keys) this.#requireHistory(ranges.rangeOf(key), request.timestamp);
    for (const read of request.reads?.spans.flatMap((span) => ranges.overlapping(span)) ?? []) {
      if (!this.#hasLease(read)) return notServed;
      this.#requireHistory(read, request.reads?.timestamp);
    }
    const wait = this.#wait(kind, request, keys);
    if (!wait && (request.values || request.writes)) this.#countWrites(keys, request);
    return wait;
  }

  #requireHistory({ span }: RangeDescriptor, timestamp: number | undefined): void {
    if (timestamp === undefined || this.#context.replica.canReadAt(span, timestamp)) return;
    throw new ReadRestartError();
  }

  #wait(kind: RequestKind, request: Touches, keys: readonly Key[]): Later | undefined {
    if (this.#handovers.size === 0 || !isHolding(kind, request)) return undefined;
    const { txn } = request;
    for (const { span, admitted, sealed } of this.#handovers) {
      // Once sealed, the locks in the span must not become intents here.
      const mustWait =
        txn && admitted.has(txn.sessionId)
          ? sealed && (kind === 'writeIntents' || kind === 'prepare' || kind === 'reserve')
          : keys.some((key) => spanContains(span, key));
      if (mustWait) return new Later(this.#handoverEnded.wait);
    }
    return undefined;
  }

  #countWrites(keys: readonly Key[], { values, writes }: Touches): void {
    for (const [index, key] of keys.entries()) {
      const range = this.#context.ranges.rangeOf(key);
      const value = values?.[index] ?? writes?.[index].write.value ?? '';
      const bytes = this.bytesWritten(range) + key.length + value.length;
      this.#written.set(range.id, { generation: range.generation, bytes });
    }
  }
}
