/**
 * Turns expressions into closures. Most never wait, and become plain functions. One that holds a
 * subquery or a blocking call becomes a task, from that part up to its root.
 */
import { andThen, finished } from '../../txn/eager.ts';
import type { Task } from '../../txn/task.ts';
import { argumentsOf, ownVolatility, sizeOf } from '../binder/expression-tools.ts';
import type { ColumnId, Expression, Lazy, Subquery } from '../binder/expression.ts';
import type { Implementation, Resolved } from '../functions/routine.ts';
import { largeValueBytes } from '../memory.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row, SqlType, Value } from '../types/type.ts';
import type { Execution } from './execution.ts';
import { arrayFrom, combinerOf, hasBoundedSize, type Combiner } from './forms.ts';
import { ownCode, sharedCode, type Copier } from './own-code.ts';

type Evaluate<T> = (row: Row, execution: Execution) => T;

/**
 * Callers write `c.suspends ? yield* c.evaluate(row, run) : c.evaluate(row, run)`. A plain
 * `evaluate` may be replaced by a faster one.
 */
export type Compiled<T = Value> =
  | { readonly suspends: false; evaluate: Evaluate<T>; readonly perRun?: boolean }
  | { readonly suspends: true; readonly evaluate: Evaluate<Task<T>>; readonly perRun?: false };

export interface Input {
  /** Calls that could pause must run to their end instead. */
  readonly immediate?: boolean;
  /** Where a column is in the row; negative for an outer column. */
  readonly indexOf: (id: ColumnId) => number;
  noteCall?(callee: Resolved): void;
  compileSubquery(subquery: Subquery, left: Compiled<Row>): Evaluate<Task<Value>>;
}

/** After so many calls, apart from each run's first, an expression gets code of its own. */
const callsBeforeOwnCode = 20_000;
const ownCodeSizeMax = 64;

const tableRow: Input = {
  indexOf: (position) => position,
  compileSubquery() {
    throw new Error('the catalog holds an expression with a subquery');
  },
};

/** For an expression from the catalog, over a whole row of its table. */
export function compileTableExpression(expression: Expression, immediate = false): Compiled {
  return compileExpression(expression, { ...tableRow, immediate });
}

export function compileExpression(expression: Expression, input: Input): Compiled {
  const compiled = compilePart(expression, input, sharedCode);
  if (compiled.suspends || compiled.perRun || expression.kind === 'column') return compiled;
  return upgrading(compiled.evaluate, expression, input.indexOf, input.immediate);
}

/** It is not given the whole `Input`, through which a cached plan would keep a session alive. */
function upgrading(
  first: Evaluate<Value>,
  expression: Expression,
  indexOf: Input['indexOf'],
  immediate: boolean | undefined,
): Compiled {
  let current = first;
  let runId = 0;
  let calls = 0;
  const evaluate: Evaluate<Value> = (row, execution) => {
    if (runId === execution.id) calls++;
    runId = execution.id;
    if (calls === callsBeforeOwnCode && compiled.evaluate === evaluate) {
      const copy = sizeOf(expression) <= ownCodeSizeMax ? ownCode : sharedCode;
      const again = compilePart(expression, { ...tableRow, indexOf, immediate }, copy);
      compiled.evaluate = current = again.evaluate as Evaluate<Value>;
    }
    return current(row, execution);
  };
  const compiled = { suspends: false as const, evaluate };
  return compiled;
}

function compilePart(expression: Expression, input: Input, copy: Copier): Compiled {
  switch (expression.kind) {
    case 'constant': {
      const { value } = expression;
      return { suspends: false, perRun: true, evaluate: () => value };
    }
    case 'parameter': {
      const { slot } = expression;
      return { suspends: false, perRun: true, evaluate: (_, run) => run.parameters[slot] };
    }
    case 'column': {
      const { id } = expression;
      const index = input.indexOf(id);
      return {
        suspends: false,
        evaluate: index < 0 ? (_, run) => run.outer[id] : (row) => row[index],
      };
    }
    case 'subquery': {
      const left = compileRow(expression.args, input);
      return { suspends: true, evaluate: input.compileSubquery(expression, left) };
    }
    default:
      return compileInner(
        expression,
        argumentsOf(expression).map((one) => compilePart(one, input, copy)),
        input,
        copy,
      );
  }
}

