/** What the catalog knows. A descriptor never changes; DDL writes a new one under the same id. */
import type { Node } from '@pgsql/types';
import type { Acl, Owned } from '../access/acl.ts';
import type { Expression } from '../binder/expression.ts';
import type { Field, SqlType, Value } from '../types/type.ts';

interface Commented {
  readonly comment?: string;
}

/** A value that new sessions start with. */
export interface StoredSetting {
  readonly name: string;
  readonly value: string;
  /** Limits a role's setting to one database. */
  readonly databaseId?: number;
}

interface Membership {
  readonly roleId: number;
  readonly grantorId: number;
  readonly admin: boolean;
}

export interface RoleDescriptor extends Commented {
  readonly kind: 'role';
  readonly id: number;
  readonly name: string;
  readonly superuser: boolean;
  readonly inherit: boolean;
  readonly createRole: boolean;
  readonly createDatabase: boolean;
  readonly login: boolean;
  /** These two are only kept and shown. */
  readonly replication: boolean;
  readonly bypassRowSecurity: boolean;
  /** -1 for none. */
  readonly connectionLimit: number;
  /** A verifier; see `access/passwords.ts`. */
  readonly password?: string;
  /** When the password expires, as the digits of a `timestamptz`, or an infinity. */
  readonly validUntil?: string;
  /** The roles that this one belongs to. */
  readonly memberships: readonly Membership[];
  readonly settings?: readonly StoredSetting[];
  /** Only on the first role: a secret that all nodes make up the salts of unknown roles from. */
  readonly decoySeed?: string;
}

/** What ALTER DEFAULT PRIVILEGES has set for one role's new objects of one kind. */
export interface DefaultAcl {
  readonly kind: 'table' | 'sequence' | 'function' | 'enum' | 'schema';
  readonly ownerId: number;
  readonly acl: Acl;
}

export interface DatabaseDescriptor extends Commented, Owned {
  readonly kind: 'database';
  readonly id: number;
  readonly name: string;
  readonly connectionLimit?: number;
  /** Any role with CREATEDB may copy it, and nobody may drop it. */
  readonly isTemplate?: boolean;
  readonly settings?: readonly StoredSetting[];
  /** These replace the built-in defaults. */
  readonly defaultAcls?: readonly DefaultAcl[];
}

export interface SchemaDescriptor extends Commented, Owned {
  readonly kind: 'schema';
  readonly id: number;
  readonly databaseId: number;
  /** Belongs to one session and goes with it. */
  readonly temporary?: boolean;
  readonly name: string;
  /** These add to the database's. */
  readonly defaultAcls?: readonly DefaultAcl[];
}

export interface ColumnDescriptor extends Commented {
  readonly name: string;
  readonly type: SqlType;
  readonly modifier: number;
  readonly notNull: boolean;
  /** As declared, unless that was the default. Every collation here sorts by bytes. */
  readonly collation?: string;
  /** `type` is then the domain's base type; see `domains.ts`. */
  readonly domainId?: number;
  /** Already cast to the column's type. A serial or identity column's calls `nextval`. */
  readonly default?: Expression;
  readonly identity?: 'always' | 'by default';
  /** Computes the value from the row's other columns whenever the row is written. */
  readonly generated?: Expression;
  /** The value in rows that were stored before the column was added. */
  readonly missing: Value;
  /** A dropped column keeps its position, so that stored rows need no rewrite. */
  readonly dropped: boolean;
  /** Adds to the table's. */
  readonly acl?: Acl;
}

export interface IndexKey {
  readonly expression: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  /** Both are absent for the default. Only an inverted index's class changes what is stored. */
  readonly operatorClass?: string;
  readonly collation?: string;
  /** For an exclusion constraint. Two rows conflict if every key's operator holds between them. */
  readonly operator?: string;
}

export type IndexMethod = 'btree' | 'hash' | 'brin' | 'gin' | 'gist';

/** Each is `name=value`. They are only kept and shown. */
export type StorageParameters = readonly string[];

export interface IndexDescriptor extends Commented {
  readonly id: number;
  readonly name: string;
  /** The primary key's keyspace is the table's own: rows are stored in its order. */
  readonly keyspace: number;
  readonly keys: readonly IndexKey[];
  /** Whether it never holds a duplicate, which a deferrable key's may for a while. */
  readonly unique: boolean;
  /** NULLS NOT DISTINCT. */
  readonly nullsEqual?: boolean;
  /** Set for a deferrable unique key: when it is checked, unless SET CONSTRAINTS says otherwise. */
  readonly deferral?: 'immediate' | 'deferred';
  /** Writers keep it in step, but it may lack older rows, so nothing reads it. */
  readonly building?: boolean;
  readonly constraint?: 'primary key' | 'unique' | 'exclusion';
  readonly predicate?: Expression;
  /** The positions that INCLUDE names. They are not stored in the index. */
  readonly included?: readonly number[];
  readonly constraintComment?: string;
  /** Absent for a B-tree; see `index-methods.ts`. */
  readonly method?: IndexMethod;
  readonly parameters?: StorageParameters;
}

