/** The SQL functions on sequences and relation names. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requirePrivilege } from '../access/checks.ts';
import { Privilege } from '../access/privileges.ts';
import type { Expression } from '../binder/expression.ts';
import { constant } from '../binder/expression-tools.ts';
import { SqlError } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import { defineBlocking, defineScalar, stable, volatile } from '../functions/define.ts';
import { registerInternal } from '../functions/registry.ts';
import { resolveFunction } from '../functions/resolve.ts';
import type { BlockingRoutine, Resolved } from '../functions/routine.ts';
import type { Session } from '../session/session.ts';
import { lockTable, tableLockTarget } from '../session/table-locks.ts';
import { boolType, int8Type, textType } from '../types/builtin.ts';
import type { SqlType, Value } from '../types/type.ts';
import './description-functions.ts';
import type { SequenceDescriptor, SequencePosition } from './descriptors.ts';
import { regclassType } from './regclass.ts';
import { qualified, RelationNames } from './relation-names.ts';

type Int8 = number | bigint;

/** What `currval` and `lastval` give. It outlives transactions. */
interface Drawn {
  readonly values: Map<number, Int8>;
  lastId?: number;
}

const drawnBySession = new WeakMap<Session, Drawn>();

function drawnBy(session: Session): Drawn {
  let drawn = drawnBySession.get(session);
  if (!drawn) drawnBySession.set(session, (drawn = { values: new Map() }));
  return drawn;
}

/** For DISCARD SEQUENCES. */
export function forgetDrawnValues(session: Session): void {
  drawnBySession.delete(session);
}

function asInt8(value: bigint): Int8 {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

function sequenceById({ catalog }: Session, id: number): SequenceDescriptor {
  const entry = catalog.findById(id);
  if (!entry) throw new SqlError('42P01', `could not open relation with OID ${id}`);
  if (entry.kind !== 'sequence') throw new SqlError('42809', `"${entry.name}" is not a sequence`);
  return entry;
}

function requireWritable(session: Session, call: string): void {
  if (!session.readOnly) return;
  throw new SqlError('25006', `cannot execute ${call} in a read-only transaction`);
}

function* nextval({ session, transaction }: Execution, id: number, checked = true): Task<Int8> {
  const locked = transaction.tryLock(tableLockTarget(id), LockMode.rowExclusive);
  if (!locked || session.server.catalogs.mayBeStale)
    yield* lockTable(session, id, LockMode.rowExclusive);
  const sequence = sequenceById(session, id);
  if (checked) requirePrivilege(session, Privilege.usage | Privilege.update, sequence);
  requireWritable(session, 'nextval()');
  const value = asInt8(yield* session.server.sequences.next(sequence, session.txn));
  const drawn = drawnBy(session);
  drawn.values.set(id, value);
  drawn.lastId = id;
  return value;
}

function* setval(execution: Execution, id: number, value: Int8, called = true): Task<Int8> {
  const { session } = execution;
  yield* lockTable(session, id, LockMode.rowExclusive);
  const sequence = sequenceById(session, id);
  requirePrivilege(session, Privilege.update, sequence);
  requireWritable(session, 'setval()');
  const { name, minimum, maximum } = sequence;
  if (value < minimum || value > maximum) {
    throw new SqlError(
      '22003',
      `setval: value ${value} is out of bounds for sequence "${name}" (${minimum}..${maximum})`,
    );
  }
  yield* session.server.sequences.set(sequence, { value: BigInt(value), called }, session.txn);
  if (called) drawnBy(session).values.set(id, value);
  return value;
}

function currval({ session }: Execution, id: number): Int8 {
  const sequence = sequenceById(session, id);
  requirePrivilege(session, Privilege.usage | Privilege.select, sequence);
  const { name } = sequence;
  const value = drawnBy(session).values.get(id);
  if (value !== undefined) return value;
  throw new SqlError('55000', `currval of sequence "${name}" is not yet defined in this session`);
}

function lastval(execution: Execution): Int8 {
  const { session } = execution;
  const { lastId } = drawnBy(session);
  if (lastId !== undefined && session.catalog.findById(lastId)) return currval(execution, lastId);
  throw new SqlError('55000', 'lastval is not yet defined in this session');
}

function serialSequence({ session }: Execution, tableName: string, name: string): string | null {
  const { catalog } = session;
  const id = new RelationNames(session).idOf(tableName);
  const columns = catalog.findTable(id)?.columns ?? [];
  const position = columns.findIndex((column) => column.name === name && !column.dropped);
  if (position < 0) {
    const message = `column "${name}" of relation "${catalog.findById(id)?.name}" does not exist`;
    throw new SqlError('42703', message);
  }
  const sequence = catalog.sequencesOwnedBy(id).find(({ owner }) => owner?.column === position);
  return sequence ? qualified(catalog, sequence) : null;
}

defineBlocking('nextval', [regclassType], int8Type, nextval);
defineBlocking('setval', [regclassType, int8Type], int8Type, setval);
defineBlocking('setval', [regclassType, int8Type, boolType], int8Type, setval);
defineScalar('currval', [regclassType], int8Type, currval, volatile);
defineScalar('lastval', [], int8Type, lastval, volatile);
defineScalar('pg_get_serial_sequence', [textType, textType], textType, serialSequence, stable);
defineScalar(
  'to_regclass',
  [textType],
  regclassType,
  ({ session }, name) => new RelationNames(session).find(name)?.id ?? null,
  stable,
);

/** Whoever may insert into a table needs no privilege on the sequence of its identity column. */
const nextIdentity: BlockingRoutine = {
  kind: 'blocking',
  name: 'next_identity',
  parameters: [regclassType],
  returns: int8Type,
  ...volatile,
  strict: true,
  implement: () => (execution, id) => nextval(execution, id as number, false),
};
registerInternal(nextIdentity);

/** The default of a serial or identity column, before its cast to the column's type. */
export function nextValueCall(sequenceId: number, isIdentity: boolean): Expression {
  const named = resolveFunction('nextval', [regclassType]) as Resolved<BlockingRoutine>;
  const callee = isIdentity ? { ...named, routine: nextIdentity } : named;
  const args = [constant(regclassType, sequenceId)];
  return { kind: 'call', syntax: 'function', type: int8Type, callee, args };
}

/** The one row of `SELECT * FROM sequence`. */
export function sequenceColumns(
  sequence: SequenceDescriptor,
): { name: string; expression: Expression }[] {
  const reading = (returns: SqlType, part: (position: SequencePosition) => Value): Expression => {
    const signature = { parameters: [], returns };
    function* read({ session }: Execution): Task<Value> {
      return part(yield* session.server.sequences.position(sequence));
    }
    const routine: BlockingRoutine = {
      ...signature,
      ...volatile,
      kind: 'blocking',
      name: sequence.name,
      strict: true,
      implement: () => read,
    };
    return {
      kind: 'call',
      syntax: 'function',
      type: returns,
      callee: { ...signature, routine },
      args: [],
    };
  };
  return [
    { name: 'last_value', expression: reading(int8Type, ({ value }) => asInt8(value)) },
    { name: 'log_cnt', expression: constant(int8Type, 0) },
    { name: 'is_called', expression: reading(boolType, ({ called }) => called) },
  ];
}
