/** Users' and system relations in one shape, for the catalogs that list both. */
import type { ColumnDescriptor } from '../catalog/descriptors.ts';
import { systemRelations } from '../system-views/registry.ts';
import { systemSchemaIds } from './builtin-objects.ts';
import type { Objects } from './objects.ts';

export type ListedColumn = Pick<ColumnDescriptor, 'name' | 'type'> & Partial<ColumnDescriptor>;

export interface ListedRelation {
  readonly kind: 'table' | 'view';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  readonly columns: readonly ListedColumn[];
}

export function listedSystemRelations(): ListedRelation[] {
  return systemRelations().flatMap(({ id, kind, view: { schema, name, columns } }) => {
    const schemaId = systemSchemaIds.get(schema);
    return schemaId === undefined ? [] : { kind, id, schemaId, name, columns };
  });
}

export function tablesAndViews({ tables, views }: Objects): ListedRelation[] {
  return [...tables, ...views, ...listedSystemRelations()];
}

export function schemaNames({ schemas }: Objects): Map<number, string> {
  const system = [...systemSchemaIds].map(([name, id]) => [id, name] as const);
  return new Map([...system, ...schemas.map(({ id, name }) => [id, name] as const)]);
}

export function isTemporary({ schemas }: Objects, schemaId: number): boolean {
  return schemas.some(({ id, temporary }) => id === schemaId && temporary);
}
