/**
 * Each node has two logs in etcd. Its commit log is for all the ranges that it has the lease on,
 * and its joint log for the commits that it makes in other nodes' ranges as well.
 *
 *     head/<log>      the incarnation that may append, and the number of the next part
 *     log/<log>/<n>   one flush, or a part of a large one
 *     open/<node>     the incarnation for which other nodes may log joint commits
 *
 * Every append is conditional on the head. So a repeated one lands once, and closing the head
 * fences the incarnation: whatever it still has in flight can no longer land.
 */
import { prefixEnd, prefixSpan, type Bytes, type Key, type Span } from '../../../engine/bytes.ts';
import type { Site } from '../../requests.ts';
import type { Task } from '../../task.ts';
import { readKey, transact, type Consensus, type Entry, type Operation } from '../consensus.ts';
import type { NodeId } from '../network.ts';

/** A commit log has its node's id, and a joint log the negative. */
export type LogId = number;

export function jointLogOf(node: NodeId): LogId {
  return -node;
}

export function isJointLog(log: LogId): boolean {
  return log < 0;
}

export interface Head {
  readonly incarnation: number;
  readonly next: number;
  readonly closed: boolean;
}

export const headsSpan = prefixSpan('head/');

export function headKey(log: LogId): Key {
  return `head/${log}`;
}

/** What etcd holds until the site is fenced, and never again. */
export function openMark({ holder, incarnation }: Site): { key: Key; value: Bytes } {
  return { key: `open/${holder}`, value: String(incarnation) };
}

export function encodeHead({ incarnation, next, closed }: Head): Bytes {
  return JSON.stringify({ incarnation, next, closed });
}

export function parseHead({ key, value }: Entry): [LogId, Head] {
  return [Number(key.slice(headsSpan.start.length)), JSON.parse(value) as Head];
}

const digits = 16;

export function partKey(log: LogId, number: number): Key {
  return `log/${log}/${String(number).padStart(digits, '0')}`;
}

export function partNumber(key: Key): number {
  return Number(key.slice(-digits));
}

export function partsSpan(log: LogId, from: number, until?: number): Span {
  const end = until === undefined ? prefixEnd(`log/${log}/`) : partKey(log, until);
  return { start: partKey(log, from), end };
}

/** A part's first byte says whether it begins a flush and whether it ends one. */
export const partFlags = { first: 1, last: 2 } as const;

/** Gives the head to `site`, open or closed, and returns it. A later incarnation's head stays. */
export function* setHead(
  consensus: Consensus,
  log: LogId,
  site: Site,
  closed: boolean,
): Task<Head> {
  const key = headKey(log);
  const mark = openMark(site);
  for (;;) {
    const entry = yield* readKey(consensus, key);
    const head = entry ? parseHead(entry)[1] : { incarnation: -1, next: 0, closed: true };
    if (head.incarnation > site.incarnation) return head;
    if (head.incarnation === site.incarnation && (head.closed || !closed)) return head;
    const wanted = { incarnation: site.incarnation, next: head.next, closed };
    const operations: Operation[] = [{ kind: 'put', key, value: encodeHead(wanted) }];
    if (isJointLog(log))
      operations.push({ kind: 'put', key: mark.key, value: closed ? '' : mark.value });
    const { succeeded } = yield* transact(consensus, {
      conditions: [{ kind: 'revision', key, revision: entry?.revision ?? 0 }],
      operations,
    });
    if (succeeded) return wanted;
  }
}

/** Afterwards nothing more is logged by the site or for it, so one read tells what has committed. */
export function* fence(consensus: Consensus, site: Site): Task<void> {
  yield* setHead(consensus, jointLogOf(site.holder), site, true);
  yield* setHead(consensus, site.holder, site, true);
}
