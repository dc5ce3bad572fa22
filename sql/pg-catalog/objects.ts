/** One version of a database's catalog, laid out as PostgreSQL's catalogs list it. */
import { crc32 } from 'node:zlib';
import type { Expression } from '../binder/expression.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import {
  allIndexes,
  type CheckDescriptor,
  type ColumnDescriptor,
  type CompositeDescriptor,
  type DomainDescriptor,
  type EnumDescriptor,
  type ForeignKeyDescriptor,
  type FunctionDescriptor,
  type IndexDescriptor,
  type SchemaDescriptor,
  type SequenceDescriptor,
  type TableDescriptor,
  type ViewDescriptor,
} from '../catalog/descriptors.ts';
import { asView, type SchemaMember } from '../catalog/entries.ts';
import type { Listing } from './listing.ts';

export interface Index {
  readonly table: TableDescriptor;
  readonly index: IndexDescriptor;
}

export type Constraint = {
  readonly id: number;
  readonly name: string;
  readonly table: TableDescriptor;
  readonly comment: string | undefined;
} & (
  | { readonly kind: 'primary key' | 'unique' | 'exclusion'; readonly index: IndexDescriptor }
  | { readonly kind: 'check'; readonly check: CheckDescriptor }
  | { readonly kind: 'foreign key'; readonly foreignKey: ForeignKeyDescriptor }
);

/** A column's default, or the expression that generates it. */
export interface Default {
  readonly id: number;
  readonly table: TableDescriptor;
  readonly position: number;
  readonly expression: Expression;
}

/** What a `pg_node_tree` stands for. */
export interface StoredExpressions {
  /** Absent for those of a domain. */
  readonly table?: TableDescriptor;
  readonly expressions: readonly Expression[];
}

/** Derived oids lie above those of enums' array types, and still fit an `integer`. */
const derivedIdCount = 2 ** 29;
const firstDerivedId = 2 ** 31 - derivedIdCount;

/** By catalog version, least recently made first. */
const known = new Map<number, Objects>();
const knownMax = 8;

export function objectsOf(catalog: CatalogEditor): Objects {
  const { version } = catalog;
  let objects = known.get(version);
  if (!objects) {
    if (known.size === knownMax) known.delete(known.keys().next().value as number);
    known.set(version, (objects = new Objects(catalog)));
  }
  return objects;
}

export function defaultOf(column: Partial<ColumnDescriptor>): Expression | undefined {
  const isNull = column.default?.kind === 'constant' && column.default.value === null;
  if (column.dropped || column.identity || isNull) return undefined;
  return column.generated ?? column.default;
}

export class Objects {
  readonly schemas: readonly SchemaDescriptor[];
  readonly tables: TableDescriptor[] = [];
  readonly indexes: Index[] = [];
  readonly sequences: SequenceDescriptor[] = [];
  readonly views: ViewDescriptor[] = [];
  readonly enums: EnumDescriptor[] = [];
  readonly composites: CompositeDescriptor[] = [];
  readonly functions: FunctionDescriptor[] = [];
  readonly domains: DomainDescriptor[] = [];
  /** The plain views, and the queries of the materialized ones. */
  readonly queries: ViewDescriptor[] = [];
  readonly domainChecks = new Map<number, { domain: DomainDescriptor; check: CheckDescriptor }>();
  readonly constraints = new Map<number, Constraint>();
  readonly defaults: Default[] = [];
  /** By the text of their handles. */
  readonly trees = new Map<string, StoredExpressions>();
  /** Each relation's rows as last computed, and the settings that they were computed under. */
  readonly listings = new Map<object, { readonly settings: string; readonly listing: Listing }>();
  readonly #derivedIds = new Map<string, number>();
  readonly #taken = new Set<number>();

