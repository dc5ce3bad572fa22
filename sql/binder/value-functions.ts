/** The functions that SQL writes as bare words, such as CURRENT_DATE and CURRENT_USER. */
import type { SQLValueFunction } from '@pgsql/types';
import { unsupported } from '../errors.ts';
import { resolveFunction } from '../functions/resolve.ts';
import {
  dateType,
  timestampType,
  timestamptzType,
  timeType,
  timetzType,
} from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import { castTo } from './coerce.ts';
import type { Expression } from './expression.ts';

export function valueFunctionName({ op = 'SVFOP_CURRENT_DATE' }: SQLValueFunction): string {
  return op.replace(/^SVFOP_|_N$/g, '').toLowerCase();
}

const clockTypes = new Map<string, SqlType>([
  ['current_date', dateType],
  ['current_time', timetzType],
  ['current_timestamp', timestamptzType],
  ['localtime', timeType],
  ['localtimestamp', timestampType],
]);

const identityFunctions = new Map([
  ['current_role', 'current_user'],
  ['current_user', 'current_user'],
  ['user', 'current_user'],
  ['session_user', 'session_user'],
  ['current_catalog', 'current_database'],
  ['current_schema', 'current_schema'],
]);

export function bindValueFunction(node: SQLValueFunction): Expression {
  const name = valueFunctionName(node);
  const type = clockTypes.get(name);
  const { routine, ...signature } = resolveFunction(
    type ? 'now' : (identityFunctions.get(name) ?? name),
    [],
    node.location,
  );
  if (routine.kind !== 'scalar') throw unsupported(name.toUpperCase(), node.location);
  const callee = { ...signature, routine };
  const call = {
    kind: 'call',
    syntax: 'function',
    type: callee.returns,
    callee,
    args: [],
  } as const;
  if (!type) return call;
  const precise = node.op?.endsWith('_N') ? type.modifier?.parse([node.typmod ?? 0]) : undefined;
  return castTo(call, type, precise);
}
