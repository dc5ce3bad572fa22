/** Finding and locking what a DDL statement names. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import type { RelationEntry } from '../catalog/entries.ts';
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

/** Locks a table, sequence or index. An index's table is locked first, in `tableMode`. */
export function* lockEntry(
  session: Session,
  name: QualifiedName,
  mode: LockMode,
  tableMode: LockMode = mode,
): Task<RelationEntry | undefined> {
  const find = (): RelationEntry | undefined =>
    session.catalog.findByName(name, session.searchPath);
  for (;;) {
    const entry = find();
    if (entry?.kind !== 'index') return yield* lockRelation(session, name, mode);
    yield* lockTable(session, entry.tableId, tableMode);
    yield* lockTable(session, entry.id, mode);
    if (find()?.id === entry.id) return find();
  }
}

export function* requireTable(
  session: Session,
  name: QualifiedName,
  mode: LockMode,
): Task<TableDescriptor> {
  const entry = yield* lockEntry(session, name, mode);
  if (!entry) throw missingRelation(session.catalog, name);
  if (entry.kind !== 'table') throw wrongKind(name.name, 'table');
  return session.catalog.table(entry.id);
}

/** Undefined, after a notice, if the relation is missing and the statement said IF EXISTS. */
export function* lockTarget(
  session: Session,
  { kind, name, ifExists }: AlterTarget,
  mode: LockMode,
): Task<RelationEntry | undefined> {
  const entry = yield* lockEntry(session, name, mode, LockMode.accessShare);
  if (entry && kind !== 'table' && entry.kind !== kind) throw wrongKind(name.name, kind);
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
export function notSupportedFor({ kind }: RelationEntry): string {
  return `This operation is not supported for ${kind === 'index' ? 'indexes' : `${kind}s`}.`;
}
