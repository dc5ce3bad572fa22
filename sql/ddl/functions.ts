/** Creating, finding, changing and dropping functions. */
import type { Node } from '@pgsql/types';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireMayDrop, requireOwner } from '../access/checks.ts';
import { newOwnership } from '../access/new-objects.ts';
import { freezeQuery } from '../binder/views.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import { mentionedBy, mentionedIn } from '../catalog/dependencies.ts';
import type { DeclaredType, FunctionDescriptor } from '../catalog/descriptors.ts';
import type { SchemaMember } from '../catalog/entries.ts';
import { nameLock, usageLock } from '../catalog/object-locks.ts';
import { SqlError, unsupported } from '../errors.ts';
import { isPolymorphic } from '../functions/polymorphism.ts';
import { routinesNamed } from '../functions/registry.ts';
import { compileBound } from '../session/compiled-query.ts';
import type { Session } from '../session/session.ts';
import { lockObject, lockTable } from '../session/table-locks.ts';
import { voidType } from '../types/builtin.ts';
import {
  bindBodyStatement,
  bodyScope,
  finalStatementRule,
  resultMismatch,
} from '../user-functions/bind-body.ts';
import { callTypes } from '../user-functions/bind-call.ts';
import { inBody, notImmediate } from '../user-functions/call.ts';
import {
  declaredName,
  functionSignature,
  inputsOf,
  isExpression,
  outputsOf,
  sameTypes,
} from '../user-functions/signature.ts';
import type { DropOptions } from './definitions.ts';
import { Demolition } from './demolition.ts';
import { notice } from './lookup.ts';
import { creationSchema } from './names.ts';
import { isTemporary } from './temporary.ts';

export type FunctionDefinition = Omit<
  FunctionDescriptor,
  'kind' | 'id' | 'schemaId' | 'name' | 'ownerId' | 'uses'
>;

/** A function as a statement names it. Without `inputs`, the name must be that of only one. */
export interface FunctionReference {
  readonly name: QualifiedName;
  readonly inputs?: readonly DeclaredType[];
}

export function* createFunction(
  session: Session,
  name: QualifiedName,
  definition: FunctionDefinition,
  replace: boolean,
): Task<void> {
  const { catalog } = session;
  const schemaId = yield* claimFunctionName(session, name);
  const reference = {
    name: { ...name, schema: catalog.schema(schemaId).name },
    inputs: inputsOf(definition),
  };
  if (!replace && twinOf(session, schemaId, reference)) {
    throw new SqlError('42723', `function "${name.name}" already exists with same argument types`);
  }
  const old =
    twinOf(session, schemaId, reference) &&
    (yield* lockFunction(session, reference, LockMode.accessExclusive, requireOwner));
  const {
    id,
    ownerId,
    acl,
    comment,
  }: Pick<FunctionDescriptor, 'id' | 'ownerId' | 'acl' | 'comment'> = old ?? {
    id: yield* session.server.catalogs.ids.allocate(),
    ...newOwnership(catalog, 'function', session.rights.id, schemaId),
  };
  let own: FunctionDescriptor = {
    kind: 'function',
    id,
    schemaId,
    name: name.name,
    ownerId,
    acl,
    comment,
    uses: [],
    ...definition,
  };
  if (old) requireReplaceable(session, old, own);
  for (const { relationId } of [own.result, ...own.parameters])
    if (relationId !== undefined) yield* lockTable(session, relationId, LockMode.accessShare);
  if (own.source === undefined) own = yield* withFrozenBody(session, own);
  const used = mentionedBy(own).flatMap((each) => catalog.findById(each) ?? []);
  if (used.some((entry) => isTemporary(session, entry)))
    throw unsupported('a function that depends on a temporary relation');
  catalog.put(session.transaction, own);
  const isChecked = session.getSetting('check_function_bodies') === 'on';
  if (
    own.source !== undefined &&
    isChecked &&
    !inputsOf(own).some(({ type }) => isPolymorphic(type))
  )
    yield* checkBody(session, own);
}

