/**
 * The typed tree of a query. Every column has an id that is unique in its statement, so a column
 * that no input provides is a reference to an outer row.
 */
import type { RowLockMode } from '../../txn/lock-modes.ts';
import type { IndexDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import type {
  AggregateRoutine,
  Resolved,
  SetRoutine,
  WindowRoutine,
} from '../functions/routine.ts';
import type { findSystemView } from '../system-views/index.ts';
import type { ColumnId, ColumnReference, Expression } from './expression.ts';

export interface Scan {
  readonly kind: 'scan';
  readonly table: TableDescriptor;
  /** By position, dropped ones included. */
  readonly columns: readonly ColumnReference[];
  /** A hidden column that holds the row's key. */
  readonly keyId: ColumnId;
}

export interface SystemScan {
  readonly kind: 'systemScan';
  readonly view: NonNullable<ReturnType<typeof findSystemView>>;
  readonly relationId: number;
  /** The view's columns, then a hidden one that holds `relationId`. */
  readonly ids: readonly ColumnId[];
}

export interface Values {
  readonly kind: 'values';
  readonly tuples: readonly (readonly Expression[])[];
  readonly ids: readonly ColumnId[];
}

export interface SetCall {
  readonly callee: Resolved<SetRoutine>;
  readonly args: readonly Expression[];
  readonly ids: readonly ColumnId[];
}

/** Repeats each input row while any of the calls, run side by side, still returns rows. */
export interface Expand<Input = Relation> {
  readonly kind: 'expand';
  readonly input: Input;
  readonly calls: readonly SetCall[];
  readonly ordinalityId?: ColumnId;
}

export interface Filter<Input = Relation> {
  readonly kind: 'filter';
  readonly input: Input;
  readonly condition: Expression;
}

export interface Computed {
  readonly id: ColumnId;
  readonly expression: Expression;
}

/** Adds columns to those of its input. */
export interface Extend {
  readonly kind: 'extend';
  readonly input: Relation;
  readonly columns: readonly Computed[];
}

/** The right side may refer to the left side's columns. */
export interface Join {
  readonly kind: 'join';
  readonly type: 'inner' | 'left' | 'full';
  readonly left: Relation;
  readonly right: Relation;
  readonly condition: Expression;
}

export interface SortKey<Key = ColumnReference> {
  readonly key: Key;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface AggregateCall<Key = ColumnReference> {
  readonly id: ColumnId;
  readonly callee: Resolved<AggregateRoutine>;
  readonly args: readonly Key[];
  readonly distinct: boolean;
  readonly filter?: Key;
  readonly order: readonly SortKey<Key>[];
  readonly location?: number;
}

export interface Aggregate<Input = Relation> {
  readonly kind: 'aggregate';
  readonly input: Input;
  readonly groups: readonly ColumnReference[];
  /** Columns that the groups determine, through a primary key. */
  readonly carried: readonly ColumnId[];
  readonly calls: readonly AggregateCall[];
}

export interface FrameBound<Key = ColumnReference> {
  readonly kind: 'unbounded' | 'preceding' | 'current' | 'following';
  readonly offset?: Key;
  /** For RANGE with an offset: each row's sort key, and the value at which its frame ends. */
  readonly range?: { readonly subject: Key; readonly edge: Key };
}

export interface Frame<Key = ColumnReference> {
  readonly unit: 'rows' | 'range' | 'groups';
  readonly start: FrameBound<Key>;
  readonly end: FrameBound<Key>;
  readonly exclude?: 'row' | 'group' | 'ties';
}

export interface WindowCall<Key = ColumnReference> {
  readonly id: ColumnId;
  readonly callee: Resolved<AggregateRoutine | WindowRoutine>;
  readonly args: readonly Key[];
  readonly filter?: Key;
  readonly frame: Frame<Key>;
}

/** Adds a column for each call. Its input is sorted by `partition`, then by `order`. */
export interface Window<Input = Relation> {
  readonly kind: 'window';
  readonly input: Input;
  readonly partition: readonly ColumnReference[];
  readonly order: readonly SortKey[];
  readonly calls: readonly WindowCall[];
}

/** Keeps the first row for each value of the keys. */
export interface Distinct<Input = Relation> {
  readonly kind: 'distinct';
  readonly input: Input;
  readonly keys: readonly ColumnReference[];
  /** Equal keys are next to each other in the input, whose order is then kept. */
  readonly adjacent: boolean;
}

export interface Sort<Input = Relation> {
  readonly kind: 'sort';
  readonly input: Input;
  readonly keys: readonly SortKey[];
}

export interface Limit<Input = Relation> {
  readonly kind: 'limit';
  readonly input: Input;
  readonly count: Expression;
  readonly offset: Expression;
  /** WITH TIES: the rows that equal the last one in these keys are kept too. */
  readonly ties?: readonly SortKey[];
  /** It limits nothing, and only stands for a view's `security_barrier`. */
  readonly barrier?: boolean;
}

/** A relation and the columns, in order, that its reader takes from it. */
export interface Projection {
  readonly relation: Relation;
  readonly columns: readonly ColumnReference[];
}

export interface SetOperation<Side = Projection> {
  readonly kind: 'setOperation';
  readonly operation: 'union' | 'intersect' | 'except';
  readonly all: boolean;
  readonly left: Side;
  readonly right: Side;
  readonly columns: readonly ColumnReference[];
}

export interface Recursion<Side = Projection> {
  readonly kind: 'recursion';
  readonly all: boolean;
  readonly initial: Side;
  readonly step: Side;
  readonly columns: readonly ColumnReference[];
  /** The last round's rows reach `step` as an outer value, so nothing there is wrongly reused. */
  readonly workId: ColumnId;
}

export interface WorkScan {
  readonly kind: 'workScan';
  readonly workId: ColumnId;
  readonly ids: readonly ColumnId[];
}

/** A WITH query. Unless it is inlined, it runs once however often it is read. */
export interface CommonTable extends Projection {
  readonly inlinable: boolean;
  references: number;
}

export interface CommonScan {
  readonly kind: 'commonScan';
  readonly table: CommonTable;
  readonly ids: readonly ColumnId[];
}

export interface LockedScan {
  readonly scan: Scan;
  readonly mode: RowLockMode;
  /** The clause's words, for messages. */
  readonly syntax: string;
  readonly policy: 'wait' | 'nowait' | 'skip';
}

export interface Lock<Input = Relation> {
  readonly kind: 'lock';
  readonly input: Input;
  readonly targets: readonly LockedScan[];
}

export interface OnConflict {
  readonly arbiters: readonly IndexDescriptor[];
  /** Evaluated on the target's columns followed by `excludedIds`. Absent for DO NOTHING. */
  readonly update?: {
    readonly excludedIds: readonly ColumnId[];
    readonly condition: Expression;
    readonly newRow: readonly Expression[];
    readonly mode: RowLockMode;
    /** One more column of the result, true for a row that was updated. */
    readonly updatedId?: ColumnId;
  };
}

/** Like the other writes, gives each row that it wrote under the target's column ids. */
export interface Insert<Source = Projection> {
  readonly kind: 'insert';
  readonly target: Scan;
  readonly source: Source;
  readonly onConflict?: OnConflict;
}

export interface RowAction {
  /** False for MERGE's source rows that have no partner in the target. */
  readonly matched: boolean;
  readonly condition: Expression;
  readonly effect: 'update' | 'delete' | 'insert' | 'nothing';
  readonly newRow?: readonly Expression[];
}

/** Takes the first action that applies to each row. Its input includes a scan of the target. */
export interface Modify<Input = Relation> {
  readonly kind: 'modify';
  readonly verb: 'UPDATE' | 'DELETE' | 'MERGE';
  readonly target: Scan;
  readonly input: Input;
  readonly actions: readonly RowAction[];
}

export type Relation =
  | Scan
  | SystemScan
  | Values
  | Expand
  | Filter
  | Extend
  | Join
  | Aggregate
  | Window
  | Distinct
  | Sort
  | Limit
  | SetOperation
  | Recursion
  | WorkScan
  | CommonScan
  | Lock
  | Insert
  | Modify;

/** One row of no columns: what a SELECT without FROM reads. */
export const singleRow: Values = { kind: 'values', tuples: [[]], ids: [] };
