import type { Expression } from '../binder/expression.ts';
import { calledName } from '../functions/routine.ts';
import { isRowTest } from '../functions/row-tests.ts';
import { formatType } from '../types/registry.ts';
import { noModifier, type FormatContext, type Value } from '../types/type.ts';

export interface Naming {
  column(id: number): string;
  subquery(expression: Expression & { kind: 'subquery' }): string;
  readonly parameters: readonly Value[];
  readonly format: FormatContext;
}

/** SQL-like text for EXPLAIN. It is for people, and is never parsed again. */
export function describeExpression(expression: Expression, naming: Naming): string {
  const args =
    'args' in expression ? expression.args.map((one) => describeExpression(one, naming)) : [];
  const [first, second] = args;
  switch (expression.kind) {
    case 'column':
      return naming.column(expression.id);
    case 'constant':
    case 'parameter': {
      const { type } = expression;
      const value =
        expression.kind === 'constant' ? expression.value : naming.parameters[expression.slot];
      if (value === null) return 'NULL';
      if (typeof value === 'boolean') return String(value);
      const text = type.output(value, naming.format);
      return type.category === 'N' ? text : `'${text.replaceAll("'", "''")}'::${type.displayName}`;
    }
    case 'call': {
      const name = calledName(expression.callee);
      if (expression.syntax === 'function') return `${name}(${args.join(', ')})`;
      if (isRowTest(expression)) return `(${first} ${name})`;
      return args.length === 1 ? `(${name} ${first})` : `(${first} ${name} ${second})`;
    }
    case 'cast':
      return `(${first})::${formatType(expression.type, expression.modifier ?? noModifier)}`;
    case 'and':
    case 'or':
      return `(${args.join(` ${expression.kind.toUpperCase()} `)})`;
    case 'not':
      return `(NOT ${first})`;
    case 'isNull':
      return `(${first} IS NULL)`;
    case 'distinct':
      return `(${first} IS DISTINCT FROM ${second})`;
    case 'any':
    case 'all':
      return `(${first} ${expression.operator.routine.name} ${expression.kind.toUpperCase()} (${second}))`;
    case 'array':
      return `ARRAY[${args.join(', ')}]`;
    case 'case': {
      const words = args.map(
        (text, at) => `${at === args.length - 1 ? 'ELSE' : at % 2 ? 'THEN' : 'WHEN'} ${text}`,
      );
      return `CASE ${words.join(' ')} END`;
    }
    case 'subquery': {
      const plan = `(${naming.subquery(expression)})`;
      if (args.length === 0) return plan;
      return `((${args.join(', ')}) ${expression.operators[0].routine.name} ${expression.mode.toUpperCase()} ${plan})`;
    }
    default:
      return `${expression.kind.toUpperCase()}(${args.join(', ')})`;
  }
}
