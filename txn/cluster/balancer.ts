/**
 * Keeps ranges replicated, of a handy size and spread over the nodes. Each node looks after the
 * ranges whose leases it holds, one change at a time, so no two nodes work on one range.
 */
import type { Key } from '../../engine/bytes.ts';
import type { Environment } from '../../engine/environment.ts';
import { Fiber, type Task, type Wait } from '../task.ts';
import { nextTurn, Signal, sleep } from '../waits.ts';
import { type Cluster, type ClusterRange, RangeChangeError } from './cluster-api.ts';
import { NetworkError, type NodeId } from './network.ts';
import type { Change, Placement } from './placement.ts';
import { mergeInto, placementOf } from './range-moves.ts';
import { RangeSizes } from './range-sizes.ts';

const defaultBalancerSettings = {
  rangeBytesMax: 64 * 2 ** 20,
  /** A smaller range is merged into the one before it. */
  rangeBytesMin: 4 * 2 ** 20,
  replicas: 3,
  /** How long a dead node has to come back before its replicas are replaced. */
  deadReplicaMs: 60_000,
  intervalMs: 1000,
  /** How long a split stands at least, so that one made by hand is not undone at once. */
  mergeDelayMs: 600_000,
  /** How long a lease that came from another node stays at least, for the same reason. */
  leaseSettleMs: 60_000,
};
export type BalancerSettings = typeof defaultBalancerSettings;

export interface BalancerOptions {
  readonly environment: Environment;
  readonly cluster: Cluster;
  readonly log: { info(fields: object, message: string): void };
  readonly settings?: Partial<BalancerSettings>;
}

/** What this node has seen happen at one range's start key. */
interface History {
  readonly splitAtMs: number;
  readonly holder: NodeId;
  readonly movedAtMs: number;
  /** After a change has failed, the other ranges get their turn. */
  restsUntilMs: number;
}

/** Dead replicas keep etcd's log from being trimmed. Above this fullness they go at once. */
const urgentLogPressure = 0.25;
const restIntervals = 3;
/** Dropping a table writes nothing to its ranges, so the stalest size is checked now and then. */
const remeasureIntervals = 60;
const handOverMs = 5000;
const handOverRetryMs = 50;

const stopped = new Error('the balancer is stopping');

export class Balancer {
  readonly #environment: Environment;
  readonly #cluster: Cluster;
  readonly #log: BalancerOptions['log'];
  readonly #settings: BalancerSettings;
  readonly #sizes: RangeSizes;
  readonly #fiber: Fiber;
  readonly #ended = new Signal();
  readonly #deadSinceMs = new Map<NodeId, number>();
  #histories = new Map<Key, History>();
  #remeasuredAtMs: number;
  #running = false;
  #stopping = false;

  constructor({ environment, cluster, log, settings }: BalancerOptions) {
    const rangeBytesMax = settings?.rangeBytesMax ?? defaultBalancerSettings.rangeBytesMax;
    this.#environment = environment;
    this.#cluster = cluster;
    this.#log = log;
    this.#settings = { ...defaultBalancerSettings, rangeBytesMin: rangeBytesMax / 16, ...settings };
    this.#sizes = new RangeSizes(cluster.ranges);
    this.#fiber = new Fiber((resume) => environment.defer(resume));
    this.#remeasuredAtMs = environment.monotonicMs();
  }

