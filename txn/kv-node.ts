/** Assembles the store, the ranges and the coordinator of one node from injected parts. */
import { allKeys, type Bytes } from '../engine/bytes.ts';
import type { Environment } from '../engine/environment.ts';
import { StorageError } from '../engine/errors.ts';
import { Store, type StoreOptions } from '../engine/store.ts';
import type { Coordinator } from './api.ts';
import { defaultBudgets, type Budgets } from './budgets.ts';
import { HybridClock } from './clock.ts';
import { belongsToCluster } from './cluster-identity.ts';
import { NodeCoordinator } from './coordinator/coordinator.ts';
import type { Peers } from './coordinator/services.ts';
import { Janitor } from './janitor.ts';
import { LockTable } from './locks/lock-table.ts';
import { LocalNamedLocks, type NamedLocks } from './named-locks.ts';
import { firstRange, RangeDirectory } from './range-directory.ts';
import type { RangeContext } from './range/context.ts';
import { IntentStore } from './range/intent-store.ts';
import { Latches } from './range/latches.ts';
import { RangeServer } from './range/range-server.ts';
import { Records } from './range/records.ts';
import { sameSite, type Transport } from './requests.ts';
import { VersionWaits } from './range/version-waits.ts';
import { Resolver } from './resolver.ts';
import { Router } from './router.ts';
import type { Task } from './task.ts';
import { startRun, UniqueKeys } from './unique-keys.ts';

/** Makes the transport out of this node's own server. */
export type Connect = (server: RangeServer, context: RangeContext) => Transport;

export interface KvNodeOptions extends Omit<StoreOptions, 'budgets'> {
  readonly budgets?: Partial<Budgets>;
  readonly connect?: Connect;
}

/** Opens a node on its own, and recovers what its devices hold. Cleanup goes on in the background. */
export function* openKvNode(options: KvNodeOptions): Task<KvNode> {
  if (belongsToCluster(options.backingStore)) {
    throw new StorageError('The data directory belongs to a cluster, so start it with --etcd.');
  }
  const { environment, connect } = options;
  const budgets = { ...defaultBudgets, ...options.budgets };
  const onFatal = once(options.onFatal);
  const store = new Store({ ...options, budgets, onFatal });
  if (store.log.last > 0 && options.logDevice.segments().length === 0) {
    throw new StorageError('The data directory has lost its commit log.');
  }
  // What was replayed may only be in the system's cache, so nothing is logged behind it yet. This
  // also frees the old segments before a new one needs room.
  yield (wake) => store.checkpoint(wake);
  const run = startRun(store);
  yield (wake) => store.log.whenDurable(store.log.last, wake);

  const records = new Records(store, budgets.intentSpans);
  const recovered = records.list().toSorted((a, b) => a.timestamp - b.timestamp);
  const issued = Math.max(store.newestTimestamp, recovered.at(-1)?.timestamp ?? 0);
  const locks = new LockTable();
  const node = new KvNode({
    environment,
    budgets,
    store,
    records,
    clock: new HybridClock(environment, issued),
    locks,
    namedLocks: new LocalNamedLocks(environment, locks),
    ranges: new RangeDirectory([firstRange]),
    run,
    connect,
    onFatal,
  });
  records.takeOver(allKeys);
  for (const record of recovered) {
    // It has lost its coordinator.
    if (record.isOpen) record.status = 'aborted';
    node.janitor.add(record);
  }
  return node;
}

export interface NodeParts {
  readonly environment: Environment;
  readonly budgets: Budgets;
  readonly store: Store;
  readonly records: Records;
  readonly clock: HybridClock;
  readonly locks: LockTable;
  readonly namedLocks: NamedLocks;
  readonly ranges: RangeDirectory;
  /** Names this run of the node among all runs of all nodes. */
  readonly run: Bytes;
  readonly connect: Connect | undefined;
  readonly peers?: Peers;
  readonly detectorCounters?: () => Record<string, number>;
  readonly onFatal: (error: Error) => void;
}

export class KvNode {
  readonly coordinator: Coordinator;
  readonly store: Store;
  readonly ranges: RangeDirectory;
  readonly context: RangeContext;
  readonly server: RangeServer;
  readonly janitor: Janitor;

  constructor(parts: NodeParts) {
    const { environment, budgets, store, records, clock, locks, ranges, peers } = parts;
    const context: RangeContext = {
      environment,
      budgets,
      replicated: peers !== undefined,
      hasLease: (key) => !peers || sameSite(ranges.rangeOf(key), peers.self),
      store,
      clock,
      locks,
      latches: new Latches(),
      versionWaits: new VersionWaits(),
      records,
      // A pack could not be divided between two leaseholders.
      intents: new IntentStore(store, records, peers ? { ...budgets, packsMax: 0 } : budgets),
      participants: new Map(),
    };
    const server = new RangeServer(context, ranges, (record) => this.janitor.add(record));
    const router = new Router(ranges, parts.connect?.(server, context) ?? server);
    const resolver = new Resolver(environment, ranges, router.transport);
    this.janitor = new Janitor(context, resolver, router, parts.onFatal);

    const { log, snapshots } = store;
    const counters = {
      detector: parts.detectorCounters ?? (() => locks.counters()),
      log: () => ({ ...log.counters, ...peers?.jointLog.counters }),
      resolver: () => ({
        ...resolver.counters,
        ...this.janitor.counters,
        ...context.latches.counters,
        unresolved_transactions: records.unresolvedCount,
      }),
    };
    const { namedLocks } = parts;
    const uniqueKeys = new UniqueKeys(parts.run);
    const { janitor } = this;
    const services = { ...context, janitor, peers, namedLocks, router, log, snapshots, uniqueKeys };
    this.coordinator = new NodeCoordinator(services, (component) => counters[component]());
    this.store = store;
    this.ranges = ranges;
    this.context = context;
    this.server = server;
  }

  /** Waits until the finished transactions have been cleaned up. */
  idle(): Task<void> {
    return this.janitor.idle();
  }

  /** Leaves an empty log behind, so that the next start is quick. Close the sessions first. */
  *close(): Task<void> {
    yield* this.janitor.stop();
    yield (wake) => this.store.checkpoint(wake);
  }
}

export function once(report: (error: Error) => void): (error: Error) => void {
  let reported = false;
  return (error) => {
    if (reported) return;
    reported = true;
    report(error);
  };
}