/** Whoever gives a function this name in this schema waits for us. Gives the schema's id. */
function* claimFunctionName(session: Session, name: QualifiedName): Task<number> {
  const schema = yield* creationSchema(session, name);
  if (schema.temporary) throw unsupported('a temporary function');
  yield* lockObject(session, nameLock(schema.id, `${name.name}()`), LockMode.accessExclusive);
  return schema.id;
}

function twinOf(
  { catalog }: Session,
  schemaId: number,
  { name, inputs = [] }: FunctionReference,
): FunctionDescriptor | undefined {
  return catalog.functionsIn(schemaId, name.name).find((each) => sameTypes(inputsOf(each), inputs));
}

/** Also locks what the body reads. */
function* checkBody(session: Session, own: FunctionDescriptor): Task<void> {
  const types = callTypes(session, own, []);
  try {
    if (own.statements.length === 0 && types.returns !== voidType)
      throw resultMismatch({ session }, own, finalStatementRule);
    for (const index of own.statements.keys()) {
      const query = yield* compileBound(session, (statement) =>
        bindBodyStatement(statement, own, types, index),
      );
      if (own.source === undefined && query.verb !== 'SELECT') throw writesInAtomicBody();
      if (own.source === undefined && query.sideEffects.length > 0) throw writesInAtomicBody();
    }
  } catch (error) {
    throw inBody(own, error);
  }
}

function writesInAtomicBody(): SqlError {
  return new SqlError('0A000', 'a statement that writes is not supported in BEGIN ATOMIC', {
    hint: 'Give the body as a string.',
  });
}

/** Like a view's query, a body that is not a string goes on meaning what it means now. */
function* withFrozenBody(session: Session, own: FunctionDescriptor): Task<FunctionDescriptor> {
  const types = inputsOf(own).map(({ type }) => type);
  if (types.some(isPolymorphic))
    throw new SqlError(
      '42P13',
      'SQL function with unquoted function body cannot have polymorphic arguments',
    );
  if (own.parameters.some(({ relationId }) => relationId !== undefined))
    throw unsupported("a parameter of a table's row type with a body that is not a string");
  yield* checkBody(session, own);
  const frozen = own.statements.map((node: Node) =>
    freezeQuery(session, node, (statement) => bodyScope(statement, own, types, node)),
  );
  return {
    ...own,
    statements: frozen.map(({ query }) => query),
    uses: frozen.flatMap(({ uses }) => uses),
  };
}

/** Existing calls must go on working. */
function requireReplaceable(
  session: Session,
  old: FunctionDescriptor,
  own: FunctionDescriptor,
): void {
  const refuse = (message: string, detail?: string): never => {
    throw new SqlError('42P13', message, {
      detail,
      hint: `Use DROP FUNCTION ${functionSignature(session, old)} first.`,
    });
  };
  const changesResult = 'cannot change return type of existing function';
  if (old.returnsSet !== own.returnsSet || !sameTypes([old.result], [own.result]))
    refuse(changesResult);
  const [before, after] = [old, own]
    .map(outputsOf)
    .map((outputs) => (outputs.length > 1 ? outputs : []));
  if (!sameTypes(before, after) || before.some(({ name }, at) => name !== after[at].name))
    refuse(changesResult, 'Row type defined by OUT parameters is different.');
  const inputs = inputsOf(own);
  for (const [at, input] of inputsOf(old).entries()) {
    if (input.name && input.name !== inputs[at].name)
      refuse(`cannot change name of input parameter "${input.name}"`);
    if (input.default && !inputs[at].default)
      refuse('cannot remove parameter defaults from existing function');
  }
  const needsExpression = (user: SchemaMember): boolean => {
    if (user.kind === 'table')
      return mentionedIn(...user.columns.map(({ generated }) => generated)).includes(old.id);
    if (user.kind === 'domain')
      return mentionedIn(...user.checks.map(({ condition }) => condition)).includes(old.id);
    return user.kind === 'index';
  };
  if (!isExpression(own) && session.catalog.mentioning<SchemaMember>(old.id).some(needsExpression))
    throw notImmediate(own);
}

