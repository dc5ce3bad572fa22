/** Typed scalar expressions: what the binder makes, and all that later stages see. */
import type { SubLink } from '@pgsql/types';
import type {
  BlockingRoutine,
  OutputColumn,
  Resolved,
  ScalarRoutine,
} from '../functions/routine.ts';
import type { SqlType, Value } from '../types/type.ts';
import type { Relation } from './relation.ts';

/** Unique within a statement. In an expression kept in the catalog, the column's position. */
export type ColumnId = number;

interface Typed {
  readonly type: SqlType;
  /** The type modifier that the result is known to obey. */
  readonly modifier?: number;
  /** How it was written, where that is not how it would print: `CURRENT_DATE`. */
  readonly spelling?: string;
  /** As a COLLATE clause gives it. Every collation here sorts by bytes. */
  readonly collation?: string;
  /** Marks what stands for a test such as `IS NOT TRUE`, so that it prints as one. */
  readonly test?: string;
  /** For a record or an array of records, the fields, where they are known. */
  readonly fields?: readonly OutputColumn[];
  /** Set on a literal or parameter of type `unknown`: binds it anew as the type that is wanted. */
  readonly resolve?: (type: SqlType, modifier?: number) => Expression;
}

export interface Constant extends Typed {
  readonly kind: 'constant';
  readonly value: Value;
}

export interface ColumnReference extends Typed {
  readonly kind: 'column';
  readonly id: ColumnId;
}

/** A `$n`, or a literal that was lifted out so that statements of one shape share a plan. */
interface Parameter extends Typed {
  readonly kind: 'parameter';
  readonly slot: number;
}

export interface Call extends Typed {
  readonly kind: 'call';
  readonly callee: Resolved<ScalarRoutine | BlockingRoutine>;
  readonly syntax: 'function' | 'operator';
  /** Written with keywords, as `x AT TIME ZONE z` is for `timezone(z, x)`. It prints that way too. */
  readonly keywords?: true;
  /** The last argument was written after VARIADIC. */
  readonly variadic?: true;
  readonly args: readonly Expression[];
}

/** Converts its argument to `type`, then applies `modifier`. */
export interface Cast extends Typed {
  readonly kind: 'cast';
  readonly explicit: boolean;
  readonly args: readonly [Expression];
}

/** Evaluates its arguments from the left, only as far as it must. */
export interface Lazy extends Typed {
  /** A `case` has conditions and results in turn, then the ELSE result. */
  readonly kind: 'and' | 'or' | 'coalesce' | 'case';
  readonly args: readonly Expression[];
}

/** Syntax that evaluates all its arguments and is not a registered routine. */
export interface Form extends Typed {
  readonly kind:
    'not' | 'isNull' | 'greatest' | 'least' | 'subscript' | 'slice' | 'record' | 'field';
  /** For a record, whether it was cast to its composite type in so many words. */
  readonly explicit?: boolean;
  readonly args: readonly Expression[];
}

interface ArrayOf extends Typed {
  readonly kind: 'array';
  readonly args: readonly Expression[];
}

/** Syntax around an operator. `any` and `all` take a value and an array. */
export interface OperatorForm extends Typed {
  readonly kind: 'any' | 'all' | 'distinct' | 'nullIf';
  readonly operator: Resolved<ScalarRoutine>;
  readonly args: readonly [Expression, Expression];
}

export interface Subquery extends Typed {
  readonly kind: 'subquery';
  readonly mode: 'scalar' | 'exists' | 'array' | 'any' | 'all';
  readonly relation: Relation;
  /** Tells when GROUP BY or ORDER BY repeats a subquery of the select list. */
  readonly written?: SubLink;
  /** Which column a scalar subquery gives, if the same subquery gives several. */
  readonly pick?: number;
  /** Runs for each row even if it reads no outer column. */
  readonly everyRow?: boolean;
  readonly columns: readonly ColumnReference[];
  /** For `any` and `all`: the left side, and the operator between each part and its column. */
  readonly args: readonly Expression[];
  readonly operators: readonly Resolved<ScalarRoutine>[];
}

export type Expression =
  | Constant
  | ColumnReference
  | Parameter
  | Call
  | Cast
  | Lazy
  | Form
  | ArrayOf
  | OperatorForm
  | Subquery;
