/** What happens to children when their parent is deleted or its key changes. */
import { RowLockMode } from '../../../txn/lock-modes.ts';
import type { Task } from '../../../txn/task.ts';
import type { Expression } from '../../binder/expression.ts';
import type { ReferentialAction } from '../../catalog/descriptors.ts';
import { columnDefault } from '../../catalog/domains.ts';
import { compileTableExpression } from '../../executor/compile-expression.ts';
import type { Execution } from '../../executor/execution.ts';
import type { Row } from '../../types/type.ts';
import { columnsDiffer } from '../index-keys.ts';
import { wholeRowDecoder } from '../row-codec.ts';
import { tableWriter } from '../table-writer.ts';
import { stillReferenced } from '../violations.ts';
import type { ChildSearch } from './child-search.ts';
import { conversion, type Reference } from './reference.ts';

/** Each event holds a parent's old key and, if it was updated, then its new one. */
export type ParentAction = (
  execution: Execution,
  reference: Reference,
  search: ChildSearch,
  events: readonly Row[],
) => Task<void>;

export function parentAction(action: ReferentialAction, deleted: boolean): ParentAction {
  switch (action) {
    case 'restrict':
      return (...args) => refuse(...args, false);
    case 'no action':
      return (...args) => refuse(...args, true);
    case 'cascade':
      return deleted ? deleteChildren : (...args) => updateChildren(...args, newParentKey(args[1]));
    case 'set null':
      return (...args) => updateChildren(...args, resetValues(args[0], args[1], deleted, false));
    case 'set default':
      return (...args) => updateChildren(...args, resetValues(args[0], args[1], deleted, true));
  }
}

/** With `replaceable`, children may stay if another parent has taken over the key. */
function* refuse(
  execution: Execution,
  reference: Reference,
  search: ChildSearch,
  events: readonly Row[],
  replaceable: boolean,
): Task<void> {
  const { latest } = execution.transaction;
  // A scan meets children in any order, but the error names the first parent that has one.
  let first = events.length;
  const violation = (): Error => stillReferenced(execution, reference.foreignKey, events[first]);
  yield* search.find(events, function* (child, place) {
    if (place >= first) return;
    if (replaceable && (yield* reference.findParent(latest, child.target)) !== undefined) return;
    if (!(yield* search.lock(child, RowLockMode.keyShare))) return;
    first = place;
    if (first === 0) throw violation();
  });
  if (first < events.length) throw violation();
}

function deleteChildren(
  execution: Execution,
  reference: Reference,
  search: ChildSearch,
  events: readonly Row[],
): Task<void> {
  const writer = tableWriter(execution.session.catalog, reference.child);
  const decode = wholeRowDecoder(reference.child);
  return search.find(events, function* (found) {
    const child = yield* search.lock(found, RowLockMode.update);
    if (child) yield* writer.delete(execution, child.key, decode(child.bytes));
  });
}

type Source = Expression | undefined | 'unchanged';

function resetValues(
  { session }: Execution,
  { child, foreignKey }: Reference,
  deleted: boolean,
  toDefault: boolean,
): Source[] {
  const { columns, setOnDelete = columns } = foreignKey;
  return columns.map((position) => {
    if (deleted && !setOnDelete.includes(position)) return 'unchanged';
    return toDefault ? columnDefault(session.catalog, child.columns[position]) : undefined;
  });
}

function newParentKey({ child, parent, foreignKey }: Reference): Expression[] {
  const { columns, parentColumns } = foreignKey;
  return columns.map((position, i) => {
    const column = child.columns[position];
    const source = parent.columns[parentColumns[i]];
    return conversion(columns.length + i, source, column, column.modifier);
  });
}

/** `sources` give the new foreign key values from an event. An absent one gives NULL. */
function updateChildren(
  execution: Execution,
  reference: Reference,
  search: ChildSearch,
  events: readonly Row[],
  sources: readonly Source[],
): Task<void> {
  const { child: table, foreignKey } = reference;
  const writer = tableWriter(execution.session.catalog, table);
  const decode = wholeRowDecoder(table);
  const compiled = sources.map((source) =>
    typeof source === 'object' ? compileTableExpression(source) : undefined,
  );

  const updates = search.find(events, function* (found, place) {
    const child = yield* search.lock(found, RowLockMode.noKeyUpdate);
    if (!child) return;
    const oldRow = decode(child.bytes);
    const newRow = oldRow.slice();
    for (const [i, position] of foreignKey.columns.entries()) {
      if (sources[i] === 'unchanged') continue;
      const source = compiled[i];
      newRow[position] = source?.suspends
        ? yield* source.evaluate(events[place], execution)
        : (source?.evaluate(events[place], execution) ?? null);
    }
    const mode = writer.updateLockMode(oldRow, newRow);
    if (mode === RowLockMode.update) yield* execution.transaction.lockLatest(child.key, mode);
    yield* writer.update(execution, child.key, oldRow, newRow);
    // A default can be the very key that went away, and an unchanged key is not checked again.
    if (columnsDiffer(table, foreignKey.columns, oldRow, newRow)) return;
    if ((yield* reference.findParent(execution.transaction.latest, child.target)) === undefined) {
      throw stillReferenced(execution, foreignKey, events[place]);
    }
  });
  // The child's defaults and checks must not run with the rights of whoever changed the parent.
  return execution.session.identity.actingAs(table.ownerId, updates);
}
