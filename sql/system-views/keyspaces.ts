import { prefixOf, type Key } from '../../engine/bytes.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type {
  DatabaseDescriptor,
  IndexDescriptor,
  SchemaDescriptor,
  TableDescriptor,
} from '../catalog/descriptors.ts';
import type { RelationEntry } from '../catalog/entries.ts';
import type { Session } from '../session/session.ts';
import { keyspacePrefix } from '../storage/keys.ts';
import { readableKey } from './readable-key.ts';

/** A session, or the status page, which has none. */
export type Viewer = Pick<Session, 'server' | 'catalog' | 'format'>;

interface Keyspace {
  readonly database: DatabaseDescriptor;
  readonly table: TableDescriptor;
  readonly index: IndexDescriptor | undefined;
}

export interface KeyDescription extends Partial<Keyspace> {
  /** The key within its table or index, for people to read. */
  readonly text: string;
}

/** Finds the table or index that a stored key belongs to, in any database. */
export class Keyspaces {
  readonly #reader: Viewer;
  readonly #byVersion = new Map<number, Map<Key, Keyspace>>();
  #committed: CatalogEditor[] | undefined;

  constructor(reader: Viewer) {
    this.#reader = reader;
  }

  /** The committed catalog of every database. */
  get committed(): readonly CatalogEditor[] {
    const { catalogs } = this.#reader.server;
    return (this.#committed ??= catalogs.databases().map((each) => catalogs.editor(each)));
  }

  /** `first` is searched first, since it may show tables that are not committed yet. */
  describe(key: Key, first: CatalogEditor): KeyDescription {
    const prefix = prefixOf(key);
    const { format } = this.#reader;
    for (const catalog of [first, ...this.committed]) {
      const found = this.#keyspacesOf(catalog).get(prefix);
      if (!found) continue;
      const text = readableKey(key.slice(prefix.length), found.table, found.index, format);
      return { ...found, text };
    }
    return { text: readableKey(key, undefined, undefined, format) };
  }

  #keyspacesOf(catalog: CatalogEditor): Map<Key, Keyspace> {
    const known = this.#byVersion.get(catalog.version);
    if (known) return known;
    const { database } = catalog;
    const keyspaces = new Map<Key, Keyspace>();
    for (const schema of catalog.children<SchemaDescriptor>(database.id)) {
      for (const entry of catalog.children<RelationEntry>(schema.id)) {
        if (entry.kind !== 'table') continue;
        const table = catalog.table(entry.id);
        keyspaces.set(keyspacePrefix(table.keyspace), { database, table, index: table.primaryKey });
        for (const index of table.indexes) {
          keyspaces.set(keyspacePrefix(index.keyspace), { database, table, index });
        }
      }
    }
    this.#byVersion.set(catalog.version, keyspaces);
    return keyspaces;
  }
}
