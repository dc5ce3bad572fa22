/**
 * Table, advisory and catalog locks that hold across the cluster.
 *
 * The three weak modes, which every read and write takes, do not conflict with each other. So they
 * are taken in the session's own node alone and cost no message. Any other mode is *strong*, and is
 * taken in the table of every member, one after another. Two conflicting requests thus always meet
 * in some table, where they queue fairly and the deadlock detector sees them.
 *
 * A strong request is announced to all members when it sets out. Where it has not arrived yet, a weak
 * one that conflicts with it goes the same way round, and so queues behind it as on one node.
 *
 * No node is special, so no lock is lost unless its session's node dies. A node that starts grants
 * nothing until each of the others has listed the strong locks that its sessions hold.
 *
 * On its way round, a request holds in some tables what it has not been granted yet. If that closes
 * a cycle, it gives those back and starts again where it was stuck, and nobody is aborted.
 */
import type { Environment } from '../../../engine/environment.ts';
import type { LockTarget } from '../../api.ts';
import { DeadlockError, LockTimeoutError, UnavailableError } from '../../errors.ts';
import { conflictMasks, LockMode } from '../../lock-modes.ts';
import { forDisplay, lockWait } from '../../lock-waits.ts';
import type { LockOwner, LockTable } from '../../locks/lock-table.ts';
import type { NamedLockRequest, NamedLocks } from '../../named-locks.ts';
import type { Task, Wait } from '../../task.ts';
import { sleep } from '../../waits.ts';
import type { Member, Mesh } from '../mesh-api.ts';
import { NetworkError, type NodeId } from '../network.ts';
import { ClaimBook, flushTimeoutMs } from './claim-book.ts';
import { LockMirror } from './lock-mirror.ts';
import {
  announceMethod,
  claimMethod,
  flushMethod,
  isWeak,
  type Claim,
  type ClaimReply,
} from './methods.ts';
import { presentMembers, presentPeers } from './peers.ts';

const retryMs = 25;
/** A silent node is declared dead well within this, unless etcd is away too. */
const patienceMs = 10_000;

/** One request on its way through the members' tables. */
interface Round {
  readonly owner: LockOwner;
  readonly request: NamedLockRequest;
  /** On the monotonic clock. */
  readonly deadlineMs: number;
  /** The incarnations that have granted it. */
  readonly granted: Map<NodeId, number>;
  /** Where it is now. */
  node: NodeId;
}

export class ReplicatedLocks implements NamedLocks {
  readonly #environment: Environment;
  readonly #mesh: Pick<Mesh, 'membership' | 'network'>;
  readonly #table: LockTable;
  readonly #mirror: LockMirror;
  readonly #book: ClaimBook;

  constructor(
    environment: Environment,
    mesh: Pick<Mesh, 'membership' | 'network'>,
    table: LockTable,
  ) {
    this.#environment = environment;
    this.#mesh = mesh;
    this.#table = table;
    this.#mirror = new LockMirror(mesh, table);
    this.#book = new ClaimBook(mesh);
  }

  /** Whatever was cached under a table or object lock is still current if this has not changed. */
  get foreignReleases(): number {
    return this.#mirror.releaseCount;
  }

  repair(): void {
    this.#mirror.repair();
    this.#book.repair();
  }

  tryAcquire(owner: LockOwner, target: LockTarget, mode: LockMode): boolean {
    if (!isWeak(mode)) return this.#book.holdsForTransaction(owner, target, mode);
    if (!this.#mirror.ready || this.#wouldOvertake(owner, target, mode, true)) return false;
    return this.#table.tryAcquire(owner, target.space, target.name, mode);
  }

  *acquire(owner: LockOwner, request: NamedLockRequest): Task<boolean> {
    const { target, mode, scope, wait, timeoutMs } = request;
    const mayTry = scope === 'transaction' && (wait || !isWeak(mode));
    if (mayTry && this.tryAcquire(owner, target, mode)) return true;
    const deadlineMs = timeoutMs > 0 ? this.#environment.monotonicMs() + timeoutMs : Infinity;
    const round: Round = { owner, request, deadlineMs, granted: new Map(), node: 0 };
    yield* this.#awaitMirror();
    if (isWeak(mode) && (scope === 'session' || !this.#wouldOvertake(owner, target, mode, wait))) {
      return yield* this.#takeAt(this.#mesh.membership.self, round, undefined);
    }
    for (;;) {
      try {
        return yield* this.#goRound(round);
      } catch (error) {
        const closing = error instanceof DeadlockError ? error.cycle.at(-1) : undefined;
        const onTarget = closing?.space === target.space && closing.name === target.name;
        if (!onTarget || round.granted.size === 0) throw error;
        round.granted.clear();
      }
    }
  }

  /** Others free this node's locks only once it has stopped serving by its own clock. */
  areIntact(): boolean {
    return this.#mesh.membership.isServing();
  }

  releaseTo(owner: LockOwner, mark: number): void {
    this.#table.releaseTo(owner, mark);
    this.#book.releaseTo(owner, mark);
  }

  releaseTransaction(owner: LockOwner): void {
    this.releaseTo(owner, 0);
  }

  releaseSessionGrant(owner: LockOwner, target: LockTarget, mode: LockMode): boolean {
    this.#book.releaseSessionGrant(owner, target, mode);
    return this.#table.releaseSessionGrant(owner, target.space, target.name, mode);
  }

  releaseSessionGrants(owner: LockOwner, space?: LockTarget['space']): void {
    this.#table.releaseSessionGrants(owner, space);
    this.#book.releaseSessionGrants(owner, space);
  }

  /** The owner of another mode may be what the claim waits for, and goes ahead if it would `wait`. */
  #wouldOvertake(
    owner: LockOwner,
    { space, name }: LockTarget,
    mode: LockMode,
    wait: boolean,
  ): boolean {
    const { approaching } = this.#mirror;
    if (approaching.size === 0) return false;
    const isTarget = (other: { space: string; name: string }): boolean =>
      other.space === space && other.name === name;
    const conflicts = (claim: Claim): boolean =>
      isTarget(claim.target) && (conflictMasks[mode] & (1 << claim.mode)) !== 0;
    if (![...approaching].some(conflicts)) return false;
    const held = [...owner.grants, ...owner.sessionPins.all()].filter(({ lock }) => isTarget(lock));
    return !held.some((grant) => wait || grant.mode === mode);
  }

  #announce(claim: Claim): void {
    const { membership, network } = this.#mesh;
    const holdsOffWriters = conflictMasks[LockMode.rowExclusive] & (1 << claim.mode);
    if (claim.target.space === 'advisory' || !holdsOffWriters) return;
    this.#mirror.approaching.add(claim);
    for (const { id } of presentPeers(membership)) network.send(id, announceMethod, claim);
  }

