/** CREATE TYPE ... AS (...). What it shares with other types is in `user-types.ts`. */
import type { Task } from '../../txn/task.ts';
import { newOwnership } from '../access/new-objects.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { CompositeDescriptor } from '../catalog/descriptors.ts';
import { SqlError, unsupported } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { columnsMax, requireStorable } from './columns.ts';
import type { ColumnType } from './definitions.ts';
import { claimTypeName } from './user-types.ts';

export function* createComposite(
  session: Session,
  name: QualifiedName,
  attributes: readonly (ColumnType & { readonly name: string })[],
): Task<void> {
  const schemaId = yield* claimTypeName(session, name);
  if (attributes.length > columnsMax) {
    throw new SqlError('54011', `tables can have at most ${columnsMax} columns`);
  }
  const seen = new Set<string>();
  const fields = attributes.map(({ domainId, ...field }) => {
    if (seen.has(field.name))
      throw new SqlError('42701', `column "${field.name}" specified more than once`);
    seen.add(field.name);
    requireStorable(field.name, field.type);
    if (domainId !== undefined) throw unsupported('a domain in a composite type');
    return field;
  });
  const { ids, ownTypes } = session.server.catalogs;
  const composite: CompositeDescriptor = {
    kind: 'composite',
    id: yield* ids.allocate(),
    schemaId,
    name: name.name,
    fields,
    ...newOwnership(session.catalog, 'enum', session.rights.id, schemaId),
  };
  ownTypes.name(composite);
  session.catalog.put(session.transaction, composite);
}
