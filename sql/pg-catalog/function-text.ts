/** The user's functions as the SQL that would make them. */
import { deparse } from '../catalog/deparse.ts';
import type { FunctionDescriptor, FunctionParameter } from '../catalog/descriptors.ts';
import { qualified } from '../catalog/relation-names.ts';
import type { Execution } from '../executor/execution.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { bodyScope } from '../user-functions/bind-body.ts';
import { declaredName, inputsOf } from '../user-functions/signature.ts';
import { queryText } from './view-text/view-text.ts';

export const defaultCost = 100;
export const defaultRows = 1000;

function parameterText(
  execution: Execution,
  parameter: FunctionParameter,
  withDefault = false,
): string {
  const { mode, name, default: value } = parameter;
  return [
    mode !== 'in' && mode !== 'table' && mode.toUpperCase(),
    name && quoteIdentifier(name),
    declaredName(execution.session, parameter),
    withDefault && value && `DEFAULT ${deparse(value, { execution })}`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function argumentsText(
  execution: Execution,
  own: FunctionDescriptor,
  withDefaults: boolean,
): string {
  return own.parameters
    .filter(({ mode }) => mode !== 'table')
    .map((parameter) => parameterText(execution, parameter, withDefaults))
    .join(', ');
}

export function resultText(execution: Execution, own: FunctionDescriptor): string {
  const columns = own.parameters.filter(({ mode }) => mode === 'table');
  if (columns.length > 0)
    return `TABLE(${columns.map((each) => parameterText(execution, each)).join(', ')})`;
  return (own.returnsSet ? 'SETOF ' : '') + declaredName(execution.session, own.result);
}

/** NULL for a body that is a string. */
export function sqlBodyText(execution: Execution, own: FunctionDescriptor): string | null {
  if (own.source !== undefined) return null;
  const types = inputsOf(own).map(({ type }) => type);
  const texts = own.statements.map((node) =>
    queryText(execution, node, {
      subject: `function "${own.name}"`,
      result: own.isReturn ? { names: ['?column?'], anonymous: true } : { anonymous: true },
      indent: own.isReturn ? 0 : 1,
      scope: (statement, byNumber) => bodyScope(statement, own, types, node, byNumber),
    }),
  );
  if (own.isReturn) return texts[0].replace(' SELECT', 'RETURN');
  return `BEGIN ATOMIC\n${texts.map((text) => `${text};\n`).join('')}END`;
}

export function functionDefinition(execution: Execution, own: FunctionDescriptor): string {
  const {
    volatility,
    parallel = 'unsafe',
    cost = defaultCost,
    rows = defaultRows,
    source = '',
  } = own;
  const traits = [
    volatility !== 'volatile' && volatility.toUpperCase(),
    parallel !== 'unsafe' && `PARALLEL ${parallel.toUpperCase()}`,
    own.strict && 'STRICT',
    own.leakproof && 'LEAKPROOF',
    cost !== defaultCost && `COST ${cost}`,
    rows !== defaultRows && `ROWS ${rows}`,
  ].filter(Boolean);
  const longestRun = (source.match(/(?<=\$function)x*/g) ?? []).reduce(
    (most, run) => Math.max(most, run.length),
    -1,
  );
  const quote = `$function${'x'.repeat(longestRun + 1)}$`;
  return (
    `CREATE OR REPLACE FUNCTION ${qualified(execution.session.catalog, own)}(${argumentsText(execution, own, true)})\n` +
    ` RETURNS ${resultText(execution, own)}\n LANGUAGE sql\n` +
    (traits.length > 0 ? ` ${traits.join(' ')}\n` : '') +
    `${sqlBodyText(execution, own) ?? `AS ${quote}${source}${quote}`}\n`
  );
}
