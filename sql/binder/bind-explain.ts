import type { ExplainStmt, Node } from '@pgsql/types';
import { SqlError, unsupported } from '../errors.ts';
import { boolType } from '../types/builtin.ts';
import type { FormatContext } from '../types/type.ts';
import { bodies } from './syntax.ts';

export interface ExplainOptions {
  readonly analyze: boolean;
  readonly costs: boolean;
  readonly timing: boolean;
  readonly summary: boolean;
  readonly verbose: boolean;
  readonly json: boolean;
}

const switches = ['analyze', 'costs', 'timing', 'summary', 'verbose'];
const unsupportedSwitches = ['buffers', 'settings', 'wal'];

function optionText(argument: Node | undefined): string {
  if (argument && 'String' in argument) return argument.String.sval ?? '';
  return argument && 'Integer' in argument ? String(argument.Integer.ival ?? 0) : 'true';
}

export function bindExplainOptions(
  { options }: ExplainStmt,
  context: FormatContext,
): ExplainOptions {
  const chosen = new Map<string, boolean>();
  let format = 'text';
  for (const { defname = '', arg, location } of bodies(options, 'DefElem')) {
    if (defname === 'format') format = optionText(arg);
    else if ([...switches, ...unsupportedSwitches].includes(defname)) {
      chosen.set(defname, boolType.input(optionText(arg), context));
    } else throw new SqlError('42601', `unrecognized EXPLAIN option "${defname}"`, { location });
  }
  const refused = unsupportedSwitches.find((name) => chosen.get(name));
  if (refused) throw unsupported(`EXPLAIN (${refused.toUpperCase()})`);
  if (format !== 'text' && format !== 'json') throw unsupported(`EXPLAIN (FORMAT ${format})`);
  const analyze = chosen.get('analyze') ?? false;
  return {
    analyze,
    costs: chosen.get('costs') ?? true,
    timing: chosen.get('timing') ?? true,
    summary: chosen.get('summary') ?? analyze,
    verbose: chosen.get('verbose') ?? false,
    json: format === 'json',
  };
}
