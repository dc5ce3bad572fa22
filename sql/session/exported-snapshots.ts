/** `pg_export_snapshot` and SET TRANSACTION SNAPSHOT, by which several sessions read one moment. */
import type { SharedSnapshot } from '../../txn/api.ts';
import { SqlError } from '../errors.ts';
import { defineScalar, volatile } from '../functions/define.ts';
import { textType } from '../types/builtin.ts';
import { entryBytes } from './holdings.ts';
import { noteAllocation } from '../memory.ts';
import type { Session } from './session.ts';

/** By name. They can be imported until their transaction ends. */
export type ExportedSnapshots = Map<string, SharedSnapshot>;

let lastNumber = 0;

const hexadecimal = (number: number): string => number.toString(16).toUpperCase().padStart(8, '0');

defineScalar(
  'pg_export_snapshot',
  [],
  textType,
  ({ session: { id, block } }) => {
    const name = `${hexadecimal(id)}-${hexadecimal(++lastNumber)}-1`;
    noteAllocation(entryBytes);
    (block.exported ??= new Map()).set(name, block.transaction.shareSnapshot());
    return name;
  },
  volatile,
);

export function importSnapshot(session: Session, name: string): void {
  const { block, server, catalog } = session;
  block.requireFresh('SET TRANSACTION SNAPSHOT', 'must be called before any query');
  const { transaction } = block;
  const refuse = (message: string): SqlError => new SqlError('0A000', message);
  if (transaction.isolation === 'read committed') {
    throw refuse(
      'a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE READ',
    );
  }
  const source = server.sessions.get(parseInt(name, 16));
  const snapshot = source?.block.exported?.get(name);
  if (!source || !snapshot) {
    const hint = server.coordinator.cluster && 'Only sessions of one node can share a snapshot.';
    throw new SqlError('22023', `invalid snapshot identifier: "${name}"`, { hint });
  }
  if (transaction.isolation === 'serializable' && source.transaction.isolation !== 'serializable') {
    throw refuse(
      'a serializable transaction cannot import a snapshot from a non-serializable transaction',
    );
  }
  if (source.catalog.database.id !== catalog.database.id) {
    throw refuse('cannot import a snapshot from a different database');
  }
  transaction.adoptSnapshot(snapshot);
  session.takeSnapshot().release();
}
