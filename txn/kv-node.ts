/** Assembles the store, the ranges and the coordinator of one node from injected parts. */
import { Store, type StoreOptions } from '../engine/store.ts';
import type { Coordinator } from './api.ts';
import { defaultBudgets, type Budgets } from './budgets.ts';
import { HybridClock } from './clock.ts';
import { NodeCoordinator } from './coordinator/coordinator.ts';
import { Janitor } from './janitor.ts';
import { LockTable } from './locks/lock-table.ts';
import { LocalNamedLocks } from './named-locks.ts';
import { RangeDirectory } from './range-directory.ts';
import type { RangeContext } from './range/context.ts';
import { Intents } from './range/intents.ts';
import { Latches } from './range/latches.ts';
import { RangeServer } from './range/range-server.ts';
import { Records } from './range/records.ts';
import type { Transport } from './requests.ts';
import { Resolver } from './resolver.ts';
import { Router } from './router.ts';
import type { Task } from './task.ts';
import { UniqueKeys } from './unique-keys.ts';

export interface KvNodeOptions extends Omit<StoreOptions, 'budgets'> {
  readonly budgets?: Partial<Budgets>;
  /** Makes the transport out of this node's own server. By default it is that server. */
  readonly connect?: (server: Transport, context: RangeContext) => Transport;
}

/** Recovers what the devices hold. Interrupted cleanup goes on in the background. */
export function* openKvNode(options: KvNodeOptions): Task<KvNode> {
  const budgets = { ...defaultBudgets, ...options.budgets };
  const onFatal = once(options.onFatal);
  const store = new Store({ ...options, budgets, onFatal });
  const uniqueKeys = new UniqueKeys(store);
  yield (wake) => store.checkpoint(wake);
  return new KvNode({ ...options, onFatal }, budgets, store, uniqueKeys);
}

export class KvNode {
  readonly coordinator: Coordinator;
  readonly store: Store;
  readonly ranges = new RangeDirectory();
  readonly #janitor: Janitor;

  constructor(options: KvNodeOptions, budgets: Budgets, store: Store, uniqueKeys: UniqueKeys) {
    const { environment, onFatal } = options;
    const records = new Records(store, budgets.intentSpans);
    const recovered = records.list().toSorted((a, b) => a.timestamp - b.timestamp);
    const issued = Math.max(store.newestTimestamp, recovered.at(-1)?.timestamp ?? 0);
    const context: RangeContext = {
      environment,
      budgets,
      store,
      clock: new HybridClock(environment, issued),
      locks: new LockTable(),
      latches: new Latches(),
      records,
      intents: new Intents(store, records),
      participants: new Map(),
    };
    const server = new RangeServer(context, this.ranges, (record) => this.#janitor.add(record));
    const transport = options.connect?.(server, context) ?? server;
    const resolver = new Resolver(environment, this.ranges, transport);
    this.#janitor = new Janitor(context, resolver, onFatal);
    for (const record of recovered) this.#janitor.add(record);

    const { log, snapshots } = store;
    const router = new Router(this.ranges, transport);
    const counters = {
      detector: () => context.locks.counters(),
      log: () => ({ ...log.counters }),
      resolver: () => ({
        ...resolver.counters,
        ...this.#janitor.counters,
        ...context.latches.counters,
        unresolved_transactions: records.unresolvedCount,
      }),
    };
    const namedLocks = new LocalNamedLocks(environment, context.locks);
    const services = { ...context, namedLocks, router, log, snapshots, uniqueKeys };
    this.coordinator = new NodeCoordinator(services, (component) => counters[component]());
    this.store = store;
  }

  /** Waits until the finished transactions have been cleaned up. */
  idle(): Task<void> {
    return this.#janitor.idle();
  }

  /** Leaves an empty log behind, so that the next start is quick. Close the sessions first. */
  *close(): Task<void> {
    yield* this.#janitor.stop();
    yield (wake) => this.store.checkpoint(wake);
  }
}

function once(report: (error: Error) => void): (error: Error) => void {
  let reported = false;
  return (error) => {
    if (reported) return;
    reported = true;
    report(error);
  };
}