  *#awaitMirror(): Task<void> {
    const giveUpMs = this.#environment.monotonicMs() + patienceMs;
    while (!this.#mirror.ready) {
      if (this.#environment.monotonicMs() > giveUpMs) {
        throw new UnavailableError('this node has not yet learned which locks the others hold');
      }
      yield sleep(this.#environment, retryMs);
    }
  }

  /** Goes by ascending id, so that rivals queue at the first node. Keeps all or nothing. */
  *#goRound(round: Round): Task<boolean> {
    const { owner, granted } = round;
    const { target, mode, scope } = round.request;
    const { membership } = this.#mesh;
    const claim = this.#book.open(owner, target, mode);
    const mark = owner.mark();
    let complete = false;
    if (round.request.wait) this.#announce(claim);
    try {
      for (;;) {
        const left = presentMembers(membership).filter(
          ({ id, incarnation }) => granted.get(id) !== incarnation,
        );
        if (left.length === 0) break;
        const member = left.find(({ id }) => id === round.node) ?? left[0];
        round.node = member.id;
        if (member.id === membership.self.id) this.#mirror.approaching.delete(claim);
        if (!(yield* this.#takeAt(member, round, claim))) return false;
        granted.set(member.id, member.incarnation);
      }
      if (!granted.has(membership.self.id))
        throw new UnavailableError('this node has left the cluster');
      this.#book.complete(owner, claim, scope);
      return (complete = true);
    } finally {
      this.#mirror.approaching.delete(claim);
      if (!complete) {
        this.#book.withdraw(claim);
        if (scope === 'transaction') this.#table.releaseTo(owner, mark);
        else if (granted.has(membership.self.id)) {
          this.#table.releaseSessionGrant(owner, target.space, target.name, mode);
        }
      }
    }
  }

  /** Before it reports a lock as busy, it lets the releases that are on their way arrive. */
  *#takeAt(member: Member, round: Round, claim: Claim | undefined): Task<boolean> {
    const { membership, network } = this.#mesh;
    const take = (): Task<boolean> =>
      claim && member.id !== membership.self.id
        ? this.#takeThere(member, round, claim)
        : this.#takeHere(round);
    if (yield* take()) return true;
    for (const { id } of presentPeers(membership)) {
      if (id === member.id) continue;
      yield (wake) => network.request(id, flushMethod, member.id, flushTimeoutMs, () => wake());
    }
    return yield* take();
  }

  *#takeHere(round: Round): Task<boolean> {
    const { owner, request, granted } = round;
    const { target, mode, scope, wait } = request;
    if (!wait && this.#table.wouldPass(owner, target.space, target.name, mode)) return false;
    if (this.#table.tryAcquire(owner, target.space, target.name, mode, scope)) return true;
    if (!wait) return false;
    const yielding = granted.size > 0;
    yield this.#timed(
      round,
      this.#table.acquire(owner, target.space, target.name, mode, scope, yielding),
    );
    return true;
  }

  /** Also true once that incarnation has ended, since nobody can hold anything through it. */
  *#takeThere({ id, incarnation }: Member, round: Round, claim: Claim): Task<boolean> {
    const { membership, network } = this.#mesh;
    const { wait } = round.request;
    const request = { claim, wait, yielding: round.granted.size > 0 };
    for (let failingMs = 0; !membership.hasEnded(id, incarnation);) {
      const sentMs = this.#environment.monotonicMs();
      let reply: ClaimReply | undefined;
      yield this.#timed(round, (wake) =>
        network.request(id, claimMethod, request, Infinity, (answer) => {
          if (!(answer instanceof NetworkError)) reply = answer;
          wake();
        }),
      );
      if (reply?.kind === 'deadlock') throw new DeadlockError(reply.cycle.map(forDisplay));
      if (reply && reply.kind !== 'not ready') return reply.kind === 'granted';
      // A request that stood in a queue for long does not count against the node.
      const tookMs = this.#environment.monotonicMs() - sentMs;
      failingMs = tookMs > patienceMs ? 0 : failingMs + tookMs + retryMs;
      if (failingMs > patienceMs)
        throw new UnavailableError(`could not reach node ${id} for a lock`);
      yield sleep(this.#environment, retryMs);
    }
    return true;
  }

  #timed({ deadlineMs, request }: Round, wait: Wait): Wait {
    if (deadlineMs === Infinity || !request.wait) return lockWait(this.#environment, wait, 0);
    const leftMs = deadlineMs - this.#environment.monotonicMs();
    if (leftMs <= 0) throw new LockTimeoutError();
    return lockWait(this.#environment, wait, leftMs);
  }
}
