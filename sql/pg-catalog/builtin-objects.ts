/** The objects that every database has, under the oids that PostgreSQL gives them. */
import { foldCase } from '../identifiers.ts';

export const catalogSchemaId = 11;
/** Schema `latchkey` is not listed, since tools would take it for a user's and try to dump it. */
export const systemSchemaIds: ReadonlyMap<string, number> = new Map([
  ['pg_catalog', catalogSchemaId],
  ['information_schema', 13_000],
]);

/** There is one role that can log in, and it owns everything but the schema `public`. */
export const ownerId = 10;
export const ownerName = 'postgres';
export const databaseOwnerId = 6171;
export const roleNames: ReadonlyMap<number, string> = new Map([
  [ownerId, ownerName],
  [databaseOwnerId, 'pg_database_owner'],
]);

export function roleIdOf(name: string): number | undefined {
  return [...roleNames].find(([, each]) => each === foldCase(name))?.[0];
}

export const heapMethodId = 2;
export const btreeMethodId = 403;
export const defaultTablespaceId = 1663;
export const defaultCollationId = 100;
export const byteCollationId = 950;
export const utf8EncodingId = 6;

/** The catalogs that `pg_depend` and `pg_description` name objects by. */
export const classIds = {
  type: 1247,
  relation: 1259,
  database: 1262,
  default: 2604,
  constraint: 2606,
  schema: 2615,
  rule: 2618,
} as const;
