/**
 * Runs a function of the user's. A call holds only the function's id, so it always runs the newest
 * body, which is bound under the caller's search path and checked against the caller's rights.
 */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requirePrivilege } from '../access/checks.ts';
import { Privilege } from '../access/privileges.ts';
import { hasBuiltInEffects, hasSubquery, rewrite } from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import { singleRow } from '../binder/relation.ts';
import { StatementContext } from '../binder/statement-context.ts';
import type { FunctionDescriptor } from '../catalog/descriptors.ts';
import { requireInDomain } from '../catalog/domains.ts';
import { SqlError, unsupported } from '../errors.ts';
import { type Compiled, compileTableExpression, valueOf } from '../executor/compile-expression.ts';
import type { Execution } from '../executor/execution.ts';
import { consume } from '../executor/operator.ts';
import { registerInternal } from '../functions/registry.ts';
import type { BlockingRoutine, Routine, SetRoutine, Signature } from '../functions/routine.ts';
import { noteWork } from '../overrun.ts';
import { type CompiledQuery, compileBound } from '../session/compiled-query.ts';
import { QueryRun } from '../session/query-run.ts';
import type { Session } from '../session/session.ts';
import { IndexBacklog } from '../storage/index-backlog.ts';
import { anyType, recordType, voidType } from '../types/builtin.ts';
import type { SqlRecord } from '../types/record.ts';
import type { Row, Value } from '../types/type.ts';
import { bindBodyStatement, finalStatementRule, resultMismatch } from './bind-body.ts';
import { type CallTypes, callTypes } from './bind-call.ts';
import { atDepth } from './call-stack.ts';
import { inputsOf, isExpression } from './signature.ts';

const depthMax = 2000;
/** In the steps of `noteWork`. */
const callSteps = 256;

/** A body that is ready to run, for one list of types. */
interface Body {
  readonly own: FunctionDescriptor;
  readonly types: CallTypes;
  /** By input. */
  readonly defaults: readonly (Compiled | undefined)[];
  /** Set if it is one expression, which then reads the arguments as a row. */
  readonly expression: Compiled | undefined;
  /** By statement, each made when it is first reached, and with the run that it was made for. */
  readonly queries: ({ query: CompiledQuery; runId: number } | undefined)[];
  /** What it was bound under. Undefined if a constant in it depends on the time or on settings. */
  readonly basis: string | undefined;
}

/** By function and then by `formOf`, shared by all sessions. */
const knownBodies = new WeakMap<FunctionDescriptor, Map<string, Body>>();
const formsMax = 32;
const forms = new WeakMap<Signature, string>();

/** Equal for the calls that can share a body, as those of a recursion must. */
function formOf(callee: Signature): string {
  let form = forms.get(callee);
  if (form === undefined) {
    const { own, parameters, columns = [] } = callee;
    const outputs = columns.map(({ name, type, modifier }) => [name, type.oid, modifier]);
    form = JSON.stringify([own?.id, own?.positions, parameters.map(({ oid }) => oid), outputs]);
    forms.set(callee, form);
  }
  return form;
}

/** A statement keeps to the body that its first call found. */
function bodyOf({ session, root }: Execution, callee: Signature, immediate: boolean): Body {
  const used =
    root.recall<Map<string, Body>>(knownBodies, []) ??
    root.remember(knownBodies, [], new Map<string, Body>());
  const form = immediate ? `immediate ${formOf(callee)}` : formOf(callee);
  let body = used.get(form);
  if (body) return body;
  const own = session.catalog.findFunction(callee.own?.id ?? 0);
  if (!own) throw new SqlError('42883', `function ${callee.own?.name} was concurrently dropped`);
  requirePrivilege(session, Privilege.execute, own);
  const basis = `${session.catalog.version} ${session.searchPath.key}`;
  const known = knownBodies.get(own) ?? new Map<string, Body>();
  body = known.get(form);
  if (body?.basis !== basis) body = makeBody(session, own, callee, immediate, basis);
  if (known.size >= formsMax) known.clear();
  knownBodies.set(own, known.set(form, body));
  used.set(form, body);
  return body;
}

