/**
 * Reads all logs and the directory at one revision, and applies the parts in the order of their
 * revisions. A directory takes effect only once everything before it has been applied, so a node
 * that finds itself named as a range's holder has that range's newest state.
 *
 * It polls instead of watching. Nothing waits for a follower but a change of leaseholder, and a
 * read cannot be late or lose an event.
 */
import type { Bytes } from '../../../engine/bytes.ts';
import type { Environment } from '../../../engine/environment.ts';
import { findFrame } from '../../../engine/log-frame.ts';
import { decodeMutations } from '../../../engine/mutation.ts';
import type { Store } from '../../../engine/store.ts';
import type { JointCommit } from '../../coordinator/services.ts';
import type { Task } from '../../task.ts';
import { interruptible, nextTurn, Signal } from '../../waits.ts';
import {
  keySpan,
  transact,
  type Consensus,
  type Entry,
  type Operation,
  type Revision,
} from '../consensus.ts';
import { IncarnationEndedError } from '../mesh-errors.ts';
import type { NodeId } from '../network.ts';
import { Mutex, type Workers } from '../workers.ts';
import { directoryKey, parseDirectory, type Directory } from './directory.ts';
import {
  headsSpan,
  isJointLog,
  parseHead,
  partFlags,
  partNumber,
  partsSpan,
  type Head,
  type LogId,
} from './etcd-log.ts';
import { decodeJointPart } from './joint-log.ts';
import type { Cursors, Replica } from './replica.ts';

export interface FollowerOptions {
  readonly environment: Environment;
  readonly consensus: Consensus;
  readonly store: Store;
  readonly replica: Replica;
  readonly install: (directory: Directory) => Task<void>;
  readonly applyJoint: (commit: JointCommit) => void;
}

/** The logs were trimmed past this node while it was away. */
export class LogGapError extends IncarnationEndedError {}

interface Stream {
  next: number;
  /** The parts so far of a flush that has several. */
  partial: Bytes[];
  /** Whether its head was closed and reached when last read. */
  isExhausted: boolean;
}

const pauseMs = 100;
const sliceMs = 2;
const readBytes = 4 << 20;
const partsPerRead = { least: 4, most: 1024 };

export class Follower {
  bytesRead = 0;
  /** Held during a poll. A copy holds it to fit a slice in between two. */
  readonly mutex = new Mutex();
  readonly #options: FollowerOptions;
  readonly #advanced = new Signal();
  #streams = new Map<LogId, Stream>();
  #own: NodeId | undefined;
  #limit = partsPerRead.least;
  #directoryRevision: Revision = 0;
  #polls = 0;
  /** The polls that have not been applied up to their revision yet, and the last that has. */
  #unreached: { readonly poll: number; readonly revision: Revision }[] = [];
  #reachedPoll = 0;
  #hurry: () => void = () => {};

  constructor(options: FollowerOptions) {
    this.#options = options;
    this.rewind(options.replica.cursors);
  }

  rewind(cursors: Cursors): void {
    this.#streams = new Map(cursors.map(([log, next]) => [log, newStream(next)]));
  }

