/**
 * The writes of joint commits, from when this site has agreed to them until it learns the outcome.
 * They are to requests what prepared intents are, but live in memory alone: the commit can be logged
 * only until this site is fenced, and the lease does not move while one of them is here.
 */
import { spanContains, type Key, type Span } from '../../../engine/bytes.ts';
import { partitionPoint } from '../../../engine/search.ts';
import type { Timestamp } from '../../api.ts';
import { latestTimestamp } from '../../clock.ts';
import { RowLockMode } from '../../lock-modes.ts';
import { backPressure, type RangeContext } from '../../range/context.ts';
import type { FinalWrites, Outcome, Request, RequestKind, TxnId } from '../../requests.ts';
import type { Task } from '../../task.ts';
import { Signal } from '../../waits.ts';
import { versionsOf } from '../../write.ts';
import type { Touches } from './lease-gate.ts';

export interface Reservation {
  readonly id: TxnId;
  readonly sessionId: number;
  /** Counts the reservations made here. */
  readonly serial: number;
  /** The commit's timestamp is above this. */
  readonly clock: Timestamp;
  /** One for each request. There are several if a lease came here during the commit. */
  readonly parts: FinalWrites[];
  /** Ascending. */
  keys: readonly Key[];
  readonly changed: Signal;
}

export class Reservations {
  readonly #context: RangeContext;
  readonly #isServing: () => boolean;
  readonly #byId = new Map<TxnId, Reservation>();
  readonly #byKey = new Map<Key, Reservation>();
  #serial = 0;

  constructor(context: RangeContext, isServing: () => boolean) {
    this.#context = context;
    this.#isServing = isServing;
  }

  get serial(): number {
    return this.#serial;
  }

  list(): Reservation[] {
    return [...this.#byId.values()];
  }

  /** Asking twice is asking once. */
  reserve(request: Request<'reserve'>): Outcome<'reserve'> {
    const context = this.#context;
    const blocked = backPressure(context, 'commit');
    if (blocked) return blocked;
    // Intents have to be settled in this node's own log, in one step with the write.
    if (request.keys.some((key) => context.intents.at(key).length > 0)) return undefined;
    const id = request.txn.id as TxnId;
    const clock = context.clock.now();
    const reservation = this.#byId.get(id) ?? {
      id,
      sessionId: request.txn.sessionId,
      serial: ++this.#serial,
      clock,
      parts: [],
      keys: [],
      changed: new Signal(),
    };
    this.#byId.set(id, reservation);
    const added = request.keys.filter((key) => !this.#byKey.has(key));
    if (added.length > 0) reservation.parts.push(request);
    for (const key of added) this.#byKey.set(key, reservation);
    reservation.keys = added.concat(reservation.keys).toSorted();
    return { clock, position: context.store.log.last };
  }

  /** The commit is in its gateway's log. The second of the notice and the follower finds nothing. */
  commit(id: TxnId, timestamp: Timestamp): void {
    const reservation = this.#byId.get(id);
    if (!reservation) return;
    const { clock, store } = this.#context;
    const versions = reservation.parts.flatMap((part) => versionsOf(part, timestamp));
    clock.observe(timestamp);
    store.apply(reservation.parts.length > 1 ? onePerKey(versions) : versions);
    this.drop(id);
  }

  drop(id: TxnId): void {
    const reservation = this.#byId.get(id);
    if (!reservation) return;
    this.#byId.delete(id);
    for (const key of reservation.keys) this.#byKey.delete(key);
    reservation.changed.notify();
  }

  /**
   * A reservation whose outcome the request has to wait for. A read without a snapshot waits only
   * for those up to `serial`, which it found when it came, or a busy table would hold it for ever.
   */
  inWayOf(kind: RequestKind, request: Touches, serial: number): Reservation | undefined {
    if (this.#byKey.size === 0) return undefined;
    const { txn, key, keys, writes, span, timestamp = latestTimestamp } = request;
    const mayShow = (reservation: Reservation): boolean =>
      timestamp === latestTimestamp ? reservation.serial <= serial : reservation.clock < timestamp;
    if (kind === 'scan' || kind === 'erase') {
      return this.list().find((other) => mayShow(other) && touches(other, span as Span));
    }
    if (kind === 'get' || kind === 'getAndLock' || kind === 'getAll') {
      return (keys ?? [key as Key])
        .map((wanted) => this.#byKey.get(wanted))
        .find((found) => found && mayShow(found));
    }
    if (kind === 'lockRow' && wouldQueue(request as Request<'lockRow'>)) return undefined;
    for (const wanted of keys ?? writes?.map((write) => write.key) ?? [key]) {
      const found = wanted === undefined ? undefined : this.#byKey.get(wanted);
      if (found && found.id !== txn?.id) return found;
    }
    return undefined;
  }

  /** Whether another transaction may yet change what was read, below the commit's `timestamp`. */
  intrudeOn({ txn, reads, timestamp = Infinity }: Touches): boolean {
    return this.list().some(
      (other) =>
        other.id !== txn?.id &&
        other.clock < timestamp &&
        reads?.spans.some((span) => touches(other, span)),
    );
  }

  /** Waits for those that are in the span now. False if this node stops serving first. */
  *outlast(span: Span): Task<boolean> {
    for (const reservation of this.list().filter((other) => touches(other, span))) {
      while (this.#byId.get(reservation.id) === reservation) {
        if (!this.#isServing()) return false;
        yield reservation.changed.wait;
      }
    }
    return true;
  }
}

export function touches({ keys }: Reservation, span: Span): boolean {
  const next = partitionPoint(keys, (key) => key >= span.start);
  return next < keys.length && spanContains(span, keys[next]);
}

/** The writer still has its lock, and the request then keeps its place in the queue behind that. */
function wouldQueue({ step, mode, wait }: Request<'lockRow'>): boolean {
  return step < 0 && mode !== RowLockMode.keyShare && wait;
}

function onePerKey<Item extends { key: Key }>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [item.key, item])).values()];
}
