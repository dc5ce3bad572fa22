/** Recognises the conditions that an index or a hash table can answer. */
import {
  constant,
  isVolatile,
  referencedColumns,
  withoutRelabeling,
} from '../binder/expression-tools.ts';
import type { Call, ColumnId, Expression } from '../binder/expression.ts';
import type { Comparison, ScalarRoutine } from '../functions/routine.ts';
import { boolType, textType } from '../types/builtin.ts';
import { findArrayOf } from '../types/registry.ts';
import { likeLowerBound, likeUpperBound } from './like-bounds.ts';

/** `subject` reads only the columns in question; `value` reads none of them. */
export interface Constraint {
  readonly condition: Expression;
  readonly subject: Expression;
  readonly operator: Exclude<Comparison, '<>'> | 'in' | 'is null';
  readonly value: Expression;
  /** False if rows that meet it must still be tested with `condition`. */
  readonly exact: boolean;
}

const mirrored = { '=': '=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;

export function constraintsOn(
  conditions: readonly Expression[],
  columns: ReadonlySet<ColumnId>,
): Constraint[] {
  return conditions.flatMap((condition) =>
    readings(condition).flatMap(([subject, operator, value, loose]): Constraint[] => {
      const read = [...referencedColumns(subject)];
      if (read.length === 0 || !read.every((id) => columns.has(id))) return [];
      if (readsAny(value, columns) || isVolatile(subject) || !isFixed(value)) return [];
      return [{ condition, subject: withoutRelabeling(subject), operator, value, exact: !loose }];
    }),
  );
}

export function readsAny(expression: Expression, columns: ReadonlySet<ColumnId>): boolean {
  return [...referencedColumns(expression)].some((id) => columns.has(id));
}

/** A subquery that reads no outer column runs once, so even a volatile one has a single value. */
function isFixed(value: Expression): boolean {
  const plain = value.kind === 'cast' ? value.args[0] : value;
  if (plain.kind !== 'subquery' || plain.everyRow) return !isVolatile(value);
  return !isVolatile(value) || referencedColumns(value).size === 0;
}

type Reading = [
  subject: Expression,
  operator: Constraint['operator'],
  value: Expression,
  loose?: 'loose',
];

function readings(condition: Expression): Reading[] {
  switch (condition.kind) {
    case 'column':
      return [[condition, '=', constant(boolType, true)]];
    case 'not':
      return [[condition.args[0], '=', constant(boolType, false)]];
    case 'isNull':
      return [[condition.args[0], 'is null', constant(boolType, null)]];
    case 'any':
      if (condition.operator.routine.comparison !== '=') return [];
      return [[condition.args[0], 'in', condition.args[1]]];
    case 'subquery': {
      const { mode, operators, columns, args } = condition;
      if (mode !== 'any' || args.length > 1 || operators[0].routine.comparison !== '=') return [];
      const type = columns[0].type.element ? undefined : findArrayOf(columns[0].type);
      return type ? [[args[0], 'in', { ...condition, mode: 'array', type, args: [] }]] : [];
    }
    case 'call': {
      const { routine } = condition.callee;
      if (routine.name === '~~' && condition.args[0].type === textType)
        return prefixReadings(condition);
      const comparison = routine.kind === 'scalar' ? routine.comparison : undefined;
      if (!comparison || comparison === '<>') return [];
      const [left, right] = condition.args;
      return [
        [left, comparison, right],
        [right, mirrored[comparison], left],
      ];
    }
    default:
      return [];
  }
}

/** What LIKE matches lies between its pattern's fixed start and the first text above that start. */
function prefixReadings({ args: [subject, pattern] }: Call): Reading[] {
  const bound = (routine: ScalarRoutine): Expression => {
    const callee = { routine, parameters: routine.parameters, returns: textType };
    return { kind: 'call', syntax: 'function', type: textType, callee, args: [pattern] };
  };
  return [
    [subject, '>=', bound(likeLowerBound), 'loose'],
    [subject, '<=', bound(likeUpperBound), 'loose'],
  ];
}

/** Whether the condition cannot hold when all of `columns` are NULL. */
export function rejectsNulls(condition: Expression, columns: ReadonlySet<ColumnId>): boolean {
  const isNullThen = (value: Expression): boolean => {
    if (value.kind === 'column') return columns.has(value.id);
    const strict = value.kind === 'cast' || (value.kind === 'call' && value.callee.routine.strict);
    return strict && value.args.some(isNullThen);
  };
  if (condition.kind === 'any') return isNullThen(condition.args[0]);
  if (condition.kind !== 'not') return isNullThen(condition);
  const [inner] = condition.args;
  return isNullThen(inner.kind === 'isNull' ? inner.args[0] : inner);
}
