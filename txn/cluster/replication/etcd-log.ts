/**
 * Each node has one commit log in etcd, for all the ranges that it has the lease on.
 *
 *     head/<node>      the incarnation that may append, and the number of the next part
 *     log/<node>/<n>   one flush, or a part of a large one
 *
 * Every append is conditional on the head. So a repeated one lands once, and closing the head
 * fences the incarnation: whatever it still has in flight can no longer land.
 */
import { prefixEnd, prefixSpan, type Bytes, type Key, type Span } from '../../../engine/bytes.ts';
import type { Done } from '../../../engine/commit-log.ts';
import type { Environment } from '../../../engine/environment.ts';
import type { LogDevice } from '../../../engine/log-device.ts';
import { CommitUnknownError } from '../../errors.ts';
import type { Site } from '../../requests.ts';
import type { Task } from '../../task.ts';
import { keySpan, readKey, transact, type Consensus, type Entry } from '../consensus.ts';
import { IncarnationEndedError } from '../mesh-errors.ts';
import type { NodeId } from '../network.ts';

export interface Head {
  readonly incarnation: number;
  readonly next: number;
  readonly closed: boolean;
}

export const headsSpan = prefixSpan('head/');

function headKey(node: NodeId): Key {
  return `head/${node}`;
}

function encodeHead({ incarnation, next, closed }: Head): Bytes {
  return JSON.stringify({ incarnation, next, closed });
}

export function parseHead({ key, value }: Entry): [NodeId, Head] {
  return [Number(key.slice(headsSpan.start.length)), JSON.parse(value) as Head];
}

const digits = 16;

function partKey(node: NodeId, number: number): Key {
  return `log/${node}/${String(number).padStart(digits, '0')}`;
}

export function partNumber(key: Key): number {
  return Number(key.slice(-digits));
}

export function partsSpan(node: NodeId, from: number, until?: number): Span {
  const end = until === undefined ? prefixEnd(`log/${node}/`) : partKey(node, until);
  return { start: partKey(node, from), end };
}

/** A part's first byte says whether it begins a flush and whether it ends one. */
export const partFlags = { first: 1, last: 2 } as const;

/** Gives the head to `site`, open or closed, and returns it. A later incarnation's head stays. */
function* setHead(consensus: Consensus, site: Site, closed: boolean): Task<Head> {
  const key = headKey(site.holder);
  for (;;) {
    const entry = yield* readKey(consensus, key);
    const head = entry ? parseHead(entry)[1] : { incarnation: -1, next: 0, closed: true };
    if (head.incarnation > site.incarnation) return head;
    if (head.incarnation === site.incarnation && (head.closed || !closed)) return head;
    const wanted = { incarnation: site.incarnation, next: head.next, closed };
    const { succeeded } = yield* transact(consensus, {
      conditions: [{ kind: 'revision', key, revision: entry?.revision ?? 0 }],
      operations: [{ kind: 'put', key, value: encodeHead(wanted) }],
    });
    if (succeeded) return wanted;
  }
}

/** Afterwards the site's log is complete, and one read of it tells what became of its commits. */
export function* fence(consensus: Consensus, site: Site): Task<void> {
  yield* setHead(consensus, site, true);
}

export interface EtcdLogOptions {
  readonly environment: Environment;
  readonly consensus: Consensus;
  readonly quotaBytes: number;
  /** How full etcd is, from zero to one. */
  readonly pressure: () => number;
}

const timing = { retryMs: 100, giveUpMs: 8000, slowestPartMs: 1000, burstMs: 500 };
/** A part is gone some two seconds after it was written, and the pressure is known as late. */
const quotaPerSecond = 1 / 16;
/** The rest of etcd is kept for heartbeats, without which nothing would be trimmed again. */
const pressureMax = 0.9;
const partBytesMax = 1 << 19;

/** It recovers nothing, because the follower replays this node's log among the others. */
export class EtcdLogDevice implements LogDevice {
  readonly idleFlushMs = 25;
  bytesWritten = 0;
  readonly #options: EtcdLogOptions;
  #node: NodeId = 0;
  /** When the parts so far will have been paid for at the highest rate. */
  #paidUntilMs = -Infinity;
  #head: Head = { incarnation: 0, next: 0, closed: true };

  constructor(options: EtcdLogOptions) {
    this.#options = options;
  }

  /** Fences the node's earlier incarnations. */
  *open(self: Site): Task<void> {
    const head = yield* setHead(this.#options.consensus, self, false);
    if (head.closed || head.incarnation !== self.incarnation) {
      throw new IncarnationEndedError("this node's log has been fenced");
    }
    this.#node = self.holder;
    this.#head = head;
  }

  close(): void {
    this.#head = { ...this.#head, closed: true };
  }

  segments(): number[] {
    return [];
  }

  read(): Buffer {
    throw new Error('a log in etcd has no segments');
  }

  remove(): void {}

  write(_segment: number, _offset: number, data: Buffer, done: Done): void {
    const { environment, quotaBytes } = this.#options;
    const partBytes = Math.min(partBytesMax, Math.ceil(quotaBytes / 64));
    this.bytesWritten += data.length;
    const writeFrom = (start: number): void => {
      const end = Math.min(data.length, start + partBytes);
      const flags =
        (start === 0 ? partFlags.first : 0) | (end === data.length ? partFlags.last : 0);
      const part = String.fromCharCode(flags) + data.toString('latin1', start, end);
      const append = (): void =>
        this.#append(part, environment.monotonicMs(), (error) =>
          error || end === data.length ? done(error) : writeFrom(end),
        );
      const delayMs = this.#delayFor(part);
      if (delayMs > 0) environment.setTimer(delayMs, append);
      else append();
    };
    writeFrom(0);
  }

  #delayFor(part: Bytes): number {
    const { environment, quotaBytes, pressure } = this.#options;
    const nowMs = environment.monotonicMs();
    const costMs = (1000 * part.length) / (quotaBytes * quotaPerSecond);
    this.#paidUntilMs = Math.max(this.#paidUntilMs, nowMs - timing.burstMs) + costMs;
    return Math.max(
      this.#paidUntilMs - nowMs,
      Math.min(1, 2 * pressure() - 1) * timing.slowestPartMs,
    );
  }

  /** An attempt that timed out may still land, so the same part is sent until the head tells. */
  #append(part: Bytes, startedMs: number, done: Done): void {
    const { environment, consensus, pressure } = this.#options;
    const head = this.#head;
    if (head.closed) return done(new CommitUnknownError("this node's log is closed"));
    const key = headKey(this.#node);
    const after = { ...head, next: head.next + 1 };
    const transaction = {
      conditions: [{ kind: 'value', key, value: encodeHead(head) }],
      operations: [
        { kind: 'put', key: partKey(this.#node, head.next), value: part },
        { kind: 'put', key, value: encodeHead(after) },
      ],
      otherwise: [{ kind: 'read', span: keySpan(key) }],
    } as const;
    const retry = (reason: string): void => {
      if (environment.monotonicMs() - startedMs > timing.giveUpMs) {
        return done(new CommitUnknownError(`etcd did not take the log: ${reason}`));
      }
      environment.setTimer(timing.retryMs, () => this.#append(part, startedMs, done));
    };
    if (pressure() > pressureMax) return retry('it is almost full');
    consensus.transact(transaction, (answer) => {
      if ('failure' in answer) retry(answer.message);
      else if (answer.succeeded || answer.reads[0].at(0)?.value === encodeHead(after)) {
        this.#head = { ...after, closed: this.#head.closed };
        done();
      } else done(new CommitUnknownError("this node's log has been fenced"));
    });
  }
}
