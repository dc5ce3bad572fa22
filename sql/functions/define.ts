/**
 * Short, typed ways to register routines. A routine is immutable and strict unless its options
 * say otherwise, and its body gets the execution first:
 *
 *     defineScalar('lower', [textType], textType, (_, text) => text.toLowerCase());
 *     defineScalar('now', [], timestamptzType, (run) => run.format.transactionTime, stable);
 */
import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import { recordType } from '../types/builtin.ts';
import type { Row, SqlType, Value } from '../types/type.ts';
import { register } from './registry.ts';
import type { Accumulator, Comparison, Pacing, Pausing, Routine, Signature } from './routine.ts';
import { withoutPausing } from './step-budget.ts';

export interface Options {
  readonly volatility?: Routine['volatility'];
  readonly strict?: boolean;
  readonly variadic?: boolean;
  readonly comparison?: Comparison;
}

export const stable = { volatility: 'stable' } as const;
export const volatile = { volatility: 'volatile' } as const;
/** The body is called with NULL arguments too. */
export const nullable = { strict: false } as const;
export const variadic = { variadic: true } as const;

type Types = readonly SqlType[];
type ValueOf<T> = T extends { input(...args: never[]): infer V } ? V : never;
type Nulls<O> = O extends { strict: false } ? null : never;
type Declared<P extends Types, O> = { -readonly [I in keyof P]: ValueOf<P[I]> | Nulls<O> };
type Arguments<P extends Types, O> = O extends { variadic: true }
  ? [...Declared<P, O>, ...Declared<P, O>[number][]]
  : Declared<P, O>;
type Body<P extends Types, O, Result> = (execution: Execution, ...args: Arguments<P, O>) => Result;

interface TypedAccumulator<P extends Types, O> {
  add(...args: Arguments<P, O>): void;
  result: Accumulator['result'];
}

function define(
  kind: Routine['kind'],
  name: string,
  signature: Signature,
  implement: (signature: Signature) => unknown,
  options: Options | undefined,
): void {
  // The callers' type parameters have already matched each body with its signature.
  register({
    kind,
    name,
    volatility: 'immutable',
    strict: true,
    ...signature,
    ...options,
    implement,
  } as Routine);
}

/** A function or, when the name is a sign, an operator. */
export function defineScalar<
  const P extends Types,
  R extends SqlType,
  const O extends Options = object,
>(
  name: string,
  parameters: P,
  returns: R,
  body: NoInfer<Body<P, O, ValueOf<R> | null>>,
  options?: O,
): void {
  define('scalar', name, { parameters, returns }, () => body, options);
}

/** An overload that we lack. Left out, its calls would seem mistyped, or go to another overload. */
export function defineAbsent(name: string, parameters: Types): void {
  const signature = { parameters, returns: recordType };
  define('scalar', name, signature, () => undefined, { isAbsent: true } as Options);
}

/** A function whose `optional` parameters may be left out from the right. */
export function defineOptional<
  const P extends Types,
  const Q extends Types,
  R extends SqlType,
  const O extends Options = object,
>(
  name: string,
  required: P,
  optional: Q,
  returns: R,
  body: NoInfer<
    (
      execution: Execution,
      ...args: [...Declared<P, O>, ...Partial<Declared<Q, O>>]
    ) => ValueOf<R> | null
  >,
  options?: O,
): void {
  for (let count = 0; count <= optional.length; count++) {
    const parameters = [...required, ...optional.slice(0, count)];
    define('scalar', name, { parameters, returns }, () => body, options);
  }
}

/** A scalar whose body depends on the types at the call. */
export function defineGeneric<
  const P extends Types,
  R extends SqlType,
  const O extends Options = object,
>(
  name: string,
  parameters: P,
  returns: R,
  implement: (signature: Signature) => NoInfer<Body<P, O, ValueOf<R> | null>>,
  options?: O,
): void {
  define('scalar', name, { parameters, returns }, implement, options);
}

/** A function that may wait. It is volatile. */
export function defineBlocking<
  const P extends Types,
  R extends SqlType,
  const O extends Options = object,
