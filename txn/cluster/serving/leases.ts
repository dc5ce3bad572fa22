/** The two ways in which a range's lease changes hands. */
import type { Key } from '../../../engine/bytes.ts';
import { sameSite, type Site } from '../../requests.ts';
import type { Task } from '../../task.ts';
import { interruptible, sleep } from '../../waits.ts';
import { RangeChangeError, type ClusterRange } from '../cluster-api.ts';
import { hasEnded, type ClusterContext } from '../context.ts';
import type { NodeId } from '../network.ts';
import { fence } from '../replication/etcd-log.ts';
import { siteName } from './ids.ts';
import type { Handover, LeaseGate } from './lease-gate.ts';
import type { LockCarrier } from './lock-carrier.ts';

const timing = { pauseMs: 100, turnMs: 1000, drainMs: 250, refuseMs: 1000, drainCheckMs: 5 };

export class Leases {
  readonly #context: ClusterContext;
  readonly #gate: LeaseGate;
  readonly #carrier: LockCarrier;
  /** When this node first saw that each holder had ended. */
  readonly #endedAtMs = new Map<string, number>();

  constructor(context: ClusterContext, gate: LeaseGate, carrier: LockCarrier) {
    this.#carrier = carrier;
    this.#context = context;
    this.#gate = gate;
    context.mesh.membership.onChange(
      context.workers.repeat(timing.pauseMs, () => this.#failOver()),
    );
  }

  /** On the holder: lets the range's users finish, stops serving it and names the successor. */
  *handOver(key: Key, node: NodeId): Task<void> {
    const { ranges, mesh, follower } = this.#context;
    yield* follower.catchUp();
    const range = ranges.rangeOf(key);
    const member = mesh.membership.member(node);
    if (member?.state !== 'live') throw new RangeChangeError(`node ${node} is not live`);
    const successor = { holder: node, incarnation: member.incarnation };
    if (sameSite(range, successor)) return;
    if (member.draining) throw new RangeChangeError(`node ${node} is draining`);
    if (!range.replicas.includes(node)) throw new RangeChangeError(`node ${node} has no replica`);
    const handover = this.#gate.serves(range) ? this.#gate.beginHandover(range.span) : undefined;
    if (!handover) throw new RangeChangeError("the range's lease is already changing hands");
    if (!(yield* this.#drain(handover))) {
      this.#gate.endHandover(handover);
      throw new RangeChangeError('a large open transaction has written to the range');
    }
    // Any error from here on stops the node, and the span must stay sealed until then.
    handover.sealed = true;
    const move = (): Task<void> => this.#name(handover, successor);
    const carried = yield* this.#carrier.carry({ ...range, ...successor }, move);
    this.#gate.endHandover(handover);
    if (!carried) throw new RangeChangeError("the range's locks could not be taken along");
    if (sameSite(ranges.rangeOf(key), this.#context.self)) {
      throw new RangeChangeError('the range changed while its lease was being moved');
    }
  }

  /** Short transactions finish. The locks of the others can be carried, but not their intents. */
  *#drain({ span }: Handover): Task<boolean> {
    const { environment } = this.#context;
    const startedMs = environment.monotonicMs();
    while (this.#gate.usersOf(span).size > 0) {
      const waitedMs = environment.monotonicMs() - startedMs;
      if (waitedMs > timing.drainMs && this.#gate.holdsOnlyLocks(span)) break;
      if (waitedMs > timing.refuseMs) return false;
      yield sleep(environment, timing.drainCheckMs);
    }
    return true;
  }

  *#name({ span }: Handover, successor: Site): Task<void> {
    const { store, directory, follower, self, mesh } = this.#context;
    yield interruptible((wake) => store.log.whenDurable(store.log.last, wake));
    const moves = (range: ClusterRange): boolean =>
      sameSite(range, self) &&
      range.span.start >= span.start &&
      range.span.end <= span.end &&
      range.replicas.includes(successor.holder);
    // A node rewrites the directory once it is draining, so this sees that or is seen by it.
    const isLeaving = (): boolean => mesh.membership.member(successor.holder)?.draining === true;
    yield* directory.changeForCertain(
      (all) => (isLeaving() ? all : reassign(all, moves, successor)),
      () => mesh.membership.refresh(),
    );
    yield* follower.catchUp();
  }

  /** Takes the leases of ended holders. Replicas take turns, so that the ranges spread. */
  *#failOver(): Task<void> {
    const context = this.#context;
    const { ranges, mesh, consensus, directory, follower, self, log } = context;
    const due = ranges.list.filter((range) => hasEnded(context, range) && this.#isOurTurn(range));
    if (due.length === 0 || !mesh.membership.isServing()) return;
    for (const site of new Map(due.map((range) => [siteName(range), range])).values()) {
      yield* fence(consensus, site);
    }
    yield* mesh.uncertainty.waitOutDead();
    const moves = (range: ClusterRange): boolean =>
      range.replicas.includes(self.holder) &&
      due.some(
        ({ id, generation, ...site }) =>
          id === range.id && generation === range.generation && sameSite(site, range),
      );
    // This node's view may be behind, and the holder may have handed some over before it ended.
    let taken = 0;
    yield* directory.change((all) => {
      taken = all.filter(moves).length;
      return reassign(all, moves, self);
    });
    yield* follower.catchUp();
    if (taken > 0) log.info(`took over the lease on ${taken} of the ranges of ended nodes`);
  }

  #isOurTurn(range: ClusterRange): boolean {
    const { environment, mesh, self } = this.#context;
    const members = range.replicas.flatMap((node) => mesh.membership.member(node) ?? []);
    const live = members.filter(({ state }) => state === 'live');
    const place = live.findIndex(({ id }) => id === self.holder);
    if (place < 0) return false;
    const turn = live[place].draining ? live.length : (place + range.id) % live.length;
    const nowMs = environment.monotonicMs();
    const endedAtMs = this.#endedAtMs.get(siteName(range)) ?? nowMs;
    this.#endedAtMs.set(siteName(range), endedAtMs);
    return nowMs - endedAtMs >= turn * timing.turnMs;
  }
}

function reassign(
  ranges: readonly ClusterRange[],
  moves: (range: ClusterRange) => boolean,
  { holder, incarnation }: Site,
): ClusterRange[] | undefined {
  if (!ranges.some(moves)) return undefined;
  return ranges.map((range) => (moves(range) ? { ...range, holder, incarnation } : range));
}
