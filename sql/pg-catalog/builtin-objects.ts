/** The objects that every database has, under the oids that PostgreSQL gives them. */
import { type Acl, defaultAcl, publicId } from '../access/acl.ts';
import { firstRoleId } from '../access/builtin-roles.ts';
import { Privilege, type Privileges } from '../access/privileges.ts';

export const catalogSchemaId = 11;
/** Schema `latchkey` is not listed, since tools would take it for a user's and try to dump it. */
export const systemSchemaIds: ReadonlyMap<string, number> = new Map([
  ['pg_catalog', catalogSchemaId],
  ['information_schema', 13_000],
]);

export const builtinOwnerId = firstRoleId;

/** The list of a built-in object on which everyone has these privileges. */
export function openTo(kind: 'table' | 'schema', privileges: Privileges): Acl {
  const everyone = { granteeId: publicId, grantorId: builtinOwnerId, privileges, grantable: 0 };
  return [...defaultAcl(kind, builtinOwnerId), everyone];
}

export const systemSchemas = [...systemSchemaIds].map(([name, id]) => ({
  kind: 'schema' as const,
  id,
  name,
  ownerId: builtinOwnerId,
  acl: openTo('schema', Privilege.usage),
}));

export const heapMethodId = 2;
export const defaultTablespaceId = 1663;
export const defaultCollationId = 100;
export const byteCollationId = 950;
/** Each of these sorts by bytes, as all text does. */
export const collationIds: ReadonlyMap<string, number> = new Map([
  ['default', defaultCollationId],
  ['C', byteCollationId],
  ['POSIX', 951],
  ['ucs_basic', 952],
  ['C.utf8', 953],
]);
export const utf8EncodingId = 6;

/** The catalogs that `pg_depend` and `pg_description` name objects by. */
export const classIds = {
  type: 1247,
  function: 1255,
  relation: 1259,
  role: 1260,
  database: 1262,
  default: 2604,
  constraint: 2606,
  schema: 2615,
  rule: 2618,
} as const;
