/** What a node of a cluster offers besides its coordinator. */
import type { Key, Span } from '../../engine/bytes.ts';
import type { RangeDescriptor } from '../requests.ts';
import type { Task } from '../task.ts';
import type { ClusterLocks } from './cluster-locks.ts';
import type { Mesh } from './mesh-api.ts';
import type { NodeId } from './network.ts';

export interface ClusterRange extends RangeDescriptor {
  /** The nodes with a complete copy, `holder` among them. */
  readonly replicas: readonly NodeId[];
}

export interface Measurement {
  readonly bytes: number;
  readonly middle: Key | undefined;
  /** The span had intents, which are not counted and may yet become rows. */
  readonly provisional: boolean;
}

/** A change to the ranges that cannot be made, or not now. The message says why. */
export class RangeChangeError extends Error {}

/**
 * Any node may ask for any change, and each is atomic. A range is named by a key in it. They throw
 * `RangeChangeError`, `ConsensusError` or `NetworkError`, and do nothing if it is already so.
 */
export interface RangeAdmin {
  /** In key order. This node's view, which may lag by a moment. */
  list(): readonly ClusterRange[];
  /** Brings the view up to date. */
  refresh(): Task<void>;
  /** Once this node is draining: from here on, no lease that was on its way to it arrives. */
  turnAwayLeases(): Task<void>;
  /** Makes `key` the start of a range. No data moves. */
  split(key: Key): Task<void>;
  /** Joins the range with the next, which must have the same holder and replicas. */
  merge(key: Key): Task<void>;
  /** Returns once `node` has copied the range, which takes as long as the range is large. */
  addReplica(key: Key, node: NodeId): Task<void>;
  /** Refused for the holder. A dead replica keeps etcd's log from being trimmed until it is removed. */
  removeReplica(key: Key, node: NodeId): Task<void>;
  /** `node` must be a live replica. Aborts nobody: refused while a large transaction has intents there. */
  moveLease(key: Key, node: NodeId): Task<void>;
  /** Throws while some snapshot may need versions from before `node` copied the range or started. */
  requireHistory(key: Key, node: NodeId): Task<void>;
  /** Bytes ever written to `range` through this node, under this generation. Free. */
  bytesWritten(range: ClusterRange): number;
  /** Scans this node's copy in slices. `middle` halves it, and is undefined under two keys. */
  measure(span: Span): Task<Measurement>;
  /** How full etcd is, as a fraction of its quota. Writes are slowed from one half. */
  readonly logPressure: number;
}

export interface Cluster {
  readonly mesh: Mesh;
  readonly ranges: RangeAdmin;
  readonly locks: Pick<ClusterLocks, 'blockers' | 'chooseDetectorVersion' | 'named'>;
}
