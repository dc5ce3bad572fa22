/**
 * Declares a relation of `pg_catalog` or `information_schema`. Columns are written `name:type`,
 * with `name` as the default type, in PostgreSQL's order.
 */
import type { Execution } from '../executor/execution.ts';
import { orderingOf } from '../executor/row-keys.ts';
import { registerSystemView } from '../system-views/registry.ts';
import type { SystemView } from '../system-views/system-view.ts';
import { findType } from '../types/registry.ts';
import '../types/regtype.ts';
import type { Row, SqlType, Value } from '../types/type.ts';
import { Listing } from './listing.ts';
import { type Objects, objectsOf } from './objects.ts';
import './types.ts';

export type Fields = Record<string, Value | undefined>;

export interface Definition {
  readonly columns: string;
  /** Absent when Latchkey has no objects of this kind. */
  readonly records?: (objects: Objects, execution: Execution) => Fields[];
  /** The columns that rows are looked up by, each with how many rows typically share a value. */
  readonly keys?: Readonly<Record<string, number>>;
  readonly typicalRows?: number;
  /** The rows can change while this database's catalog does not, and so are not kept. */
  readonly changing?: boolean;
  readonly complete?: SystemView['complete'];
  readonly secret?: boolean;
}

const typicalRows = 1000;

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

  function placeOf(column: string): number {
    const at = places.get(column);
    if (at === undefined) throw new Error(`${name} has no column ${column}`);
    return at;
  }

  function toRow(record: Fields): Row {
    const row = blank.slice();
    for (const field in record) {
      const at = placeOf(field);
      row[at] = record[field] ?? blank[at];
    }
    return row;
  }

  function list(execution: Execution): Listing {
    const { session, format } = execution;
    const objects = objectsOf(session.catalog);
    // What is listed, and how names and constants are printed, depends on these.
    const settings = `${session.rights.id} ${session.settings.searchPathText} ${format.timeZone} ${format.extraFloatDigits} ${format.intervalStyle}`;
    const kept = objects.listings.get(definition);
    if (kept?.settings === settings) return kept.listing;
    const listing = new Listing(definition.records?.(objects, execution).map(toRow) ?? []);
    if (!definition.changing) objects.listings.set(definition, { settings, listing });
    return listing;
  }

  /** One statement sees one state of a catalog, however often it searches it. */
  function listingFor(execution: Execution): Listing {
    return execution.recall(definition, []) ?? execution.remember(definition, [], list(execution));
  }

  const keys = Object.entries(definition.keys ?? {});
  return {
    schema,
    name,
    columns,
    complete: definition.complete,
    secret: definition.secret,
    typicalRows: definition.records ? (definition.typicalRows ?? typicalRows) : 0,
    keys: new Map(keys.map(([key, sharing]) => [placeOf(key), sharing])),
    rows: (execution) => listingFor(execution).rows,
    rowsWith: (execution, position, values) =>
      listingFor(execution).rowsWith(position, orderingOf(columns[position]), values),
  };
}

function parseColumn(text: string): { name: string; type: SqlType } {
  const [name, typeName = 'name'] = text.split(':');
  const type = findType(typeName);
  if (!type) throw new Error(`catalog column ${name} has the unknown type ${typeName}`);
  return { name, type };
}