>(
  name: string,
  parameters: P,
  returns: R,
  body: NoInfer<Body<P, O, Task<ValueOf<R> | null>>>,
  options?: O,
): void {
  define('blocking', name, { parameters, returns }, () => body, { ...volatile, ...options });
}

/** Makes each of a set's rows only when it is read, so that the statement can pause between them. */
export function lazily<T, U>(items: Iterable<T>, make: (item: T) => U): Iterable<U> {
  return new Mapping(items[Symbol.iterator](), make);
}

/** A generator would do the same, but takes longer to start than a short set takes to read. */
class Mapping<T, U> implements IterableIterator<U> {
  readonly #items: Iterator<T>;
  readonly #make: (item: T) => U;

  constructor(items: Iterator<T>, make: (item: T) => U) {
    this.#items = items;
    this.#make = make;
  }

  next(): IteratorResult<U> {
    const step = this.#items.next();
    return step.done ? step : { value: this.#make(step.value), done: false };
  }

  [Symbol.iterator](): this {
    return this;
  }
}

function asRows(values: Iterable<Value>): Iterable<Row> {
  return lazily(values, (value) => [value]);
}

/** A function that returns a set of single values. */
export function defineSet<
  const P extends Types,
  R extends SqlType,
  const O extends Options = object,
>(
  name: string,
  parameters: P,
  returns: R,
  body: NoInfer<Body<P, O, Iterable<ValueOf<R> | null>>>,
  options?: O,
): void {
  const rows: Body<P, O, Iterable<Row>> = (execution, ...args) =>
    asRows(body(execution, ...args) as Iterable<Value>);
  define('set', name, { parameters, returns }, () => rows, options);
}

type PausingBody<P extends Types, Q extends Types, Result> = NoInfer<
  (
    pacing: Pacing,
    ...args: [...Declared<P, object>, ...Partial<Declared<Q, object>>]
  ) => Task<Result>
>;

function registerPausing(
  kind: 'scalar' | 'set',
  name: string,
  required: Types,
  optional: Types,
  returns: SqlType,
  pausing: Pausing<unknown>,
): void {
  const body = (_: Execution, ...args: Value[]): unknown =>
    withoutPausing(name, (pacing) => pausing(pacing, ...args));
  for (let count = 0; count <= optional.length; count++) {
    const parameters = [...required, ...optional.slice(0, count)];
    define(kind, name, { parameters, returns }, () => body, { pausing } as Options);
  }
}

/** `defineOptional` for work that can be long. */
export function definePausing<const P extends Types, const Q extends Types, R extends SqlType>(
  name: string,
  required: P,
  optional: Q,
  returns: R,
  body: PausingBody<P, Q, ValueOf<R> | null>,
): void {
  registerPausing('scalar', name, required, optional, returns, body as Pausing<unknown>);
}

export function definePausingSet<const P extends Types, const Q extends Types, R extends SqlType>(
  name: string,
  required: P,
  optional: Q,
  returns: R,
  body: PausingBody<P, Q, Iterable<ValueOf<R> | null>>,
): void {
  registerPausing('set', name, required, optional, returns, function* (pacing, ...args) {
    return asRows(yield* (body as Pausing<Iterable<Value>>)(pacing, ...args));
  });
}

/** A function that returns rows with named columns. */
export function defineTable<const P extends Types, const O extends Options = object>(
  name: string,
  parameters: P,
  columnTypes: Record<string, SqlType>,
  body: NoInfer<Body<P, O, Iterable<Row>>>,
  options?: O,
): void {
  const columns = Object.entries(columnTypes).map(([column, type]) => ({ name: column, type }));
  const returns = columns.length === 1 ? columns[0].type : recordType;
  define('set', name, { parameters, returns, columns }, () => body, options);
}

/** `start` is called once for each group. */
export function defineAggregate<const P extends Types, const O extends Options = object>(
  name: string,
  parameters: P,
  returns: SqlType,
  start: (signature: Signature, execution: Execution) => NoInfer<TypedAccumulator<P, O>>,
  options?: O,
): void {
  const implement = (signature: Signature) => (execution: Execution) => start(signature, execution);
  define('aggregate', name, { parameters, returns }, implement, options);
}
