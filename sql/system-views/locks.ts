/** The lock table, in PostgreSQL's shape and in our own. */
import type { LockInfo } from '../../txn/api.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Execution } from '../executor/execution.ts';
import {
  boolType,
  int2Type,
  int4Type,
  nameType,
  oidType,
  textType,
  timestamptzType,
} from '../types/builtin.ts';
import { LockSubjects } from './lock-subjects.ts';
import type { Session } from '../session/session.ts';
import { defineView } from './system-view.ts';
import { maySeeKeysOf, maySeeNamesIn } from './visibility.ts';

export const lockTypes: Readonly<Record<LockInfo['space'], string>> = {
  row: 'tuple',
  table: 'relation',
  advisory: 'advisory',
  object: 'object',
};

const modeNames = [
  'AccessShareLock',
  'RowShareLock',
  'RowExclusiveLock',
  'ShareUpdateExclusiveLock',
  'ShareLock',
  'ShareRowExclusiveLock',
  'ExclusiveLock',
  'AccessExclusiveLock',
];

const rowModeNames: Readonly<Record<number, string>> = {
  [RowLockMode.keyShare]: 'FOR KEY SHARE',
  [RowLockMode.share]: 'FOR SHARE',
  [RowLockMode.noKeyUpdate]: 'FOR NO KEY UPDATE',
  [RowLockMode.update]: 'FOR UPDATE',
};

export function lockModeName({ space, mode }: Pick<LockInfo, 'space' | 'mode'>): string {
  return (space === 'row' ? rowModeNames : modeNames)[mode];
}

/** The locks that somebody waits for, and all those for which `alsoShown` holds. */
function listLocks({ session }: Execution, alsoShown: (lock: LockInfo) => boolean): LockInfo[] {
  const locks = session.server.coordinator.locks();
  const identity = (lock: LockInfo): string => `${lock.space} ${lock.name}`;
  const awaited = new Set(locks.filter((lock) => lock.position > 0).map(identity));
  return locks.filter((lock) => alsoShown(lock) || awaited.has(identity(lock)));
}

export const locksView = defineView(
  'pg_catalog',
  'pg_locks',
  {
    locktype: textType,
    database: oidType,
    relation: oidType,
    page: int4Type,
    tuple: int2Type,
    virtualxid: textType,
    transactionid: oidType,
    classid: oidType,
    objid: oidType,
    objsubid: int2Type,
    virtualtransaction: textType,
    pid: int4Type,
    mode: textType,
    granted: boolType,
    fastpath: boolType,
    waitstart: timestamptzType,
  },
  (execution) => {
    const subjects = new LockSubjects(execution.session);
    // As in PostgreSQL, a row lock shows only while it is contended.
    return listLocks(execution, (lock) => lock.space !== 'row').map((lock) => {
      const { database, relation } = subjects.of(lock);
      const numbers = lock.space === 'advisory' ? lock.name.split(',').map(Number) : [];
      const [, classid, objid, objsubid] = numbers;
      return {
        locktype: lockTypes[lock.space],
        database: database?.id,
        relation: relation?.id,
        classid,
        objid,
        objsubid,
        pid: lock.sessionId > 0 ? lock.sessionId : null,
        mode: modeNames[lock.mode],
        granted: lock.position === 0,
        fastpath: false,
      };
    });
  },
);

export const lockQueuesView = defineView(
  'latchkey',
  'lock_queues',
  {
    kind: textType,
    database_name: nameType,
    table_name: nameType,
    key: textType,
    position: int4Type,
    pid: int4Type,
    mode: textType,
    granted: boolType,
  },
  (execution) => {
    const subjects = new LockSubjects(execution.session);
    return listLocks(execution, () => false).map((lock) => {
      const { database, relation, key } = subjects.of(lock);
      const showsNames = maySeeNamesIn(execution.session, database);
      const showsKey =
        lock.space === 'row' ? maySeeKeysOf(execution.session, relation?.id) : showsNames;
      return {
        kind: lock.space,
        database_name: database?.name,
        table_name: showsNames ? relation?.name : null,
        key: showsKey ? key : null,
        position: lock.position,
        pid: lock.sessionId > 0 ? lock.sessionId : null,
        mode: lockModeName(lock),
        granted: lock.position === 0,
      };
    });
  },
);

/** One step of a deadlock, for its error's detail: `FOR UPDATE on row (id)=(1) of relation "t"`. */
export function describeWait(
  wait: Omit<LockInfo, 'position'>,
  reader: Session,
  showsAll = false,
): string {
  const { relation, key } = new LockSubjects(reader).of(wait);
  const table = `relation "${relation?.name}"`;
  if (wait.space === 'row') {
    const row = showsAll || maySeeKeysOf(reader, relation?.id) ? `row ${key}` : 'a row';
    return `${rowModeNames[wait.mode]} on ${row} of ${table}`;
  }
  return `${modeNames[wait.mode]} on ${wait.space === 'table' ? table : `${wait.space} lock ${key}`}`;
}
