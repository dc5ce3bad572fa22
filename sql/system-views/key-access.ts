import { Privilege } from '../access/privileges.ts';
import type { Session } from '../session/session.ts';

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
