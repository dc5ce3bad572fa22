/**
 * Declares a relation of `pg_catalog` or `information_schema`. Columns are written `name:type`,
 * with `name` as the default type, in PostgreSQL's order.
 */
import type { Execution } from '../executor/execution.ts';
import { registerSystemView } from '../system-views/registry.ts';
import type { SystemView } from '../system-views/system-view.ts';
import { findType } from '../types/registry.ts';
import '../types/regtype.ts';
import type { Row, SqlType, Value } from '../types/type.ts';
import { type Objects, objectsOf } from './objects.ts';
import './types.ts';

export type Fields = Record<string, Value | undefined>;

export interface Definition {
  readonly columns: string;
  /** Absent when Latchkey has no objects of this kind. */
  readonly records?: (objects: Objects, execution: Execution) => Fields[];
  /** The rows can change while this database's catalog does not, and so are not kept. */
  readonly changing?: boolean;
  readonly complete?: SystemView['complete'];
  readonly secret?: boolean;
}

/** What a catalog table's column holds when a record leaves it out. In a view it is NULL. */
const zeros: Readonly<Record<string, Value>> = {
  bool: false,
  char: '',
  float4: 0,
  int2: 0,
  int4: 0,
  oid: 0,
  regproc: 0,
  xid: 0,
};

export function defineCatalogTable(name: string, id: number, definition: Definition): void {
  registerSystemView(makeView('pg_catalog', name, definition, zeros), id);
}

export function defineCatalogView(name: string, definition: Definition): void {
  registerSystemView(makeView('pg_catalog', name, definition, {}));
}

export function defineStandardView(name: string, definition: Definition): void {
  registerSystemView(makeView('information_schema', name, definition, {}));
}

function makeView(
  schema: string,
  name: string,
  definition: Definition,
  omitted: Readonly<Record<string, Value>>,
): SystemView {
  const columns = definition.columns.trim().split(/\s+/).map(parseColumn);
  const places = new Map(columns.map((column, at) => [column.name, at]));
  const blank: Row = columns.map(({ type }) => omitted[type.name] ?? null);

  function toRow(record: Fields): Row {
    const row = blank.slice();
    for (const field in record) {
      const at = places.get(field);
      if (at === undefined) throw new Error(`${name} has no column ${field}`);
      row[at] = record[field] ?? blank[at];
    }
    return row;
  }

  function rows(execution: Execution): readonly Row[] {
    if (!definition.records) return [];
    const { session, format } = execution;
    const objects = objectsOf(session.catalog);
    // What is listed, and how names and constants are printed, depends on these.
    const settings = `${session.rights.id} ${session.settings.searchPathText} ${format.timeZone} ${format.extraFloatDigits} ${format.intervalStyle}`;
    const kept = objects.rows.get(definition);
    if (kept?.settings === settings) return kept.rows;
    const fresh = definition.records(objects, execution).map(toRow);
    if (!definition.changing) objects.rows.set(definition, { settings, rows: fresh });
    return fresh;
  }

  return { schema, name, columns, rows, complete: definition.complete, secret: definition.secret };
}

function parseColumn(text: string): { name: string; type: SqlType } {
  const [name, typeName = 'name'] = text.split(':');
  const type = findType(typeName);
  if (!type) throw new Error(`catalog column ${name} has the unknown type ${typeName}`);
  return { name, type };
}
