import type { QualifiedName } from '../catalog/catalog.ts';
import type { SystemView } from './system-view.ts';

export interface SystemRelation {
  /** Its oid. */
  readonly id: number;
  /** PostgreSQL keeps some as tables, and those have a `tableoid` column. */
  readonly kind: 'table' | 'view';
  readonly view: SystemView;
}

/** For the views, whose oids PostgreSQL does not fix. */
const firstViewId = 12_000;

const byName = new Map<string, SystemRelation>();
const byId = new Map<number, SystemRelation>();

/** With `tableId`, as one of PostgreSQL's catalog tables. */
export function registerSystemView(view: SystemView, tableId?: number): void {
  const id = tableId ?? firstViewId + byId.size;
  const relation = { id, kind: tableId === undefined ? 'view' : 'table', view } as const;
  byName.set(`${view.schema}\0${view.name}`, relation);
  byId.set(id, relation);
}

/** A name without a schema is looked up in `pg_catalog`. */
export function findSystemRelation({ schema, name }: QualifiedName): SystemRelation | undefined {
  return byName.get(`${schema ?? 'pg_catalog'}\0${name}`);
}

export function systemRelationWithId(id: number): SystemRelation | undefined {
  return byId.get(id);
}

export function systemRelations(): SystemRelation[] {
  return [...byId.values()];
}
