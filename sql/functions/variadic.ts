/** `f(VARIADIC array)`, which gives the array's elements to a function as its last arguments. */
import { SqlError } from '../errors.ts';
import type { SqlArray } from '../types/array-value.ts';
import type { SqlType, Value } from '../types/type.ts';
import type { Implementation, Resolved, ScalarRoutine } from './routine.ts';

/** Each takes room on the stack. */
const argumentsMax = 20_000;

/** Two calls are the same expression only if they share their routine. */
const made = new WeakMap<ScalarRoutine, WeakMap<SqlType, Resolved<ScalarRoutine>>>();

/** `callee` was resolved for one element in the array's place. */
export function overArray(
  callee: Resolved<ScalarRoutine>,
  arrayType: SqlType,
): Resolved<ScalarRoutine> {
  const byType = made.get(callee.routine) ?? new WeakMap<SqlType, Resolved<ScalarRoutine>>();
  const result = byType.get(arrayType) ?? spreading(callee, arrayType);
  made.set(callee.routine, byType.set(arrayType, result));
  return result;
}

function spreading(
  { routine, parameters, returns }: Resolved<ScalarRoutine>,
  arrayType: SqlType,
): Resolved<ScalarRoutine> {
  const fixed = parameters.slice(0, -1);
  const element = parameters[fixed.length];
  const call: Implementation<Value> = (execution, ...args) => {
    const array = args.pop() as SqlArray | null;
    if (array === null && routine.name !== 'format') return null;
    const elements = array?.elements ?? [];
    if (elements.length > argumentsMax) {
      throw new SqlError('54023', `cannot pass more than ${argumentsMax} arguments to a function`);
    }
    if (routine.strict && elements.includes(null)) return null;
    const types = [...fixed, ...elements.map(() => element)];
    return routine.implement({ parameters: types, returns })(execution, ...args, ...elements);
  };
  const signature = { parameters: [...fixed, arrayType], returns };
  return {
    ...signature,
    routine: { ...routine, ...signature, variadic: false, implement: () => call },
  };
}
