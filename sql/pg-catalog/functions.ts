/** The functions that tools call on the catalogs' rows. An unknown oid gives NULL. */
import { deparse } from '../catalog/deparse.ts';
import type { FunctionDescriptor } from '../catalog/descriptors.ts';
import { asView } from '../catalog/entries.ts';
import { ownTypeIdOfOid } from '../catalog/own-types.ts';
import { RelationNames } from '../catalog/relation-names.ts';
import { unsupported } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import { defineScalar, stable } from '../functions/define.ts';
import type { Routine } from '../functions/routine.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { systemRelationWithId } from '../system-views/registry.ts';
import { boolType, charType, int4Type, nameType, oidType, textType } from '../types/builtin.ts';
import { typeByOid } from '../types/registry.ts';
import { toUtf8 } from '../types/unicode.ts';
import { functionName } from '../user-functions/signature.ts';
import { collationIds, defaultTablespaceId, utf8EncodingId } from './builtin-objects.ts';
import { constraintDefinition, indexColumn, indexDefinition } from './definitions.ts';
import { argumentsText, functionDefinition, resultText, sqlBodyText } from './function-text.ts';
import { objectsOf } from './objects.ts';
import { routineWithId } from './routines.ts';
import { nodeTreeType, regroleType } from './types.ts';
import { viewText } from './view-text/view-text.ts';

function expressionText(
  execution: Execution,
  handle: string,
  _: number,
  pretty = false,
): string | null {
  const stored = objectsOf(execution.session.catalog).trees.get(handle);
  if (!stored) return null;
  const printing = { columns: stored.table?.columns, execution, pretty };
  return stored.expressions.map((expression) => deparse(expression, printing)).join(', ');
}

defineScalar('pg_get_expr', [nodeTreeType, oidType], textType, expressionText, stable);
defineScalar('pg_get_expr', [nodeTreeType, oidType, boolType], textType, expressionText, stable);

function indexText(execution: Execution, id: number, column = 0, pretty = false): string | null {
  const { catalog } = execution.session;
  const index = catalog.findById(id);
  if (index?.kind !== 'index') return null;
  const found = { table: catalog.table(index.tableId), index };
  return column === 0
    ? indexDefinition(execution, found, pretty)
    : indexColumn(execution, found, column, pretty);
}

defineScalar('pg_get_indexdef', [oidType], textType, indexText, stable);
defineScalar('pg_get_indexdef', [oidType, int4Type, boolType], textType, indexText, stable);

function constraintText(execution: Execution, id: number, pretty = false): string | null {
  const { constraints, domainChecks } = objectsOf(execution.session.catalog);
  const check = domainChecks.get(id)?.check;
  if (check) return `CHECK (${deparse(check.condition, { execution, pretty })})`;
  const constraint = constraints.get(id);
  return constraint ? constraintDefinition(execution, constraint, pretty) : null;
}

defineScalar('pg_get_constraintdef', [oidType], textType, constraintText, stable);
defineScalar('pg_get_constraintdef', [oidType, boolType], textType, constraintText, stable);

/** A width to wrap at stands for pretty printing. */
function definitionOfView(
  execution: Execution,
  which: number | string,
  pretty: boolean | number = false,
): string | null {
  const { session } = execution;
  const id = typeof which === 'string' ? new RelationNames(session).idOf(which) : which;
  const view = asView(session.catalog.findById(id));
  return view ? viewText(execution, view, pretty !== false) : null;
}

for (const which of [oidType, textType]) {
  defineScalar('pg_get_viewdef', [which], textType, definitionOfView, stable);
  defineScalar('pg_get_viewdef', [which, boolType], textType, definitionOfView, stable);
}
defineScalar('pg_get_viewdef', [oidType, int4Type], textType, definitionOfView, stable);

function defineOnRoutine(
  name: string,
  describeOwn: (execution: Execution, own: FunctionDescriptor) => string | null,
  describe: (routine: Routine) => string | null,
): void {
  const body = (execution: Execution, id: number): string | null => {
    const own = execution.session.catalog.findFunction(id);
    if (own) return describeOwn(execution, own);
    const routine = routineWithId(id);
    return routine ? describe(routine) : null;
  };
  defineScalar(name, [oidType], textType, body, stable);
}

