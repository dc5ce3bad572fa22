/** A row is NULL if all its fields are, and is NOT NULL if none is. */
import type { Expression } from '../binder/expression.ts';
import { anyElementType, boolType } from '../types/builtin.ts';
import type { SqlRecord } from '../types/record.ts';
import { registerInternal } from './registry.ts';
import type { ScalarRoutine } from './routine.ts';

function rowTest(name: string, wantsNull: boolean): ScalarRoutine {
  const routine: ScalarRoutine = {
    kind: 'scalar',
    name,
    parameters: [anyElementType],
    returns: boolType,
    volatility: 'immutable',
    strict: false,
    implement: () => (_, row) =>
      ((row as SqlRecord | null)?.values ?? [null]).every(
        (value) => (value === null) === wantsNull,
      ),
  };
  registerInternal(routine);
  return routine;
}

/** Each is named as it is written after its operand. */
export const rowIsNull = rowTest('IS NULL', true);
export const rowIsNotNull = rowTest('IS NOT NULL', false);

export function isRowTest(expression: Expression): boolean {
  return (
    expression.kind === 'call' &&
    [rowIsNull, rowIsNotNull].includes(expression.callee.routine as ScalarRoutine)
  );
}
