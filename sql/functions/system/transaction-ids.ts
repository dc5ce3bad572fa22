/** A transaction gets a number only when it asks for one. Nothing else uses the numbers. */
import type { Transaction } from '../../../txn/api.ts';
import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../../executor/execution.ts';
import { int8Type } from '../../types/builtin.ts';
import { registerType } from '../../types/registry.ts';
import { defineComparisons } from '../comparisons.ts';
import { defineBlocking, stable } from '../define.ts';

const xid8Type = {
  ...int8Type,
  oid: 5069,
  name: 'xid8',
  displayName: 'xid8',
  category: 'U',
} as const;
registerType(xid8Type, 271);
defineComparisons(xid8Type);

const ids = new WeakMap<Transaction, number>();

function* currentId({ session, transaction }: Execution): Task<number> {
  const { transactionIds } = session.server.catalogs;
  const id = ids.get(transaction) ?? (yield* transactionIds.allocate());
  session.txn.dependOn(transactionIds.reservedAt);
  ids.set(transaction, id);
  return id;
}

defineBlocking('txid_current', [], int8Type, currentId, stable);
defineBlocking('pg_current_xact_id', [], xid8Type, currentId, stable);