function makeBody(
  session: Session,
  own: FunctionDescriptor,
  callee: Signature,
  immediate: boolean,
  basis: string,
): Body {
  const positions = callee.own?.positions ?? [];
  const inputs = inputsOf(own);
  const declared = callTypes(
    session,
    own,
    inputs.map((_, at) => callee.parameters[positions.indexOf(at)]),
  );
  const types = {
    ...declared,
    fields: declared.fields ?? (callee.returns === recordType ? callee.columns : undefined),
  };
  if (own.statements.length === 0 && types.returns !== voidType)
    throw resultMismatch({ session }, own, finalStatementRule);
  const statement = new StatementContext(session);
  const value = isExpression(own)
    ? within(own, () => expressionOf(statement, own, types))
    : undefined;
  const compile = (part: Expression): Compiled => {
    const compiled = compileTableExpression(part, immediate);
    // Whoever rebuilds an index must not be made to do what its owner could not.
    if (immediate && (compiled.suspends || hasBuiltInEffects(part))) throw notImmediate(own);
    return compiled;
  };
  if (immediate && !value) throw notImmediate(own);
  return {
    own,
    types,
    defaults: inputs.map((input, at) =>
      positions.includes(at) ? undefined : input.default && compile(input.default),
    ),
    expression: value && compile(value),
    queries: [],
    basis: statement.slots.shareable ? basis : undefined,
  };
}

export function notImmediate({ name }: FunctionDescriptor): SqlError {
  return new SqlError(
    '0A000',
    `function ${name} is not supported in an index, a generated column or a domain's check`,
    {
      hint: 'Its body must be one expression, without a subquery or a volatile built-in function.',
    },
  );
}

function expressionOf(
  statement: StatementContext,
  own: FunctionDescriptor,
  types: CallTypes,
): Expression | undefined {
  const { relation } = bindBodyStatement(statement, own, types, 0);
  if (types.returns === voidType || relation.kind !== 'extend' || relation.input !== singleRow)
    return undefined;
  const [{ expression }] = relation.columns;
  if (hasSubquery(expression)) return undefined;
  return rewrite(expression, (part) =>
    part.kind === 'parameter'
      ? { kind: 'column', type: part.type, id: statement.slots.slots[part.slot].index }
      : undefined,
  );
}

/** Places in the body mean nothing in the client's text. */
export function inBody(own: FunctionDescriptor, error: unknown): unknown {
  if (!(error instanceof SqlError)) return error;
  error.fields.location = undefined;
  error.fields.where ??= `SQL function "${own.name}"`;
  return error;
}

function within<T>(own: FunctionDescriptor, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw inBody(own, error);
  }
}

function enter({ root }: Execution): void {
  noteWork(callSteps);
  if (root.callDepth >= depthMax) throw new SqlError('54001', 'stack depth limit exceeded');
  root.callDepth++;
}

/** Puts the arguments among the inputs, which hold the defaults. False if the function is not to run. */
function admit(
  execution: Execution,
  { own }: Body,
  callee: Signature,
  args: Row,
  inputs: Row,
): boolean {
  callee.own?.positions.forEach((position, at) => (inputs[position] = args[at]));
  for (const [at, { domainId }] of inputsOf(own).entries())
    if (domainId !== undefined) requireInDomain(execution, domainId, inputs[at]);
  return !own.strict || !inputs.includes(null);
}

function checked(execution: Execution, { own }: Body, value: Value): Value {
  if (own.result.domainId !== undefined) requireInDomain(execution, own.result.domainId, value);
  return value;
}

function callImmediately(execution: Execution, callee: Signature, args: Row): Value {
  const body = bodyOf(execution, callee, true);
  const inputs = body.defaults.map((each) => (each?.evaluate([], execution) ?? null) as Value);
  if (!admit(execution, body, callee, args, inputs)) return null;
  enter(execution);
  try {
    return checked(execution, body, body.expression?.evaluate(inputs, execution) as Value);
  } catch (error) {
    throw inBody(body.own, error);
  } finally {
    execution.root.callDepth--;
  }
}

/** The function's results: all of a set, and otherwise at most one. */
function* call(execution: Execution, callee: Signature, args: Row): Task<Value[]> {
  const body = bodyOf(execution, callee, false);
  const { own, expression } = body;
  const inputs: Row = [];
  for (const each of body.defaults) inputs.push(each ? yield* valueOf(each, [], execution) : null);
  if (!admit(execution, body, callee, args, inputs)) return [];
  const pause = expression ? execution.root.pauseAfter(1) : execution.root.pause();
  if (pause) yield pause;
  enter(execution);
  try {
    const results = yield* atDepth(execution.root.callDepth, runBody(execution, body, inputs));
    return results.map((value) => checked(execution, body, value));
  } catch (error) {
    throw inBody(own, error);
  } finally {
    execution.root.callDepth--;
  }
}

function* runBody(execution: Execution, body: Body, inputs: Row): Task<Value[]> {
  if (body.expression) return [yield* valueOf(body.expression, inputs, execution)];
  let results: Value[] = [];
  for (const index of body.own.statements.keys())
    results = yield* runStatement(execution, body, index, inputs);
  return results;
}