export interface CheckDescriptor extends Commented {
  readonly name: string;
  readonly condition: Expression;
  /** Holds for new rows, but older ones have not been checked. */
  readonly notValid?: boolean;
  /** Only kept and shown, since no table has children. */
  readonly noInherit?: boolean;
}

export type ReferentialAction = 'no action' | 'restrict' | 'cascade' | 'set null' | 'set default';

export interface ForeignKeyDescriptor extends Commented {
  readonly name: string;
  readonly tableId: number;
  /** Positions, pairwise with `parentColumns`. */
  readonly columns: readonly number[];
  readonly parentId: number;
  readonly parentColumns: readonly number[];
  /** The parent's unique index on `parentColumns`, which may list them in another order. */
  readonly parentIndexId: number;
  readonly matchFull: boolean;
  readonly onDelete: ReferentialAction;
  readonly onUpdate: ReferentialAction;
  /** The positions that ON DELETE SET NULL or SET DEFAULT sets, if it names any. */
  readonly setOnDelete?: readonly number[];
  readonly deferrable: boolean;
  readonly initiallyDeferred: boolean;
  /** Holds for new rows, but older ones have not been checked. */
  readonly notValid?: boolean;
}

export interface TableStatistics {
  readonly rows: number;
  /** Estimated distinct values, by column position. */
  readonly distinct: readonly number[];
}

export interface TableDescriptor extends Commented, Owned {
  readonly kind: 'table';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  /** Holds the rows. TRUNCATE and rewrites move the table to a new one. */
  readonly keyspace: number;
  /** Counts the moves that changed the rows' values, as opposed to only their keys. */
  readonly generation: number;
  readonly columns: readonly ColumnDescriptor[];
  /** Without one, rows are stored under generated keys, in the order of insertion. */
  readonly primaryKey?: IndexDescriptor;
  /** The secondary indexes. */
  readonly indexes: readonly IndexDescriptor[];
  readonly checks: readonly CheckDescriptor[];
  readonly foreignKeys: readonly ForeignKeyDescriptor[];
  /** Only for a temporary table. */
  readonly onCommit?: 'drop' | 'delete rows';
  readonly parameters?: StorageParameters;
  /** DISABLE TRIGGER ALL: writes to this table neither check foreign keys nor run their actions. */
  readonly triggersDisabled?: boolean;
  /** PostgreSQL's code for it. Only kept and shown. */
  readonly replicaIdentity?: string;
  /** Set for a materialized view. */
  readonly materialized?: Materialization;
}

export interface Materialization extends Pick<ViewDescriptor, 'query' | 'uses'> {
  readonly populated: boolean;
}

/** Where a sequence stands. The next value is `value` itself unless that was `called` for. */
export interface SequencePosition {
  readonly value: bigint;
  readonly called: boolean;
}

export interface SequenceDescriptor extends Commented, Owned {
  readonly kind: 'sequence';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  readonly type: SqlType;
  readonly start: bigint;
  readonly increment: bigint;
  readonly minimum: bigint;
  readonly maximum: bigint;
  readonly cycle: boolean;
  readonly cache: bigint;
  /** The column that takes the sequence with it when it is dropped. */
  readonly owner?: { readonly tableId: number; readonly column: number };
  /** Holds the position. ALTER SEQUENCE moves to a new counter, so that it can be rolled back. */
  readonly counterId: number;
  /** The position of a counter that has never been used. */
  readonly initial: SequencePosition;
}

export type ViewColumn = Pick<
  ColumnDescriptor,
  'name' | 'type' | 'modifier' | 'collation' | 'comment' | 'acl'
>;

/** A relation, type or primary key that a view depends on. */
export interface ViewUse {
  readonly id: number;
  /** For a table, the positions that the view reads. */
  readonly columns: readonly number[];
}

export interface ViewDescriptor extends Commented, Owned {
  readonly kind: 'view';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  readonly columns: readonly ViewColumn[];
  /** Only the binder reads it; see `binder/views.ts`. */
  readonly query: Node;
  readonly uses: readonly ViewUse[];
  /** What it reads is checked against the current role, not against its owner. */
  readonly securityInvoker?: boolean;
  /** No condition from outside is tried on rows that the view leaves out. */
  readonly securityBarrier?: boolean;
  /** New rows must meet its condition and, if `cascaded`, those of the views beneath it. */
  readonly checkOption?: 'local' | 'cascaded';
}

