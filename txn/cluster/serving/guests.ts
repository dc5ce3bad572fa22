import type { Key } from '../../../engine/bytes.ts';
import { LockOwner } from '../../locks/lock-table.ts';
import type { Participant } from '../../range/context.ts';
import {
  Later,
  sameSite,
  type Request,
  type RequestKind,
  type TxnHeader,
  type TxnId,
  type ValueReply,
} from '../../requests.ts';
import { again } from '../../router.ts';
import type { Fiber, Task } from '../../task.ts';
import { interruptible, Signal } from '../../waits.ts';
import type { ClusterContext } from '../context.ts';
import type { Call } from '../network.ts';
import { isHolding, notServed, type LeaseGate, type Touches } from './lease-gate.ts';
import { answerFor, rangeNotice, rangeRequest, type Answer, type Envelope } from './messages.ts';

/** Another node's transaction, which holds or awaits locks here. */
export class Guest implements Participant {
  readonly owner: LockOwner;
  readonly txnId: TxnId;
  /** Its buffered deletions, as far as it has told of them. */
  readonly deletions = new Map<Key, number>();
  serving: Serving | undefined;

  constructor(sessionId: number, txnId: TxnId) {
    this.owner = new LockOwner(sessionId);
    this.txnId = txnId;
  }

  bufferedAt(key: Key): number | undefined {
    return this.deletions.get(key);
  }
}

/** One request under way. */
interface Serving {
  fiber: Fiber | undefined;
  isAbandoned: boolean;
}

const abandoned = new Error('the request was abandoned');

function abandon(serving: Serving | undefined): void {
  if (!serving || serving.isAbandoned) return;
  serving.isAbandoned = true;
  serving.fiber?.interrupt(abandoned);
}

/** Serves the range requests of other nodes. An answer waits until all that it shows is durable. */
export class Guests {
  readonly #context: ClusterContext;
  readonly #gate: LeaseGate;
  readonly #left = new Signal();

  constructor(context: ClusterContext, gate: LeaseGate) {
    const { network } = context.mesh;
    this.#context = context;
    this.#gate = gate;
    network.receive(rangeNotice, (envelope) => this.#takeNotice(envelope));
    network.serve(rangeRequest, (envelope, call) => {
      const serving: Serving = { fiber: undefined, isAbandoned: false };
      call.onAbandoned = () => abandon(serving);
      serving.fiber = context.workers.spawn(this.#answer(envelope, call, serving), (error) =>
        call.reply(error === abandoned ? { status: 'lost' } : answerFor(error)),
      );
    });
  }

  list(): Guest[] {
    return [...this.#context.participants.values()].filter((other) => other instanceof Guest);
  }

  /** Its record, if it has one, has been decided, and a joint commit of it has been applied. */
  dismiss(guest: Guest): void {
    const { participants, locks, reservations } = this.#context;
    if (participants.get(guest.owner.id) !== guest) return;
    abandon(guest.serving);
    reservations.drop(guest.txnId);
    participants.delete(guest.owner.id);
    locks.releaseTransaction(guest.owner);
    this.#left.notify();
  }

  #find(txn: TxnHeader | undefined): Guest | undefined {
    const found = txn && this.#context.participants.get(txn.sessionId);
    return found instanceof Guest && found.txnId === txn?.id ? found : undefined;
  }

  /** Undefined while the session's previous transaction is still here. */
  admit(txn: TxnHeader): Guest | undefined {
    const { participants } = this.#context;
    if (participants.has(txn.sessionId)) return this.#find(txn);
    const guest = new Guest(txn.sessionId, txn.id as TxnId);
    participants.set(txn.sessionId, guest);
    return guest;
  }

  #takeNotice({ range, kind, request }: Envelope): void {
    const { self, store } = this.#context;
    if (!sameSite(range, self) || store.log.hasFailed) return;
    const { txn, writes } = request as Request<'noteDeletions'>;
    if (kind === 'noteDeletions') {
      const deletions = this.admit(txn)?.deletions;
      for (const { key, write } of writes)
        if (!deletions?.has(key)) deletions?.set(key, write.sequence);
      return;
    }
    const guest = this.#find(txn);
    if (!guest) return;
    this.#gate.send(range, kind, request as Request<RequestKind>);
    this.dismiss(guest);
  }

  *#answer(envelope: Envelope, call: Call<Answer>, serving: Serving): Task<void> {
    const { log } = this.#context.store;
    const outcome = yield* this.#evaluate(envelope, call, serving);
    if (outcome === notServed) return call.reply({ status: 'not served' });
    const reply = this.#conclude(envelope, outcome);
    const position = (outcome as Partial<ValueReply> | undefined)?.position ?? log.last;
    if (position > log.durable) yield interruptible((wake) => log.whenDurable(position, wake));
    call.reply({ status: 'replied', reply });
  }

  *#evaluate(envelope: Envelope, { from }: Call<Answer>, serving: Serving): Task<unknown> {
    const { range, kind, request, mark } = envelope;
    const { self, mesh, follower } = this.#context;
    const { txn } = request as Touches;
    const holds = isHolding(kind, request);
    for (;;) {
      // The locks of a node that has ended may have been given to others.
      if (!sameSite(range, self) || mesh.membership.hasEnded(from.node, from.incarnation)) {
        return notServed;
      }
      const guest = txn && holds ? this.admit(txn) : this.#find(txn);
      if (guest && guest.serving !== serving) {
        abandon(guest.serving);
        guest.serving = serving;
        guest.owner.advanceTo(mark);
      }
      let outcome: unknown =
        !guest && holds
          ? new Later(this.#left.wait)
          : this.#gate.send(range, kind, request as Request<RequestKind>);
      if (outcome === notServed) follower.hurry();
      while (outcome instanceof Later) {
        yield outcome.wait;
        if (serving.isAbandoned) throw abandoned;
        outcome = outcome.resume ? outcome.resume() : again;
      }
      if (outcome === again) continue;
      if (guest) guest.serving = undefined;
      return outcome;
    }
  }

  /** Does what the request means for the guest, and returns the reply as it is to be sent. */
  #conclude({ kind, request }: Envelope, outcome: unknown): unknown {
    const guest = this.#find((request as Touches).txn);
    switch (kind) {
      case 'get':
      case 'lockLatest':
      case 'claim': {
        const { value, timestamp } = outcome as ValueReply;
        return { value, timestamp, position: 0 };
      }
      case 'commitWrites':
        if (guest && (outcome as { kind: string }).kind === 'committed') this.dismiss(guest);
        return { ...(outcome as object), position: 0 };
      case 'getAndLock':
      case 'getAll':
      case 'scan':
      case 'lockRow':
        return { ...(outcome as object), position: 0 };
      case 'reserve':
        return outcome && { clock: (outcome as { clock: number }).clock, position: 0 };
      case 'prepare': {
        const record = guest && this.#context.records.get(this.#gate.recordId(guest.txnId));
        if (record) record.isRemote = true;
        return outcome;
      }
      case 'undoIntents':
        if (guest) this.#undo(guest, (request as Request<'undoIntents'>).from);
        return outcome;
      case 'writeIntents':
        guest?.deletions.clear();
        return outcome;
      default:
        return outcome;
    }
  }

  #undo(guest: Guest, from: number): void {
    for (const [key, sequence] of guest.deletions)
      if (sequence >= from) guest.deletions.delete(key);
    this.#context.locks.releaseTo(guest.owner, from);
  }
}
