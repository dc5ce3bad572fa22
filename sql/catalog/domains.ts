/**
 * A domain is a rule about values, and not a type of its own: columns and expressions have its base
 * type. The rule is read from the catalog when a value is stored in such a column, or cast.
 * Wherever there is a `domainId`, it may also be the oid of the domain's array type.
 */
import type { Call, Expression } from '../binder/expression.ts';
import { constant } from '../binder/expression-tools.ts';
import { SqlError } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import { registerInternal } from '../functions/registry.ts';
import type { ScalarRoutine } from '../functions/routine.ts';
import { noteWork } from '../overrun.ts';
import { compileImmediate, type Evaluate } from '../storage/index-keys.ts';
import type { SqlArray } from '../types/array-value.ts';
import { anyElementType } from '../types/builtin.ts';
import { regtypeType } from '../types/regtype.ts';
import type { Value } from '../types/type.ts';
import type { CatalogEditor } from './catalog-editor.ts';
import type { CheckDescriptor, ColumnDescriptor, DomainDescriptor } from './descriptors.ts';
import { arrayOidOffset } from './own-types.ts';

/** The domain and those that it is built on, the innermost first. */
export function lineageOf(catalog: CatalogEditor, id: number | undefined): DomainDescriptor[] {
  const domain = id === undefined ? undefined : catalog.findDomain(id);
  return domain ? [...lineageOf(catalog, domain.domainId), domain] : [];
}

/** The column's own, or else its domain's. */
export function columnDefault(
  catalog: CatalogEditor,
  column: ColumnDescriptor,
): Expression | undefined {
  if (column.dropped || column.generated) return undefined;
  return column.default ?? lineageOf(catalog, column.domainId).at(-1)?.default;
}

const compiled = new WeakMap<CheckDescriptor, Evaluate>();

export function passes(execution: Execution, check: CheckDescriptor, value: Value): boolean {
  let condition = compiled.get(check);
  if (!condition) compiled.set(check, (condition = compileImmediate(check.condition)));
  return condition([value], execution) !== false;
}

export function requireInDomain(execution: Execution, id: number, value: Value): void {
  const { session, format } = execution;
  const lineage = lineageOf(session.catalog, id);
  const innermost = lineage[0]?.domainId ?? id;
  if (innermost >= arrayOidOffset) {
    for (const element of (value as SqlArray | null)?.elements ?? []) {
      noteWork(256);
      requireInDomain(execution, innermost - arrayOidOffset, element);
    }
  }
  const refuse = (code: string, message: (name?: string) => string, constraint?: string): never => {
    const { schemaId, name: dataType } = lineage[lineage.length - 1];
    const schema = session.catalog.schema(schemaId).name;
    throw new SqlError(code, message(format.types?.nameOf(id)), { schema, dataType, constraint });
  };
  if (value === null && lineage.some(({ notNull }) => notNull)) {
    refuse('23502', (name) => `domain ${name} does not allow null values`);
  }
  for (const check of lineage.flatMap(({ checks }) => checks)) {
    if (passes(execution, check, value)) continue;
    const message = (name?: string): string =>
      `value for domain ${name} violates check constraint "${check.name}"`;
    refuse('23514', message, check.name);
  }
}

const cast: ScalarRoutine = {
  kind: 'scalar',
  name: 'latchkey.to_domain',
  parameters: [anyElementType, regtypeType],
  returns: anyElementType,
  // As in PostgreSQL, which takes a domain's rule for fixed.
  volatility: 'immutable',
  strict: false,
  implement: () => (execution, value, id) => {
    requireInDomain(execution, id as number, value);
    return value;
  },
};
registerInternal(cast);

/** `value` already has the base type. */
export function castToDomain(value: Expression, id: number): Call {
  const { type, modifier } = value;
  const callee = { routine: cast, parameters: [type, regtypeType], returns: type };
  const args = [value, constant(regtypeType, id)];
  return { kind: 'call', syntax: 'function', type, modifier, callee, args };
}

/** The domain that the expression is a cast to. */
export function domainCastBy(expression: Expression): number | undefined {
  if (expression.kind !== 'call' || expression.callee.routine !== cast) return undefined;
  const [, id] = expression.args;
  return id.kind === 'constant' ? (id.value as number) : undefined;
}
