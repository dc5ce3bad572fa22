/** What DDL statements ask for, as plain data. Nothing here has been checked against the catalog. */
import type { Expression } from '../binder/expression.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type {
  IndexDescriptor,
  IndexKey,
  ReferentialAction,
  RoleDescriptor,
  StorageParameters,
  IndexMethod,
  TableDescriptor,
  ViewDescriptor,
} from '../catalog/descriptors.ts';
import type { RelationKind } from '../catalog/entries.ts';
import type { SqlType } from '../types/type.ts';

export interface ColumnType {
  readonly type: SqlType;
  readonly modifier: number;
  readonly collation?: string;
  readonly domainId?: number;
}

/** An expression can be bound only once its table is locked, or has been made. */
export type TableExpression = (table: TableDescriptor) => Expression;

/** Binds a default, cast to the column's type. */
export type DefaultExpression = (column: ColumnType & { readonly name: string }) => Expression;

export type Identity = 'always' | 'by default';

/** An absent field leaves a setting alone; `null` asks for its default. */
export interface SequenceOptions {
  type?: SqlType;
  increment?: bigint;
  minimum?: bigint | null;
  maximum?: bigint | null;
  start?: bigint;
  restart?: bigint | null;
  cache?: bigint;
  cycle?: boolean;
  owner?: { readonly table: QualifiedName; readonly column: string } | null;
  /** Only for the sequence of an identity column. */
  name?: QualifiedName;
}

export interface ColumnDefinition extends ColumnType {
  readonly name: string;
  readonly notNull: boolean;
  readonly default?: DefaultExpression;
  /** Set for serial and identity columns. */
  readonly sequence?: SequenceOptions;
  readonly identity?: Identity;
  readonly generated?: TableExpression;
  readonly comment?: string;
}

export type Likeness =
  'comments' | 'constraints' | 'defaults' | 'generated' | 'identity' | 'indexes';

export interface LikeDefinition {
  readonly source: QualifiedName;
  readonly including: ReadonlySet<Likeness>;
}

export interface KeyDefinition extends Pick<IndexDescriptor, 'nullsEqual' | 'deferral'> {
  readonly kind: 'primary key' | 'unique';
  readonly name?: string;
  readonly columns: readonly string[];
  readonly included?: readonly string[];
  /** An existing index that becomes the constraint's, in place of `columns`. */
  readonly usingIndex?: string;
  readonly location?: number;
}

export interface CheckDefinition {
  readonly kind: 'check';
  readonly name?: string;
  readonly condition: TableExpression;
  readonly noInherit?: boolean;
  readonly notValid: boolean;
}

export interface Deferral {
  readonly deferrable: boolean;
  readonly initiallyDeferred: boolean;
}

export interface ForeignKeyDefinition extends Deferral {
  readonly kind: 'foreign key';
  readonly name?: string;
  readonly columns: readonly string[];
  readonly parent: QualifiedName;
  /** Empty for the parent's primary key. */
  readonly parentColumns: readonly string[];
  readonly matchFull: boolean;
  readonly onDelete: ReferentialAction;
  readonly onUpdate: ReferentialAction;
  readonly setOnDelete?: readonly string[];
  readonly notValid: boolean;
}

export interface ExclusionDefinition extends IndexDefinition {
  readonly kind: 'exclusion';
}

export type ConstraintDefinition =
  KeyDefinition | ExclusionDefinition | CheckDefinition | ForeignKeyDefinition;

export interface TableDefinition {
  readonly name: QualifiedName;
  readonly ifNotExists: boolean;
  readonly columns: readonly (ColumnDefinition | LikeDefinition)[];
  readonly onCommit?: TableDescriptor['onCommit'];
  readonly parameters?: TableDescriptor['parameters'];
  readonly constraints: readonly ConstraintDefinition[];
}

export interface IndexKeyDefinition extends Omit<IndexKey, 'expression'> {
  /** Stands for the key in the index's default name. */
  readonly name: string;
  /** Without one, the key is the column called `name`. */
  readonly expression?: TableExpression;
}

export interface IndexDefinition extends Pick<
  IndexDescriptor,
  'nullsEqual' | 'deferral' | 'building' | 'method' | 'parameters'
> {
  readonly name?: string;
  readonly keys: readonly IndexKeyDefinition[];
  readonly unique: boolean;
  readonly constraint?: IndexDescriptor['constraint'];
  readonly predicate?: TableExpression;
  readonly included?: readonly string[];
}

export interface DropOptions {
  readonly ifExists: boolean;
  readonly cascade: boolean;
}

export interface AddColumn {
  readonly kind: 'add column';
  readonly column: ColumnDefinition;
  readonly constraints: readonly ConstraintDefinition[];
  readonly ifNotExists: boolean;
}

export interface SetType extends ColumnType {
  readonly kind: 'set type';
  readonly column: string;
  readonly using?: TableExpression;
}

export interface SetIdentity {
  readonly kind: 'add identity' | 'set identity';
  readonly column: string;
  readonly identity?: Identity;
  readonly sequence: SequenceOptions;
}

export type AlterAction =
  | AddColumn
  | SetType
  | SetIdentity
  | ({ readonly kind: 'drop column'; readonly column: string } & DropOptions)
  | { readonly kind: 'set default'; readonly column: string; readonly value: DefaultExpression }
  | { readonly kind: 'drop default' | 'set not null' | 'drop not null'; readonly column: string }
  | {
      readonly kind: 'drop identity' | 'drop expression';
      readonly column: string;
      readonly ifExists: boolean;
    }
  | { readonly kind: 'add constraint'; readonly constraint: ConstraintDefinition }
  | ({ readonly kind: 'drop constraint'; readonly name: string } & DropOptions)
  | ({ readonly kind: 'alter constraint'; readonly name: string } & Deferral)
  | { readonly kind: 'validate constraint'; readonly name: string }
  /** SET STATISTICS, SET STORAGE and the like, which only check that the column exists. */
  | { readonly kind: 'tune column'; readonly column: string }
  | { readonly kind: 'set owner'; readonly owner: RoleDescriptor }
  | SetParameters
  | { readonly kind: 'enable triggers' | 'disable triggers' }
  | { readonly kind: 'replica identity'; readonly code: string }
  /** Asks for what holds of every table here, such as SET LOGGED or DISABLE ROW LEVEL SECURITY. */
  | { readonly kind: 'nothing' };

/** ALTER TABLE may name a view or an index, so the list is read once the relation is known. */
export interface SetParameters {
  readonly kind: 'set parameters';
  readonly viewOptions: () => ViewOptions;
  readonly change: (
    present: StorageParameters | undefined,
    of: 'table' | IndexMethod,
  ) => StorageParameters | undefined;
}

export type ViewOptions = Pick<
  ViewDescriptor,
  'securityInvoker' | 'securityBarrier' | 'checkOption'
>;

export type { RelationKind };

/** The relation that an ALTER statement names. ALTER TABLE may name one of any kind. */
export interface AlterTarget {
  readonly kind: RelationKind;
  readonly name: QualifiedName;
  readonly ifExists: boolean;
}
