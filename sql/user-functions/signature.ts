/** What a function's declaration says about its calls, and how it is named. */
import { bodies, fieldValues } from '../binder/syntax.ts';
import type {
  DeclaredType,
  FunctionDescriptor,
  FunctionParameter,
} from '../catalog/descriptors.ts';
import { routinesNamed } from '../functions/registry.ts';
import { quoteIdentifier } from '../identifiers.ts';
import type { Session } from '../session/session.ts';
import { spellType } from '../types/registry.ts';
import { type Field, noModifier } from '../types/type.ts';

type Declaration = Pick<FunctionDescriptor, 'parameters'>;

export function inputsOf({ parameters }: Declaration): FunctionParameter[] {
  return parameters.filter(({ mode }) => mode !== 'out' && mode !== 'table');
}

export function outputsOf({ parameters }: Declaration): FunctionParameter[] {
  return parameters.filter(({ mode }) => mode !== 'in' && mode !== 'variadic');
}

/** The oid that the catalogs show. A table's row type has the table's. */
export function declaredOid({ type, domainId, relationId }: DeclaredType): number {
  return domainId ?? relationId ?? type.oid;
}

export function sameTypes(one: readonly DeclaredType[], other: readonly DeclaredType[]): boolean {
  return one.map(declaredOid).join() === other.map(declaredOid).join();
}

export function declaredName({ format }: Session, declared: DeclaredType): string {
  const { type, relationId } = declared;
  if (relationId !== undefined) return format.relations?.nameOf(relationId) ?? '';
  return (
    format.types?.nameOf(declaredOid(declared)) ??
    (type.name === 'bpchar' ? type.displayName : spellType(type, noModifier))
  );
}

/** The present columns of the table or view whose row type is declared. */
export function rowFieldsOf(
  { catalog }: Session,
  { relationId }: DeclaredType,
): Field[] | undefined {
  const relation = relationId === undefined ? undefined : catalog.findById(relationId);
  if (!relation || !('columns' in relation)) return undefined;
  return relation.columns
    .filter((column) => !('dropped' in column && column.dropped))
    .map(({ name, type, modifier }) => ({ name, type, modifier }));
}

/** Qualified only where the bare name would find another function of these parameters. */
export function functionName({ catalog, searchPath }: Session, own: FunctionDescriptor): string {
  const inputs = inputsOf(own);
  const isBuiltIn = routinesNamed(own.name).some(({ parameters }) =>
    sameTypes(
      parameters.map((type) => ({ type })),
      inputs,
    ),
  );
  const first = catalog
    .findFunctions({ name: own.name }, searchPath)
    .find((other) => sameTypes(inputsOf(other), inputs));
  const schema = first?.id === own.id && !isBuiltIn ? [] : [catalog.schema(own.schemaId).name];
  return [...schema, own.name].map(quoteIdentifier).join('.');
}

/** As `regprocedure` prints it. */
export function functionSignature(session: Session, own: FunctionDescriptor): string {
  const types = inputsOf(own).map((input) => declaredName(session, input));
  return `${functionName(session, own)}(${types.join(',')})`;
}

/** Whether its body is written as one expression that reads no table. */
export function isExpression({ statements }: FunctionDescriptor): boolean {
  const [select] = statements.length === 1 ? bodies(statements, 'SelectStmt') : [];
  const isPlain = (field: string): boolean => ['targetList', 'limitOption', 'op'].includes(field);
  return (
    select?.targetList !== undefined &&
    Object.keys(select).every(isPlain) &&
    fieldValues(select, ['SubLink']).length === 0
  );
}