  /** Applies all that the logs hold now. For use before `start`. */
  *replay(): Task<void> {
    for (const wanted = this.#polls + 1; this.#reachedPoll < wanted;) yield* this.#poll();
  }

  /** From now on this node's own commit log brings nothing that its store does not have. */
  start(workers: Workers, own: NodeId): void {
    this.#own = own;
    this.#hurry = workers.repeat(pauseMs, () => this.mutex.run(this.#poll()));
  }

  hurry(): void {
    this.#hurry();
  }

  /** Waits until all that the logs and the directory hold now has been applied. */
  *catchUp(): Task<void> {
    const wanted = this.#polls + 1;
    this.#hurry();
    while (this.#reachedPoll < wanted) yield this.#advanced.wait;
  }

  *#poll(): Task<void> {
    const { consensus, replica, install } = this.#options;
    const poll = ++this.#polls;
    const streams = [...this.#streams].filter(([, stream]) => !stream.isExhausted);
    const limit = this.#limit;
    // It stays low if the read fails, which may be for its size.
    this.#limit = Math.max(partsPerRead.least, limit >> 1);
    const operations: Operation[] = [
      { kind: 'read', span: headsSpan },
      ...streams.map(([log, { next }]) => {
        const span = partsSpan(log, next);
        return { kind: 'read', span, limit, keysOnly: log === this.#own } as const;
      }),
    ];
    // The directory grows with the data, so it is read only when it has changed.
    const { succeeded, reads, revision } = yield* transact(consensus, {
      conditions: [{ kind: 'revision', key: directoryKey, revision: this.#directoryRevision }],
      operations,
      otherwise: [...operations, { kind: 'read', span: keySpan(directoryKey) }],
    });
    const [heads, ...lists] = reads;
    const directory = succeeded ? undefined : lists.pop()?.at(0);
    const parts = new Map(streams.map(([log], index) => [log, lists[index]]));
    const through = this.#completeThrough(heads.map(parseHead), parts, revision);
    this.#fitLimit(limit, lists);
    if (yield* this.#applyParts(parts, through)) replica.advance(this.#cursors());
    if (directory && directory.revision <= through) {
      yield* install(parseDirectory(directory.value));
      this.#directoryRevision = directory.revision;
    }
    // A directory that was passed over may have replaced one that a waiter needs.
    const isInstalled = !directory || directory.revision === this.#directoryRevision;
    this.#unreached.push({ poll, revision });
    if (isInstalled) {
      const reached = this.#unreached.findLast((earlier) => earlier.revision <= through);
      this.#reachedPoll = reached?.poll ?? this.#reachedPoll;
      this.#unreached = this.#unreached.filter((earlier) => earlier.revision > through);
    }
    this.#advanced.notify();
    if (through < revision) this.#hurry();
  }

  /** The revision up to which no log has a part that was not read. */
  #completeThrough(
    heads: readonly [LogId, Head][],
    parts: ReadonlyMap<LogId, readonly Entry[]>,
    revision: Revision,
  ): Revision {
    let through = revision;
    for (const [log, head] of heads) {
      const stream = this.#streams.get(log) ?? newStream(0);
      this.#streams.set(log, stream);
      stream.isExhausted = head.closed && stream.next >= head.next;
      if (stream.next >= head.next) continue;
      const read = parts.get(log);
      if (read && (read.length === 0 || partNumber(read[0].key) !== stream.next)) {
        throw new LogGapError(`log ${log} has been trimmed past this node`);
      }
      if (stream.next + (read?.length ?? 0) < head.next) {
        through = Math.min(through, read?.at(-1)?.revision ?? 0);
      }
    }
    return through;
  }

  #fitLimit(limit: number, lists: readonly (readonly Entry[])[]): void {
    const largest = Math.max(1, ...lists.flat().map(({ value }) => value.length));
    const fitting = Math.min(2 * limit, Math.floor(readBytes / largest), partsPerRead.most);
    this.#limit = Math.max(partsPerRead.least, fitting);
  }

  /** Returns whether there were any. */
  *#applyParts(parts: ReadonlyMap<LogId, readonly Entry[]>, through: Revision): Task<boolean> {
    const { environment, store, replica, applyJoint } = this.#options;
    const due = [...parts]
      .flatMap(([log, entries]) => entries.map((entry) => ({ log, ...entry })))
      .filter(({ revision }) => revision <= through)
      .toSorted((a, b) => a.revision - b.revision);
    let deadline = environment.monotonicMs() + sliceMs;
    for (const { log, value } of due) {
      this.bytesRead += value.length;
      for (const entry of this.#take(log, value)) {
        if (!store.hasRoomFor('commit')) yield interruptible((wake) => store.whenRoom(wake));
        if (typeof entry === 'string') replica.apply(decodeMutations(entry));
        else applyJoint(entry);
        if (environment.monotonicMs() < deadline) continue;
        yield nextTurn(environment);
        deadline = environment.monotonicMs() + sliceMs;
      }
    }
    return due.length > 0;
  }

  /** Returns the entries of the flush that this part completes, if it does. */
  #take(log: LogId, part: Bytes): (Bytes | JointCommit)[] {
    const stream = this.#streams.get(log) as Stream;
    stream.next++;
    if (isJointLog(log)) return decodeJointPart(part);
    if (log === this.#own) {
      stream.partial = [];
      return [];
    }
    const flags = part.charCodeAt(0);
    // What an incarnation left unfinished never happened.
    if (flags & partFlags.first) stream.partial = [];
    // Cursors taken over from a peer may point into a flush that the peer had applied already.
    else if (stream.partial.length === 0) return [];
    stream.partial.push(part.slice(1));
    if (!(flags & partFlags.last)) return [];
    const frame = findFrame(Buffer.from(stream.partial.splice(0).join(''), 'latin1'), 0);
    if (!frame) throw new Error(`log ${log} is damaged at part ${stream.next - 1}`);
    return frame.entries;
  }

  #cursors(): Cursors {
    return [...this.#streams].map(([log, { next, partial }]) => [log, next - partial.length]);
  }
}

function newStream(next: number): Stream {
  return { next, partial: [], isExhausted: false };
}
