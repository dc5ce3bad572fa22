/** What the views of a whole server show to a role that is no superuser. */
import { predefinedRoles } from '../access/builtin-roles.ts';
import { Privilege } from '../access/privileges.ts';
import type { DatabaseDescriptor } from '../catalog/descriptors.ts';
import type { Session } from '../session/session.ts';

export function maySeeDetailsOf({ rights }: Session, other: Session): boolean {
  return rights.actsAs(other.identity.loginId) || rights.actsAs(predefinedRoles.pg_read_all_stats);
}

/** Whoever can connect to a database can read its names in the catalogs anyway. */
export function maySeeNamesIn(
  { rights, catalog }: Session,
  database: DatabaseDescriptor | undefined,
): boolean {
  if (database?.id === catalog.database.id) return true;
  if (rights.actsAs(predefinedRoles.pg_read_all_stats)) return true;
  // A session's own descriptor is as it was when that session began.
  const present = database && catalog.entry(database.id);
  return present?.kind === 'database' && rights.may(Privilege.connect, present);
}

/** A key holds a row's values, so it is shown only to those who could select the whole row. */
export function maySeeKeysOf({ rights, catalog }: Session, tableId: number | undefined): boolean {
  if (rights.isSuperuser) return true;
  const table = tableId === undefined ? undefined : catalog.findById(tableId);
  if (table?.kind !== 'table') return false;
  return (
    rights.may(Privilege.usage, catalog.schema(table.schemaId)) &&
    rights.may(Privilege.select, table)
  );
}
