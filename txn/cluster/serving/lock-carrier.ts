/**
 * Takes the row locks of open transactions along when a lease is handed on.
 *
 * The old holder gives each transaction's locks to its gateway, and the gateway enters them at the
 * successor. That orders them with the gateway's own requests, so no rollback can overtake them. If
 * the move then fails, the successor merely keeps locks that nobody asks it for.
 */
import { spanContains, type Key, type Span } from '../../../engine/bytes.ts';
import type { Branches } from '../../coordinator/branches.ts';
import { RangeMovedError } from '../../errors.ts';
import { forDisplay } from '../../lock-waits.ts';
import type { RowGrant } from '../../locks/lock-table.ts';
import type { Participant } from '../../range/context.ts';
import { sameSite, type RangeDescriptor, type Site, type TxnId } from '../../requests.ts';
import type { Task } from '../../task.ts';
import { nextTurn, together } from '../../waits.ts';
import type { ClusterContext } from '../context.ts';
import { callNode, NetworkError, type Method } from '../network.ts';
import type { Guests } from './guests.ts';
import { gatewayOf } from './ids.ts';

interface Txn {
  readonly sessionId: number;
  readonly id: TxnId;
}

interface Luggage {
  readonly txn: Txn;
  /** The range as it will be. */
  readonly to: RangeDescriptor;
  readonly grants: readonly RowGrant[];
}

const entrust: Method<Luggage, boolean> = { name: 'locks.entrust' };
const deliver: Method<Luggage, boolean> = { name: 'locks.deliver' };
const catchUp: Method<undefined, undefined> = { name: 'locks.catchUp' };
/** With `vacatedAt`, the sender has nothing left of what the transaction did up to that number. */
const finished: Method<{ txn: Txn; from: Site; vacatedAt: number | undefined }> = {
  name: 'locks.carried',
};

const timeoutMs = 2000;

export class LockCarrier {
  readonly #context: ClusterContext;
  readonly #guests: Guests;

  constructor(context: ClusterContext, guests: Guests) {
    const { mesh, workers, follower } = context;
    this.#context = context;
    this.#guests = guests;
    mesh.network.serve(entrust, (luggage, call) => this.#forward(luggage, (ok) => call.reply(ok)));
    mesh.network.serve(deliver, (luggage, call) => call.reply(this.#enter(luggage)));
    mesh.network.receive(finished, ({ txn, from, vacatedAt }) => {
      this.#branchesOf(txn)?.endCarry(from, vacatedAt);
    });
    mesh.network.serve(catchUp, (_, call) => {
      function* catchUpAndReply(): Task<void> {
        yield* follower.catchUp();
        call.reply(undefined);
      }
      workers.spawn(catchUpAndReply());
    });
  }

  /**
   * The range is sealed and has no undecided intents. Calls `move` if every lock has arrived, and
   * returns whether it did. Those who were waiting for a lock queue again at the range's holder.
   */
  *carry(to: RangeDescriptor, move: () => Task<void>): Task<boolean> {
    const { environment, mesh } = this.#context;
    yield* this.#dismissWaiters(to.span);
    const all = this.#pack(to);
    let arrived = true;
    function* send(luggage: Luggage): Task<void> {
      const gateway = gatewayOf(luggage.txn.id).holder;
      try {
        const ok = yield* callNode(mesh.network, gateway, entrust, luggage, timeoutMs);
        arrived &&= ok;
      } catch (error) {
        if (!(error instanceof NetworkError)) throw error;
        arrived = false;
      }
    }
    yield* together(environment, all.map(send));
    if (arrived) yield* move();
    // Commits go on only once the successor knows that it must log these locks when it prepares.
    if (all.length > 0 && (!arrived || (yield* this.#hasCaughtUp(to)))) {
      for (const { txn } of all) this.#reportFinished(txn);
    }
    return arrived;
  }

  /** A waiter that has just been granted its lock resumes within two turns, and may wait again. */
  *#dismissWaiters(span: Span): Task<void> {
    const { environment, locks } = this.#context;
    const inSpan = (name: Key): boolean =>
      spanContains(span, forDisplay({ space: 'row', name }).name);
    for (let quietTurns = 0; quietTurns < 3; quietTurns++) {
      if (locks.dismissRowWaiters(inSpan, new RangeMovedError()) > 0) quietTurns = 0;
      yield nextTurn(environment);
    }
  }

  #pack(to: RangeDescriptor): Luggage[] {
    const { participants, locks } = this.#context;
    return [...participants.values()].flatMap((participant) => {
      const { owner } = participant;
      const grants = locks.rowGrants(owner).filter(({ key }) => spanContains(to.span, key));
      const id = grants.length > 0 && (participant.branches?.name() ?? participant.txnId);
      return id ? [{ txn: { sessionId: owner.id, id }, to, grants }] : [];
    });
  }

  *#hasCaughtUp({ holder }: Site): Task<boolean> {
    try {
      yield* callNode(this.#context.mesh.network, holder, catchUp, undefined, timeoutMs);
      return true;
    } catch (error) {
      if (error instanceof NetworkError) return false;
      throw error;
    }
  }

  #reportFinished(txn: Txn): void {
    const { mesh, locks, self, hasLease } = this.#context;
    const owner = this.#participantOf(txn)?.owner;
    const isVacated = owner && !locks.rowGrants(owner).some(({ key }) => hasLease(key));
    const vacatedAt = isVacated ? owner.currentMark : undefined;
    mesh.network.send(gatewayOf(txn.id).holder, finished, { txn, from: self, vacatedAt });
  }

  #participantOf({ sessionId, id }: Txn): Participant | undefined {
    const participant = this.#context.participants.get(sessionId);
    return participant?.txnId === id ? participant : undefined;
  }

  #branchesOf(txn: Txn): Branches | undefined {
    return this.#participantOf(txn)?.branches;
  }

  /** On the gateway. A transaction that has ended needs its locks no more. */
  #forward(luggage: Luggage, done: (ok: boolean) => void): void {
    const { mesh, self } = this.#context;
    const branches = this.#branchesOf(luggage.txn);
    if (!branches) return done(true);
    const delivered = branches.beginCarry(luggage.to);
    if (!delivered) return done(false);
    const finish = (answer: boolean | NetworkError): void => {
      delivered(answer === true);
      done(answer === true);
    };
    if (sameSite(luggage.to, self)) finish(this.#enter(luggage));
    else mesh.network.request(luggage.to.holder, deliver, luggage, timeoutMs, finish);
  }

  /** On the successor. */
  #enter({ txn, to, grants }: Luggage): boolean {
    if (!sameSite(to, this.#context.self)) return false;
    const participant = this.#participantOf(txn) ?? this.#guests.admit(txn);
    if (participant) this.#context.locks.adoptRowGrants(participant.owner, grants);
    return participant !== undefined;
  }
}
