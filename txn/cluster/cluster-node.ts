/** Assembles one incarnation of a cluster's node from injected parts. */
import type { BackingStore } from '../../engine/backing-store.ts';
import { allKeys, type Bytes, type Key } from '../../engine/bytes.ts';
import type { Environment } from '../../engine/environment.ts';
import { Store } from '../../engine/store.ts';
import type { Coordinator } from '../api.ts';
import { defaultBudgets, type Budgets } from '../budgets.ts';
import { belongsToCluster } from '../cluster-identity.ts';
import type { JointCommit } from '../coordinator/services.ts';
import { CommitUnknownError } from '../errors.ts';
import { KvNode, once } from '../kv-node.ts';
import { firstRange, RangeDirectory } from '../range-directory.ts';
import { recordPrefix, Records } from '../range/records.ts';
import { sameSite, type Transport } from '../requests.ts';
import type { Task } from '../task.ts';
import type { Cluster, ClusterRange, RangeAdmin } from './cluster-api.ts';
import { ClusterLocks } from './cluster-locks.ts';
import { consensusLimits, readKey, type Consensus } from './consensus.ts';
import type { ClusterContext } from './context.ts';
import { EtcdUpkeep } from './etcd-upkeep.ts';
import type { Links } from './links.ts';
import type { Mesh } from './mesh-api.ts';
import { IncarnationEndedError } from './mesh-errors.ts';
import type { MeshLog, MeshSettings } from './mesh-settings.ts';
import { joinMesh } from './mesh.ts';
import { ClusterRangeAdmin } from './range-admin.ts';
import { Copier } from './replication/copier.ts';
import { DirectoryEditor, directoryKey, type Directory } from './replication/directory.ts';
import {
  cannotJoinWithData,
  enrol,
  hasOwnData,
  serveSharedState,
} from './replication/enrolment.ts';
import { Follower } from './replication/follower.ts';
import { JointLogWriter } from './replication/joint-log.ts';
import { EtcdLogDevice, LogWriter } from './replication/log-writer.ts';
import { Replica } from './replication/replica.ts';
import { retainVersions } from './replication/retention.ts';
import { Trimmer } from './replication/trimmer.ts';
import { ClusterTransport } from './serving/cluster-transport.ts';
import { Decisions } from './serving/decisions.ts';
import { Guests } from './serving/guests.ts';
import { siteName } from './serving/ids.ts';
import { LeaseGate } from './serving/lease-gate.ts';
import { Leases } from './serving/leases.ts';
import { LockCarrier } from './serving/lock-carrier.ts';
import { Recovery } from './serving/recovery.ts';
import { Reservations } from './serving/reservations.ts';
import { Workers } from './workers.ts';

export interface ClusterNodeOptions {
  readonly environment: Environment;
  readonly backingStore: BackingStore;
  readonly consensus: Consensus;
  readonly links: Links;
  readonly log: MeshLog;
  /** The node has stopped serving. After an `IncarnationEndedError`, close it and open another. */
  readonly onFatal: (error: Error) => void;
  readonly sqlAddress: string;
  /** The deadlock detector's protocols that this node offers. */
  readonly detectorVersions?: readonly number[];
  readonly settings?: Partial<MeshSettings>;
  readonly quotaBytes?: number;
  readonly budgets?: Partial<Budgets>;
}

export interface ClusterNode {
  readonly coordinator: Coordinator & { readonly cluster: Cluster };
  readonly store: Store;
  readonly context: ClusterContext;
  /** Waits until the transactions that have finished here have been cleaned up. */
  idle(): Task<void>;
  /** Close the sessions first. */
  close(): Task<void>;
}

const identityKeys = { store: '\x02store', cluster: '\x02cluster' };

/** Founds the cluster if etcd holds none, with whatever the backing store holds. */
export function* openClusterNode(options: ClusterNodeOptions): Task<ClusterNode> {
  const incarnation = new Incarnation(options);
  try {
    return yield* incarnation.open();
  } catch (error) {
    yield* incarnation.close();
    throw error;
  }
}