export function findFunction(
  session: Session,
  { name, inputs }: FunctionReference,
): FunctionDescriptor | undefined {
  const isBuiltIn = routinesNamed(name.name).some(
    ({ parameters }) =>
      !inputs ||
      sameTypes(
        parameters.map((type) => ({ type })),
        inputs,
      ),
  );
  if (isBuiltIn && (name.schema ?? 'pg_catalog') === 'pg_catalog')
    throw unsupported('changing a built-in function');
  const [first, ...others] = session.catalog
    .findFunctions(name, session.searchPath)
    .filter((each) => !inputs || sameTypes(inputsOf(each), inputs));
  if (others.every((other) => sameTypes(inputsOf(other), inputsOf(first)))) return first;
  throw new SqlError('42725', `function name "${written(name)}" is not unique`, {
    hint: 'Specify the argument list to select the function unambiguously.',
  });
}

function written({ schema, name }: QualifiedName): string {
  return schema === undefined ? name : `${schema}.${name}`;
}

export function missingFunction(session: Session, { name, inputs }: FunctionReference): SqlError {
  if (name.schema !== undefined && !session.catalog.findSchema(name.schema))
    return new SqlError('3F000', `schema "${name.schema}" does not exist`);
  if (!inputs) return new SqlError('42883', `could not find a function named "${written(name)}"`);
  const types = inputs.map((input) => declaredName(session, input)).join(', ');
  return new SqlError('42883', `function ${written(name)}(${types}) does not exist`);
}

function* lockFunction(
  session: Session,
  reference: FunctionReference,
  mode: LockMode,
  authorize: (session: Session, own: FunctionDescriptor) => void,
): Task<FunctionDescriptor | undefined> {
  for (let lockedId: number | undefined; ;) {
    const own = findFunction(session, reference);
    if (own) authorize(session, own);
    if (!own || own.id === lockedId) return own;
    yield* lockObject(session, usageLock(own.id), mode);
    lockedId = own.id;
  }
}

/** Keeps out other changes to the function, but not its use. */
export function* requireFunction(
  session: Session,
  reference: FunctionReference,
): Task<FunctionDescriptor> {
  const own = yield* lockFunction(session, reference, LockMode.exclusive, requireOwner);
  if (!own) throw missingFunction(session, reference);
  return own;
}

/** What `to` leaves out stays as it is. */
export function* moveFunction(
  session: Session,
  reference: FunctionReference,
  to: Partial<QualifiedName>,
): Task<void> {
  const own = yield* requireFunction(session, reference);
  const home = session.catalog.schema(own.schemaId).name;
  if (to.schema === home) return;
  const name = { schema: to.schema ?? home, name: to.name ?? own.name };
  const schemaId = yield* claimFunctionName(session, name);
  const inputs = inputsOf(own);
  if (twinOf(session, schemaId, { name, inputs })) {
    const types = inputs.map((input) => declaredName(session, input)).join(', ');
    throw new SqlError(
      '42723',
      `function ${name.name}(${types}) already exists in schema "${name.schema}"`,
    );
  }
  const formerName = own.source === undefined ? (own.formerName ?? own.name) : undefined;
  session.catalog.put(session.transaction, { ...own, schemaId, name: name.name, formerName });
}

/** `absence` is what a notice says of a missing one, in the words of the statement. */
export function* dropFunctions(
  session: Session,
  references: Iterable<FunctionReference & { readonly absence: string }>,
  { ifExists, cascade }: DropOptions,
): Task<void> {
  const demolition = new Demolition(session);
  for (const reference of references) {
    const own = yield* lockFunction(session, reference, LockMode.accessExclusive, requireMayDrop);
    if (own) yield* demolition.addObject(own);
    else if (!ifExists) throw missingFunction(session, reference);
    else {
      const error = missingFunction(session, reference);
      notice(session, `${error.code === '3F000' ? error.message : reference.absence}, skipping`);
    }
  }
  yield* demolition.carryOut(cascade);
}
