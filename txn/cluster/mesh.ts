/**
 * One incarnation's life as a member. It waits for its physical time to pass all that it issued
 * before, registers, is sampled by every member, and only then goes live. It ends when it leaves,
 * expires, is removed, or finds its clock or its network at fault.
 */
import type { Environment } from '../../engine/environment.ts';
import type { Timestamp } from '../api.ts';
import { HybridClock } from '../clock.ts';
import { Fiber, type Task } from '../task.ts';
import { sleep } from '../waits.ts';
import { Admission, type Applicant } from './admission.ts';
import { ClockBound } from './clock-bound.ts';
import { ClockSampler } from './clock-sampler.ts';
import { despiteOutage, type Consensus } from './consensus.ts';
import type { Links } from './links.ts';
import { Liveness } from './liveness.ts';
import { PhysicalClock, Stopwatch } from './local-time.ts';
import { RosterMembership } from './membership.ts';
import type { Membership, Mesh } from './mesh-api.ts';
import { IncarnationEndedError, MembershipError } from './mesh-errors.ts';
import { defaultMeshSettings, type MeshLog, type MeshSettings } from './mesh-settings.ts';
import type { NodeId, Sender } from './network.ts';
import { PeerNetwork, pingIntervalMs } from './peer-network.ts';
import { ended, isRunning, memberRecordsSpan, Roster } from './roster.ts';

export interface MeshOptions extends Applicant {
  readonly environment: Environment;
  readonly consensus: Consensus;
  readonly links: Links;
  /** The cluster that the data directory belongs to, if any. */
  readonly clusterId: string | undefined;
  /** At or above every timestamp in the data directory. */
  readonly issued: Timestamp;
  readonly settings?: Partial<MeshSettings>;
  readonly log: MeshLog;
  /** The node has stopped serving, as a rule with an `IncarnationEndedError`. Call `leave`. */
  readonly onFatal: (error: Error) => void;
}

/** Throws a `MembershipError` that says why, if the node cannot join within some seconds. */
export function* joinMesh(options: MeshOptions): Task<Mesh> {
  const incarnation = new Incarnation(options);
  try {
    yield* incarnation.join();
  } catch (error) {
    yield* incarnation.leave();
    throw error;
  }
  return incarnation;
}

const stopped = new Error('the incarnation has ended');

/** Room for the ticks of commits that are under way when an incarnation ends. */
const lateTicks = 1000;

class Incarnation implements Mesh {
  readonly membership: Membership;
  readonly network: PeerNetwork;
  readonly clock: HybridClock;
  readonly uncertainty: ClockSampler;
  readonly #options: MeshOptions;
  readonly #settings: MeshSettings;
  readonly #roster: Roster;
  readonly #liveness: Liveness;
  readonly #bound: ClockBound;
  readonly #admission: Admission;
  readonly #fibers = new Set<Fiber>();
  readonly #stopWatching: () => void;
  #self: Sender | undefined;
  #phase: 'applying' | 'admitted' | 'live' | 'ended' = 'applying';
  #endedBy: Error | undefined;
  #finalClock: Timestamp | undefined;
  #lonelyRounds = 0;

