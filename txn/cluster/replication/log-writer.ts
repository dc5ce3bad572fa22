/** Appends to a node's logs in etcd, no faster than etcd can be trimmed. */
import type { Bytes } from '../../../engine/bytes.ts';
import type { Done } from '../../../engine/commit-log.ts';
import type { Environment } from '../../../engine/environment.ts';
import type { LogDevice } from '../../../engine/log-device.ts';
import { CommitUnknownError } from '../../errors.ts';
import type { Site } from '../../requests.ts';
import type { Task } from '../../task.ts';
import { keySpan, type Consensus, type ConsensusTransaction } from '../consensus.ts';
import { IncarnationEndedError } from '../mesh-errors.ts';
import {
  encodeHead,
  headKey,
  jointLogOf,
  openMark,
  partFlags,
  partKey,
  setHead,
  type Head,
  type LogId,
} from './etcd-log.ts';

export interface LogWriterOptions {
  readonly environment: Environment;
  readonly consensus: Consensus;
  readonly quotaBytes: number;
  /** How full etcd is, from zero to one. */
  readonly pressure: () => number;
}

/** After an error nobody knows. Otherwise the part has landed, unless some sites were `fenced`. */
export type Appended = (error: Error | undefined, fenced: readonly Site[]) => void;

interface Append {
  readonly log: LogId;
  readonly part: Bytes;
  readonly sites: readonly Site[];
  readonly done: Appended;
}

const timing = { retryMs: 100, giveUpMs: 8000, slowestPartMs: 1000, burstMs: 500 };
/** A part is gone some two seconds after it was written, and the pressure is known as late. */
const quotaPerSecond = 1 / 16;
/** The rest of etcd is kept for heartbeats, without which nothing would be trimmed again. */
const pressureMax = 0.9;
const partBytesMax = 1 << 19;

export class LogWriter {
  readonly partBytes: number;
  bytesWritten = 0;
  readonly #options: LogWriterOptions;
  readonly #heads = new Map<LogId, Head>();
  #isClosed = false;
  /** When the parts so far will have been paid for at the highest rate. */
  #paidUntilMs = -Infinity;
  #node = 0;

  constructor(options: LogWriterOptions) {
    this.#options = options;
    this.partBytes = Math.min(partBytesMax, Math.ceil(options.quotaBytes / 64));
  }

  /** Fences the node's earlier incarnations. */
  *open(self: Site): Task<void> {
    for (const log of [jointLogOf(self.holder), self.holder]) {
      const head = yield* setHead(this.#options.consensus, log, self, false);
      if (head.closed || head.incarnation !== self.incarnation) {
        throw new IncarnationEndedError("this node's log has been fenced");
      }
      this.#heads.set(log, head);
    }
    this.#node = self.holder;
  }

  close(): void {
    this.#isClosed = true;
  }

  /** Each log takes one part at a time. */
  appendToCommitLog(part: Bytes, done: Done): void {
    this.#pace({ log: this.#node, part, sites: [], done });
  }

  /** The part lands only while none of the `sites` has been fenced. */
  appendToJointLog(part: Bytes, sites: readonly Site[], done: Appended): void {
    this.#pace({ log: jointLogOf(this.#node), part, sites, done });
  }

  #pace(append: Append): void {
    const { environment, quotaBytes, pressure } = this.#options;
    const nowMs = environment.monotonicMs();
    const costMs = (1000 * append.part.length) / (quotaBytes * quotaPerSecond);
    this.bytesWritten += append.part.length;
    this.#paidUntilMs = Math.max(this.#paidUntilMs, nowMs - timing.burstMs) + costMs;
    const slowingMs = Math.min(1, 2 * pressure() - 1) * timing.slowestPartMs;
    const delayMs = Math.max(this.#paidUntilMs - nowMs, slowingMs);
    if (delayMs <= 0) return this.#attempt(append, nowMs);
    environment.setTimer(delayMs, () => this.#attempt(append, environment.monotonicMs()));
  }

  /** An attempt that timed out may still land, so the same part is sent until the head tells. */
  #attempt(append: Append, startedMs: number): void {
    const { environment, consensus, pressure } = this.#options;
    const { log, sites, done } = append;
    const fail = (reason: string): void => done(new CommitUnknownError(reason), []);
    const head = this.#heads.get(log);
    if (!head || this.#isClosed) return fail("this node's log is closed");
    const after = { ...head, next: head.next + 1 };
    const retry = (reason: string): void => {
      if (environment.monotonicMs() - startedMs > timing.giveUpMs) {
        return fail(`etcd did not take the log: ${reason}`);
      }
      environment.setTimer(timing.retryMs, () => this.#attempt(append, startedMs));
    };
    if (pressure() > pressureMax) return retry('it is almost full');
    consensus.transact(transactionFor(append, head, after), (answer) => {
      if ('failure' in answer) return retry(answer.message);
      const [found, ...marks] = answer.reads.map((entries) => entries.at(0)?.value);
      if (answer.succeeded || found === encodeHead(after)) {
        this.#heads.set(log, after);
        done(undefined, []);
      } else if (found === encodeHead(head)) {
        // A fence is for good, so no earlier attempt can land either.
        done(
          undefined,
          sites.filter((site, index) => marks[index] !== openMark(site).value),
        );
      } else fail("this node's log has been fenced");
    });
  }
}

function transactionFor(
  { log, part, sites }: Append,
  head: Head,
  after: Head,
): ConsensusTransaction {
  const key = headKey(log);
  const expected = [{ key, value: encodeHead(head) }, ...sites.map(openMark)];
  return {
    conditions: expected.map((entry) => ({ kind: 'value', key: entry.key, value: entry.value })),
    operations: [
      { kind: 'put', key: partKey(log, head.next), value: part },
      { kind: 'put', key, value: encodeHead(after) },
    ],
    otherwise: expected.map((entry) => ({ kind: 'read', span: keySpan(entry.key) })),
  };
}

/** It recovers nothing, because the follower replays this node's log among the others. */
export class EtcdLogDevice implements LogDevice {
  readonly idleFlushMs = 25;
  readonly #writer: LogWriter;

  constructor(writer: LogWriter) {
    this.#writer = writer;
  }

  segments(): number[] {
    return [];
  }

  read(): Buffer {
    throw new Error('a log in etcd has no segments');
  }

  remove(): void {}

  write(_segment: number, _offset: number, data: Buffer, done: Done): void {
    const writeFrom = (start: number): void => {
      const end = Math.min(data.length, start + this.#writer.partBytes);
      const flags =
        (start === 0 ? partFlags.first : 0) | (end === data.length ? partFlags.last : 0);
      const part = String.fromCharCode(flags) + data.toString('latin1', start, end);
      this.#writer.appendToCommitLog(part, (error) =>
        error || end === data.length ? done(error) : writeFrom(end),
      );
    };
    writeFrom(0);
  }
}
