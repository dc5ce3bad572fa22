/**
 * A session's temporary relations are ordinary ones, in a schema that no other session can name.
 * The session holds a lock for that schema as long as it lives. So a temporary schema whose lock is
 * free has been abandoned, by a disconnect or by a crash, and anyone may sweep it away.
 */
import type { Coordinator, LockTarget, Transaction } from '../../txn/api.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import { awaitPromise, Fiber, type Task } from '../../txn/task.ts';
import { firstRoleId } from '../access/builtin-roles.ts';
import type { CatalogStore } from '../catalog/catalog-store.ts';
import { internally } from '../catalog/counters.ts';
import type { DatabaseDescriptor, SchemaDescriptor } from '../catalog/descriptors.ts';
import { labels, rootId, type SchemaMember } from '../catalog/entries.ts';
import { nameLock } from '../catalog/object-locks.ts';
import type { Session } from '../session/session.ts';
import { tableLockTarget } from '../session/table-locks.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { Demolition, removeEntry } from './demolition.ts';
import { read } from './sample.ts';
import { moveToNewStorage } from './table-change.ts';

function ownerLock(schemaId: number): LockTarget {
  return { space: 'object', name: `temporary schema ${schemaId}` };
}

export function isTemporary({ catalog }: Session, entry: { readonly schemaId: number }): boolean {
  return catalog.schema(entry.schemaId).temporary ?? false;
}

/** Made on first use, and again if that was rolled back. */
export function* temporarySchema(session: Session): Task<SchemaDescriptor> {
  const { catalog } = session;
  if (catalog.temporarySchemaId === undefined) {
    const id = yield* session.server.catalogs.ids.allocate();
    yield* session.txn.lock(ownerLock(id), LockMode.exclusive, true);
    catalog.temporarySchemaId = id;
  }
  const id = catalog.temporarySchemaId;
  if (!catalog.temporarySchema) {
    const databaseId = catalog.database.id;
    const name = `pg_temp_${id}`;
    catalog.put(session.transaction, {
      kind: 'schema',
      id,
      databaseId,
      name,
      ownerId: firstRoleId,
      temporary: true,
    });
  }
  return catalog.schema(id);
}

function temporaryRelations({ catalog }: Session): SchemaMember[] {
  return catalog.temporarySchema ? catalog.children(catalog.temporarySchema.id) : [];
}

/** Carries out ON COMMIT, just before the commit. */
export function* applyOnCommit(session: Session): Task<void> {
  const tables = temporaryRelations(session).filter((entry) => entry.kind === 'table');
  for (const { id, onCommit, keyspace } of tables) {
    if (onCommit !== 'delete rows') continue;
    if ((yield* read(session, keyspaceSpan(keyspace), 1, false)).keys.length === 0) continue;
    yield* session.transaction.lock(tableLockTarget(id), LockMode.accessExclusive, true);
    yield* moveToNewStorage(session, session.catalog.table(id), true);
  }
  yield* dropQuietly(
    session,
    tables.filter(({ onCommit }) => onCommit === 'drop'),
  );
}

export function* discardTemporary(session: Session): Task<void> {
  yield* dropQuietly(session, temporaryRelations(session));
}

function* dropQuietly(session: Session, entries: readonly SchemaMember[]): Task<void> {
  if (entries.length === 0) return;
  const demolition = new Demolition(session);
  yield* demolition.addMembers(entries);
  yield* demolition.remove();
}

/** Removes abandoned temporary schemas in the background. */
export class TemporarySweeper {
  readonly #coordinator: Coordinator;
  readonly #catalogs: CatalogStore;
  readonly #running = new Set<Promise<unknown>>();

  constructor(coordinator: Coordinator, catalogs: CatalogStore) {
    this.#coordinator = coordinator;
    this.#catalogs = catalogs;
  }

  /** What one sweep fails to remove is left for the next. */
  start(): void {
    for (const { id } of this.#catalogs.committed.labelled(labels.temporary)) {
      const task = internally(this.#coordinator, (transaction) => this.#sweep(id, transaction));
      const sweep = new Promise((done) => new Fiber(queueMicrotask).run(task, done));
      this.#running.add(sweep);
      void sweep.then(() => this.#running.delete(sweep));
    }
  }

  *close(): Task<void> {
    if (this.#running.size > 0) yield* awaitPromise(Promise.all(this.#running));
  }

  *#sweep(schemaId: number, transaction: Transaction): Task<void> {
    const catalogs = this.#catalogs;
    const { committed } = catalogs;
    if (!(yield* transaction.lock(ownerLock(schemaId), LockMode.exclusive, false))) return;
    yield* catalogs.refresh();
    const schema = committed.get(schemaId);
    if (schema?.kind !== 'schema') return;
    const database = committed.get(schema.databaseId) as DatabaseDescriptor;
    // DROP DATABASE may be removing the same entries.
    yield* transaction.lock(nameLock(rootId, database.name), LockMode.accessShare, true);
    for (const { id } of committed.labelled(labels.within(schemaId))) {
      yield* transaction.lock(tableLockTarget(id), LockMode.accessExclusive, true);
    }
    yield* catalogs.refresh();
    if (!committed.get(schemaId)) return;
    const catalog = catalogs.editor(database);
    for (const entry of catalog.children(schemaId)) {
      if (entry.kind !== 'index') removeEntry({ catalog, transaction }, entry);
    }
    catalog.remove(transaction, schema);
    yield* catalog.prepareCommit(transaction);
    yield* transaction.commit((timestamp) => catalog.commit(timestamp));
  }
}
