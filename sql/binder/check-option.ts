/** WITH CHECK OPTION: a row that is written through a view has to be one that the view shows. */
import type { ScalarRoutine } from '../functions/routine.ts';
import { outsideView } from '../storage/violations.ts';
import { boolType } from '../types/builtin.ts';
import { and } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import type { Relation, Scan } from './relation.ts';

export interface ViewCheck {
  readonly viewName: string;
  /** Over the columns of the table that is written. */
  readonly condition: Expression;
}

/** `written` gives the new rows. The filter drops none: it fails instead. */
export function withChecks(
  written: Relation,
  { table, columns }: Scan,
  checks: readonly ViewCheck[],
): Relation {
  const tests = checks.map(({ viewName, condition }): Expression => {
    const args = [condition, ...columns];
    const signature = { parameters: args.map(({ type }) => type), returns: boolType };
    const routine: ScalarRoutine = {
      kind: 'scalar',
      name: 'check_option',
      ...signature,
      volatility: 'volatile',
      strict: false,
      implement:
        () =>
        (execution, isShown, ...row) => {
          if (isShown === true) return true;
          throw outsideView(execution, table, viewName, row);
        },
    };
    return {
      kind: 'call',
      syntax: 'function',
      type: boolType,
      callee: { ...signature, routine },
      args,
    };
  });
  return tests.length > 0 ? { kind: 'filter', input: written, condition: and(tests) } : written;
}
