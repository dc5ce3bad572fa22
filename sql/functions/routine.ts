import type { Task, Wait } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row, SqlType, Value } from '../types/type.ts';

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

export interface OutputColumn {
  readonly name: string;
  readonly type: SqlType;
  readonly modifier?: number;
}

/** The types at one call, with every polymorphic type resolved. */
export interface Signature {
  readonly parameters: readonly SqlType[];
  readonly returns: SqlType;
  /**
   * A set routine's output columns. One that returns `record` without them takes them from the
   * query. For any other, each row holds one value of type `returns`.
   */
  readonly columns?: readonly OutputColumn[];
  /** Set if the routine stands for a function of the user's. */
  readonly own?: OwnCall;
}

export interface OwnCall {
  readonly id: number;
  /** As it was when the call was bound. */
  readonly name: string;
  /** For each argument, its place among the function's inputs. The others take their defaults. */
  readonly positions: readonly number[];
  /** From this argument on, they were given by name. */
  readonly firstNamed?: number;
}

export function calledName({ own, routine }: Resolved): string {
  return own?.name ?? routine.name;
}

interface RoutineBase extends Signature {
  /** A function's name or an operator's sign. */
  readonly name: string;
  /** The last parameter repeats; its arguments are passed one by one. */
  readonly variadic?: boolean;
  readonly volatility: 'immutable' | 'stable' | 'volatile';
  /** A strict routine is not called with NULL: it gives NULL, no rows, or skips the input row. */
  readonly strict: boolean;
  /** PostgreSQL has it and we do not. It takes part in resolution, and is refused if it wins. */
  readonly isAbsent?: boolean;
}

export type Implementation<Result> = (execution: Execution, ...args: Value[]) => Result;

/** Long work asks for a pause now and then, and yields the wait if it gets one. */
export interface Pacing {
  pause(): Wait | undefined;
}

/** The same work as `implement` gives, but pausing for other sessions, and so without a limit. */
export type Pausing<Result> = (pacing: Pacing, ...args: Value[]) => Task<Result>;

/** A function, operator or cast. */
export interface ScalarRoutine extends RoutineBase {
  readonly kind: 'scalar';
  /** Set only if both sides share an `Ordering` and this is that ordering's comparison. */
  readonly comparison?: Comparison;
  implement(signature: Signature): Implementation<Value>;
  readonly pausing?: Pausing<Value>;
}

/** A function that may wait, such as `pg_sleep` or `nextval`. */
export interface BlockingRoutine extends RoutineBase {
  readonly kind: 'blocking';
  implement(signature: Signature): Implementation<Task<Value>>;
  /** For a place that cannot wait. */
  immediately?(signature: Signature): Implementation<Value>;
}

export interface SetRoutine extends RoutineBase {
  readonly kind: 'set';
  readonly pausing?: Pausing<Iterable<Row>>;
  /** It has one of these two. */
  implement?(signature: Signature): Implementation<Iterable<Row>>;
  waiting?(signature: Signature): Implementation<Task<Iterable<Row>>>;
}

export interface Accumulator {
  add(...args: Value[]): void;
  /** Takes back the oldest addition, exactly. It lets a window's frame slide. */
  remove?(...args: Value[]): void;
  /** May be called between additions, as a window does. */
  result(): Value;
}

/** `count(*)` is `count` with no parameters. */
export interface AggregateRoutine extends RoutineBase {
  readonly kind: 'aggregate';
  implement(signature: Signature): (execution: Execution) => Accumulator;
}

/** Rows of a partition, from `start` up to but not including `end`. */
export interface Stretch {
  readonly start: number;
  readonly end: number;
}

/** Rows that tie in the window's order. Their groups are numbered from zero. */
export interface Peers extends Stretch {
  readonly number: number;
}

export interface WindowPartition {
  readonly size: number;
  argument(index: number, row: number): Value;
  peersOf(row: number): Peers;
  /** In order, and none of them empty. */
  frameOf(row: number): Stretch[];
}

export interface WindowRoutine extends RoutineBase {
  readonly kind: 'window';
  compute(partition: WindowPartition, row: number): Value;
}

export type Routine =
  ScalarRoutine | BlockingRoutine | SetRoutine | AggregateRoutine | WindowRoutine;

/** A routine chosen for some argument types. Each argument is cast to its entry in `parameters`. */
export interface Resolved<R extends Routine = Routine> extends Signature {
  readonly routine: R;
}

export type CastContext = 'implicit' | 'assignment' | 'explicit';
