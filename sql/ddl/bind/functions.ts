/** The statements about functions. Only those in LANGUAGE sql can be made. */
import type {
  AlterFunctionStmt,
  CreateFunctionStmt,
  DefElem,
  DropStmt,
  Node,
  ObjectType,
  ObjectWithArgs,
  TypeName,
} from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { requireSuperuser } from '../../access/checks.ts';
import { isQuery } from '../../binder/bind-statement.ts';
import { relationNamedBy } from '../../binder/row-types.ts';
import { bodies, featureName, items, names } from '../../binder/syntax.ts';
import { bindTableExpression } from '../../binder/table-expression.ts';
import { bindTypeOrDomain } from '../../binder/type-name.ts';
import type {
  DeclaredType,
  FunctionDescriptor,
  FunctionParameter,
  FunctionTraits,
} from '../../catalog/descriptors.ts';
import { missingRelation } from '../../catalog/relation-names.ts';
import { SqlError, unsupported } from '../../errors.ts';
import { elementOf, isPolymorphic } from '../../functions/polymorphism.ts';
import { parse } from '../../parser/parse.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { recordType, voidType } from '../../types/builtin.ts';
import { noModifier } from '../../types/type.ts';
import { declaredName, inputsOf, outputsOf, sameTypes } from '../../user-functions/signature.ts';
import type { DropOptions } from '../definitions.ts';
import {
  createFunction,
  dropFunctions,
  type FunctionReference,
  requireFunction,
} from '../functions.ts';
import { notice, requireColumn } from '../lookup.ts';
import { command } from './command.ts';
import { dottedName, optionFlag, optionsOf, optionText } from './options.ts';

const parametersMax = 100;
const modes: Readonly<Record<string, FunctionParameter['mode']>> = {
  FUNC_PARAM_OUT: 'out',
  FUNC_PARAM_INOUT: 'inout',
  FUNC_PARAM_VARIADIC: 'variadic',
  FUNC_PARAM_TABLE: 'table',
};

function invalid(message: string): SqlError {
  return new SqlError('42P13', message);
}

/** Undefined unless the statement is about a function. */
export function functionNoun(type: ObjectType | undefined): string | undefined {
  return type === 'OBJECT_FUNCTION' || type === 'OBJECT_ROUTINE'
    ? type.slice('OBJECT_'.length)
    : undefined;
}

/** A modifier, such as a length, is not part of a function's types. */
function bindDeclaredType(
  session: Session,
  { setof: _setof, ...typeName }: TypeName = {},
): DeclaredType {
  if (typeName.pct_type) return bindColumnReference(session, names(typeName.names));
  const relation = relationNamedBy(typeName, session);
  if (relation && !typeName.arrayBounds) return { type: recordType, relationId: relation.id };
  const { type, domainId } = bindTypeOrDomain(typeName, session);
  return { type, domainId };
}

/** `table.column%TYPE` */
function bindColumnReference(session: Session, path: readonly string[]): DeclaredType {
  const name = dottedName(path.slice(0, -1));
  const relation = session.catalog.findRelation(name, session.searchPath);
  if (!relation || relation.kind === 'sequence') throw missingRelation(session.catalog, name);
  const { type, domainId }: DeclaredType =
    relation.columns[requireColumn(relation, path[path.length - 1])];
  notice(
    session,
    `type reference ${path.join('.')}%TYPE converted to ${declaredName(session, { type, domainId })}`,
  );
  return { type, domainId };
}