function parameterList({ parameters, variadic }: Routine): string {
  const last = variadic ? parameters.length - 1 : -1;
  return parameters
    .map((type, at) => (at === last ? 'VARIADIC ' : '') + type.displayName)
    .join(', ');
}

defineOnRoutine(
  'pg_get_function_arguments',
  (execution, own) => argumentsText(execution, own, true),
  parameterList,
);
defineOnRoutine(
  'pg_get_function_identity_arguments',
  (execution, own) => argumentsText(execution, own, false),
  parameterList,
);
defineOnRoutine('pg_get_function_sqlbody', sqlBodyText, () => null);
defineOnRoutine('pg_get_functiondef', functionDefinition, () => {
  throw unsupported('the definition of a built-in function');
});
defineOnRoutine(
  'pg_get_function_result',
  resultText,
  ({ kind, returns }) => (kind === 'set' ? 'SETOF ' : '') + returns.displayName,
);

/** Whether the object's bare name finds it. */
function defineVisibility(
  kind: string,
  isVisible: (execution: Execution, id: number) => boolean | null,
): void {
  defineScalar(`pg_${kind}_is_visible`, [oidType], boolType, isVisible, stable);
}

defineVisibility('table', ({ session: { catalog, searchPath } }, id) => {
  const system = systemRelationWithId(id);
  if (system) return system.view.schema === 'pg_catalog';
  const type = catalog.findTypeById(id);
  if (type?.kind === 'composite') return catalog.findType({ name: type.name }, searchPath) === type;
  const entry = catalog.findById(id);
  return entry ? catalog.findByName({ name: entry.name }, searchPath)?.id === id : null;
});
defineVisibility('type', ({ session: { catalog, searchPath } }, id) => {
  if (typeByOid(id)) return true;
  const entry = catalog.findTypeById(ownTypeIdOfOid(id));
  return entry ? catalog.findType({ name: entry.name }, searchPath) === entry : null;
});
defineVisibility('function', ({ session }, id) => {
  const own = session.catalog.findFunction(id);
  if (own) return functionName(session, own) === quoteIdentifier(own.name);
  return routineWithId(id) !== undefined || null;
});
defineVisibility('operator', (_, id) => routineWithId(id) !== undefined || null);
defineVisibility('opclass', () => true);
defineVisibility('collation', (_, id) => [...collationIds.values()].includes(id) || null);

defineScalar(
  'pg_get_userbyid',
  [oidType],
  nameType,
  ({ session }, id) => session.catalog.role(id)?.name ?? `unknown (OID=${id})`,
  stable,
);
defineScalar(
  'pg_encoding_to_char',
  [int4Type],
  nameType,
  (_, id) => (id === utf8EncodingId ? 'UTF8' : ''),
  stable,
);
// `name[n]`, which counts bytes from zero.
defineScalar('name_subscript', [nameType, int4Type], charType, (_, name, at) =>
  at < 0 || at >= nameType.length ? null : toUtf8(name).charAt(at),
);
defineScalar(
  'pg_char_to_encoding',
  [nameType],
  int4Type,
  (_, name) => (/^utf-?8$/i.test(name) ? utf8EncodingId : -1),
  stable,
);
defineScalar('getdatabaseencoding', [], nameType, () => 'UTF8', stable);
defineScalar(
  'pg_tablespace_location',
  [oidType],
  textType,
  (_, id) => (id === defaultTablespaceId ? '' : null),
  stable,
);
defineScalar('pg_is_in_recovery', [], boolType, () => false, stable);
defineScalar(
  'pg_my_temp_schema',
  [],
  oidType,
  ({ session }) => session.catalog.temporarySchema?.id ?? 0,
  stable,
);
defineScalar(
  'pg_is_other_temp_schema',
  [oidType],
  boolType,
  ({ session: { catalog } }, id) =>
    id !== catalog.temporarySchema?.id &&
    objectsOf(catalog).schemas.some((schema) => schema.id === id && schema.temporary),
  stable,
);
defineScalar(
  'to_regrole',
  [textType],
  regroleType,
  ({ format }, name) => format.relations?.roleIdOf(name) ?? null,
  stable,
);
