import type { LockTarget } from '../../txn/api.ts';

/** Held exclusively by whoever gives this name to a database, schema or relation. */
export function nameLock(parentId: number, name: string): LockTarget {
  return { space: 'object', name: `name ${parentId} ${name}` };
}

/** Shared by those who put something into the schema, and held exclusively to change or drop it. */
export function schemaLock(schemaId: number): LockTarget {
  return { space: 'object', name: `schema ${schemaId}` };
}

/** Shared by DDL that starts to use a sequence or an enum, and held exclusively to drop it. */
export function usageLock(id: number): LockTarget {
  return { space: 'object', name: `usage ${id}` };
}

/** Held by whoever may change a relation's entry. GRANT takes no other lock on the relation. */
export function definitionLock(id: number): LockTarget {
  return { space: 'object', name: `definition ${id}` };
}
