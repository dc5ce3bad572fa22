/** Brings a starting node's store in line with the logs and the directory. */
import { allKeys, prefixSpan } from '../../../engine/bytes.ts';
import { StorageError } from '../../../engine/errors.ts';
import type { Mutation } from '../../../engine/mutation.ts';
import type { Store } from '../../../engine/store.ts';
import { UnavailableError } from '../../errors.ts';
import { firstRange } from '../../range-directory.ts';
import { recordPrefix } from '../../range/records.ts';
import type { Task } from '../../task.ts';
import { sleep } from '../../waits.ts';
import type { ClusterRange } from '../cluster-api.ts';
import type { ClusterContext } from '../context.ts';
import { callNode, NetworkError, type Method } from '../network.ts';
import { decisionPrefix } from '../serving/decisions.ts';
import { LogGapError } from './follower.ts';
import type { Cursors } from './replica.ts';

/** What every node holds, and where in the logs to go on from. */
interface SharedState {
  readonly cursors: Cursors;
  readonly records: readonly Mutation[];
}

const fetchSharedState: Method<undefined, SharedState | undefined> = { name: 'replica.shared' };
const timing = { fetchMs: 2000, retryMs: 200, retries: 50 };

export function hasOwnData(store: Store): boolean {
  const first = { span: allKeys, limit: 1, reverse: false };
  return store.scan(first, store.newestTimestamp).keys.length > 0;
}

export function cannotJoinWithData(): StorageError {
  return new StorageError(
    'The data directory holds data of its own, so it can found a cluster but not join one.',
  );
}

export function* enrol(context: ClusterContext): Task<void> {
  const { directory, replica, store, self } = context;
  const founded = { ...firstRange, ...self, replicas: [self.holder] };
  // Writing the directory in any case keeps a change by an earlier incarnation from landing late.
  const ranges = yield* directory.change((all) => (all.length > 0 ? all : [founded]));
  const isListed = (range: ClusterRange): boolean => range.replicas.includes(self.holder);
  if (!replica.existed) {
    if (ranges.some(isListed)) replica.hold(allKeys);
    else if (hasOwnData(store)) throw cannotJoinWithData();
    replica.advance([]);
  }
  yield* followLogs(context);
  const isLost = (range: ClusterRange): boolean => isListed(range) && !replica.holds(range.span);
  yield* directory.change((all) => (all.some(isLost) ? all.map(withoutSelf) : undefined));
  yield (wake) => store.checkpoint(wake);
  yield* context.follower.replay();

  function withoutSelf(range: ClusterRange): ClusterRange {
    if (!isLost(range)) return range;
    if (range.replicas.length === 1) throw staleOnlyCopy();
    return { ...range, replicas: range.replicas.filter((node) => node !== self.holder) };
  }
}

function staleOnlyCopy(): StorageError {
  return new StorageError(
    "The data directory is older than the cluster's logs, and no other node has its ranges.",
  );
}

/** A node that the logs have left behind gives up its copies and starts from a peer's position. */
function* followLogs(context: ClusterContext): Task<void> {
  const { follower, replica, store, self } = context;
  for (;;) {
    try {
      return yield* follower.replay();
    } catch (error) {
      if (!(error instanceof LogGapError)) throw error;
    }
    const current = yield* context.directory.change(() => undefined);
    if (current.some(({ replicas }) => replicas.every((node) => node === self.holder))) {
      throw staleOnlyCopy();
    }
    const { cursors, records } = yield* askPeers(context);
    replica.drop([allKeys]);
    replica.apply(sharedRecords(store).map((record) => ({ ...record, value: undefined })));
    replica.apply(records);
    replica.advance(cursors);
    follower.rewind(cursors);
  }
}

function* askPeers({ environment, mesh, self }: ClusterContext): Task<SharedState> {
  for (let attempt = 0; attempt < timing.retries; attempt++) {
    for (const { id, state } of mesh.membership.members()) {
      if (state !== 'live' || id === self.holder) continue;
      try {
        const shared = yield* callNode(
          mesh.network,
          id,
          fetchSharedState,
          undefined,
          timing.fetchMs,
        );
        if (shared) return shared;
      } catch (error) {
        if (!(error instanceof NetworkError)) throw error;
      }
    }
    yield sleep(environment, timing.retryMs);
  }
  throw new UnavailableError('no running node could bring this one up to date');
}

export function serveSharedState({ mesh, store, replica }: ClusterContext): void {
  mesh.network.serve(fetchSharedState, (_, call) => {
    const shared = { cursors: replica.cursors, records: sharedRecords(store) };
    store.log.whenDurable(store.log.last, (error) => call.reply(error ? undefined : shared));
  });
}

function sharedRecords(store: Store): Mutation[] {
  const records: Mutation[] = [];
  for (const prefix of [recordPrefix, decisionPrefix]) {
    store.scanPlain('records', prefixSpan(prefix), false, (key, value) => {
      if (value !== undefined) records.push({ space: 'records', key, value });
      return true;
    });
  }
  return records;
}