function bindParameters(session: Session, list: readonly Node[] | undefined): FunctionParameter[] {
  const parameters: FunctionParameter[] = [];
  for (const { name, argType, mode: code = '', defexpr } of bodies(list, 'FunctionParameter')) {
    if (argType?.setof) throw invalid('functions cannot accept set arguments');
    const parameter: FunctionParameter = {
      name,
      mode: modes[code] ?? 'in',
      ...bindDeclaredType(session, argType),
    };
    const { type, mode, relationId } = parameter;
    const [earlier, alone] = [{ parameters }, { parameters: [parameter] }];
    const isInput = inputsOf(alone).length > 0;
    if (isInput && type.category === 'P' && !isPolymorphic(type) && relationId === undefined)
      throw invalid(`SQL functions cannot have arguments of type ${type.displayName}`);
    if (isInput && parameters.some((other) => other.mode === 'variadic'))
      throw invalid('VARIADIC parameter must be the last input parameter');
    if (mode === 'variadic' && elementOf(type) === type)
      throw invalid('VARIADIC parameter must be an array');
    const namesakes = [inputsOf, outputsOf].flatMap((side) =>
      side(alone).length > 0 ? side(earlier) : [],
    );
    if (name && namesakes.some((other) => other.name === name))
      throw invalid(`parameter name "${name}" used more than once`);
    if (defexpr && !isInput) throw invalid('only input parameters can have default values');
    if (!defexpr && isInput && parameters.some((other) => other.default))
      throw invalid('input parameters after one with a default value must also have defaults');
    if (defexpr && type.category === 'P')
      throw unsupported(`a default for a parameter of type ${type.displayName}`);
    const value =
      defexpr &&
      bindTableExpression(session, defexpr, undefined, 'DEFAULT expressions', {
        name,
        type,
        modifier: noModifier,
      });
    parameters.push({ ...parameter, default: value });
  }
  if (inputsOf({ parameters }).length <= parametersMax) return parameters;
  throw new SqlError('54023', `functions cannot have more than ${parametersMax} arguments`);
}

function bindResult(
  session: Session,
  returnType: TypeName | undefined,
  parameters: readonly FunctionParameter[],
): DeclaredType {
  const outputs = outputsOf({ parameters });
  const [{ type, domainId, relationId }]: DeclaredType[] =
    outputs.length === 1 ? outputs : [{ type: recordType }];
  const implied = { type, domainId, relationId };
  if (!returnType && outputs.length === 0) throw invalid('function result type must be specified');
  const result = returnType ? bindDeclaredType(session, returnType) : implied;
  if (outputs.length > 0 && !sameTypes([result], [implied]))
    throw invalid(
      `function result type must be ${declaredName(session, implied)} because of OUT parameters`,
    );
  if (outputs.length > 1 && outputs.some((output) => output.domainId ?? output.relationId))
    throw unsupported("a domain or a table's row type among several OUT parameters");
  const isOpen = [result, ...outputs].some((each) => isPolymorphic(each.type));
  if (isOpen && !inputsOf({ parameters }).some((input) => isPolymorphic(input.type)))
    throw invalid('cannot determine result data type');
  if (
    result.type.category === 'P' &&
    !isOpen &&
    result.type !== recordType &&
    result.type !== voidType
  )
    throw invalid(`SQL functions cannot return type ${result.type.displayName}`);
  return result;
}

function bindTrait(
  session: Session,
  name: string,
  option: DefElem,
  returnsSet: boolean,
): Partial<FunctionTraits> {
  const text = optionText(option);
  switch (name) {
    case 'volatility':
      return { volatility: text as FunctionTraits['volatility'] };
    case 'strict':
      return { strict: optionFlag(option) };
    case 'leakproof':
      if (optionFlag(option)) requireSuperuser(session, 'define a leakproof function');
      return { leakproof: optionFlag(option) };
    case 'parallel':
      if (text === 'safe' || text === 'restricted' || text === 'unsafe') return { parallel: text };
      throw new SqlError('42601', 'parameter "parallel" must be SAFE, RESTRICTED, or UNSAFE');
    case 'cost':
    case 'rows':
      if (!(Number(text) > 0))
        throw new SqlError('22023', `${name.toUpperCase()} must be positive`);
      if (name === 'cost' || returnsSet) return { [name]: Math.min(Number(text), 3e38) };
      throw new SqlError('22023', 'ROWS is not applicable when function does not return a set');
    case 'security':
      if (optionFlag(option)) throw unsupported('SECURITY DEFINER');
      return {};
    default:
      throw unsupported(`${featureName(name)} for a function`);
  }
}

function bindTraits(
  session: Session,
  list: readonly Node[] | undefined,
  returnsSet: boolean,
): Partial<FunctionTraits> {
  if (bodies(list, 'DefElem').some(({ defname }) => defname === 'set'))
    throw unsupported('SET for a function');
  const traits = [...optionsOf(list)].filter(([name]) => name !== 'as' && name !== 'language');
  return Object.assign(
    {},
    ...traits.map(([name, option]) => bindTrait(session, name, option, returnsSet)),
  );
}