export function compileRow(expressions: readonly Expression[], input: Input): Compiled<Row> {
  const parts = expressions.map((expression) => compileExpression(expression, input));
  return rowOf(
    parts,
    expressions.map((one) => (one.kind === 'column' ? input.indexOf(one.id) : -1)),
  );
}

function plain(parts: readonly Compiled[]): Evaluate<Value>[] | undefined {
  return parts.every((part) => !part.suspends) ? parts.map((part) => part.evaluate) : undefined;
}

export function valueOf<T>(part: Compiled<T>, row: Row, execution: Execution): Task<T> {
  return part.suspends ? part.evaluate(row, execution) : finished(part.evaluate(row, execution));
}

function* valuesOf(parts: readonly Compiled[], row: Row, execution: Execution): Task<Row> {
  const values: Row = [];
  for (let at = 0; at < parts.length; at++) {
    const part = parts[at];
    values.push(
      part.suspends ? yield* part.evaluate(row, execution) : part.evaluate(row, execution),
    );
  }
  return values;
}

/** `sources` gives the place of each part that only repeats a column, which saves a call. */
function rowOf(parts: readonly Compiled[], sources = parts.map(() => -1)): Compiled<Row> {
  if (parts.some((part) => part.suspends)) {
    return { suspends: true, evaluate: (row, run) => valuesOf(parts, row, run) };
  }
  const evaluate: Evaluate<Row> = (row, execution) => {
    const values = unfilledRow(parts.length);
    for (let at = 0; at < parts.length; at++) {
      const source = sources[at];
      values[at] = source >= 0 ? row[source] : (parts[at].evaluate(row, execution) as Value);
    }
    return values;
  };
  return { suspends: false, evaluate };
}

type Inner = Exclude<Expression, { kind: 'constant' | 'parameter' | 'column' | 'subquery' }>;

function isLazy(expression: Inner): expression is Lazy {
  return ['and', 'or', 'coalesce', 'case'].includes(expression.kind);
}

type Waiting = (execution: Execution, ...values: Value[]) => Task<Value>;

function waitingCall(call: Waiting, strict: boolean, args: Compiled<Row>): Compiled {
  return { suspends: true, evaluate: (row, run) => runCall(call, strict, args, row, run) };
}

function* runCall(
  call: Waiting,
  strict: boolean,
  args: Compiled<Row>,
  row: Row,
  execution: Execution,
): Task<Value> {
  const values = args.suspends
    ? yield* args.evaluate(row, execution)
    : args.evaluate(row, execution);
  return strict && values.includes(null) ? null : yield* call(execution, ...values);
}

function compileInner(
  expression: Inner,
  args: readonly Compiled[],
  input: Input,
  copy: Copier,
): Compiled {
  if (expression.kind === 'call' && expression.callee.routine.kind === 'scalar') {
    const { pausing } = expression.callee.routine;
    if (pausing && !input.immediate) return waitingCall(pausing, true, rowOf(args));
  }
  if (expression.kind === 'call' && expression.callee.routine.kind === 'blocking') {
    const { routine } = expression.callee;
    const functions = input.immediate && routine.immediately && plain(args);
    if (functions) {
      const callNow = routine.immediately?.(expression.callee) as Implementation<Value>;
      return {
        suspends: false,
        evaluate: (row, run) => callNow(run, ...functions.map((each) => each(row, run))),
      };
    }
    input.noteCall?.(expression.callee);
    const call = routine.implement(expression.callee);
    return waitingCall(call, routine.strict, rowOf(args));
  }
  const functions = plain(args);
  if (!functions) return { suspends: true, evaluate: suspending(expression, args) };
  const evaluate = isLazy(expression)
    ? lazy(expression, functions, copy)
    : eager(expression, functions, copy);
  const perRun = args.every((one) => one.perRun) && ownVolatility(expression) !== 'volatile';
  return {
    suspends: false,
    perRun,
    evaluate: perRun ? oncePerRun(evaluate, expression.type) : evaluate,
  };
}

/** A plan outlives its runs, so a value that may be large is kept by the run instead. */
function oncePerRun(evaluate: Evaluate<Value>, type: SqlType): Evaluate<Value> {
  const isBounded = hasBoundedSize(type);
  let runId = 0;
  let kept: Value | undefined;
  return (row, execution) => {
    if (runId === execution.id) {
      return kept === undefined ? (execution.memos.get(evaluate) as Value) : kept;
    }
    const value = evaluate(row, execution);
    const isSmall = isBounded || (typeof value === 'string' && value.length < largeValueBytes);
    kept = isSmall ? value : undefined;
    if (!isSmall) execution.memos.set(evaluate, value);
    runId = execution.id;
    return value;
  };
}

