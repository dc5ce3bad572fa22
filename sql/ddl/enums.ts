import type { Task } from '../../txn/task.ts';
import { newOwnership } from '../access/new-objects.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { EnumDescriptor, EnumValue } from '../catalog/descriptors.ts';
import { keyBetween } from '../catalog/enum-types.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { notice } from './lookup.ts';
import { nameBytesMax } from './names.ts';
import { claimTypeName, requireType } from './user-types.ts';

export interface NewLabel {
  readonly label: string;
  readonly ifNotExists: boolean;
  /** Without one, the label goes last. */
  readonly neighbour?: string;
  readonly after: boolean;
}

export function* createEnum(
  session: Session,
  name: QualifiedName,
  labels: readonly string[],
): Task<void> {
  const schemaId = yield* claimTypeName(session, name);
  const values: EnumValue[] = [];
  const seen = new Set<string>();
  for (const label of labels) {
    checkLabel(label);
    if (seen.has(label)) throw new SqlError('23505', labelExists(label));
    seen.add(label);
    values.push({ label, key: keyBetween(values.at(-1)?.key) });
  }
  const { ids, ownTypes } = session.server.catalogs;
  const id = yield* ids.allocate();
  ownTypes.name({ id, name: name.name });
  const ownership = newOwnership(session.catalog, 'enum', session.rights.id, schemaId);
  session.catalog.put(session.transaction, {
    kind: 'enum',
    id,
    schemaId,
    name: name.name,
    values,
    ...ownership,
  });
}

export function* addLabel(session: Session, name: QualifiedName, added: NewLabel): Task<void> {
  const { label, neighbour, after } = added;
  const type = yield* requireEnum(session, name);
  const { values } = type;
  checkLabel(label);
  if (values.some((value) => value.label === label)) {
    if (!added.ifNotExists) throw new SqlError('42710', labelExists(label));
    return notice(session, `${labelExists(label)}, skipping`, '42710');
  }
  const at = neighbour === undefined ? values.length : placeOf(type, neighbour) + Number(after);
  const key = keyBetween(values[at - 1]?.key, values[at]?.key);
  session.catalog.put(session.transaction, {
    ...type,
    values: values.toSpliced(at, 0, { label, key }),
  });
}

export function* renameLabel(
  session: Session,
  name: QualifiedName,
  old: string,
  label: string,
): Task<void> {
  const type = yield* requireEnum(session, name);
  checkLabel(label);
  const at = placeOf(type, old);
  if (type.values.some((value) => value.label === label)) {
    throw new SqlError('42710', labelExists(label));
  }
  const values = type.values.with(at, { ...type.values[at], label });
  session.catalog.put(session.transaction, { ...type, values });
}

function* requireEnum(session: Session, name: QualifiedName): Task<EnumDescriptor> {
  const type = yield* requireType(session, name);
  if (type.kind === 'enum') return type;
  throw new SqlError('42809', `${type.name} is not an enum`);
}

function placeOf({ values }: EnumDescriptor, label: string): number {
  const at = values.findIndex((value) => value.label === label);
  if (at < 0) throw new SqlError('22023', `"${label}" is not an existing enum label`);
  return at;
}

function checkLabel(label: string): void {
  if (Buffer.byteLength(label) <= nameBytesMax) return;
  throw new SqlError('42602', `invalid enum label "${label}"`, {
    detail: `Labels must be ${nameBytesMax} bytes or less.`,
  });
}

function labelExists(label: string): string {
  return `enum label "${label}" already exists`;
}
