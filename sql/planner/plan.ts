/** How a statement is run: a tree of operators, each with the layout of the rows that it gives. */
import type { ColumnId, ColumnReference, Expression } from '../binder/expression.ts';
import type {
  Aggregate,
  CommonTable,
  Distinct,
  Expand,
  Filter,
  Insert,
  Limit,
  Lock,
  Modify,
  Recursion,
  SetOperation,
  Sort,
  SortKey,
  SystemScan,
  Values,
  Window,
  WorkScan,
} from '../binder/relation.ts';
import type { IndexDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import type { Recheck } from './rechecks.ts';

/** What one key column of an index is compared with. */
export interface KeyMatch {
  readonly kind: 'value' | 'array' | 'null';
  readonly value: Expression;
}

export interface KeyBound {
  readonly side: 'lower' | 'upper';
  readonly inclusive: boolean;
  readonly value: Expression;
}

/** The part of an index in which the leading columns match and the next one is within bounds. */
export interface KeyRange {
  readonly matches: readonly KeyMatch[];
  readonly bounds: readonly KeyBound[];
}

export interface TableScan {
  readonly kind: 'tableScan';
  readonly table: TableDescriptor;
  /** Absent for a table that has no primary key and is read whole. */
  readonly index: IndexDescriptor | undefined;
  /** The union of these is read, in the index's order. */
  readonly ranges: readonly KeyRange[];
  readonly reverse: boolean;
  /** The columns to decode, ascending. */
  readonly positions: readonly number[];
  /** Whether the row's key follows them. */
  readonly withKey: boolean;
}

/** One key of an inverted index, on the left of `operator`. */
export interface TermSearch {
  readonly keyNumber: number;
  readonly operator: string;
  readonly value: Expression;
  readonly condition: Expression;
}

/** Gives the rows that meet all the searches, and maybe others. */
export interface InvertedScan extends Pick<TableScan, 'table' | 'positions' | 'withKey'> {
  readonly kind: 'invertedScan';
  readonly index: IndexDescriptor;
  readonly searches: readonly TermSearch[];
}

/** The rows whose key is the value, is in the array, or may match the regular expression. */
export interface SystemLookup {
  readonly kind: 'value' | 'array' | 'pattern';
  readonly position: number;
  readonly value: Expression;
}

export interface SystemRead extends Omit<SystemScan, 'ids'> {
  readonly lookup: SystemLookup | undefined;
  /** The columns to give. */
  readonly positions: readonly number[];
}

interface Project {
  readonly kind: 'project';
  readonly input: Plan;
  readonly expressions: readonly Expression[];
}

interface JoinBase {
  /** The last two give each left row that has a partner, or that has none, and no other columns. */
  readonly type: 'inner' | 'left' | 'full' | 'semi' | 'anti';
  readonly left: Plan;
  readonly right: Plan;
  readonly condition: Expression;
}

/** Runs the right side for each left row, which it reads as its outer row. */
export interface LoopJoin extends JoinBase {
  readonly kind: 'loopJoin';
}

/** Streams the left side past a hash table of the right. Without keys, every pair is tried. */
export interface HashJoin extends JoinBase {
  readonly kind: 'hashJoin';
  readonly leftKeys: readonly ColumnReference[];
  readonly rightKeys: readonly ColumnReference[];
  /** A sort above relies on the left side's order. */
  readonly keepsOrder: boolean;
  /** In a loop, the table is kept while these outer columns stay the same. Absent: never kept. */
  readonly reuse: readonly ColumnId[] | undefined;
}

interface SharedScan {
  readonly kind: 'sharedScan';
  readonly table: CommonTable;
}

export type Rechecked<Node> = Node & { readonly rechecks: readonly Recheck[] };

export type PlanNode =
  | TableScan
  | InvertedScan
  | SystemRead
  | Values
  | WorkScan
  | SharedScan
  | Project
  | Filter<Plan>
  | Expand<Plan>
  | LoopJoin
  | HashJoin
  | Aggregate<Plan>
  | Window<Plan>
  | Distinct<Plan>
  | Sort<Plan>
  | Limit<Plan>
  | SetOperation<Plan>
  | Recursion<Plan>
  | Rechecked<Lock<Plan>>
  | Insert<Plan>
  | Rechecked<Modify<Plan>>;

export interface Properties {
  /** The column at each index of a row. */
  readonly layout: readonly ColumnId[];
  readonly rows: number;
  /** In units of reading one row of a table. */
  readonly cost: number;
  /** Whether the rows come in the order that was wished for. */
  readonly ordered?: boolean;
}

export type Plan = PlanNode & Properties;

/** What the reader of a relation asks of its plan. */
export interface Request {
  /** A plan gives those of these that the relation has, and maybe more. */
  readonly needed: ReadonlySet<ColumnId>;
  /** Conditions that the plan must apply. */
  readonly filters: readonly Expression[];
  /** A wish, which a plan that meets it answers with `ordered`. */
  readonly order?: readonly SortKey[];
  /** An estimate of how many rows will be read, if not all. */
  readonly limit?: number;
}
