import type { Expression } from '../binder/expression.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { formatType } from '../types/registry.ts';
import type { FormatContext } from '../types/type.ts';

/** Names an index key in an error's detail. The text is for people and need not parse. */
export function describeKeyExpression(
  key: Expression,
  table: TableDescriptor,
  format: FormatContext,
): string {
  function describe(expression: Expression): string {
    switch (expression.kind) {
      case 'column':
        return quoteIdentifier(table.columns[expression.id].name);
      case 'constant': {
        const { type, value } = expression;
        if (value === null) return `NULL::${type.displayName}`;
        if (typeof value === 'boolean') return String(value);
        const text = type.output(value, format);
        return type.category === 'N'
          ? text
          : `'${text.replaceAll("'", "''")}'::${type.displayName}`;
      }
      case 'cast':
        return `${operand(expression.args[0])}::${formatType(expression.type, expression.modifier)}`;
      case 'call': {
        const { name } = expression.callee.routine;
        if (expression.syntax === 'function') return call(name, expression.args);
        const operands = expression.args.map(operand);
        return operands.length === 1 ? `${name} ${operands[0]}` : operands.join(` ${name} `);
      }
      case 'and':
      case 'or':
        return expression.args.map(operand).join(` ${expression.kind.toUpperCase()} `);
      case 'not':
        return `NOT ${operand(expression.args[0])}`;
      case 'isNull':
        return `${operand(expression.args[0])} IS NULL`;
      default:
        return call(expression.kind.toUpperCase(), 'args' in expression ? expression.args : []);
    }
  }

  function call(name: string, args: readonly Expression[]): string {
    return `${name}(${args.map(describe).join(', ')})`;
  }

  function operand(expression: Expression): string {
    const infix =
      expression.kind === 'call'
        ? expression.syntax === 'operator'
        : ['and', 'or', 'not', 'isNull'].includes(expression.kind);
    return infix ? `(${describe(expression)})` : describe(expression);
  }

  return key.kind === 'cast' ? `(${describe(key)})` : operand(key);
}
