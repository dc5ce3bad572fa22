import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { RelationEntry } from '../catalog/entries.ts';
import { SqlError, unsupported } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { changeType } from './change-type.ts';
import {
  addColumn,
  addIdentity,
  dropColumn,
  dropGenerated,
  dropIdentity,
  setDefault,
  setIdentity,
  setNotNull,
} from './columns.ts';
import {
  addConstraint,
  alterConstraint,
  dropConstraint,
  validateConstraint,
} from './constraints.ts';
import type { AlterAction, AlterTarget, SetParameters } from './definitions.ts';
import { lockTarget, notSupportedFor, requireColumn } from './lookup.ts';
import { setRelationOwner } from './owners.ts';
import { TableChange, updateTable, withIndex } from './table-change.ts';
import { storeView } from './views.ts';

/** As in PostgreSQL, actions run in these passes, and in the order written only within each. */
const passes: readonly (readonly string[])[] = [
  [
    'drop column',
    'drop constraint',
    'drop default',
    'drop not null',
    'drop identity',
    'drop expression',
  ],
  ['set type'],
  ['add column'],
  ['set not null'],
  ['primary key', 'unique', 'exclusion'],
  ['set default', 'add identity', 'check', 'foreign key'],
  ['set identity', 'alter constraint', 'validate constraint', 'tune column'],
  ['enable triggers', 'disable triggers', 'replica identity'],
];

export function* alterTable(
  session: Session,
  target: AlterTarget,
  actions: readonly AlterAction[],
): Task<void> {
  const entry = yield* lockTarget(session, target, Math.max(...actions.map(lockFor)) as LockMode);
  if (!entry) return;
  const pending = actions.filter((action) => passes.some((pass) => pass.includes(passKey(action))));
  if (pending.length > 0) yield* alterStructure(session, entry, pending);
  for (const action of actions) {
    const present = session.catalog.findById(entry.id) as RelationEntry;
    if (action.kind === 'set owner') yield* setRelationOwner(session, present, action.owner);
    if (action.kind === 'set parameters') yield* setParameters(session, present, action);
  }
}

function* setParameters(session: Session, entry: RelationEntry, action: SetParameters): Task<void> {
  if (entry.kind === 'view') {
    // Unlike storage parameters, these change what a query of the view does.
    yield* lockTable(session, entry.id, LockMode.accessExclusive);
    storeView(session, { ...entry, ...action.viewOptions() });
  } else if (entry.kind === 'table') {
    const parameters = action.change(entry.parameters, 'table');
    updateTable(session, entry.id, (table) => ({ ...table, parameters }));
  } else if (entry.kind === 'index') {
    const parameters = action.change(entry.parameters, entry.method ?? 'btree');
    updateTable(session, entry.tableId, (table) => withIndex(table, entry.id, { parameters }));
  } else throw cannotPerform(action, entry);
}

/** The only triggers that PostgreSQL would have here are those that enforce foreign keys. */
function setTriggers(change: TableChange, disabled: boolean): void {
  const { session, table } = change;
  if (table.foreignKeys.length + session.catalog.referencesTo(table.id).length === 0) {
    return change.update(() => ({ ...table, triggersDisabled: undefined }));
  }
  if (!session.rights.isSuperuser) {
    const message = `permission denied: the foreign keys of "${table.name}" are enforced by system triggers`;
    throw new SqlError('42501', message);
  }
  change.update(() => ({ ...table, triggersDisabled: disabled || undefined }));
}

function cannotPerform({ kind }: AlterAction, entry: RelationEntry): SqlError {
  const message = `ALTER action ${kind.toUpperCase()} cannot be performed on relation "${entry.name}"`;
  return new SqlError('42809', message, { detail: notSupportedFor(entry) });
}

function* alterStructure(
  session: Session,
  entry: RelationEntry,
  pending: AlterAction[],
): Task<void> {
  if (entry.kind === 'view' && pending[0].kind === 'set default')
    throw unsupported("a default for a view's column");
  const isTuning = pending.every(({ kind }) => kind === 'tune column');
  if (entry.kind !== 'table' || (entry.materialized && !isTuning))
    throw cannotPerform(pending[0], entry);
  session.checkNotInUse(entry, 'ALTER TABLE');

  const change = new TableChange(session, session.catalog.table(entry.id));
  for (const pass of passes) {
    for (const action of pending.filter((one) => pass.includes(passKey(one)))) {
      if (action.kind !== 'add column') yield* apply(change, action);
      else if (yield* addColumn(change, action)) {
        for (const constraint of action.constraints) {
          pending.push({ kind: 'add constraint', constraint });
        }
      }
    }
  }
  yield* change.finish();
}

function passKey(action: AlterAction): string {
  return action.kind === 'add constraint' ? action.constraint.kind : action.kind;
}

function lockFor(action: AlterAction): LockMode {
  switch (passKey(action)) {
    case 'validate constraint':
    case 'set parameters':
    case 'nothing':
    case 'tune column':
      return LockMode.shareUpdateExclusive;
    case 'foreign key':
    case 'enable triggers':
    case 'disable triggers':
      return LockMode.shareRowExclusive;
    default:
      return LockMode.accessExclusive;
  }
}

function* apply(change: TableChange, action: AlterAction): Task<void> {
  switch (action.kind) {
    case 'drop column':
      return yield* dropColumn(change, action.column, action);
    case 'set type':
      return yield* changeType(change, action);
    case 'set default':
      return setDefault(change, action.column, action.value);
    case 'drop default':
      return setDefault(change, action.column);
    case 'set not null':
    case 'drop not null':
      return setNotNull(change, action.column, action.kind === 'set not null');
    case 'add identity':
      return yield* addIdentity(change, action);
    case 'set identity':
      return yield* setIdentity(change, action);
    case 'drop identity':
      return yield* dropIdentity(change, action.column, action.ifExists);
    case 'drop expression':
      return dropGenerated(change, action.column, action.ifExists);
    case 'tune column':
      requireColumn(change.table, action.column);
      return;
    case 'enable triggers':
    case 'disable triggers':
      return setTriggers(change, action.kind === 'disable triggers');
    case 'replica identity':
      return change.update((table) => ({ ...table, replicaIdentity: action.code }));
    case 'add constraint':
      return yield* addConstraint(change, action.constraint);
    case 'drop constraint':
      return yield* dropConstraint(change, action.name, action);
    case 'alter constraint':
      return alterConstraint(change, action.name, action);
    case 'validate constraint':
      return yield* validateConstraint(change, action.name);
  }
}
