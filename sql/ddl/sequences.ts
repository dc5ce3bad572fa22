import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { newOwnership } from '../access/new-objects.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { SequenceDescriptor, SequencePosition } from '../catalog/descriptors.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { int2Type, int4Type, int8Type } from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import type { AlterTarget, SequenceOptions } from './definitions.ts';
import { lockEntry, lockTarget, requireColumn } from './lookup.ts';
import { claimRelationName, creationSchema } from './names.ts';

type Owner = SequenceDescriptor['owner'];
type Settings = Omit<
  SequenceDescriptor,
  'kind' | 'id' | 'schemaId' | 'name' | 'counterId' | 'ownerId'
>;
type Place = Pick<SequenceDescriptor, 'schemaId' | 'ownerId'>;

export function isSequenceType(type: SqlType): boolean {
  return type === int2Type || type === int4Type || type === int8Type;
}

export function* createSequence(
  session: Session,
  name: QualifiedName,
  options: SequenceOptions,
  ifNotExists: boolean,
): Task<void> {
  const schema = yield* creationSchema(session, name);
  if (!(yield* claimRelationName(session, schema.id, name.name, ifNotExists))) return;
  const place = { schemaId: schema.id, ownerId: session.rights.id };
  const owner = yield* findOwner(session, place, options);
  yield* addSequence(session, place, name.name, options, owner);
}

/** The caller has claimed the name. */
export function* addSequence(
  session: Session,
  { schemaId, ownerId }: Place,
  name: string,
  options: SequenceOptions,
  owner: Owner,
): Task<SequenceDescriptor> {
  const settings = applyOptions(undefined, options);
  const id = yield* session.server.catalogs.ids.allocate();
  const sequence: SequenceDescriptor = {
    kind: 'sequence',
    id,
    schemaId,
    name,
    ...newOwnership(session.catalog, 'sequence', ownerId, schemaId),
    counterId: id,
    ...settings,
    owner,
  };
  session.catalog.put(session.transaction, sequence);
  return sequence;
}

export function* alterSequence(
  session: Session,
  target: AlterTarget,
  options: SequenceOptions,
): Task<void> {
  const sequence = yield* lockTarget(session, target, LockMode.shareRowExclusive);
  if (sequence?.kind !== 'sequence') return;
  if (options.owner !== undefined) {
    const owner = yield* findOwner(session, sequence, options);
    const table = sequence.owner && session.catalog.table(sequence.owner.tableId);
    if (sequence.owner && table?.columns[sequence.owner.column].identity) {
      throw new SqlError('0A000', 'cannot change ownership of identity sequence', {
        detail: `Sequence "${sequence.name}" is linked to table "${table.name}".`,
      });
    }
    session.catalog.put(session.transaction, { ...sequence, owner });
  }
  yield* changeSequence(session, sequence.id, options);
}

/** Locks the sequence, and does nothing if it has been dropped by then. */
export function* changeSequence(
  session: Session,
  id: number,
  options: SequenceOptions,
): Task<void> {
  if (Object.keys(options).every((option) => option === 'owner')) return;
  yield* lockTable(session, id, LockMode.shareRowExclusive);
  const sequence = session.catalog.findById(id);
  if (sequence?.kind !== 'sequence') return;
  const initial = yield* session.server.sequences.position(sequence);
  const settings = applyOptions({ ...sequence, initial }, options);
  const counterId = yield* session.server.catalogs.ids.allocate();
  session.catalog.put(session.transaction, { ...sequence, ...settings, counterId });
}

function* findOwner(
  session: Session,
  { schemaId, ownerId }: Place,
  { owner }: SequenceOptions,
): Task<Owner> {
  if (!owner) return undefined;
  const table = yield* lockEntry(session, owner.table, LockMode.accessShare);
  if (!table) throw missingRelation(session.catalog, owner.table);
  if (table.kind !== 'table' || table.materialized) {
    throw new SqlError('42809', `sequence cannot be owned by relation "${table.name}"`);
  }
  if (table.ownerId !== ownerId) {
    throw new SqlError('55000', 'sequence must have same owner as table it is linked to');
  }
  if (table.schemaId !== schemaId) {
    throw new SqlError('55000', 'sequence must be in same schema as table it is linked to');
  }
  return {
    tableId: table.id,
    column: requireColumn(session.catalog.table(table.id), owner.column),
  };
}

function applyOptions(old: Settings | undefined, options: SequenceOptions): Settings {
  const type = options.type ?? old?.type ?? int8Type;
  if (!isSequenceType(type)) throw invalid('sequence type must be smallint, integer, or bigint');
  const increment = options.increment ?? old?.increment ?? 1n;
  if (increment === 0n) throw invalid('INCREMENT must not be zero');
  const { minimum, maximum } = bounds(old, options, type, increment > 0n);

  const start = options.start ?? old?.start ?? (increment > 0n ? minimum : maximum);
  const initial: SequencePosition =
    old && options.restart === undefined
      ? old.initial
      : { value: options.restart ?? start, called: false };
  for (const [word, value] of [
    ['START', start],
    ['RESTART', initial.value],
  ] as const) {
    const subject = `${word} value (${value}) cannot be`;
    if (value < minimum) throw invalid(`${subject} less than MINVALUE (${minimum})`);
    if (value > maximum) throw invalid(`${subject} greater than MAXVALUE (${maximum})`);
  }

  const cache = options.cache ?? old?.cache ?? 1n;
  if (cache <= 0n) throw invalid(`CACHE (${cache}) must be greater than zero`);
  const cycle = options.cycle ?? old?.cycle ?? false;
  return { type, increment, minimum, maximum, start, initial, cache, cycle };
}

/** A bound that stood at the limit of the old type moves to the limit of the new one. */
function bounds(
  old: Settings | undefined,
  options: SequenceOptions,
  type: SqlType,
  ascending: boolean,
): { minimum: bigint; maximum: bigint } {
  const [lowest, highest] = rangeOf(type);
  let minimum = ascending ? 1n : lowest;
  let maximum = ascending ? highest : -1n;
  if (old) {
    const [oldLowest, oldHighest] = rangeOf(old.type);
    if (options.minimum !== null) minimum = old.minimum === oldLowest ? lowest : old.minimum;
    if (options.maximum !== null) maximum = old.maximum === oldHighest ? highest : old.maximum;
  }
  minimum = options.minimum ?? minimum;
  maximum = options.maximum ?? maximum;
  for (const [word, value] of [
    ['MAXVALUE', maximum],
    ['MINVALUE', minimum],
  ] as const) {
    if (value >= lowest && value <= highest) continue;
    throw invalid(`${word} (${value}) is out of range for sequence data type ${type.displayName}`);
  }
  if (minimum >= maximum) {
    throw invalid(`MINVALUE (${minimum}) must be less than MAXVALUE (${maximum})`);
  }
  return { minimum, maximum };
}

function rangeOf(type: SqlType): [lowest: bigint, highest: bigint] {
  const half = 1n << BigInt(type.length * 8 - 1);
  return [-half, half - 1n];
}

function invalid(message: string): SqlError {
  return new SqlError('22023', message);
}
