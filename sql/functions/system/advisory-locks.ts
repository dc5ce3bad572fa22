/** Locks on numbers whose meaning is the application's. Each database has its own. */
import type { LockTarget } from '../../../txn/api.ts';
import { LockMode } from '../../../txn/lock-modes.ts';
import type { Execution } from '../../executor/execution.ts';
import { entryBytes } from '../../session/holdings.ts';
import { boolType, int4Type, int8Type, voidType } from '../../types/builtin.ts';
import type { Int8 } from '../../types/integer.ts';
import { defineBlocking, defineScalar, volatile } from '../define.ts';

/** The name lists the `database`, `classid`, `objid` and `objsubid` of `pg_locks`. */
function targetOf({ session }: Execution, key: readonly Int8[]): LockTarget {
  const halves = key.length === 2 ? key : [BigInt(key[0]) >> 32n, key[0]];
  const [high, low] = halves.map((half) => BigInt.asUintN(32, BigInt(half)));
  return { space: 'advisory', name: `${session.catalog.database.id},${high},${low},${key.length}` };
}

const modes = [
  { suffix: '', mode: LockMode.exclusive, modeName: 'ExclusiveLock' },
  { suffix: '_shared', mode: LockMode.share, modeName: 'ShareLock' },
];

const scopes = [
  { infix: '', owner: ({ session }: Execution) => session.txn },
  { infix: '_xact', owner: ({ transaction }: Execution) => transaction },
];

for (const keyTypes of [[int8Type], [int4Type, int4Type]]) {
  for (const { suffix, mode, modeName } of modes) {
    for (const { infix, owner } of scopes) {
      const name = `advisory${infix}_lock${suffix}`;
      defineBlocking(`pg_${name}`, keyTypes, voidType, function* (execution, ...key) {
        execution.session.holdings.add(entryBytes);
        yield* owner(execution).lock(targetOf(execution, key), mode, true);
        return '';
      });
      defineBlocking(`pg_try_${name}`, keyTypes, boolType, (execution, ...key) => {
        execution.session.holdings.add(entryBytes);
        return owner(execution).lock(targetOf(execution, key), mode, false);
      });
    }
    defineScalar(
      `pg_advisory_unlock${suffix}`,
      keyTypes,
      boolType,
      (execution, ...key) => {
        const { session } = execution;
        if (session.txn.unlock(targetOf(execution, key), mode)) return true;
        const message = `you don't own a lock of type ${modeName}`;
        session.notice({ severity: 'WARNING', code: '01000', message });
        return false;
      },
      volatile,
    );
  }
}

defineScalar(
  'pg_advisory_unlock_all',
  [],
  voidType,
  ({ session }) => {
    session.txn.unlockAll('advisory');
    return '';
  },
  volatile,
);
