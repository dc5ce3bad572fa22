import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row, SqlType, Value } from '../types/type.ts';

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

/** The types at one call, with every polymorphic type resolved. */
export interface Signature {
  readonly parameters: readonly SqlType[];
  readonly returns: SqlType;
}

interface RoutineBase extends Signature {
  /** A function's name or an operator's sign. */
  readonly name: string;
  /** The last parameter repeats; its arguments are passed one by one. */
  readonly variadic?: boolean;
  readonly volatility: 'immutable' | 'stable' | 'volatile';
  /** A strict routine is not called with NULL: it gives NULL, no rows, or skips the input row. */
  readonly strict: boolean;
}

export type Implementation<Result> = (execution: Execution, ...args: Value[]) => Result;

/** A function, operator or cast. */
export interface ScalarRoutine extends RoutineBase {
  readonly kind: 'scalar';
  /** Set only if both sides share an `Ordering` and this is that ordering's comparison. */
  readonly comparison?: Comparison;
  implement(signature: Signature): Implementation<Value>;
}

/** A function that may wait, such as `pg_sleep` or `nextval`. */
export interface BlockingRoutine extends RoutineBase {
  readonly kind: 'blocking';
  implement(signature: Signature): Implementation<Task<Value>>;
}

export interface SetRoutine extends RoutineBase {
  readonly kind: 'set';
  /** Named output columns. Without them each row holds one value of type `returns`. */
  readonly columns?: readonly { readonly name: string; readonly type: SqlType }[];
  implement(signature: Signature): Implementation<Iterable<Row>>;
}

export interface Accumulator {
  add(...args: Value[]): void;
  /** May be called between additions, as a window does. */
  result(): Value;
}

/** `count(*)` is `count` with no parameters. */
export interface AggregateRoutine extends RoutineBase {
  readonly kind: 'aggregate';
  implement(signature: Signature): (execution: Execution) => Accumulator;
}

export type Routine = ScalarRoutine | BlockingRoutine | SetRoutine | AggregateRoutine;

/** A routine chosen for some argument types. Each argument is cast to its entry in `parameters`. */
export interface Resolved<R extends Routine = Routine> extends Signature {
  readonly routine: R;
}

export type CastContext = 'implicit' | 'assignment' | 'explicit';
