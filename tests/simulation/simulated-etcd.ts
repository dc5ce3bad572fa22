/** etcd as its clients see it. tests/mesh/consensus.test.ts holds it to the real one. */
import { spanContains, type Key, type Span } from '../../engine/bytes.ts';
import type { Environment } from '../../engine/environment.ts';
import { partitionPoint } from '../../engine/search.ts';
import {
  consensusLimits,
  type Answered,
  type Change,
  type Condition,
  type Consensus,
  type ConsensusFailure,
  type ConsensusTransaction,
  type Entry,
  type Operation,
  type Revision,
  type TransactionResult,
} from '../../txn/cluster/consensus.ts';
import type { Random } from './random.ts';

export interface EtcdFaults {
  /** The mean, one way. */
  latencyMs: number;
  /** Chances for each call. A late request lands after its caller has given up. */
  lostRequest: number;
  lateRequest: number;
  lostReply: number;
  /** The chance that a watch misses the changes of a revision. */
  lostEvent: number;
}

interface Watcher {
  readonly name: string;
  readonly span: Span;
  readonly deliver: (changes: readonly Change[]) => void;
}

const deadlineMs = 2000;
const overheadBytes = 50;
const noSpace: ConsensusFailure = { failure: 'full', message: 'database space exceeded' };

const sizeOf = (key: Key, value = ''): number => key.length + value.length + overheadBytes;

export class SimulatedEtcd {
  readonly faults: EtcdFaults = {
    latencyMs: 0.5,
    lostRequest: 0,
    lateRequest: 0,
    lostReply: 0,
    lostEvent: 0,
  };
  /** There is no majority. */
  down = false;
  /** The clients that cannot reach it. */
  readonly isolated = new Set<string>();
  /** Whether the quota has ever been hit. */
  hasFilled = false;
  readonly #world: Environment;
  readonly #random: Random;
  readonly #quotaBytes: number;
  readonly #watchers = new Set<Watcher>();
  /** In order of key. */
  readonly #entries: Entry[] = [];
  #garbage: { readonly revision: Revision; readonly bytes: number }[] = [];
  #revision: Revision = 1;
  #usedBytes = 0;
  #alarm = false;

  constructor(
    world: Environment,
    random: Random,
    { quotaBytes = consensusLimits.quotaBytes } = {},
  ) {
    this.#world = world;
    this.#random = random;
    this.#quotaBytes = quotaBytes;
  }

