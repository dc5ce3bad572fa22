import type { Snapshot, Transaction } from '../../txn/api.ts';
import { nothingToDo } from '../../txn/eager.ts';
import type { Task, Wait } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import { requireMemory } from '../memory.ts';
import type { CompiledQuery } from '../session/compiled-query.ts';
import type { Session } from '../session/session.ts';
import type { ReferenceEvents } from '../storage/foreign-keys/events.ts';
import type { IndexBacklog } from '../storage/index-backlog.ts';
import type { FormatContext, Value } from '../types/type.ts';
import { ScratchFile } from './scratch-file.ts';

const rowsPerClockCheck = 256;
/** A statement may run this long from its first chance to pause, so that a short one never does. */
const graceMs = 0.25;
const rowsPerHeapCheck = 1024;

interface Memo {
  readonly outer: readonly Value[];
  readonly value: unknown;
}

/** How a statement in a function's body runs. Without a snapshot, it takes its own. */
export interface Nesting {
  readonly caller: Execution;
  readonly snapshot: Snapshot | undefined;
}

let lastId = 0;

/** The state of one run of one statement. */
export class Execution {
  readonly id = ++lastId;
  readonly session: Session;
  readonly transaction: Transaction;
  readonly snapshot: Snapshot;
  readonly readsOneKey: boolean;
  readonly format: FormatContext;
  readonly parameters: readonly Value[];
  /** By column id, the values that a subquery or an inner loop reads from the row outside it. */
  readonly outer: Value[] = [];
  /** The foreign key work that has been noted and not done yet. */
  referenceEvents: ReferenceEvents | undefined;
  /** How many entries of indexes that are not unique it has written, and those kept back. */
  indexEntries = 0;
  indexBacklog: IndexBacklog | undefined;
  /** Whether a function reads what it writes as it goes. */
  isWatched = false;
  /** Whether the work that was queued for its end has begun. */
  isFinishing = false;
  /** Absent for a command's own work. */
  query: Pick<CompiledQuery, 'tables' | 'verb'> | undefined;
  /** The table whose rows or indexes it is building, which no function may read meanwhile. */
  unfinishedTableId: number | undefined;
  /** The statement that called the function which this one is in. */
  readonly caller: Execution | undefined;
  /** The outermost statement. */
  readonly root: Execution;
  /** On the outermost statement, how many calls of the user's functions are under way. */
  callDepth = 0;
  #afterwards: (() => Task<void>)[] | undefined;
  #memos: Map<object, unknown> | undefined;
  #scratch: ScratchFile | undefined;
  #graceEndMs: number | undefined;
  #rowsSinceClockCheck = 0;
  #rowsSinceHeapCheck = 0;

  constructor(
    session: Session,
    transaction: Transaction,
    parameters: readonly Value[],
    readsOneKey = false,
    nesting?: Nesting,
  ) {
    this.session = session;
    this.transaction = transaction;
    this.readsOneKey = readsOneKey;
    this.caller = nesting?.caller;
    this.root = nesting?.caller.root ?? this;
    this.snapshot = nesting?.snapshot ?? session.takeSnapshot(readsOneKey);
    this.format = session.format;
    this.parameters = parameters;
  }

  /** Long work yields this wait, when there is one, between batches. Cancel and timeouts act there. */
  pause(): Wait | undefined {
    const nowMs = performance.now();
    if (nowMs < (this.#graceEndMs ??= nowMs + graceMs)) return undefined;
    return this.session.server.pacer.pause(nowMs);
  }

  /** `pause` for work that may be tiny: the clock is read only once in many rows. */
  pauseAfter(rows: number): Wait | undefined {
    this.#rowsSinceClockCheck += rows + 1;
    if (this.#rowsSinceClockCheck < rowsPerClockCheck) return undefined;
    this.#rowsSinceClockCheck = 0;
    return this.pause();
  }

  /** Called by whatever keeps rows, so that it fails before the process does. */
  checkMemory(rows: number): void {
    this.#rowsSinceHeapCheck += rows;
    if (this.#rowsSinceHeapCheck < rowsPerHeapCheck) return;
    this.#rowsSinceHeapCheck = 0;
    requireMemory();
  }

  get scratch(): ScratchFile {
    this.session.block.spilling.add(this);
    const { server, settings } = this.session;
    return (this.#scratch ??= new ScratchFile(
      server.scratchDirectory,
      settings.spilledKilobytesMax,
    ));
  }

  /** Results that are computed once in a run, by whatever object computes them. */
  get memos(): Map<object, unknown> {
    return (this.#memos ??= new Map());
  }

  /** What `owner` remembered, unless one of the outer columns that it depends on has changed. */
  recall<T>(owner: object, outerIds: readonly ColumnId[]): T | undefined {
    const memo = this.#memos?.get(owner) as Memo | undefined;
    const holds = memo && outerIds.every((id, at) => Object.is(this.outer[id], memo.outer[at]));
    return holds ? (memo.value as T) : undefined;
  }

  remember<T>(owner: object, outerIds: readonly ColumnId[], value: T): T {
    this.memos.set(owner, { value, outer: outerIds.map((id) => this.outer[id]) });
    return value;
  }

  /** Queues work, such as foreign key checks, for the statement's end. It may queue more. */
  afterwards(work: () => Task<void>): void {
    (this.#afterwards ??= []).push(work);
  }

  /** Like `afterwards`, for work that the other work relies on. */
  firstAfterwards(work: () => Task<void>): void {
    (this.#afterwards ??= []).unshift(work);
  }

  /** Runs the queued work, then closes. */
  finish(): Task<void> {
    if (this.#afterwards) return this.#finishAfter(this.#afterwards);
    this.close();
    return nothingToDo;
  }

  *#finishAfter(queue: readonly (() => Task<void>)[]): Task<void> {
    this.isFinishing = true;
    for (let at = 0; at < queue.length; at++) yield* queue[at]();
    this.#afterwards = undefined;
    this.close();
  }

  close(): void {
    if (this.snapshot !== this.caller?.snapshot) this.snapshot.release();
    if (!this.#scratch) return;
    this.session.block.spilling.delete(this);
    this.#scratch.close();
    this.#scratch = undefined;
  }
}
