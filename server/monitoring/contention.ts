/** Who waits for whom. Every node keeps this, so that any node's page can show the whole cluster. */
import { withoutPasswords } from '../../sql/access/passwords.ts';
import type { Session } from '../../sql/session/session.ts';
import type { SqlServer } from '../../sql/session/sql-server.ts';
import { LockSubjects } from '../../sql/system-views/lock-subjects.ts';
import { describeWait, lockModeName } from '../../sql/system-views/locks.ts';
import type { LockInfo } from '../../txn/api.ts';
import { NetworkError, type Method } from '../../txn/cluster/network.ts';
import type { DeadlockError } from '../../txn/errors.ts';
import type { Claim, Contention, Deadlock, Queue, SessionSummary } from './report.ts';
import { abridge, viewerOf } from './viewer.ts';

const queuesMax = 20;
const claimsMax = 50;
const deadlocksMax = 20;
const timeoutMs = 500;

type Share = Pick<Contention, 'queues' | 'deadlocks'>;

const shareMethod: Method<null, Share> = { name: 'contention' };
const sessionsMethod: Method<number[], SessionSummary[]> = { name: 'describeSessions' };

export class ContentionMonitor {
  /** Of the victims that were this node's sessions. */
  deadlockCount = 0;
  /** Newest first. */
  readonly #deadlocks: Deadlock[] = [];

  recordDeadlock({ cycle }: DeadlockError, victim: Session): void {
    const steps = cycle.slice(0, claimsMax).map((edge) => {
      const query = victim.server.sessions.get(edge.sessionId)?.activity.query;
      const wants = abridge(describeWait(edge, victim, true));
      return { pid: edge.sessionId, wants, query: query && abridge(withoutPasswords(query)) };
    });
    this.deadlockCount++;
    if (this.#deadlocks.unshift({ at: Date.now(), steps }) > deadlocksMax) this.#deadlocks.pop();
  }

  answerPeers(sql: SqlServer): void {
    const network = sql.coordinator.cluster?.mesh.network;
    network?.serve(shareMethod, (_, call) => call.reply(this.#share(sql)));
    network?.serve(sessionsMethod, (pids, call) => call.reply(describeSessions(sql, pids)));
  }

  /** A queue is where its range's lease is, and its sessions may be anywhere: hence two rounds. */
  async gather(sql: SqlServer): Promise<Contention> {
    const silent = new Set<number>();
    const shares = [this.#share(sql), ...(await askPeers(sql, shareMethod, null, silent))];
    // Several nodes may have a copy of a table lock's queue. The longest comes last, and stays.
    const copies = shares.flatMap((share) => share.queues).sort((a, b) => a.length - b.length);
    const queues = longest([...new Map(copies.map((queue) => [queue.id, queue])).values()]);
    const claims = queues.flatMap(({ holders, waiters }) => [...holders, ...waiters]);
    const pids = [...new Set(claims.map(({ pid }) => pid))];
    const own = describeSessions(sql, pids);
    const others =
      own.length < pids.length ? await askPeers(sql, sessionsMethod, pids, silent) : [];
    const deadlocks = shares.flatMap((share) => share.deadlocks).sort((a, b) => b.at - a.at);
    return {
      queues,
      deadlocks: deadlocks.slice(0, deadlocksMax),
      sessions: [own, ...others].flat(),
      silentNodes: [...silent],
    };
  }

  #share(sql: SqlServer): Share {
    return { queues: listQueues(sql), deadlocks: [...this.#deadlocks] };
  }
}

function longest<T extends { id: string; length: number }>(queues: T[]): T[] {
  return queues.sort((a, b) => b.length - a.length || (a.id < b.id ? -1 : 1)).slice(0, queuesMax);
}

function listQueues(sql: SqlServer): Queue[] {
  const viewer = viewerOf(sql);
  if (!viewer || sql.coordinator.counters('detector').waiters === 0) return [];
  const byLock = new Map<string, { id: string; length: number; entries: LockInfo[] }>();
  for (const entry of sql.coordinator.locks()) {
    const id = `${entry.space} ${entry.name}`;
    const lock = byLock.get(id) ?? { id, length: 0, entries: [] };
    byLock.set(id, lock);
    lock.entries.push(entry);
    if (entry.position > 0) lock.length++;
  }
  const subjects = new LockSubjects(viewer);
  return longest([...byLock.values()].filter(({ length }) => length > 0)).map(
    ({ id, length, entries }) => {
      const { space } = entries[0];
      const { database, relation, key } = subjects.of(entries[0]);
      const words = space === 'table' ? [space, relation?.name] : [relation?.name ?? space, key];
      return {
        id,
        database: database?.name,
        subject: abridge(words.join(' ')),
        holders: claimsOf(entries.filter(({ position }) => position === 0)),
        waiters: claimsOf(entries.filter(({ position }) => position > 0)),
        length,
      };
    },
  );
}

function claimsOf(entries: LockInfo[]): Claim[] {
  return entries
    .slice(0, claimsMax)
    .map((entry) => ({ pid: entry.sessionId, mode: lockModeName(entry) }));
}

function describeSessions(sql: SqlServer, pids: number[]): SessionSummary[] {
  const now = Date.now();
  return pids
    .flatMap((pid) => sql.sessions.get(pid) ?? [])
    .map(({ id, catalog, identity, activity }) => ({
      pid: id,
      user: catalog.role(identity.loginId)?.name ?? '',
      active: activity.active,
      query: abridge(withoutPasswords(activity.query)),
      transactionAgeMs: activity.transactionStartedAt && now - activity.transactionStartedAt,
    }));
}

/** Leaves out the nodes in `silent`, and adds to it those that do not answer. */
async function askPeers<Body, Reply>(
  sql: SqlServer,
  method: Method<Body, Reply>,
  body: Body,
  silent: Set<number>,
): Promise<Reply[]> {
  if (!sql.coordinator.cluster) return [];
  const { membership, network } = sql.coordinator.cluster.mesh;
  const replies: Reply[] = [];
  async function ask(node: number): Promise<void> {
    const reply = await new Promise<Reply | NetworkError>((resolve) => {
      network.request(node, method, body, timeoutMs, resolve);
    });
    if (reply instanceof NetworkError) silent.add(node);
    else replies.push(reply);
  }
  const peers = membership
    .members()
    .filter(({ id, state }) => state === 'live' && id !== membership.self.id && !silent.has(id));
  await Promise.all(peers.map(({ id }) => ask(id)));
  return replies;
}
