/** How one foreign key's columns meet the keys of its two tables. */
import type { Bytes, Key } from '../../../engine/bytes.ts';
import type { Reader, Transaction } from '../../../txn/api.ts';
import type { Task } from '../../../txn/task.ts';
import { coerce } from '../../binder/coerce.ts';
import type { Expression } from '../../binder/expression.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import {
  allIndexes,
  type ColumnDescriptor,
  type ForeignKeyDescriptor,
  type IndexDescriptor,
  isInverted,
  type TableDescriptor,
} from '../../catalog/descriptors.ts';
import { unsupported } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import { noModifier, type Row, type Value } from '../../types/type.ts';
import { compileImmediate, type Evaluate, keyColumns } from '../index-keys.ts';
import { encodeKeyPart, keyspacePrefix } from '../keys.ts';
import { wholeRowDecoder } from '../row-codec.ts';

/** An index whose leading keys are the foreign key's columns, in any order. */
interface Route {
  readonly index: IndexDescriptor;
  readonly prefix: Key;
  /** For each of those keys, its place among the foreign key's columns. */
  readonly places: readonly number[];
}

const references = new WeakMap<ForeignKeyDescriptor, { version: number; reference: Reference }>();

export function referenceOf(catalog: Catalog, foreignKey: ForeignKeyDescriptor): Reference {
  const cached = references.get(foreignKey);
  if (cached?.version === catalog.version) return cached.reference;
  const reference = new Reference(catalog, foreignKey);
  references.set(foreignKey, { version: catalog.version, reference });
  return reference;
}

/** False for a key whose NULLs excuse it. MATCH FULL excuses only a key that is all NULL. */
export function needsParent(foreignKey: ForeignKeyDescriptor, values: readonly Value[]): boolean {
  return foreignKey.matchFull ? values.some((value) => value !== null) : !values.includes(null);
}

/**
 * A child refers to a parent when both have the same *target*: the key that the parent has, or
 * would have, in the referenced index. Lists of values follow the foreign key's column order.
 */
export class Reference {
  readonly foreignKey: ForeignKeyDescriptor;
  readonly child: TableDescriptor;
  readonly parent: TableDescriptor;
  readonly childPrefix: Key;
  readonly #parentPrefix: Key;
  readonly #parentRoute: Route;
  readonly #childRoute: Route | undefined;
  readonly #toParent: readonly Evaluate[];
  readonly #decodeChild: (bytes: Bytes) => Row;
  readonly #decodeParent: (bytes: Bytes) => Row;

  constructor(catalog: Catalog, foreignKey: ForeignKeyDescriptor) {
    const child = catalog.table(foreignKey.tableId);
    const parent = catalog.table(foreignKey.parentId);
    const { columns, parentColumns } = foreignKey;
    const referenced = allIndexes(parent).filter((index) => index.id === foreignKey.parentIndexId);
    const parentRoute = findRoute(referenced, parentColumns);
    if (!parentRoute) throw new Error(`foreign key ${foreignKey.name} has no referenced index`);
    const pairs = columns.map((position, i) => ({
      from: child.columns[position],
      to: parent.columns[parentColumns[i]],
    }));
    const alike = pairs.every(({ from, to }) => from.type.ordering === to.type.ordering);
    this.foreignKey = foreignKey;
    this.child = child;
    this.parent = parent;
    this.childPrefix = keyspacePrefix(child.keyspace);
    this.#parentPrefix = keyspacePrefix(parent.keyspace);
    this.#parentRoute = parentRoute;
    this.#childRoute = alike
      ? findRoute(
          allIndexes(child).filter((index) => !index.building && !isInverted(index)),
          columns,
        )
      : undefined;
    this.#toParent = pairs.map(({ from, to }, place) =>
      from.type.ordering === to.type.ordering
        ? (values) => values[place]
        : compileImmediate(conversion(place, from, to, noModifier)),
    );
    this.#decodeChild = wholeRowDecoder(child, new Set(columns));
    this.#decodeParent = wholeRowDecoder(parent, new Set(parentColumns));
  }

  /** Then a target is the key of the parent row itself. */
  get isToPrimaryKey(): boolean {
    return this.#parentRoute.index === this.parent.primaryKey;
  }

  get hasChildIndex(): boolean {
    return this.#childRoute !== undefined;
  }

  /** Whether the keys under `childrenPrefix` are rows themselves rather than index entries. */
  get childrenAreClustered(): boolean {
    return this.#childRoute?.index === this.child.primaryKey;
  }

  /** What the child index's keys for these values begin with. */
  childrenPrefix(values: readonly Value[]): Key {
    return routeKey(this.#childRoute as Route, values);
  }

  /** `values` have the parent's types. */
  target(values: readonly Value[]): Key {
    return routeKey(this.#parentRoute, values);
  }

  toParentTypes(execution: Execution, childValues: Row): Row {
    return this.#toParent.map((convert) => convert(childValues, execution));
  }

  childValues(bytes: Bytes): Row {
    const row = this.#decodeChild(bytes);
    return this.foreignKey.columns.map((position) => row[position]);
  }

  targetOfChild(execution: Execution, bytes: Bytes): Key {
    return this.target(this.toParentTypes(execution, this.childValues(bytes)));
  }

  /** Whether a parent row that `findParent` led to still has that target. */
  parentHas(bytes: Bytes, target: Key): boolean {
    const row = this.#decodeParent(bytes);
    return this.target(this.foreignKey.parentColumns.map((position) => row[position])) === target;
  }

  /** The key of the parent row with this target. */
  *findParent(reader: Reader, target: Key): Task<Key | undefined> {
    const value = yield* reader.get(target);
    if (value === undefined) return undefined;
    return this.isToPrimaryKey ? target : this.#parentPrefix + value;
  }

  /** Where the parents with these targets are, if anywhere. Undefined if one is missing. */
  *locateParents(
    transaction: Transaction,
    reader: Reader,
    targets: readonly Key[],
  ): Task<readonly Key[] | undefined> {
    if (this.#parentRoute.index === this.parent.primaryKey) return targets;
    const values = yield* transaction.getAll(reader, targets);
    return values.includes(undefined)
      ? undefined
      : values.map((value) => this.#parentPrefix + value);
  }
}

/** Converts the value at `place` as an assignment from one column to the other would. */
export function conversion(
  place: number,
  from: ColumnDescriptor,
  to: ColumnDescriptor,
  modifier: number,
): Expression {
  const source: Expression = { kind: 'column', id: place, type: from.type };
  const converted = coerce(source, to.type, modifier, 'assignment');
  if (!converted) {
    throw unsupported(`a foreign key between ${from.type.displayName} and ${to.type.displayName}`);
  }
  return converted;
}

function findRoute(
  indexes: readonly IndexDescriptor[],
  columns: readonly number[],
): Route | undefined {
  for (const index of indexes) {
    const leading = keyColumns(index).slice(0, columns.length);
    const places = leading.map((position) => columns.indexOf(position));
    if (index.predicate || places.includes(-1) || new Set(places).size < columns.length) continue;
    return { index, prefix: keyspacePrefix(index.keyspace), places };
  }
  return undefined;
}

function routeKey({ index, prefix, places }: Route, values: readonly Value[]): Key {
  let key = prefix;
  for (let i = 0; i < places.length; i++) key += encodeKeyPart(values[places[i]], index.keys[i]);
  return key;
}