  start(): void {
    this.#running = true;
    this.#fiber.run(this.#run(), (error) => {
      this.#running = false;
      this.#ended.notify();
      if (error !== undefined && error !== stopped) throw error;
    });
  }

  *stop(): Task<void> {
    this.#stopping = true;
    this.#fiber.interrupt(stopped);
    while (this.#running) yield this.#ended.wait;
  }

  /** Before a shutdown: stops, and gives away the leases. Those that cannot go will fail over. */
  *handOver(): Task<void> {
    const { membership } = this.#cluster.mesh;
    const deadlineMs = this.#environment.monotonicMs() + handOverMs;
    yield* this.stop();
    try {
      yield* membership.drain(membership.self.id);
      yield* this.#cluster.ranges.turnAwayLeases();
      while (this.#environment.monotonicMs() < deadlineMs && (yield* this.#giveAwayLease()));
    } catch (error) {
      this.#log.info({ reason: (error as Error).message }, 'could not hand over all leases');
    }
  }

  /** False when none is left that has somewhere to go. */
  *#giveAwayLease(): Task<boolean> {
    const { ranges } = this.#cluster;
    yield* ranges.refresh();
    const placement = placementOf(this.#cluster);
    const movable = this.#held().filter((range) => placement.newHolder(range) !== undefined);
    if (movable.length === 0) return false;
    // At random, so that one busy range does not hold back the rest.
    const range = movable[Math.floor(this.#environment.random() * movable.length)];
    try {
      yield* ranges.moveLease(range.span.start, placement.newHolder(range) as NodeId);
    } catch (error) {
      if (!(error instanceof RangeChangeError)) throw error;
      yield sleep(this.#environment, handOverRetryMs);
    }
    return true;
  }

  *#run(): Task<void> {
    while (!this.#stopping) {
      const changed = this.#cluster.mesh.membership.isServing() && (yield* this.#step());
      yield changed ? nextTurn(this.#environment) : this.#rest();
    }
  }

  /** Lasts for an interval, or until a member changes. */
  #rest(): Wait {
    return (wake) => {
      const end = (): void => {
        cancelTimer();
        unsubscribe();
      };
      const resume = (): void => {
        end();
        wake();
      };
      const cancelTimer = this.#environment.setTimer(this.#settings.intervalMs, resume);
      const unsubscribe = this.#cluster.mesh.membership.onChange(resume);
      return end;
    };
  }

  /** Does the one most pressing thing. True if the next should follow without a rest. */
  *#step(): Task<boolean> {
    const nowMs = this.#environment.monotonicMs();
    const held = this.#held();
    this.#observe(nowMs);
    this.#sizes.update(held, nowMs - restIntervals * this.#settings.intervalMs);
    const ready = held.filter((range) => this.#historyOf(range).restsUntilMs <= nowMs);
    const placement = placementOf(this.#cluster);
    const planners = [
      (range: ClusterRange) => this.#repair(range, placement, nowMs),
      (range: ClusterRange) => this.#split(range),
      (range: ClusterRange) => this.#spreadLease(range, placement, nowMs),
      (range: ClusterRange) => this.#merge(range, placement, nowMs),
      (range: ClusterRange) => this.#apply(range, placement.spreadReplicas(range)),
    ];
    for (const plan of planners) {
      for (const range of ready) {
        const work = plan(range);
        if (work) return yield* this.#attempt(range, work);
      }
    }
    const doubtful = this.#dueForMeasuring(ready, nowMs);
    return doubtful !== undefined && (yield* this.#attempt(doubtful, this.#measure(doubtful)));
  }

  *#attempt(range: ClusterRange, work: Task<boolean>): Task<boolean> {
    try {
      return yield* work;
    } catch (error) {
      if (error === stopped) throw error;
      // A node that has just joined is listed a moment before it answers.
      const intervals = error instanceof NetworkError ? 0.5 : restIntervals;
      const restMs = intervals * this.#settings.intervalMs;
      this.#historyOf(range).restsUntilMs = this.#environment.monotonicMs() + restMs;
      const reason = (error as Error).message;
      this.#log.info({ range: range.id, reason }, 'could not rebalance a range for now');
      return true;
    }
  }

  #repair(range: ClusterRange, placement: Placement, nowMs: number): Task<boolean> | undefined {
    const { replicas, deadReplicaMs } = this.#settings;
    const urgent = this.#cluster.ranges.logPressure > urgentLogPressure;
    const isLost = (node: NodeId): boolean =>
      nowMs - (this.#deadSinceMs.get(node) ?? Infinity) >= (urgent ? 0 : deadReplicaMs);
    return this.#apply(range, placement.repair(range, replicas, isLost, urgent));
  }

  #split(range: ClusterRange): Task<boolean> | undefined {
    const { rangeBytesMax } = this.#settings;
    const size = this.#sizes.of(range, rangeBytesMax);
    if (!size || size.bytes <= rangeBytesMax || size.middle === undefined) return undefined;
    return this.#change(range, 'split a range', {}, this.#cluster.ranges.split(size.middle));
  }

  #spreadLease(
    range: ClusterRange,
    placement: Placement,
    nowMs: number,
  ): Task<boolean> | undefined {
    const settled = nowMs - this.#historyOf(range).movedAtMs >= this.#settings.leaseSettleMs;
    const stays = !settled && placement.isOpen(range.holder);
    return stays ? undefined : this.#apply(range, placement.spreadLeases(range));
  }

  /** The left range's size does not matter: if the two are too much, they split in the middle. */
  #merge(range: ClusterRange, placement: Placement, nowMs: number): Task<boolean> | undefined {
    const { rangeBytesMin, rangeBytesMax, mergeDelayMs } = this.#settings;
    const size = this.#sizes.of(range, rangeBytesMax);
    if (!size || size.provisional || size.bytes >= rangeBytesMin) return undefined;
    if (nowMs - this.#historyOf(range).splitAtMs < mergeDelayMs) return undefined;
    const left = this.#cluster.ranges.list().find(({ span }) => span.end === range.span.start);
    if (!left?.replicas.every((node) => placement.isOpen(node))) return undefined;
    return this.#mergeIfStillSmall(left, range);
  }

  *#mergeIfStillSmall(left: ClusterRange, range: ClusterRange): Task<boolean> {
    const size = yield* this.#sizes.measure(range, this.#environment.monotonicMs());
    if (size.provisional || size.bytes >= this.#settings.rangeBytesMin) return true;
    if (left.holder !== range.holder) {
      yield* this.#cluster.ranges.addReplica(range.span.start, left.holder);
      yield* this.#cluster.ranges.requireHistory(range.span.start, left.holder);
    }
    const merge = mergeInto(this.#cluster, left, range);
    return yield* this.#change(range, 'merged a range', { into: left.id }, merge);
  }

  #dueForMeasuring(ranges: readonly ClusterRange[], nowMs: number): ClusterRange | undefined {
    const { rangeBytesMax, intervalMs } = this.#settings;
    const measuredAtMs = (range: ClusterRange): number =>
      this.#sizes.of(range, rangeBytesMax)?.atMs ?? -Number.MAX_VALUE;
    const stalest = ranges.toSorted((a, b) => measuredAtMs(a) - measuredAtMs(b)).at(0);
    if (!stalest || !this.#sizes.of(stalest, rangeBytesMax)) return stalest;
    if (nowMs - this.#remeasuredAtMs < remeasureIntervals * intervalMs) return undefined;
    this.#remeasuredAtMs = nowMs;
    return stalest;
  }

  /** A rest follows unless the range is tiny or has to be split, which limits the rate of scanning. */
  *#measure(range: ClusterRange): Task<boolean> {
    const { bytes } = yield* this.#sizes.measure(range, this.#environment.monotonicMs());
    return bytes > this.#settings.rangeBytesMax || bytes < this.#settings.rangeBytesMin;
  }

  #apply(range: ClusterRange, change: Change | undefined): Task<boolean> | undefined {
    if (!change) return undefined;
    const { kind, node } = change;
    const { ranges } = this.#cluster;
    function* work(): Task<void> {
      // Balance can wait, and must not cost a long reader its snapshot.
      if (kind === 'moveLease') yield* ranges.requireHistory(range.span.start, node);
      yield* ranges[kind](range.span.start, node);
    }
    return this.#change(range, messages[kind], { node }, work());
  }

  *#change(range: ClusterRange, message: string, fields: object, work: Task<void>): Task<boolean> {
    yield* work;
    this.#log.info({ range: range.id, ...fields }, message);
    yield* this.#cluster.ranges.refresh();
    return true;
  }

  #held(): ClusterRange[] {
    const { id, incarnation } = this.#cluster.mesh.membership.self;
    return this.#cluster.ranges
      .list()
      .filter((range) => range.holder === id && range.incarnation === incarnation);
  }

  #historyOf(range: ClusterRange): History {
    return this.#histories.get(range.span.start) as History;
  }

  #observe(nowMs: number): void {
    for (const { id, state } of this.#cluster.mesh.membership.members()) {
      if (state === 'removed') this.#deadSinceMs.set(id, -Infinity);
      else if (state === 'live') this.#deadSinceMs.delete(id);
      else if (!this.#deadSinceMs.has(id)) this.#deadSinceMs.set(id, nowMs);
    }
    const known = this.#histories;
    this.#histories = new Map();
    let previous: History | undefined;
    for (const { span, holder } of this.#cluster.ranges.list()) {
      // A new range is compared with the one that it was split from, to notice a move since.
      const before = known.get(span.start) ?? previous;
      const moved = before !== undefined && before.holder !== holder;
      this.#histories.set(span.start, {
        splitAtMs: known.get(span.start)?.splitAtMs ?? nowMs,
        holder,
        movedAtMs: moved ? nowMs : (known.get(span.start)?.movedAtMs ?? -Infinity),
        restsUntilMs: known.get(span.start)?.restsUntilMs ?? -Infinity,
      });
      previous = before;
    }
  }
}

const messages: Readonly<Record<Change['kind'], string>> = {
  addReplica: 'added a replica',
  removeReplica: 'removed a replica',
  moveLease: 'moved a lease',
};