  constructor(catalog: CatalogEditor) {
    this.schemas = catalog.children<SchemaDescriptor>(catalog.database.id);
    const members = this.schemas.flatMap(({ id }) => catalog.children<SchemaMember>(id));
    for (const member of members.toSorted((a, b) => a.id - b.id)) {
      if (member.kind === 'table') this.#addTable(catalog.table(member.id));
      else if (member.kind === 'sequence') this.sequences.push(member);
      else if (member.kind === 'view') this.views.push(member);
      else if (member.kind === 'enum') this.enums.push(member);
      else if (member.kind === 'composite') this.composites.push(member);
      else if (member.kind === 'function') this.#addFunction(member);
      else if (member.kind === 'domain') this.#addDomain(member);
      const view = asView(member);
      if (view) this.queries.push(view);
    }
  }

  /** An oid for a part of an object that has no id of its own. Barring a clash, it never changes. */
  derivedId(ownerId: number, part: string): number {
    const name = `${ownerId} ${part}`;
    let id = this.#derivedIds.get(name);
    if (id !== undefined) return id;
    id = firstDerivedId + (crc32(name) % derivedIdCount);
    while (this.#taken.has(id)) id++;
    this.#taken.add(id);
    this.#derivedIds.set(name, id);
    return id;
  }

  #addFunction(own: FunctionDescriptor): void {
    this.functions.push(own);
    const expressions = own.parameters.flatMap((parameter) => parameter.default ?? []);
    if (expressions.length > 0) this.trees.set(treeHandle('default', own.id), { expressions });
  }

  #addDomain(domain: DomainDescriptor): void {
    this.domains.push(domain);
    if (domain.default)
      this.trees.set(treeHandle('default', domain.id), { expressions: [domain.default] });
    for (const check of domain.checks) {
      const id = this.derivedId(domain.id, `constraint ${check.name}`);
      this.domainChecks.set(id, { domain, check });
      this.trees.set(treeHandle('check', id), { expressions: [check.condition] });
    }
  }

  #addTable(table: TableDescriptor): void {
    const identity = (name: string): { id: number; name: string; table: TableDescriptor } => ({
      id: this.derivedId(table.id, `constraint ${name}`),
      name,
      table,
    });
    const add = (constraint: Constraint): unknown =>
      this.constraints.set(constraint.id, constraint);
    const keep = (kind: string, id: number, expressions: readonly Expression[]): void => {
      if (expressions.length > 0) this.trees.set(treeHandle(kind, id), { table, expressions });
    };
    this.tables.push(table);
    for (const index of allIndexes(table)) {
      const { constraint: kind, constraintComment: comment } = index;
      const { predicate } = index;
      const computed = index.keys
        .map((key) => key.expression)
        .filter((key) => key.kind !== 'column');
      this.indexes.push({ table, index });
      keep('keys', index.id, computed);
      if (predicate) keep('predicate', index.id, [predicate]);
      if (kind) add({ ...identity(index.name), kind, index, comment });
    }
    for (const check of table.checks) {
      const own = identity(check.name);
      add({ ...own, kind: 'check', check, comment: check.comment });
      keep('check', own.id, [check.condition]);
    }
    for (const foreignKey of table.foreignKeys) {
      add({
        ...identity(foreignKey.name),
        kind: 'foreign key',
        foreignKey,
        comment: foreignKey.comment,
      });
    }
    for (const [position, column] of table.columns.entries()) {
      const expression = defaultOf(column);
      if (!expression) continue;
      const id = this.derivedId(table.id, `default ${position}`);
      this.defaults.push({ id, table, position, expression });
      keep('default', id, [expression]);
    }
  }

  /** The `pg_node_tree` value for that part of an object, if it has one. */
  tree(kind: 'keys' | 'predicate' | 'check' | 'default', id: number): string | null {
    const handle = treeHandle(kind, id);
    return this.trees.has(handle) ? handle : null;
  }
}

function treeHandle(kind: string, id: number): string {
  return `{${kind} ${id}}`;
}
