import type { LockInfo } from '../../txn/api.ts';
import type { DatabaseDescriptor } from '../catalog/descriptors.ts';
import { Keyspaces, type Viewer } from './keyspaces.ts';

export interface LockSubject {
  readonly database?: DatabaseDescriptor;
  readonly relation?: { readonly id: number; readonly name: string };
  /** What is locked, for people to read. Absent for a whole table. */
  readonly key?: string;
}

/** Works out what locks are on. Their owners may be in other databases, or on other nodes. */
export class LockSubjects {
  readonly #reader: Viewer;
  readonly #keyspaces: Keyspaces;

  constructor(reader: Viewer) {
    this.#reader = reader;
    this.#keyspaces = new Keyspaces(reader);
  }

  of({ space, name, sessionId }: Pick<LockInfo, 'space' | 'name' | 'sessionId'>): LockSubject {
    const { server } = this.#reader;
    const owner = server.sessions.get(sessionId);
    const ownCatalog = (owner ?? this.#reader).catalog;
    switch (space) {
      case 'object':
        return { database: owner?.database, key: name };
      case 'advisory': {
        const database = server.catalogs.databases().find(({ id }) => id === parseInt(name));
        return { database, key: advisoryKey(name) };
      }
      case 'table': {
        const id = Number(name);
        const catalog = [ownCatalog, ...this.#keyspaces.committed].find((each) =>
          each.findById(id),
        );
        const relation = { id, name: catalog?.findById(id)?.name ?? name };
        return { database: catalog?.database ?? owner?.database, relation };
      }
      case 'row': {
        const { database, table, text } = this.#keyspaces.describe(name, ownCatalog);
        return { database, relation: table, key: text };
      }
    }
  }
}

/** The one or two numbers that the lock was asked for with. */
function advisoryKey(name: string): string {
  const [, high, low, count] = name.split(',').map(BigInt);
  return count === 1n
    ? String(BigInt.asIntN(64, (high << 32n) | low))
    : `${BigInt.asIntN(32, high)}, ${BigInt.asIntN(32, low)}`;
}