  connect(environment: Environment, name: string): Consensus {
    const call = <T>(done: Answered<T>, run: () => T | ConsensusFailure): void =>
      this.#call(environment, name, done, run);
    return {
      transact: (transaction, done) => call(done, () => this.#transact(transaction)),
      watch: (span, listener) => this.#watch(environment, name, span, listener),
      compact: (revision, done) => call(done, () => this.#compact(revision)),
      status: (done) =>
        call(done, () => ({ usedBytes: this.#usedBytes, revision: this.#revision })),
      reclaim: (done) =>
        call(done, () => {
          this.#alarm = false;
          return {};
        }),
    };
  }

  #reaches(name: string): boolean {
    return !this.down && !this.isolated.has(name);
  }

  #call<T>(
    environment: Environment,
    name: string,
    done: Answered<T>,
    run: () => T | ConsensusFailure,
  ): void {
    const { faults } = this;
    const random = this.#random;
    let answered = false;
    const answer = (result: T | ConsensusFailure): void => {
      if (answered) return;
      answered = true;
      cancelDeadline();
      done(result);
    };
    const cancelDeadline = environment.setTimer(deadlineMs, () =>
      answer({ failure: 'unavailable', message: 'deadline exceeded' }),
    );
    if (random.chance(faults.lostRequest)) return;
    const lateMs = random.chance(faults.lateRequest) ? deadlineMs + random.delay(1000) : 0;
    this.#world.setTimer(lateMs + random.delay(faults.latencyMs), () => {
      if (!this.#reaches(name)) return;
      const result = run();
      if (random.chance(faults.lostReply)) return;
      this.#world.setTimer(random.delay(faults.latencyMs), () => {
        if (this.#reaches(name)) environment.defer(() => answer(result));
      });
    });
  }

  #watch(
    environment: Environment,
    name: string,
    span: Span,
    listener: (changes: readonly Change[]) => void,
  ): () => void {
    const queue: (readonly Change[])[] = [];
    const deliver = (changes: readonly Change[]): void => {
      queue.push(changes);
      environment.setTimer(this.#random.delay(2 * this.faults.latencyMs), () => {
        if (this.#watchers.has(watcher)) listener(queue.shift() as Change[]);
      });
    };
    const watcher = { name, span, deliver };
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  #transact(transaction: ConsensusTransaction): TransactionResult | ConsensusFailure {
    const { conditions = [], operations, otherwise = [] } = transaction;
    const objection = objectionTo(conditions, operations, otherwise);
    if (objection !== undefined) return { failure: 'refused', message: objection };
    const puts = [...operations, ...otherwise].filter((operation) => operation.kind === 'put');
    const bytes = puts.reduce((sum, { key, value }) => sum + sizeOf(key, value), 0);
    if (bytes > 0 && this.#alarm) return noSpace;
    const fills = bytes > 0 && this.#usedBytes + bytes > this.#quotaBytes;
    if (fills) this.#alarm = this.hasFilled = true;
    if (fills && this.#random.chance(0.5)) return noSpace;

    const succeeded = conditions.every((condition) => this.#holds(condition));
    const changes: Change[] = [];
    const reads: Entry[][] = [];
    for (const operation of succeeded ? operations : otherwise) {
      if (operation.kind === 'read') reads.push(this.#read(operation));
      else this.#write(operation, changes);
    }
    if (changes.length > 0) this.#publish(changes);
    return fills ? noSpace : { succeeded, revision: this.#revision, reads };
  }

  #indexOf(key: Key): number {
    return partitionPoint(this.#entries, (entry) => entry.key >= key);
  }

  #holds(condition: Condition): boolean {
    const found = this.#entries[this.#indexOf(condition.key)];
    const entry = found?.key === condition.key ? found : undefined;
    return condition.kind === 'value'
      ? entry?.value === condition.value
      : (entry?.revision ?? 0) === condition.revision;
  }

  #read({ span, limit, keysOnly }: Operation & { kind: 'read' }): Entry[] {
    const start = this.#indexOf(span.start);
    const end = Math.min(this.#indexOf(span.end), start + (limit || Infinity));
    const entries = this.#entries.slice(start, end);
    return keysOnly ? entries.map((entry) => ({ ...entry, value: '' })) : entries;
  }

  #write(operation: Operation & { kind: 'put' | 'delete' }, changes: Change[]): void {
    const revision = this.#revision + 1;
    const span = spanOf(operation);
    const start = this.#indexOf(span.start);
    const removed = this.#entries.splice(start, Math.max(0, this.#indexOf(span.end) - start));
    for (const { key, value } of removed) {
      this.#garbage.push({ revision, bytes: sizeOf(key, value) });
      if (operation.kind === 'delete') changes.push({ key, value: undefined, revision });
    }
    if (operation.kind === 'delete') return;
    const entry = { key: operation.key, value: operation.value, revision };
    this.#entries.splice(start, 0, entry);
    this.#usedBytes += sizeOf(entry.key, entry.value);
    changes.push(entry);
  }

  #publish(changes: readonly Change[]): void {
    this.#revision++;
    for (const { name, span, deliver } of this.#watchers) {
      const seen = changes.filter(({ key }) => spanContains(span, key));
      if (seen.length === 0 || !this.#reaches(name)) continue;
      if (!this.#random.chance(this.faults.lostEvent)) deliver(seen);
    }
  }

  #compact(revision: Revision): object | ConsensusFailure {
    if (revision > this.#revision) return { failure: 'refused', message: 'a future revision' };
    for (const old of this.#garbage) if (old.revision <= revision) this.#usedBytes -= old.bytes;
    this.#garbage = this.#garbage.filter((old) => old.revision > revision);
    return {};
  }
}

function spanOf(operation: Operation): Span {
  if (operation.kind !== 'put') return operation.span;
  return { start: operation.key, end: operation.key + '\x00' };
}

function objectionTo(
  conditions: readonly Condition[],
  ...branches: (readonly Operation[])[]
): string | undefined {
  if ([conditions, ...branches].some(({ length }) => length > consensusLimits.operations)) {
    return 'too many operations in txn request';
  }
  let bytes = 0;
  for (const part of [...conditions, ...branches.flat()]) {
    if ('span' in part) bytes += sizeOf(part.span.start, part.span.end);
    else bytes += sizeOf(part.key, 'value' in part ? part.value : '');
  }
  if (bytes > consensusLimits.requestBytes) return 'request is too large';
  for (const branch of branches) {
    const writes = branch.filter(({ kind }) => kind !== 'read');
    for (const put of writes) {
      if (put.kind !== 'put') continue;
      const again = writes.some((other) => other !== put && spanContains(spanOf(other), put.key));
      if (again) return 'duplicate key given in txn request';
    }
  }
  return undefined;
}
