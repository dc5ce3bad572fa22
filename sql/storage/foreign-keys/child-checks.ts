/** Checks that written rows have parents, and locks those so that they stay. */
import type { Key } from '../../../engine/bytes.ts';
import type { Snapshot } from '../../../txn/api.ts';
import { RowLockMode } from '../../../txn/lock-modes.ts';
import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../../executor/execution.ts';
import { concurrentChange, keepsKeys } from '../../executor/row-locker.ts';
import type { Row } from '../../types/type.ts';
import { missingParent } from '../violations.ts';
import { searchFor } from './child-search.ts';
import type { Reference } from './reference.ts';
import { Spool } from './spool.ts';

interface Check {
  readonly execution: Execution;
  readonly reference: Reference;
  readonly snapshot: Snapshot | undefined;
  strays: Spool | undefined;
}

/** Each event holds a child's foreign key values and then its row key. */
export function* checkChildren(
  execution: Execution,
  reference: Reference,
  events: Spool,
): Task<void> {
  const { transaction } = execution;
  const snapshot = transaction.isolation === 'read committed' ? undefined : transaction.snapshot();
  const check: Check = { execution, reference, snapshot, strays: undefined };
  yield* events.consume(execution, (page) => checkPage(check, page));
  snapshot?.release();
  if (check.strays) yield* checkStrays(execution, reference, check.strays);
}

function* checkPage(check: Check, page: readonly Row[]): Task<void> {
  const { execution, reference, snapshot } = check;
  const { transaction } = execution;
  const { foreignKey, parent } = reference;
  if (execution.session.server.coordinator.cluster && (yield* lockAllParents(check, page))) return;
  const locked = page.length > 1 ? new Set<Key>() : undefined;
  for (const event of page) {
    const values = reference.toParentTypes(execution, event);
    const target = reference.target(values);
    if (locked?.has(target)) continue;
    if (yield* lockParent(execution, snapshot, reference, target)) locked?.add(target);
    else {
      yield* rejectIfIntact(execution, reference, event, target);
      check.strays ??= new Spool(() =>
        foreignKey.parentColumns.map((at) => parent.columns[at].type),
      );
      yield* check.strays.add(execution, values);
    }
    if (transaction.overBudget) yield* transaction.relieve();
  }
}

/** The usual case, in which every parent is there, free and as the snapshot shows it. */
function* lockAllParents(
  { execution, reference, snapshot }: Check,
  page: readonly Row[],
): Task<boolean> {
  const { transaction } = execution;
  const targetOf = (event: Row): Key => reference.target(reference.toParentTypes(execution, event));
  const targets = [...new Set(page.map(targetOf))];
  const reader = snapshot ?? transaction.latest;
  const keys = yield* reference.locateParents(transaction, reader, targets);
  const parents = keys && (yield* transaction.shareAll(reader, keys));
  if (transaction.overBudget) yield* transaction.relieve();
  return parents?.every((bytes, index) => reference.parentHas(bytes, targets[index])) ?? false;
}

/**
 * As in PostgreSQL, a parent must be in the transaction's snapshot, if it keeps one, and another row
 * that takes its key while its lock is awaited will not do.
 */
function* lockParent(
  execution: Execution,
  kept: Snapshot | undefined,
  reference: Reference,
  target: Key,
): Task<boolean> {
  const { transaction } = execution;
  const mode = RowLockMode.keyShare;
  if (!kept && reference.isToPrimaryKey) {
    return (yield* transaction.lockLatest(target, mode, 'same row')) !== undefined;
  }
  const snapshot = kept ?? transaction.snapshot(true);
  const key = yield* reference.findParent(snapshot, target);
  const outcome =
    key === undefined ? undefined : yield* transaction.lockRow(key, mode, true, snapshot);
  if (!kept) snapshot.release();
  if (key === undefined) return false;
  if (outcome?.kind === 'unchanged') return true;
  const newest = outcome?.kind === 'changed' ? outcome : undefined;
  if (!kept) return newest !== undefined && reference.parentHas(newest.value, target);
  if (newest && (yield* keepsKeys(execution, reference.parent, key, newest, kept))) return true;
  throw concurrentChange('update');
}

function* rejectIfIntact(
  execution: Execution,
  reference: Reference,
  event: Row,
  target: Key,
): Task<void> {
  const bytes = yield* execution.transaction.latest.get(event.at(-1) as Key);
  if (bytes !== undefined && reference.targetOfChild(execution, bytes) === target) {
    throw missingParent(execution, reference.foreignKey, reference.childValues(bytes));
  }
}

/** These rows had no parent and have changed since. That excuses them unless they only moved. */
function checkStrays(execution: Execution, reference: Reference, strays: Spool): Task<unknown> {
  return searchFor(execution, reference, strays, (search, keys) =>
    search.find(keys, ({ bytes }) => {
      throw missingParent(execution, reference.foreignKey, reference.childValues(bytes));
    }),
  );
}