function applier(expression: Exclude<Inner, Lazy>): (values: Row, execution: Execution) => Value {
  if (expression.kind === 'array') return (values) => arrayFrom(expression.args, values);
  const { strict, combine } = combinerOf(expression);
  return (values, run) => (strict && values.includes(null) ? null : combine(run, ...values));
}

function eager(
  expression: Exclude<Inner, Lazy>,
  args: Evaluate<Value>[],
  copy: Copier,
): Evaluate<Value> {
  if (expression.kind !== 'array' && (args.length === 1 || args.length === 2)) {
    return copy(unrolled)(combinerOf(expression), args[0], args[1]);
  }
  const apply = applier(expression);
  return (row, run) =>
    apply(
      args.map((argument) => argument(row, run)),
      run,
    );
}

/** Like `firstDecisive`, this is copied, and so must use no name from outside. */
function unrolled(
  { strict, combine }: Combiner,
  first: Evaluate<Value>,
  second: Evaluate<Value> | undefined,
): Evaluate<Value> {
  if (!second) {
    return (row, execution) => {
      const value = first(row, execution);
      return strict && value === null ? null : combine(execution, value);
    };
  }
  return (row, execution) => {
    const left = first(row, execution);
    const right = second(row, execution);
    return strict && (left === null || right === null) ? null : combine(execution, left, right);
  };
}

function lazy({ kind }: Lazy, args: Evaluate<Value>[], copy: Copier): Evaluate<Value> {
  if (kind === 'case') return cases(args);
  const neutral = neutralValue(kind);
  // Balanced, so that a long list costs little stack.
  const tree = (from: number, to: number): Evaluate<Value> => {
    if (to - from === 1) return args[from];
    const middle = (from + to) >> 1;
    return copy(firstDecisive)(neutral, tree(from, middle), tree(middle, to));
  };
  return args.length === 0 ? () => neutral : tree(0, args.length);
}

function firstDecisive(
  neutral: Value,
  first: Evaluate<Value>,
  second: Evaluate<Value>,
): Evaluate<Value> {
  return (row, execution) => {
    const one = first(row, execution);
    if (one !== null && one !== neutral) return one;
    const other = second(row, execution);
    return other === neutral ? one : other;
  };
}

function cases(args: Evaluate<Value>[]): Evaluate<Value> {
  const last = args.length - 1;
  return (row, execution) => {
    let at = 0;
    while (at < last && args[at](row, execution) !== true) at += 2;
    return args[Math.min(at + 1, last)](row, execution);
  };
}

/** AND, OR and COALESCE all stop at the first value that is neither this nor NULL. */
function neutralValue(kind: 'and' | 'or' | 'coalesce'): Value {
  return kind === 'coalesce' ? null : kind === 'and';
}

function suspending(expression: Inner, args: readonly Compiled[]): Evaluate<Task<Value>> {
  if (!isLazy(expression)) {
    const apply = applier(expression);
    const [only] = args;
    if (args.length > 1 || !only.suspends) return (row, run) => applyLater(apply, args, row, run);
    return (row, run) => andThen(only.evaluate(row, run), (value) => apply([value], run));
  }
  if (expression.kind === 'case') return (row, execution) => chooseLater(args, row, execution);
  const neutral = neutralValue(expression.kind);
  return (row, execution) => combineLater(neutral, args, row, execution);
}

function* applyLater(
  apply: (values: Row, execution: Execution) => Value,
  args: readonly Compiled[],
  row: Row,
  execution: Execution,
): Task<Value> {
  return apply(yield* valuesOf(args, row, execution), execution);
}

function* chooseLater(args: readonly Compiled[], row: Row, execution: Execution): Task<Value> {
  const last = args.length - 1;
  let at = 0;
  while (at < last && (yield* valueOf(args[at], row, execution)) !== true) at += 2;
  return yield* valueOf(args[Math.min(at + 1, last)], row, execution);
}

function* combineLater(
  neutral: Value,
  args: readonly Compiled[],
  row: Row,
  execution: Execution,
): Task<Value> {
  let result: Value = neutral;
  for (const argument of args) {
    const value = yield* valueOf(argument, row, execution);
    if (value === null) result = null;
    else if (value !== neutral) return value;
  }
  return result;
}
