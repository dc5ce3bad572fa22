import { andThen, andThenRun, finished } from '../../txn/eager.ts';
import type { Task } from '../../txn/task.ts';
import type { ColumnId, Subquery } from '../binder/expression.ts';
import { freeColumns, isVolatileRelation } from '../binder/relation-tools.ts';
import { SqlError } from '../errors.ts';
import type { Row, Value } from '../types/type.ts';
import { type Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { arrayFrom } from './forms.ts';
import { KeySet } from './key-map.ts';
import { collect, consume, RowsOperator, type Operator } from './operator.ts';
import { hasher } from './row-keys.ts';

const rememberedMax = 4096;

/** A subquery's answer, given the values on its left. */
type Answer = (left: Row, execution: Execution) => Value;

type AnswerMaker = (rows: Row[], execution: Execution) => Task<Answer>;

/** What a subquery gave. The planner may ask one subquery in two ways, and it must run only once. */
interface Result {
  readonly rows: Row[];
  /** Those that take work to make. */
  answers: Map<Subquery, Answer> | undefined;
}

export function compileSubquery(
  subquery: Subquery,
  left: Compiled<Row>,
  layout: readonly ColumnId[],
  compiler: Compiler,
): (row: Row, execution: Execution) => Task<Value> {
  const { mode, relation } = subquery;
  const open = compiler.projection(subquery, mode === 'exists' ? 1 : undefined);
  const outerIds = freeColumns(relation);
  const fromRow = outerIds.filter((id) => layout.includes(id));
  const indexes = fromRow.map((id) => layout.indexOf(id));
  const isStable = !isVolatileRelation(relation);
  const runsOnce = fromRow.length === 0 && !subquery.everyRow;
  // The columns of `(a, b) = (SELECT ...)` must come from one run, even of a volatile query.
  const keepsLast = runsOnce || isStable || subquery.pick !== undefined;
  const keepsAll = isStable && outerIds.length === 1 && (mode === 'scalar' || mode === 'exists');
  const answer = answerer(subquery, runsOnce);

  function run(values: Row, row: Row, execution: Execution): Task<Value> {
    for (let at = 0; at < indexes.length; at++) execution.outer[fromRow[at]] = row[indexes[at]];
    const earlier = keepsAll ? earlierResults(subquery, execution) : undefined;
    const key = earlier && execution.outer[outerIds[0]];
    const known =
      earlier?.get(key) ?? (keepsLast ? execution.recall<Result>(relation, outerIds) : undefined);
    if (known) return answer(known, values, execution);
    return andThenRun(read(mode, open(execution), execution), (rows) => {
      const result: Result = { rows, answers: undefined };
      if (keepsLast) execution.remember(relation, outerIds, result);
      // A Map would take zero and negative zero for one key.
      if (earlier && earlier.size < rememberedMax && key !== 0) earlier.set(key, result);
      return answer(result, values, execution);
    });
  }

  return (row, execution) =>
    left.suspends
      ? andThenRun(left.evaluate(row, execution), (values) => run(values, row, execution))
      : run(left.evaluate(row, execution), row, execution);
}

/** By the value of the one outer column that the subquery reads. */
function earlierResults(subquery: Subquery, execution: Execution): Map<Value | undefined, Result> {
  return execution.recall(subquery, []) ?? execution.remember(subquery, [], new Map());
}

function read(mode: Subquery['mode'], input: Operator, execution: Execution): Task<Row[]> {
  if (mode === 'exists') return input.next(1);
  return mode === 'scalar' ? readOnlyRow(input) : collect(input, execution);
}

function* readOnlyRow(input: Operator): Task<Row[]> {
  const rows = yield* input.next(2);
  if (rows.length < 2 && (input.ended || (yield* input.next(1)).length === 0)) return rows;
  throw new SqlError('21000', 'more than one row returned by a subquery used as an expression');
}

function answerer(
  subquery: Subquery,
  reusable: boolean,
): (result: Result, left: Row, execution: Execution) => Task<Value> {
  const { mode, pick = 0, columns } = subquery;
  if (mode === 'exists') return ({ rows }) => finished(rows.length > 0);
  if (mode === 'scalar') return ({ rows }) => finished(rows.length > 0 ? rows[0][pick] : null);
  const makeArray: AnswerMaker = (rows) => {
    const array = arrayFrom(
      columns,
      rows.map((row) => row[0]),
    );
    return finished(() => array);
  };
  const make = mode === 'array' ? makeArray : quantifier(subquery, reusable);
  return (result, left, execution) => {
    const known = result.answers?.get(subquery);
    if (known) return finished(known(left, execution));
    return andThen(make(result.rows, execution), (made) => {
      (result.answers ??= new Map()).set(subquery, made);
      return made(left, execution);
    });
  };
}

function quantifier({ mode, operators, columns }: Subquery, reusable: boolean): AnswerMaker {
  const decisive = mode === 'any';
  const tests = operators.map((operator) => operator.routine.implement(operator));
  const compare = (left: Row, right: Row, execution: Execution): Value => {
    const outcomes = tests.map((test, at) =>
      left[at] === null || right[at] === null ? null : test(execution, left[at], right[at]),
    );
    if (outcomes.includes(false)) return false;
    return outcomes.includes(null) ? null : true;
  };
  const search =
    (rows: readonly Row[]): Answer =>
    (left, execution) => {
      let result: Value = !decisive;
      for (const right of rows) {
        const outcome = compare(left, right, execution);
        if (outcome === decisive) return decisive;
        if (outcome === null) result = null;
        // A NULL on the left makes every outcome NULL.
        if (left.length === 1 && left[0] === null) break;
      }
      return result;
    };
  const sign = decisive ? '=' : '<>';
  if (!reusable || operators.some(({ routine }) => routine.comparison !== sign)) {
    return (rows) => finished(search(rows));
  }
  const byPosition = columns.map((column, id) => ({ ...column, id }));
  const keyOf = hasher(byPosition, [...columns.keys()], 'distinct');
  return function* (rows, building) {
    const keys = new KeySet();
    const withNulls: Row[] = [];
    yield* consume(new RowsOperator(building, rows), building, (batch) => {
      for (const row of batch) {
        const key = keyOf(row);
        if (key === null) withNulls.push(row);
        else keys.add(key);
      }
    });
    const searchNulls = search(columns.length === 1 ? withNulls.slice(0, 1) : withNulls);
    return (left, execution) => {
      const key = keyOf(left);
      if (key === null) return search(rows)(left, execution);
      if (keys.has(key)) return decisive;
      return withNulls.length === 0 ? !decisive : searchNulls(left, execution);
    };
  };
}
