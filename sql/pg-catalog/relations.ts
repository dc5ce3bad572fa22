/** Users' and system relations in one shape, for the catalogs that list both. */
import type { Owned } from '../access/acl.ts';
import { allPrivileges, Privilege, type Privileges } from '../access/privileges.ts';
import type { Rights, SecurableRelation } from '../access/rights.ts';
import type { ColumnDescriptor } from '../catalog/descriptors.ts';
import { type SystemRelation, systemRelations } from '../system-views/registry.ts';
import { builtinOwnerId, openTo, systemSchemaIds } from './builtin-objects.ts';
import type { Objects } from './objects.ts';

export type ListedColumn = Pick<ColumnDescriptor, 'name' | 'type'> & Partial<ColumnDescriptor>;

export interface ListedRelation extends Owned {
  readonly kind: 'table' | 'view';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  readonly columns: readonly ListedColumn[];
}

export function listedSystemRelation({ id, kind, view }: SystemRelation): ListedRelation {
  const { schema, name, columns, secret } = view;
  const acl = secret ? undefined : openTo('table', Privilege.select);
  const schemaId = systemSchemaIds.get(schema) ?? 0;
  return { kind, id, schemaId, name, columns, ownerId: builtinOwnerId, acl };
}

export function listedSystemRelations(): ListedRelation[] {
  return systemRelations()
    .map(listedSystemRelation)
    .filter(({ schemaId }) => schemaId !== 0);
}

/** `information_schema` lists only what the role owns or has one of these privileges on. */
export function concerns(
  rights: Rights,
  relation: SecurableRelation,
  privileges: Privileges = allPrivileges[relation.kind],
): boolean {
  return rights.owns(relation) || rights.mayOnAnyColumn(privileges, relation);
}

/** Materialized views are neither. */
export function tablesAndViews({ tables, views }: Objects): ListedRelation[] {
  return [
    ...tables.filter(({ materialized }) => !materialized),
    ...views,
    ...listedSystemRelations(),
  ];
}

export function schemaNames({ schemas }: Objects): Map<number, string> {
  const system = [...systemSchemaIds].map(([name, id]) => [id, name] as const);
  return new Map([...system, ...schemas.map(({ id, name }) => [id, name] as const)]);
}

export function isTemporary({ schemas }: Objects, schemaId: number): boolean {
  return schemas.some(({ id, temporary }) => id === schemaId && temporary);
}
