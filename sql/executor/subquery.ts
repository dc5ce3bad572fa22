import type { Task } from '../../txn/task.ts';
import type { ColumnId, Subquery } from '../binder/expression.ts';
import { freeColumns, isVolatileRelation } from '../binder/relation-tools.ts';
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import type { Row, Value } from '../types/type.ts';
import { valueOf, type Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { arrayFrom } from './forms.ts';
import { collect, type Operator } from './operator.ts';
import { hasher, type HashKey } from './row-keys.ts';

const rememberedMax = 4096;

/** A subquery's answer, given the values on its left. */
type Answer = (left: Row, execution: Execution) => Value;

/** What a subquery gave. The planner may ask one subquery in two ways, and it must run only once. */
interface Result {
  readonly rows: Row[];
  readonly answers: Map<Subquery, Answer>;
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
  const makeAnswer = answerMaker(subquery, runsOnce);
  return function* (row, execution) {
    const values = yield* valueOf(left, row, execution);
    for (let at = 0; at < indexes.length; at++) execution.outer[fromRow[at]] = row[indexes[at]];
    const earlier = keepsAll ? earlierResults(subquery, execution) : undefined;
    const key = execution.outer[outerIds[0]];
    let result =
      earlier?.get(key) ?? (keepsLast ? execution.recall<Result>(relation, outerIds) : undefined);
    if (!result) {
      result = { rows: yield* read(mode, open(execution), execution), answers: new Map() };
      if (keepsLast) execution.remember(relation, outerIds, result);
      // A Map would take zero and negative zero for one key.
      if (earlier && earlier.size < rememberedMax && key !== 0) earlier.set(key, result);
    }
    const answer = result.answers.get(subquery) ?? makeAnswer(result.rows);
    result.answers.set(subquery, answer);
    return answer(values, execution);
  };
}

/** By the value of the one outer column that the subquery reads. */
function earlierResults(subquery: Subquery, execution: Execution): Map<Value, Result> {
  return execution.recall(subquery, []) ?? execution.remember(subquery, [], new Map());
}

function* read(mode: Subquery['mode'], input: Operator, execution: Execution): Task<Row[]> {
  if (mode === 'exists') return yield* input.next(1);
  if (mode !== 'scalar') return yield* collect(input, execution);
  const rows = yield* input.next(2);
  if (rows.length < 2 && (yield* input.next(1)).length === 0) return rows;
  throw new SqlError('21000', 'more than one row returned by a subquery used as an expression');
}

function answerMaker(subquery: Subquery, reusable: boolean): (rows: Row[]) => Answer {
  const fixed =
    (value: Value): Answer =>
    () =>
      value;
  switch (subquery.mode) {
    case 'exists':
      return (rows) => fixed(rows.length > 0);
    case 'scalar':
      return (rows) => fixed(rows.length > 0 ? rows[0][subquery.pick ?? 0] : null);
    case 'array':
      return (rows) =>
        fixed(
          arrayFrom(
            subquery.columns,
            rows.map((row) => row[0]),
          ),
        );
    case 'any':
    case 'all':
      return quantifier(subquery, reusable);
  }
}

function quantifier(
  { mode, operators, columns }: Subquery,
  reusable: boolean,
): (rows: Row[]) => Answer {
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
  if (!reusable || operators.some(({ routine }) => routine.comparison !== sign)) return search;
  const byPosition = columns.map((column, id) => ({ ...column, id }));
  const keyOf = hasher(byPosition, [...columns.keys()], 'distinct');
  return (rows) => {
    noteAllocation(96 * rows.length);
    const keys = new Set<HashKey>(rows.map(keyOf));
    const withNulls = rows.filter((row) => row.includes(null));
    const searchNulls = search(columns.length === 1 ? withNulls.slice(0, 1) : withNulls);
    return (left, execution) => {
      const key = keyOf(left);
      if (key === null) return search(rows)(left, execution);
      return keys.has(key) ? decisive : searchNulls(left, execution);
    };
  };
}