/** A volatile function takes a snapshot for each statement. Any other reads through its caller's. */
function* runStatement(caller: Execution, body: Body, index: number, inputs: Row): Task<Value[]> {
  const { session } = caller;
  const { own, types, queries } = body;
  const snapshot = own.volatility === 'volatile' ? undefined : caller.snapshot;
  const known = queries[index];
  let query =
    known?.query.freeLiterals || known?.runId === caller.root.id ? known.query : undefined;
  if (!query || !(yield* query.admit(session, snapshot))) {
    query = yield* compileBound(
      session,
      (statement) => bindBodyStatement(statement, own, types, index),
      undefined,
      snapshot,
    );
    queries[index] = { query, runId: caller.root.id };
  }
  if (snapshot && query.writes)
    throw new SqlError('0A000', `${query.writes} is not allowed in a non-volatile function`);
  const unfinished = query.tables.find(({ table }) => table.id === caller.root.unfinishedTableId);
  if (unfinished)
    throw unsupported(`using "${unfinished.table.name}" in a function while it is being rebuilt`);
  if (!snapshot) yield* showWrites(caller, query);
  const run = new QueryRun(
    session,
    query,
    query.slots.map((slot) => inputs[slot.index]),
    { caller, snapshot },
  );
  const isResult = index === own.statements.length - 1 && types.returns !== voidType;
  const results: Value[] = [];
  if (isResult && !own.returnsSet && query.verb === 'SELECT') {
    results.push(...(yield* run.rows.next(1)).map(([value]) => value));
  } else {
    yield* consume(run.rows, run.execution, (rows) => {
      if (isResult && (own.returnsSet || results.length === 0))
        results.push(...rows.map(([value]) => value));
    });
  }
  yield* run.finish();
  return own.returnsSet ? results : results.slice(0, 1);
}

/** Makes whole what the statements around `query` have written so far, since it is going to see that. */
function* showWrites(caller: Execution, query: CompiledQuery): Task<void> {
  const written = query.tables.flatMap(({ table, mode }) =>
    mode === LockMode.rowExclusive ? table.id : [],
  );
  for (let outer: Execution | undefined = caller; outer; outer = outer.caller) {
    yield* IndexBacklog.abandon(outer);
    if (written.length === 0) continue;
    if (!outer.query) throw unsupported('a function that writes, called from this command,');
    // An INSERT does not come back to its rows, so a cascade may reach them.
    const reached =
      outer.query.verb === 'INSERT' ? written : withCascades(caller.session, written, query);
    const shared = outer.query.tables.find(
      ({ table, mode }) => mode === LockMode.rowExclusive && reached.includes(table.id),
    );
    if (shared)
      throw unsupported(`writing to "${shared.table.name}" from a function while its caller does`);
  }
}

/** The tables, and those that their foreign keys' actions could change. */
function withCascades(
  { catalog }: Session,
  tableIds: readonly number[],
  { verb, sideEffects }: CompiledQuery,
): number[] {
  const mayDelete = verb === 'DELETE' || verb === 'MERGE' || sideEffects.length > 0;
  const reached = new Set(tableIds);
  for (const id of reached) {
    for (const { tableId, onUpdate, onDelete } of catalog.referencesTo(id)) {
      const actions = mayDelete ? [onUpdate, onDelete] : [onUpdate];
      if (actions.some((action) => action !== 'no action' && action !== 'restrict'))
        reached.add(tableId);
    }
  }
  return [...reached];
}

function rowsOf(callee: Signature, results: readonly Value[]): Row[] {
  const { columns, returns } = callee;
  if (returns !== recordType || !columns) return results.map((value) => [value]);
  return results.map((row) => [...((row as SqlRecord | null)?.values ?? columns.map(() => null))]);
}

function defineFor<R extends Routine>(
  name: string,
  parts: Omit<R, keyof Signature | 'name' | 'volatility' | 'strict'>,
): Record<Routine['volatility'], R> {
  const define = (volatility: Routine['volatility']): R => {
    const routine = {
      ...parts,
      name: `latchkey.${name}_${volatility}`,
      parameters: [],
      returns: anyType,
      volatility,
      strict: false,
    } as unknown as R;
    registerInternal(routine);
    return routine;
  };
  return { immutable: define('immutable'), stable: define('stable'), volatile: define('volatile') };
}

/** The routines that stand for every function of the user's. */
export const callRoutines = {
  value: defineFor<BlockingRoutine>('call', {
    kind: 'blocking',
    implement: (callee) =>
      function* (execution, ...args) {
        return (yield* call(execution, callee, args))[0] ?? null;
      },
    immediately:
      (callee) =>
      (execution, ...args) =>
        callImmediately(execution, callee, args),
  }),
  rows: defineFor<SetRoutine>('call_for_rows', {
    kind: 'set',
    waiting: (callee) =>
      function* (execution, ...args) {
        const results = yield* call(execution, callee, args);
        const isSet = bodyOf(execution, callee, false).own.returnsSet;
        return rowsOf(callee, isSet || results.length > 0 ? results : [null]);
      },
  }),
};