  constructor(options: MeshOptions) {
    const { environment, consensus } = options;
    const settings = { ...defaultMeshSettings, ...options.settings };
    const physical = new PhysicalClock(environment);
    const roster = new Roster(consensus, options.clusterId);
    // The clock stops with the incarnation, so that the peers can be told where it stood.
    const physicalTime = (): Timestamp => (this.#phase === 'ended' ? 0 : physical.now());
    this.clock = new HybridClock(environment, options.issued, physicalTime);
    const parts = {
      ...options,
      settings,
      physical,
      roster,
      clock: this.clock,
      stopwatch: new Stopwatch(environment),
      isServing: () => this.#phase === 'live' && this.#liveness.isHeld(),
      selfId: () => this.#self?.node,
    };
    const bound = new ClockBound(parts);
    const liveness = new Liveness(parts);
    const network = new PeerNetwork({ ...parts, bound });
    const sampler = new ClockSampler({ ...parts, bound, network });
    this.#admission = new Admission({ ...parts, bound, liveness, network, sampler });
    this.#options = options;
    this.#settings = settings;
    this.#roster = roster;
    this.#liveness = liveness;
    this.#bound = bound;
    this.network = network;
    this.uncertainty = sampler;
    this.membership = new RosterMembership(parts);
    roster.onChange(() => this.#followRoster());
    this.#stopWatching = consensus.watch(memberRecordsSpan, () =>
      this.#spawn(despiteOutage(roster.refresh())),
    );
  }

  *join(): Task<void> {
    this.#spawn(this.#beatForever());
    const self = yield* this.#admission.register(this.#options.issued);
    this.#self = self;
    this.network.open(self);
    this.#followRoster();
    this.#spawn(this.#pingForever(self.node));
    yield* this.#admission.waitUntilCounted(self);
    this.#enter('admitted');
    this.network.admit();
    yield* this.#admission.goLive(self);
    this.#enter('live');
    this.#options.log.info(`joined cluster ${this.#roster.clusterId} as node ${self.node}`);
  }

  *leave(): Task<void> {
    this.#end();
    const self = this.#self;
    if (!self) return;
    const resignation = this.#roster.update(self.node, (record) =>
      record.incarnation === self.incarnation && isRunning(record)
        ? ended(record, this.#finalClock ?? record.finalClock)
        : undefined,
    );
    try {
      // If it fails, the peers expire the incarnation instead.
      yield* despiteOutage(resignation);
    } catch (error) {
      if (!(error instanceof MembershipError)) throw error;
    }
  }

  #enter(phase: 'admitted' | 'live'): void {
    if (this.#endedBy) throw new MembershipError(this.#endedBy.message);
    this.#phase = phase;
  }

  *#beatForever(): Task<void> {
    for (;;) {
      yield sleep(this.#options.environment, this.#liveness.intervalMs);
      yield* this.#liveness.round(this.#self);
    }
  }

  *#pingForever(id: NodeId): Task<void> {
    for (;;) {
      yield sleep(this.#options.environment, pingIntervalMs);
      this.network.breakSilentLinks();
      this.uncertainty.pingAll();
      if (this.#phase !== 'live') continue;
      const fault = this.uncertainty.clockFault(id, true) ?? this.#networkFault(id);
      if (fault !== undefined) throw new IncarnationEndedError(fault);
    }
  }

  /** A node that reaches etcd and no peer would hold its leases for nobody. */
  #networkFault(id: NodeId): string | undefined {
    const others = this.#roster
      .records()
      .filter((record) => record.state === 'live' && record.id !== id)
      .map((record) => record.id);
    const lonely = others.length > 0 && others.every((other) => this.network.isSilent(other));
    this.#lonelyRounds = lonely ? this.#lonelyRounds + 1 : 0;
    if (this.#lonelyRounds * pingIntervalMs < this.#settings.livenessMs) return undefined;
    const beating = others.filter((other) => this.#liveness.isBeating(other));
    // Of two that have lost only each other, one stays.
    const outnumbered = beating.length > 1 || beating.some((other) => other < id);
    if (!outnumbered || !this.membership.isServing()) return undefined;
    return 'this node can reach etcd but no other node';
  }

  #followRoster(): void {
    if (!this.#self || this.#phase === 'ended') return;
    const { node, incarnation } = this.#self;
    this.#bound.followRoster();
    if (this.#roster.hasEnded(node, incarnation)) {
      this.#fail(new IncarnationEndedError("this node's liveness has expired"));
    } else if (this.#roster.record(node)?.barred) {
      this.#fail(new IncarnationEndedError('this node is being removed from the cluster'));
    } else {
      this.network.followRoster();
      this.uncertainty.pingAll();
    }
  }

  #fail(error: Error): void {
    const { environment, onFatal } = this.#options;
    // Before that, the join reports it.
    if (this.#phase === 'live') environment.defer(() => onFatal(error));
    this.#endedBy ??= error;
    this.#end();
  }

  #end(): void {
    if (this.#phase === 'ended') return;
    if (this.#phase !== 'applying') this.#finalClock = this.clock.now() + lateTicks;
    this.#phase = 'ended';
    this.#stopWatching();
    for (const fiber of this.#fibers) fiber.interrupt(stopped);
    this.network.shut();
  }

  #spawn(task: Task<void>): void {
    const fiber = new Fiber((resume) => this.#options.environment.defer(resume));
    this.#fibers.add(fiber);
    fiber.run(task, (error) => {
      this.#fibers.delete(fiber);
      if (error !== undefined && error !== stopped) this.#fail(error as Error);
    });
  }
}
