/** Finding and locking what a DDL statement names. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireOwner, requirePrivilege } from '../access/checks.ts';
import type { Privileges } from '../access/privileges.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { kindOf, type RelationEntry } from '../catalog/entries.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockRelation, lockTable } from '../session/table-locks.ts';
import type { AlterTarget, RelationKind } from './definitions.ts';

export function notice(session: Session, message: string, code = '00000', detail?: string): void {
  session.notice({ severity: 'NOTICE', code, message, fields: { detail } });
}

export function withArticle(kind: RelationKind): string {
  return kind === 'index' ? 'an index' : `a ${kind}`;
}

export function wrongKind(name: string, wanted: RelationKind, hint?: string): SqlError {
  return new SqlError('42809', `"${name}" is not ${withArticle(wanted)}`, { hint });
}

export interface Locking {
  /** For an index, the mode in which its table is locked first. By default the same. */
  readonly tableMode?: LockMode;
  /** Throws unless the current role may go on. By default it has to be the owner. */
  readonly authorize?: (entry: RelationEntry) => void;
}

/** For a statement that needs a privilege rather than ownership. No index has any. */
export function needing(session: Session, privilege: Privileges): Locking {
  return {
    authorize(entry) {
      if (entry.kind === 'index') requireOwner(session, entry);
      else requirePrivilege(session, privilege, entry);
    },
  };
}

/** Locks a table, view, sequence or index. */
export function* lockEntry(
  session: Session,
  name: QualifiedName,
  mode: LockMode,
  { tableMode = mode, authorize = (entry) => requireOwner(session, entry) }: Locking = {},
): Task<RelationEntry | undefined> {
  for (let lockedId: number | undefined; ;) {
    const entry = session.catalog.findByName(name, session.searchPath);
    if (entry?.kind !== 'index') return yield* lockRelation(session, name, mode, authorize);
    authorize(entry);
    if (entry.id === lockedId) return entry;
    yield* lockTable(session, entry.tableId, tableMode);
    yield* lockTable(session, entry.id, mode);
    lockedId = entry.id;
  }
}

export function* requireTable(
  session: Session,
  name: QualifiedName,
  mode: LockMode,
  locking?: Locking,
): Task<TableDescriptor> {
  const entry = yield* lockEntry(session, name, mode, locking);
  if (!entry) throw missingRelation(session.catalog, name);
  if (kindOf(entry) !== 'table') throw wrongKind(name.name, 'table');
  return session.catalog.table(entry.id);
}

/** Undefined, after a notice, if the relation is missing and the statement said IF EXISTS. */
export function* lockTarget(
  session: Session,
  { kind, name, ifExists }: AlterTarget,
  mode: LockMode,
): Task<RelationEntry | undefined> {
  const entry = yield* lockEntry(session, name, mode, { tableMode: LockMode.accessShare });
  if (entry && kind !== 'table' && kindOf(entry) !== kind) throw wrongKind(name.name, kind);
  if (entry) return entry;
  if (!ifExists) throw missingRelation(session.catalog, name);
  notice(session, `relation "${name.name}" does not exist, skipping`);
  return undefined;
}

/** A table or a view. */
interface WithColumns {
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly dropped?: boolean }[];
}

/** The column's position, or -1. */
export function findColumn(table: WithColumns, name: string): number {
  return table.columns.findIndex((column) => column.name === name && !column.dropped);
}

export function requireColumn(table: WithColumns, name: string): number {
  const position = findColumn(table, name);
  if (position >= 0) return position;
  throw new SqlError('42703', `column "${name}" of relation "${table.name}" does not exist`);
}

/** The detail of an error about a relation of the wrong kind. */
export function notSupportedFor(entry: RelationEntry): string {
  const kind = kindOf(entry);
  return `This operation is not supported for ${kind === 'index' ? 'indexes' : `${kind}s`}.`;
}
