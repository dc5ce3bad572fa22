/**
 * A deferrable unique key may hold duplicates for a while, so its index is laid out as one that is
 * not unique. Whoever writes a key locks it until the transaction ends, and then counts its rows. That
 * happens when the statement ends, and for a deferred key that is held or has a duplicate, later.
 */
import { type Key, prefixSpan, type Span } from '../../engine/bytes.ts';
import type { Page, Transaction } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import type { Execution } from '../executor/execution.ts';
import type { Value } from '../types/type.ts';
import { awaitWriter, lockAnyKey } from './attempts.ts';
import type { IndexKeys } from './index-keys.ts';
import { keyspacePrefix } from './keys.ts';
import { wholeRowDecoder } from './row-codec.ts';
import { scanPages } from './scan.ts';
import { cannotBuildUnique, uniqueViolation } from './violations.ts';

/** No entry has the key `shared`, so its lock holds up only those who write the same values. */
function* lockKey(transaction: Transaction, shared: Key, wait: boolean): Task<boolean> {
  if (transaction.overBudget) yield* transaction.relieve();
  return yield* lockAnyKey(transaction, shared, wait);
}

export class DeferrableKey {
  readonly #table: TableDescriptor;
  readonly #keys: IndexKeys;

  constructor(table: TableDescriptor, keys: IndexKeys) {
    this.#table = table;
    this.#keys = keys;
  }

  /** `shared` is the start of the entry's key, which a duplicate's would begin with too. */
  written(execution: Execution, entry: Key, shared: Key): void {
    let pending = execution.memos.get(this) as Map<Key, Key> | undefined;
    if (!pending) {
      const keys = (pending = new Map());
      execution.memos.set(this, keys);
      execution.afterwards(() => this.#checkWritten(execution, keys));
    }
    pending.set(entry, shared);
    execution.checkMemory(1);
  }

  *#checkWritten(execution: Execution, pending: ReadonlyMap<Key, Key>): Task<void> {
    const { transaction, session } = execution;
    execution.memos.delete(this);
    const { name, deferral } = this.#keys.index;
    const constraint = {
      name,
      tableId: this.#table.id,
      deferrable: true,
      initiallyDeferred: deferral === 'deferred',
    };
    for (const entry of [...pending.keys()].sort()) {
      const shared = pending.get(entry) as Key;
      if (!session.block.isDeferred(constraint)) yield* this.#check(execution, entry, shared);
      else if (
        !(yield* lockKey(transaction, shared, false)) ||
        (yield* this.#owners(execution, shared)).length > 1
      ) {
        session.block.defer({ constraint, run: (later) => this.#check(later, entry, shared) });
      }
      const pause = execution.pauseAfter(1);
      if (pause) yield pause;
    }
  }

  *#check(execution: Execution, entry: Key, shared: Key): Task<void> {
    const { transaction } = execution;
    if (!(yield* lockKey(transaction, shared, false))) {
      // Neither a row that has given the key up again nor one that is refused anyway has to wait.
      if ((yield* transaction.latest.get(entry)) === undefined) return;
      yield* this.#refuseDuplicate(execution, shared);
      yield* lockKey(transaction, shared, true);
    }
    yield* this.#refuseDuplicate(execution, shared);
  }

  *#refuseDuplicate(execution: Execution, shared: Key): Task<void> {
    for (let waited = ''; ;) {
      const owners = yield* this.#owners(execution, shared);
      if (owners.length < 2) return;
      if (owners.join() === waited) {
        throw uniqueViolation(
          execution,
          this.#table,
          this.#keys.index,
          yield* this.#values(execution, owners[0]),
        );
      }
      // Another transaction may be deleting one of them.
      for (const owner of owners) yield* awaitWriter(execution.transaction, owner);
      waited = owners.join();
    }
  }

  /** The keys of at least two rows with this key, if there are as many. */
  *#owners({ transaction }: Execution, shared: Key): Task<Key[]> {
    const suffixes: Key[] = [];
    for (let rest: Span | undefined = prefixSpan(shared); rest && suffixes.length < 2;) {
      const page: Page = yield* transaction.latest.scan(rest, 2, false);
      suffixes.push(...page.values);
      rest = page.rest;
    }
    return suffixes.map((suffix) => keyspacePrefix(this.#table.keyspace) + suffix);
  }

  *#values(execution: Execution, rowKey: Key): Task<Value[]> {
    const stored = yield* execution.transaction.latest.get(rowKey);
    return this.#keys.values(execution, wholeRowDecoder(this.#table)(stored ?? ''));
  }

  /** For an index that has just been built, in which duplicates are neighbours. */
  *verify(execution: Execution): Task<void> {
    const { index, span } = this.#keys;
    const prefix = keyspacePrefix(this.#table.keyspace);
    let previous: Key | undefined;
    const visit = function* (this: DeferrableKey, keys: Key[], suffixes: Key[]): Task<void> {
      for (const [at, key] of keys.entries()) {
        const shared = key.slice(0, -suffixes[at].length);
        const values =
          shared === previous && (yield* this.#values(execution, prefix + suffixes[at]));
        previous = shared;
        if (values && (index.nullsEqual || !values.includes(null))) {
          throw cannotBuildUnique(execution, this.#table, index, values);
        }
      }
    };
    yield* scanPages(execution, execution.transaction.latest, span, visit.bind(this));
  }
}
