/**
 * The members' records in etcd, and this node's copy of them. Every call to etcd reads them all,
 * so the copy depends on no watch.
 *
 *     mesh/cluster        the cluster's id
 *     mesh/members/<id>   a `MemberRecord`
 *     mesh/beats/<id>     the incarnation, put again by each heartbeat and deleted when it ends
 */
import { prefixSpan, type Bytes, type Key } from '../../engine/bytes.ts';
import type { Timestamp } from '../api.ts';
import type { Task } from '../task.ts';
import {
  keySpan,
  transact,
  type Condition,
  type Consensus,
  type Entry,
  type Operation,
  type Revision,
} from './consensus.ts';
import type { Member } from './mesh-api.ts';
import { MembershipError } from './mesh-errors.ts';
import type { MeshSettings } from './mesh-settings.ts';
import type { NodeId } from './network.ts';

export interface MemberRecord extends Member {
  readonly storeId: string;
  /** Lets a node recognise its own registration after the reply to it was lost. */
  readonly attempt: number;
  readonly settings: MeshSettings;
  readonly wasEverLive: boolean;
  /** It is to be `removed` once it has stopped. */
  readonly barred: boolean;
  /** Where the clock stood when the last incarnation ended, if that was of its own accord. */
  readonly finalClock?: Timestamp;
}

export interface RosterEntry {
  readonly record: MemberRecord;
  readonly revision: Revision;
  /** That of its last heartbeat, or zero once it has ended. */
  readonly beat: Revision;
}

const clusterKey = 'mesh/cluster';
const membersPrefix = 'mesh/members/';
const readAll: Operation = { kind: 'read', span: prefixSpan('mesh/') };
const memberKey = (id: NodeId): Key => membersPrefix + id;
const beatKey = (id: NodeId): Key => `mesh/beats/${id}`;

export const memberRecordsSpan = prefixSpan(membersPrefix);

export function isRunning({ state }: Member): boolean {
  return state === 'joining' || state === 'live';
}

export function ended(record: MemberRecord, finalClock?: Timestamp): MemberRecord {
  return { ...record, state: record.barred ? 'removed' : 'dead', finalClock };
}

export class Roster {
  readonly #consensus: Consensus;
  readonly #listeners = new Set<() => void>();
  #clusterId: string | undefined;
  #entries = new Map<NodeId, RosterEntry>();
  #revision: Revision = 0;

  /** `clusterId` is the one that etcd must hold, if this node has been a member before. */
  constructor(consensus: Consensus, clusterId: string | undefined) {
    this.#consensus = consensus;
    this.#clusterId = clusterId;
  }

  get clusterId(): string | undefined {
    return this.#clusterId;
  }

  /** The copy shows everything up to here. */
  get revision(): Revision {
    return this.#revision;
  }

  /** In order of id. */
  get entries(): ReadonlyMap<NodeId, RosterEntry> {
    return this.#entries;
  }

  records(): MemberRecord[] {
    return Array.from(this.#entries.values(), ({ record }) => record);
  }

  record(id: NodeId): MemberRecord | undefined {
    return this.#entries.get(id)?.record;
  }

  hasEnded(id: NodeId, incarnation: number): boolean {
    const record = this.record(id);
    if (!record || record.incarnation < incarnation) return false;
    return record.incarnation > incarnation || !isRunning(record);
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  *refresh(): Task<void> {
    yield* this.#write([], []);
  }

  *found(clusterId: string): Task<void> {
    yield* this.#write(
      [{ kind: 'revision', key: clusterKey, revision: 0 }],
      [{ kind: 'put', key: clusterKey, value: clusterId }],
    );
  }

  /** Starts an incarnation, unless the record has changed since the copy was made. */
  *register(record: MemberRecord): Task<void> {
    const beat = { kind: 'put', key: beatKey(record.id), value: `${record.incarnation}` } as const;
    yield* this.#write([this.#unchanged(record.id)], [put(record), beat]);
  }

  /** False if the incarnation has ended. */
  beat(id: NodeId, incarnation: number): Task<boolean> {
    const beat = { key: beatKey(id), value: `${incarnation}` };
    return this.#write([{ kind: 'value', ...beat }], [{ kind: 'put', ...beat }]);
  }

  /** Ends another's incarnation, unless it has beaten since `entry`. */
  expire({ record, revision, beat }: RosterEntry): Task<boolean> {
    const conditions: Condition[] = [
      { kind: 'revision', key: memberKey(record.id), revision },
      { kind: 'revision', key: beatKey(record.id), revision: beat },
    ];
    return this.#write(conditions, replacement(ended(record)));
  }

  /** `change` may be called again with a newer record. It returns undefined to change nothing. */
  *update(id: NodeId, change: (record: MemberRecord) => MemberRecord | undefined): Task<void> {
    for (;;) {
      const record = this.record(id);
      const changed = record && change(record);
      if (!changed || (yield* this.#write([this.#unchanged(id)], replacement(changed)))) return;
    }
  }

  #unchanged(id: NodeId): Condition {
    return { kind: 'revision', key: memberKey(id), revision: this.#entries.get(id)?.revision ?? 0 };
  }

  *#write(conditions: Condition[], operations: Operation[]): Task<boolean> {
    const known = { id: this.#clusterId, revision: this.#revision };
    const { succeeded, revision, reads } = yield* transact(this.#consensus, {
      conditions,
      operations: [...operations, readAll],
      otherwise: [readAll],
    });
    const clusterId = reads[0].find(({ key }) => key === clusterKey)?.value;
    if (known.id !== undefined && clusterId !== known.id) {
      const found = clusterId === undefined ? 'no cluster' : `cluster ${clusterId}`;
      throw new MembershipError(
        `this node belongs to cluster ${known.id}, but etcd holds ${found}`,
        true,
      );
    }
    if (revision < known.revision)
      throw new MembershipError('etcd has gone back to an older state', true);
    this.#clusterId ??= clusterId;
    if (revision > this.#revision) this.#adopt(reads[0], revision);
    return succeeded;
  }

  #adopt(stored: readonly Entry[], revision: Revision): void {
    const revisions = new Map(stored.map((entry) => [entry.key, entry.revision]));
    const entries: RosterEntry[] = [];
    let changed = false;
    for (const entry of stored) {
      if (!entry.key.startsWith(membersPrefix)) continue;
      const id = Number(entry.key.slice(membersPrefix.length));
      const known = this.#entries.get(id);
      const record = known?.revision === entry.revision ? known.record : decode(entry.value);
      changed ||= record !== known?.record;
      entries.push({ record, revision: entry.revision, beat: revisions.get(beatKey(id)) ?? 0 });
    }
    entries.sort((a, b) => a.record.id - b.record.id);
    this.#entries = new Map(entries.map((entry) => [entry.record.id, entry]));
    this.#revision = revision;
    if (changed) for (const listener of Array.from(this.#listeners)) listener();
  }
}

function replacement(record: MemberRecord): Operation[] {
  if (isRunning(record)) return [put(record)];
  return [put(record), { kind: 'delete', span: keySpan(beatKey(record.id)) }];
}

function put(record: MemberRecord): Operation {
  const value = Buffer.from(JSON.stringify(record)).toString('latin1');
  return { kind: 'put', key: memberKey(record.id), value };
}

function decode(value: Bytes): MemberRecord {
  return JSON.parse(Buffer.from(value, 'latin1').toString()) as MemberRecord;
}
