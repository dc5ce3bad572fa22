import type { Key } from '../../engine/bytes.ts';
import type { LockInfo } from '../../txn/api.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type {
  DatabaseDescriptor,
  IndexDescriptor,
  SchemaDescriptor,
  TableDescriptor,
} from '../catalog/descriptors.ts';
import type { RelationEntry } from '../catalog/entries.ts';
import type { Session } from '../session/session.ts';
import { keyspacePrefix, prefixOf } from '../storage/keys.ts';
import { readableKey } from './readable-key.ts';

export interface LockSubject {
  readonly database?: DatabaseDescriptor;
  readonly relation?: { readonly id: number; readonly name: string };
  /** What is locked, for people to read. Absent for a whole table. */
  readonly key?: string;
}

interface Keyspace {
  readonly table: TableDescriptor;
  readonly index: IndexDescriptor | undefined;
}

/** Works out what locks are on, through their owners' catalogs, which show uncommitted tables. */
export class LockSubjects {
  readonly #reader: Session;
  readonly #keyspacesByVersion = new Map<number, Map<Key, Keyspace>>();

  constructor(reader: Session) {
    this.#reader = reader;
  }

  of({ space, name, sessionId }: Pick<LockInfo, 'space' | 'name' | 'sessionId'>): LockSubject {
    const catalog = this.#reader.server.sessions.get(sessionId)?.catalog;
    if (!catalog) return {};
    const { database } = catalog;
    switch (space) {
      case 'object':
        return { database, key: name };
      case 'advisory':
        return { database, key: advisoryKey(name) };
      case 'table': {
        const id = Number(name);
        // The owner may have dropped it.
        const entry = catalog.findById(id) ?? this.#reader.catalog.findById(id);
        return { database, relation: { id, name: entry?.name ?? name } };
      }
      case 'row': {
        const prefix = prefixOf(name);
        const { table, index } = this.#keyspaces(catalog).get(prefix) ?? {};
        const key = readableKey(name.slice(prefix.length), table, index, this.#reader.format);
        return { database, relation: table, key };
      }
    }
  }

  #keyspaces(catalog: CatalogEditor): Map<Key, Keyspace> {
    const known = this.#keyspacesByVersion.get(catalog.version);
    if (known) return known;
    const keyspaces = new Map<Key, Keyspace>();
    for (const schema of catalog.children<SchemaDescriptor>(catalog.database.id)) {
      for (const entry of catalog.children<RelationEntry>(schema.id)) {
        if (entry.kind !== 'table') continue;
        const table = catalog.table(entry.id);
        keyspaces.set(keyspacePrefix(table.keyspace), { table, index: table.primaryKey });
        for (const index of table.indexes) {
          keyspaces.set(keyspacePrefix(index.keyspace), { table, index });
        }
      }
    }
    this.#keyspacesByVersion.set(catalog.version, keyspaces);
    return keyspaces;
  }
}

/** The one or two numbers that the lock was asked for with. */
function advisoryKey(name: string): string {
  const [, high, low, count] = name.split(',').map(BigInt);
  return count === 1n
    ? String(BigInt.asIntN(64, (high << 32n) | low))
    : `${BigInt.asIntN(32, high)}, ${BigInt.asIntN(32, low)}`;
}
