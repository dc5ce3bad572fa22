/**
 * Ends what a lost message or a dead node has left open: guests whose transaction is over, and the
 * records of sites that have ended.
 *
 * A transaction is over when its gateway says so, or has been fenced. Either way its decision, if
 * there is one, is in a log by then. So after catching up, the outcome can be read and is never a
 * guess.
 */
import { RangeMovedError } from '../../errors.ts';
import type { KvNode } from '../../kv-node.ts';
import type { TransactionRecord } from '../../range/records.ts';
import { sameSite, type Site, type TxnId } from '../../requests.ts';
import type { Task } from '../../task.ts';
import { nextTurn } from '../../waits.ts';
import { doesChores, hasEnded, type ClusterContext } from '../context.ts';
import { callNode, NetworkError, type Method } from '../network.ts';
import { fence } from '../replication/etcd-log.ts';
import type { Decisions } from './decisions.ts';
import type { Guest, Guests } from './guests.ts';
import { gatewayOf, parseRecordId, siteName } from './ids.ts';
import type { LeaseGate } from './lease-gate.ts';

interface Inquiry {
  readonly sessionId: number;
  readonly txnId: TxnId;
}

/** Replies with those of the transactions that are over. */
const inquire: Method<readonly Inquiry[], TxnId[]> = { name: 'transactions.over' };

const timing = { pauseMs: 500, inquiryMs: 1000 };

export interface RecoveryParts {
  readonly node: Pick<KvNode, 'server' | 'janitor'>;
  readonly gate: LeaseGate;
  readonly guests: Guests;
  readonly decisions: Decisions;
}

export class Recovery {
  readonly #context: ClusterContext;
  readonly #parts: RecoveryParts;
  readonly #adopted = new WeakSet<TransactionRecord>();
  readonly #fenced = new Set<string>();
  /** Most guests are gone before the next round, and are never asked about. */
  #seen = new Set<Guest>();

  constructor(context: ClusterContext, parts: RecoveryParts) {
    this.#context = context;
    this.#parts = parts;
  }

  start(): void {
    const { mesh, participants, store, workers } = this.#context;
    mesh.network.serve(inquire, (inquiries, call) => {
      const over = inquiries.filter(
        ({ sessionId, txnId }) => participants.get(sessionId)?.txnId !== txnId,
      );
      store.log.whenDurable(store.log.last, (error) => {
        call.reply(error || store.log.hasFailed ? [] : over.map(({ txnId }) => txnId));
      });
    });
    mesh.membership.onChange(workers.repeat(timing.pauseMs, () => this.#round()));
    workers.repeat(timing.pauseMs, () => this.#turnAwayWaiters());
  }

  /**
   * Without etcd no outcome can be learned, so whoever waits for one might wait for ever. They send
   * their requests again, and fail in bounded time like any other that nobody serves.
   */
  *#turnAwayWaiters(): Task<void> {
    const { environment, mesh, records, reservations, locks } = this.#context;
    if (mesh.membership.isServing()) return;
    for (const record of records.list()) record.decided.notify();
    for (const { changed } of reservations.list()) changed.notify();
    locks.dismissRowWaiters(() => true, new RangeMovedError());
    yield nextTurn(environment);
  }

  *#round(): Task<void> {
    const context = this.#context;
    const { guests, decisions } = this.#parts;
    const present = guests.list();
    const lingering = present.filter(
      (guest) => this.#seen.has(guest) || hasEnded(context, gatewayOf(guest.txnId)),
    );
    this.#seen = new Set(present);
    const orphans = this.#orphans();
    const decided = decisions.ids().filter((id) => this.#looksAfter(gatewayOf(id)));
    for (const { id } of orphans) yield* this.#fence(parseRecordId(id).site);
    const over = yield* this.#findOver([
      ...lingering.map(({ owner, txnId }) => ({ sessionId: owner.id, txnId })),
      ...orphans.map(({ id, sessionId }) => ({ sessionId, txnId: parseRecordId(id).txnId })),
    ]);
    if (over.size + orphans.length + decided.length === 0) return;

    yield* context.follower.catchUp();
    for (const guest of lingering) if (over.has(guest.txnId)) this.#dismiss(guest);
    for (const record of orphans) this.#adopt(record, over);
    const prepared = context.records.list().filter(({ status }) => status === 'prepared');
    const awaited = new Set(prepared.map(({ id }) => parseRecordId(id).txnId));
    decisions.remove(decided.filter((id) => !awaited.has(id)));
  }

  #looksAfter(site: Site): boolean {
    const context = this.#context;
    return sameSite(site, context.self) || (hasEnded(context, site) && doesChores(context));
  }

  #orphans(): TransactionRecord[] {
    return this.#context.records.list().filter((record) => {
      if (record.isAttached || this.#adopted.has(record)) return false;
      return this.#looksAfter(parseRecordId(record.id).site);
    });
  }

  *#fence(site: Site): Task<void> {
    if (this.#fenced.has(siteName(site))) return;
    yield* fence(this.#context.consensus, site);
    this.#fenced.add(siteName(site));
  }

  *#findOver(inquiries: readonly Inquiry[]): Task<Set<TxnId>> {
    const byGateway = new Map<string, Inquiry[]>();
    for (const inquiry of inquiries) {
      const name = siteName(gatewayOf(inquiry.txnId));
      byGateway
        .set(name, byGateway.get(name) ?? [])
        .get(name)
        ?.push(inquiry);
    }
    const over = new Set<TxnId>();
    for (const its of byGateway.values()) {
      for (const id of yield* this.#askGateway(gatewayOf(its[0].txnId), its)) over.add(id);
    }
    return over;
  }

  *#askGateway(gateway: Site, inquiries: readonly Inquiry[]): Task<TxnId[]> {
    if (hasEnded(this.#context, gateway)) {
      yield* this.#fence(gateway);
      return inquiries.map(({ txnId }) => txnId);
    }
    try {
      const { network } = this.#context.mesh;
      return yield* callNode(network, gateway.holder, inquire, inquiries, timing.inquiryMs);
    } catch (error) {
      if (error instanceof NetworkError) return [];
      throw error;
    }
  }

  #dismiss(guest: Guest): void {
    const { gate, guests } = this.#parts;
    const record = this.#context.records.get(gate.recordId(guest.txnId));
    if (record?.isOpen) this.#decide(record);
    guests.dismiss(guest);
  }

  /** A record that its site never prepared cannot be part of a commit. */
  #adopt(record: TransactionRecord, over: ReadonlySet<TxnId>): void {
    if (this.#context.records.get(record.id) !== record) return;
    if (record.status === 'prepared' && !over.has(parseRecordId(record.id).txnId)) return;
    this.#adopted.add(record);
    if (record.isOpen) this.#decide(record);
    else this.#parts.node.janitor.add(record);
  }

  #decide(record: TransactionRecord): void {
    const { node, decisions } = this.#parts;
    const timestamp = decisions.get(parseRecordId(record.id).txnId);
    node.server.decide(record, record.status === 'prepared' ? timestamp : undefined);
  }
}