export type RelationDescriptor = TableDescriptor | SequenceDescriptor | ViewDescriptor;

export interface EnumValue {
  readonly label: string;
  /** What rows hold. Keys sort in the order of the labels. */
  readonly key: string;
}

export interface EnumDescriptor extends Commented, Owned {
  readonly kind: 'enum';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  readonly values: readonly EnumValue[];
}

/** Whether it has an entry for each term of a value, in place of one for the row. */
export function isInverted({ method }: Pick<IndexDescriptor, 'method'>): boolean {
  return method === 'gin' || method === 'gist';
}

/** With a `domainId`, it is built on that domain. Its checks read the value as column 0. */
export interface DomainDescriptor
  extends
    Commented,
    Owned,
    Pick<
      ColumnDescriptor,
      'name' | 'type' | 'modifier' | 'notNull' | 'collation' | 'domainId' | 'default'
    > {
  readonly kind: 'domain';
  readonly id: number;
  readonly schemaId: number;
  readonly checks: readonly CheckDescriptor[];
}

/** Only a field's comment can change, so stored values never have to. */
export interface CompositeDescriptor extends Commented, Owned {
  readonly kind: 'composite';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  readonly fields: readonly (Field & Commented)[];
}

export type TypeDescriptor = EnumDescriptor | DomainDescriptor | CompositeDescriptor;

/** The type of a function's parameter or result. */
export interface DeclaredType {
  readonly type: SqlType;
  /** `type` is then the domain's base type. */
  readonly domainId?: number;
  /** The table or view whose row it is. `type` is then `record`. */
  readonly relationId?: number;
}

export interface FunctionParameter extends DeclaredType {
  readonly name?: string;
  readonly mode: 'in' | 'out' | 'inout' | 'variadic' | 'table';
  readonly default?: Expression;
}

export interface FunctionTraits {
  readonly volatility: 'immutable' | 'stable' | 'volatile';
  readonly strict: boolean;
  /** These are only kept and shown. */
  readonly parallel?: 'safe' | 'restricted' | 'unsafe';
  readonly leakproof?: boolean;
  readonly cost?: number;
  readonly rows?: number;
}

/** A function in LANGUAGE sql; see `user-functions/`. */
export interface FunctionDescriptor extends Commented, Owned, FunctionTraits {
  readonly kind: 'function';
  readonly id: number;
  readonly schemaId: number;
  readonly name: string;
  readonly parameters: readonly FunctionParameter[];
  readonly result: DeclaredType;
  readonly returnsSet: boolean;
  /** Set for a body that was given as a string. The statements of any other are frozen like a view's. */
  readonly source?: string;
  readonly statements: readonly Node[];
  /** The body was written as RETURN, and is kept as a SELECT. */
  readonly isReturn?: boolean;
  /** What a frozen body called the function, before it was renamed. */
  readonly formerName?: string;
  readonly uses: readonly ViewUse[];
}

export function isType<E extends { readonly kind: string }>(
  entry: E | undefined,
): entry is E & TypeDescriptor {
  return entry?.kind === 'enum' || entry?.kind === 'domain' || entry?.kind === 'composite';
}

/** The primary key, if there is one, and then the secondary indexes. */
export function allIndexes(table: TableDescriptor): readonly IndexDescriptor[] {
  return table.primaryKey ? [table.primaryKey, ...table.indexes] : table.indexes;
}

/** The table with these indexes, of which one may be a primary key. */
export function withIndexes(
  table: Omit<TableDescriptor, 'primaryKey' | 'indexes'>,
  indexes: readonly IndexDescriptor[],
): TableDescriptor {
  return {
    ...table,
    primaryKey: indexes.find(holdsRows),
    indexes: indexes.filter((index) => !holdsRows(index)),
  };
}

/** Two rows cannot be stored under one key even for a moment, so a deferrable one is secondary. */
export function holdsRows({
  constraint,
  deferral,
}: Pick<IndexDescriptor, 'constraint' | 'deferral'>): boolean {
  return constraint === 'primary key' && !deferral;
}

/** The primary key as SQL knows it, which unlike `table.primaryKey` may be deferrable. */
export function declaredPrimaryKey(table: TableDescriptor): IndexDescriptor | undefined {
  return allIndexes(table).find((index) => index.constraint === 'primary key');
}

/** The keyspaces of the rows and of every secondary index. */
export function keyspacesOf(table: TableDescriptor): number[] {
  return [table.keyspace, ...table.indexes.map((index) => index.keyspace)];
}
