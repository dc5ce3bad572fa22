/** The SQL functions on enums and comments. */
import type { Execution } from '../executor/execution.ts';
import { SqlError } from '../errors.ts';
import { defineGeneric, defineScalar, nullable, stable } from '../functions/define.ts';
import { objectsOf } from '../pg-catalog/objects.ts';
import { SqlArray } from '../types/array-value.ts';
import {
  anyArrayType,
  anyEnumType,
  int4Type,
  nameType,
  oidType,
  textType,
} from '../types/builtin.ts';
import type { SqlType, Value } from '../types/type.ts';

function keysOf({ session }: Execution, type: SqlType): string[] {
  const found = session.catalog.findTypeById(type.oid);
  return found?.kind === 'enum' ? found.values.map(({ key }) => key) : [];
}

function range(execution: Execution, type: SqlType, low: Value, high: Value): SqlArray {
  const within = (key: string): boolean =>
    (low === null || key >= (low as string)) && (high === null || key <= (high as string));
  return SqlArray.of(keysOf(execution, type).filter(within));
}

const ignoresNull = { ...stable, ...nullable };

defineGeneric(
  'enum_range',
  [anyEnumType],
  anyArrayType,
  ({ parameters: [type] }) =>
    (execution) =>
      range(execution, type, null, null),
  ignoresNull,
);
defineGeneric(
  'enum_range',
  [anyEnumType, anyEnumType],
  anyArrayType,
  ({ parameters: [type] }) =>
    (execution, low, high) =>
      range(execution, type, low, high),
  ignoresNull,
);
for (const [name, at] of [
  ['enum_first', 0],
  ['enum_last', -1],
] as const) {
  defineGeneric(
    name,
    [anyEnumType],
    anyEnumType,
    ({ returns }) =>
      (execution) => {
        const key = keysOf(execution, returns).at(at);
        if (key !== undefined) return key;
        throw new SqlError('55000', `enum ${returns.displayName} contains no values`);
      },
    ignoresNull,
  );
}

function findObject(
  { session: { catalog } }: Execution,
  id: number,
  systemCatalog?: string,
): { readonly comment?: string } | undefined {
  const schemas = catalog.children(catalog.database.id);
  const found: Record<string, { readonly comment?: string } | undefined> = {
    pg_class: catalog.findById(id),
    pg_constraint:
      objectsOf(catalog).constraints.get(id) ?? objectsOf(catalog).domainChecks.get(id)?.check,
    pg_type: catalog.findTypeById(id),
    pg_proc: catalog.findFunction(id),
    pg_namespace: schemas.find((schema) => schema.id === id),
  };
  return systemCatalog === undefined ? Object.values(found).find(Boolean) : found[systemCatalog];
}

function describe(execution: Execution, id: number, systemCatalog?: string): string | null {
  return findObject(execution, id, systemCatalog)?.comment ?? null;
}

defineScalar('obj_description', [oidType], textType, describe, stable);
defineScalar('obj_description', [oidType, nameType], textType, describe, stable);
defineScalar(
  'col_description',
  [oidType, int4Type],
  textType,
  ({ session }, id, number) => {
    const type = session.catalog.findTypeById(id);
    if (type?.kind === 'composite') return type.fields[number - 1]?.comment ?? null;
    const entry = session.catalog.findById(id);
    if (number === 0) return entry?.comment ?? null;
    return (entry && 'columns' in entry && entry.columns[number - 1]?.comment) || null;
  },
  stable,
);
defineScalar(
  'shobj_description',
  [oidType, nameType],
  textType,
  ({ session }, id, systemCatalog) => {
    const entry = session.catalog.entry(id);
    const catalogs: Record<string, string> = { database: 'pg_database', role: 'pg_authid' };
    return (entry && catalogs[entry.kind] === systemCatalog && entry.comment) || null;
  },
  stable,
);
