/** A materialized view is a table that keeps its query, and that only REFRESH writes to. */
import type { Key } from '../../engine/bytes.ts';
import { LockMode, RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { ViewBody } from '../binder/views.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { Materialization, TableDescriptor } from '../catalog/descriptors.ts';
import { missingRelation, qualified } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import { Execution } from '../executor/execution.ts';
import { openQuery } from '../session/open-query.ts';
import type { Session } from '../session/session.ts';
import { keyColumns } from '../storage/index-keys.ts';
import { scanRows } from '../storage/rebuild.ts';
import { tableWriter } from '../storage/table-writer.ts';
import type { Row } from '../types/type.ts';
import { createTable, fill, namedColumns } from './create-table.ts';
import type { TableDefinition } from './definitions.ts';
import { lockEntry } from './lookup.ts';
import { moveToNewStorage, updateTable } from './table-change.ts';
import { isTemporary } from './temporary.ts';

export interface MaterializedDefinition extends Omit<TableDefinition, 'columns' | 'constraints'> {
  readonly columnNames: readonly string[];
  readonly populated: boolean;
  /** Binds the query and locks what it reads. */
  bind(): Task<ViewBody>;
}

/** Gives the command tag, if it is that of the query. */
export function* createMaterializedView(
  session: Session,
  definition: MaterializedDefinition,
): Task<string | undefined> {
  const { query, uses, columns } = yield* definition.bind();
  const used = uses.flatMap(({ id }) => session.catalog.findById(id) ?? []);
  if (used.some((entry) => isTemporary(session, entry))) {
    throw new SqlError('0A000', 'materialized views must not use temporary tables or views');
  }
  const created = yield* createTable(session, {
    ...definition,
    columns: namedColumns(columns, definition.columnNames),
    constraints: [],
  });
  if (!created) return undefined;
  const { populated } = definition;
  const materialized = { query, uses, populated };
  const table = updateTable(session, created.id, (present) => ({ ...present, materialized }));
  return populated ? `SELECT ${yield* populate(session, table, materialized)}` : undefined;
}

export function* refresh(
  session: Session,
  name: QualifiedName,
  { concurrently, populated }: { readonly concurrently: boolean; readonly populated: boolean },
): Task<void> {
  const mode = concurrently ? LockMode.exclusive : LockMode.accessExclusive;
  const entry = yield* lockEntry(session, name, mode);
  if (!entry) throw missingRelation(session.catalog, name);
  if (entry.kind !== 'table' || !entry.materialized) {
    throw new SqlError('0A000', `"${entry.name}" is not a materialized view`);
  }
  session.checkNotInUse(entry, 'REFRESH MATERIALIZED VIEW');
  let table = session.catalog.table(entry.id);
  const materialized = { ...entry.materialized, populated };
  if (concurrently) {
    requireConcurrentRefresh(session, table, populated);
    yield* deleteRows(session, table);
  } else {
    yield* moveToNewStorage(session, table, true);
    table = updateTable(session, table.id, (present) => ({ ...present, materialized }));
  }
  if (populated) yield* populate(session, table, materialized);
}

function requireConcurrentRefresh(
  session: Session,
  table: TableDescriptor,
  withData: boolean,
): void {
  if (!table.materialized?.populated) {
    throw new SqlError(
      '0A000',
      'CONCURRENTLY cannot be used when the materialized view is not populated',
    );
  }
  if (!withData) {
    throw new SqlError('42601', 'CONCURRENTLY and WITH NO DATA options cannot be used together');
  }
  const isKeyed = table.indexes.some(
    (index) => index.unique && !index.predicate && !keyColumns(index).includes(-1),
  );
  if (isKeyed) return;
  const message = `cannot refresh materialized view "${qualified(session.catalog, table)}" concurrently`;
  throw new SqlError('55000', message, {
    hint: 'Create a unique index with no WHERE clause on one or more columns of the materialized view.',
  });
}

/** As ordinary writes, so that readers go on with the old rows until the commit. */
function* deleteRows(session: Session, table: TableDescriptor): Task<void> {
  const execution = new Execution(session, session.transaction, []);
  const writer = tableWriter(session.catalog, table);
  yield* scanRows(execution, table, function* (keys: Key[], rows: Row[]) {
    for (const [at, key] of keys.entries()) {
      yield* session.transaction.lockLatest(key, RowLockMode.update);
      yield* writer.delete(execution, key, rows[at]);
    }
  });
  yield* execution.finish();
}

/** The query runs with its owner's rights, and leaves no setting behind for whoever asked for it. */
function populate(
  session: Session,
  table: TableDescriptor,
  { query }: Materialization,
): Task<number> {
  function* run(): Task<number> {
    const mark = session.settings.mark();
    const count = yield* fill(session, table, yield* openQuery(session, query));
    session.settings.rollbackTo(mark);
    return count;
  }
  return session.identity.actingAs(table.ownerId, run());
}
