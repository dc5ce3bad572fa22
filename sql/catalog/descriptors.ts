/** What the catalog knows. A descriptor never changes; DDL writes a new one under the same id. */
import type { Expression } from '../binder/expression.ts';
import type { SqlType, Value } from '../types/type.ts';

export interface DatabaseDescriptor {
  readonly kind: 'database';
  readonly id: number;
  readonly name: string;
}

export interface SchemaDescriptor {
  readonly kind: 'schema';
  readonly id: number;
  readonly name: string;
}

export interface ColumnDescriptor {
  readonly name: string;
  readonly type: SqlType;
  readonly modifier: number;
  readonly notNull: boolean;
  /** Already cast to the column's type. A serial or identity column's calls `nextval`. */
  readonly default?: Expression;
  readonly identity?: 'always' | 'by default';
  /** The value in rows that were stored before the column was added. */
  readonly missing: Value;
  /** A dropped column keeps its position, so that stored rows need no rewrite. */
  readonly dropped: boolean;
}

export interface IndexKey {
  readonly expression: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface IndexDescriptor {
  readonly id: number;
  readonly name: string;
  /** The primary key's keyspace is the table's own: rows are stored in its order. */
  readonly keyspace: number;
  readonly keys: readonly IndexKey[];
  readonly unique: boolean;
  readonly constraint?: 'primary key' | 'unique';
  readonly predicate?: Expression;
}

export interface CheckDescriptor {
  readonly name: string;
  readonly condition: Expression;
}

export type ReferentialAction = 'no action' | 'restrict' | 'cascade' | 'set null' | 'set default';

export interface ForeignKeyDescriptor {
  readonly name: string;
  readonly tableId: number;
  /** Positions, pairwise with `parentColumns`. */
  readonly columns: readonly number[];
  readonly parentId: number;
  readonly parentColumns: readonly number[];
  readonly matchFull: boolean;
  readonly onDelete: ReferentialAction;
  readonly onUpdate: ReferentialAction;
  readonly deferrable: boolean;
  readonly initiallyDeferred: boolean;
}

export interface TableStatistics {
  readonly rows: number;
  /** Estimated distinct values, by column position. */
  readonly distinct: readonly number[];
}

export interface TableDescriptor {
  readonly kind: 'table';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  /** Holds the rows. TRUNCATE and rewrites move the table to a new one. */
  readonly keyspace: number;
  readonly columns: readonly ColumnDescriptor[];
  /** Without one, rows are stored under generated keys, in the order of insertion. */
  readonly primaryKey?: IndexDescriptor;
  /** The secondary indexes. */
  readonly indexes: readonly IndexDescriptor[];
  readonly checks: readonly CheckDescriptor[];
  readonly foreignKeys: readonly ForeignKeyDescriptor[];
}

export interface SequenceDescriptor {
  readonly kind: 'sequence';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
}

export type RelationDescriptor = TableDescriptor | SequenceDescriptor;