function* bindBody(
  node: CreateFunctionStmt,
): Task<Pick<FunctionDescriptor, 'source' | 'isReturn' | 'statements'>> {
  const { sql_body: body } = node;
  const strings = names(
    items(bodies(node.options, 'DefElem').find(({ defname }) => defname === 'as')?.arg),
  );
  if (body && strings.length > 0) throw invalid('duplicate function body specified');
  if (!body && strings.length === 0) throw invalid('no function body specified');
  if (strings.length > 1) throw invalid('only one AS item needed for language "sql"');
  const isReturn = body && 'ReturnStmt' in body;
  const written = isReturn ? [body] : body ? items(items(body)[0]) : yield* parseBody(strings[0]);
  const statements = written.map((each): Node => {
    if ('ReturnStmt' in each)
      return {
        SelectStmt: {
          targetList: [{ ResTarget: { val: each.ReturnStmt.returnval } }],
          op: 'SETOP_NONE',
        },
      };
    if (isQuery(each) && !('ExplainStmt' in each)) return each;
    throw unsupported(`${featureName(Object.keys(each)[0])} in a function's body`);
  });
  return { source: strings.at(0), isReturn, statements };
}

function* parseBody(source: string): Task<Node[]> {
  try {
    return (yield* parse(source)).flatMap(({ stmt }) => stmt ?? []);
  } catch (error) {
    if (error instanceof SqlError) error.fields.position = undefined;
    throw error;
  }
}

export function bindCreateFunction(node: CreateFunctionStmt, session: Session): Command {
  if (node.is_procedure) throw unsupported('CREATE PROCEDURE');
  const option = bodies(node.options, 'DefElem').find(({ defname }) => defname === 'language');
  const language = option ? optionText(option) : node.sql_body && 'sql';
  if (!language) throw invalid('no language specified');
  if (language !== 'sql') throw unsupported(`a function in LANGUAGE ${language}`);
  return command('CREATE FUNCTION', function* (): Task<void> {
    const returnsSet = node.returnType?.setof ?? false;
    const traits = bindTraits(session, node.options, returnsSet);
    const body = yield* bindBody(node);
    const parameters = bindParameters(session, node.parameters);
    const result = bindResult(session, node.returnType, parameters);
    const definition = {
      volatility: 'volatile',
      strict: false,
      ...traits,
      ...body,
      parameters,
      result,
      returnsSet,
    } as const;
    yield* createFunction(
      session,
      dottedName(names(node.funcname)),
      definition,
      node.replace ?? false,
    );
  });
}

export function bindFunctionReference(
  session: Session,
  object: Node | undefined,
): FunctionReference {
  const [{ objname, objargs, args_unspecified: isBare }] = bodies(
    object && [object],
    'ObjectWithArgs',
  );
  const inputs = bodies(objargs, 'TypeName').map((type) => bindDeclaredType(session, type));
  return { name: dottedName(names(objname)), inputs: isBare ? undefined : inputs };
}

export function bindAlterFunction(
  { objtype, func, actions }: AlterFunctionStmt,
  session: Session,
): Command {
  const noun = functionNoun(objtype);
  if (!noun) throw unsupported('ALTER PROCEDURE');
  return command(`ALTER ${noun}`, function* (): Task<void> {
    const own = yield* requireFunction(
      session,
      bindFunctionReference(session, { ObjectWithArgs: func as ObjectWithArgs }),
    );
    session.catalog.put(session.transaction, {
      ...own,
      ...bindTraits(session, actions, own.returnsSet),
    });
  });
}

export function bindDropFunctions(
  { removeType, objects = [] }: DropStmt,
  options: DropOptions,
  session: Session,
): Command {
  const noun = functionNoun(removeType) as string;
  function* references(): Iterable<FunctionReference & { absence: string }> {
    for (const object of objects) {
      try {
        const absence = `${describeRoutine(noun.toLowerCase(), object)} does not exist`;
        yield { ...bindFunctionReference(session, object), absence };
      } catch (error) {
        if (!options.ifExists || !(error instanceof SqlError && error.code === '42704'))
          throw error;
        notice(session, `${error.message}, skipping`);
      }
    }
  }
  return command(`DROP ${noun}`, () => dropFunctions(session, references(), options));
}

/** As the statement wrote it. */
export function describeRoutine(noun: string, object: Node): string {
  const [{ objname, objargs }] = bodies([object], 'ObjectWithArgs');
  const types = bodies(objargs, 'TypeName').map(
    (type) => names(type?.names).join('.') + (type?.arrayBounds ? '[]' : ''),
  );
  return `${noun} ${names(objname).join('.')}(${types.join(',')})`;
}