class Incarnation {
  readonly #options: ClusterNodeOptions;
  readonly #quotaBytes: number;
  readonly #budgets: Budgets;
  readonly #writer: LogWriter;
  readonly #store: Store;
  readonly #workers: Workers;
  #mesh: Mesh | undefined;
  #upkeep: EtcdUpkeep | undefined;
  #locks: ClusterLocks | undefined;
  #node: KvNode | undefined;
  #admin: RangeAdmin | undefined;
  #phase: 'opening' | 'open' | 'closing' = 'opening';
  #failure: Error | undefined;

  constructor(options: ClusterNodeOptions) {
    const { environment, consensus, quotaBytes = consensusLimits.quotaBytes } = options;
    const wanted = { ...defaultBudgets, ...options.budgets };
    // Each flush is a segment of its own, and a memtable's worth of them must fit in etcd.
    const memtableBytes = Math.min(wanted.memtableBytes, quotaBytes / 16);
    const budgets = { ...wanted, memtableBytes, segmentBytes: 0 };
    this.#writer = new LogWriter({ environment, consensus, quotaBytes, pressure: this.#pressure });
    const logDevice = new EtcdLogDevice(this.#writer);
    this.#options = options;
    this.#quotaBytes = quotaBytes;
    this.#budgets = budgets;
    this.#store = new Store({ ...options, logDevice, budgets, onFatal: this.#fail });
    this.#workers = new Workers(environment, this.#fail);
  }

  *open(): Task<ClusterNode> {
    const { environment, consensus, log } = this.#options;
    const mesh = (this.#mesh = yield* this.#join());
    const { membership } = mesh;
    const locks = (this.#locks = new ClusterLocks({ environment, mesh, consensus, log }));
    const quotaBytes = this.#quotaBytes;
    this.#upkeep = new EtcdUpkeep({ environment, consensus, membership, quotaBytes, log });
    yield* this.#remember(identityKeys.cluster, membership.clusterId);
    const { node, context, gate, decisions } = this.#assemble(mesh, locks);
    this.#node = node;
    yield* this.#writer.open(context.self);
    yield* enrol(context);
    if (this.#failure) throw this.#failure;

    // A replay leaves the newest versions right, but not the history.
    retainVersions(context);
    context.replica.raiseFloor(allKeys, Math.max(mesh.clock.now(), this.#store.newestTimestamp));
    context.follower.start(this.#workers, context.self.holder);
    serveSharedState(context);
    const guests = new Guests(context, gate);
    new Recovery(context, { node, gate, guests, decisions }).start();
    const logBytes = (): number => this.#writer.bytesWritten + context.follower.bytesRead;
    new Trimmer(context, logBytes, quotaBytes).start();
    const leases = new Leases(context, gate, new LockCarrier(context, guests));
    const parts = { gate, leases, copier: new Copier(context, gate) };
    this.#admin = new ClusterRangeAdmin(context, { ...parts, pressure: this.#pressure });
    this.#phase = 'open';
    return {
      coordinator: node.coordinator as ClusterNode['coordinator'],
      store: this.#store,
      context,
      idle: () => node.idle(),
      close: () => this.close(),
    };
  }

  *close(): Task<void> {
    const store = this.#store;
    this.#phase = 'closing';
    if (this.#node) yield* this.#node.janitor.stop();
    yield* this.#workers.stop();
    this.#locks?.close();
    this.#upkeep?.stop();
    // After a failure this stores only what the log has taken, or nothing.
    yield (wake) => store.checkpoint(() => wake());
    this.#stopLog();
    if (this.#mesh) yield* this.#mesh.leave();
  }

  readonly #pressure = (): number => this.#upkeep?.pressure ?? 0;

  /** The memtable may hold commits that the cluster will never have, so there is no going on. */
  readonly #fail = once((error) => {
    const ended = error instanceof CommitUnknownError;
    this.#failure = ended ? new IncarnationEndedError(error.message) : error;
    this.#stopLog();
    if (this.#phase === 'open') this.#options.onFatal(this.#failure);
  });

  #stopLog(): void {
    this.#writer.close();
    this.#store.log.fail(new CommitUnknownError('this node has lost its place in the cluster'));
  }

  *#remember(key: Key, value: Bytes): Task<void> {
    if (this.#store.getPlain('records', key) === value) return;
    this.#store.apply([{ space: 'records', key, value }]);
    yield (wake) => this.#store.checkpoint(wake);
  }

  *#join(): Task<Mesh> {
    const { environment, backingStore, consensus, detectorVersions = [1, 2] } = this.#options;
    const store = this.#store;
    const clusterId = store.getPlain('records', identityKeys.cluster);
    const isNew = !belongsToCluster(backingStore) && clusterId === undefined;
    if (isNew && hasOwnData(store) && (yield* readKey(consensus, directoryKey))) {
      throw cannotJoinWithData();
    }
    const randomPart = (): string => Math.floor(environment.random() * 2 ** 48).toString(36);
    const storeId = store.getPlain('records', identityKeys.store) ?? randomPart() + randomPart();
    yield* this.#remember(identityKeys.store, storeId);
    const identity = { storeId, clusterId, issued: store.newestTimestamp, detectorVersions };
    return yield* joinMesh({ ...this.#options, ...identity, onFatal: this.#fail });
  }

  #assemble(mesh: Mesh, locks: ClusterLocks): Assembly {
    const { environment, consensus, log } = this.#options;
    const [store, budgets, workers] = [this.#store, this.#budgets, this.#workers];
    const { clock, membership } = mesh;
    const self = { holder: membership.self.id, incarnation: membership.self.incarnation };
    const records = new Records(store, budgets.intentSpans);
    const decisions = new Decisions(store);
    const replica = new Replica(store, (key, value) => {
      if (!key.startsWith(recordPrefix)) return decisions.mirror(key, value);
      const record = records.mirror(key, value);
      // Its intents may be resolved here, and later commits must come above them.
      if (record?.status === 'committed') clock.observe(record.timestamp);
    });
    const ranges = new RangeDirectory<ClusterRange>([{ ...firstRange, replicas: [] }]);
    function* install({ ranges: list, timestamp }: Directory): Task<void> {
      // Whoever is sent to a successor must know by then if its intents died with the old holder.
      const isInPlace = (range: ClusterRange): boolean =>
        ranges.overlapping(range.span).every((before) => sameSite(before, range));
      if (!list.every(isInPlace)) yield* membership.refresh();
      const gained = list.filter((range) => sameSite(range, self) && !isInPlace(range));
      if (gained.length > 0) {
        yield* mesh.uncertainty.waitUntilPast(Math.max(timestamp, store.newestTimestamp));
      }
      for (const { span } of gained) records.takeOver(span);
      ranges.list = list;
    }
    function applyJoint({ id, timestamp, shares }: JointCommit): void {
      clock.observe(timestamp);
      for (const { site, mutations } of shares) {
        // This site's own share may have been overwritten since the gateway told of the commit.
        if (sameSite(site, self)) reservations.commit(id, timestamp);
        else replica.apply(mutations);
      }
    }
    const follower = new Follower({ environment, consensus, store, replica, install, applyJoint });
    const directory = new DirectoryEditor(environment, consensus, clock);
    const shared = { self, mesh, consensus, ranges, directory, replica, follower, workers, log };

    // The admin and the transport need the node, which needs them.
    const admin = (): RangeAdmin => this.#admin as RangeAdmin;
    const cluster = {
      mesh,
      locks,
      get ranges(): RangeAdmin {
        return admin();
      },
    };
    const node = new KvNode({
      environment,
      budgets,
      store,
      records,
      clock,
      ranges,
      locks: locks.table,
      namedLocks: locks.named,
      detectorCounters: () => locks.counters(),
      run: siteName(self),
      peers: {
        cluster,
        self,
        jointLog: new JointLogWriter(environment, this.#writer, this.#fail),
        decide: (id, timestamp) => decisions.add(id, timestamp),
      },
      connect: () => ({ send: (range, kind, request) => transport.send(range, kind, request) }),
      onFatal: this.#fail,
    });
    const reservations = new Reservations(node.context, () => membership.isServing());
    const context = { ...node.context, ...shared, reservations };
    const gate = new LeaseGate(context, node.server);
    const transport: Transport = new ClusterTransport(context, gate);
    return { node, context, gate, decisions };
  }
}

interface Assembly {
  readonly node: KvNode;
  readonly context: ClusterContext;
  readonly gate: LeaseGate;
  readonly decisions: Decisions;
}
