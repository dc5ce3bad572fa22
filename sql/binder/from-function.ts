import type { Node, RangeFunction } from '@pgsql/types';
import { SqlError, unsupported } from '../errors.ts';
import type { OutputColumn } from '../functions/routine.ts';
import { int8Type, recordType } from '../types/builtin.ts';
import { bindExpression } from './bind-expression.ts';
import { fromQuery, type From, type FromContext } from './bind-from.ts';
import { needsColumnList, resolveWritten } from './bind-function.ts';
import { fieldsOf } from './bind-record.ts';
import { sharedFields } from './coerce.ts';
import { defaultColumnName } from './column-name.ts';
import { constant } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { idsOf } from './relation-tools.ts';
import { singleRow, type Relation, type SetCall } from './relation.ts';
import { innerScope, type NamedColumn, type Scope } from './scope.ts';
import { bodies, builtinName, items, rejectUnknown } from './syntax.ts';
import { bindTypeName } from './type-name.ts';

export function bindFunctions(node: RangeFunction, { outer, lateral }: FromContext): From {
  rejectUnknown(
    node,
    ['functions', 'alias', 'lateral', 'ordinality', 'is_rowsfrom', 'coldeflist'],
    'FROM',
  );
  const scope = innerScope(outer, lateral, 'functions in FROM');
  const { statement } = scope;
  const functions = (node.functions ?? []).map(items).flatMap(([written, own]) => {
    const definitions = own && 'List' in own ? items(own) : node.coldeflist;
    return splitUnnest(written).map((call) => ({ call, definitions }));
  });
  const calls: SetCall[] = [];
  const columns: NamedColumn[] = [];
  const soleName = functions.length === 1 ? node.alias?.aliasname : undefined;
  let input: Relation = singleRow;
  let whole: NamedColumn | undefined;
  const add = (name: string, expression: Expression): void => {
    columns.push(...(isRow(expression) ? fieldsOf(expression) : [{ name, expression }]));
    if (isRow(expression) && functions.length === 1 && !node.ordinality)
      whole = { name, expression };
  };
  for (const { call, definitions } of functions) {
    const name = soleName ?? defaultColumnName(call);
    const resolved = ('FuncCall' in call && resolveWritten(call.FuncCall, scope, true)) ?? false;
    const unnestsRecords =
      resolved &&
      resolved.callee.returns === recordType &&
      !resolved.callee.routine.columns &&
      !resolved.callee.own &&
      resolved.args[0]?.type.element !== undefined;
    const fields = unnestsRecords ? sharedFields(recordType, resolved.args) : undefined;
    const needsList = unnestsRecords
      ? !fields || definitions !== undefined
      : resolved && needsColumnList(resolved.callee);
    const listed = listedColumns(definitions, needsList, scope);
    if (!resolved || resolved.callee.routine.kind !== 'set') {
      if (functions.length > 1) throw unsupported('ROWS FROM with a function that returns one row');
      const value = bindExpression(call, scope);
      const projection = statement.project(singleRow, isRow(value) ? [value] : []);
      input = projection.relation;
      add(name, projection.columns[0] ?? value);
      continue;
    }
    const callee = {
      ...resolved.callee,
      routine: resolved.callee.routine,
      columns: unnestsRecords ? undefined : (listed ?? resolved.callee.columns),
    };
    const outputs = callee.columns ?? callee.routine.columns ?? [{ name, type: callee.returns }];
    const references = outputs.map((output) => statement.newColumn(output));
    calls.push({ callee, args: resolved.args, ids: idsOf(references) });
    if (unnestsRecords) {
      columns.push(...fieldsOf({ ...references[0], fields: recordFields(fields, listed) }));
      continue;
    }
    if (!callee.columns && !callee.routine.columns) add(name, references[0]);
    else
      columns.push(
        ...outputs.map((output, at) => ({ name: output.name, expression: references[at] })),
      );
  }
  const counter = calls.length > 0 ? statement.newColumn({ type: int8Type }) : undefined;
  const ordinality = node.ordinality && (counter ?? constant(int8Type, 1));
  if (ordinality) columns.push({ name: 'ordinality', expression: ordinality });
  const relation: Relation = counter
    ? { kind: 'expand', input: singleRow, calls, ordinalityId: ordinality ? counter.id : undefined }
    : input;
  const name = defaultColumnName(functions[0].call);
  return fromQuery(
    { relation, columns, whole, scalar: columns.length === 1 && !whole },
    name,
    node.alias,
    'other',
    scope,
  );
}

function isRow({ type, fields }: Expression): boolean {
  return (type === recordType ? fields : type.fields) !== undefined;
}

/** The fields of records in an array, under the names that the query lists for them, if it does. */
function recordFields(
  known: readonly OutputColumn[] | undefined,
  listed = known,
): readonly OutputColumn[] {
  if (!known || !listed) throw unsupported('unnest of records whose fields are not known');
  if (listed.length === known.length && listed.every(({ type }, at) => type === known[at].type))
    return listed;
  throw new SqlError('42804', 'function return row and query-specified return row do not match');
}

/** The columns in `AS t (a int, b text)`. */
function listedColumns(
  coldeflist: readonly Node[] | undefined,
  needed: boolean,
  { statement }: Scope,
): OutputColumn[] | undefined {
  if (needed !== (coldeflist !== undefined)) {
    const rule = needed ? 'required' : 'only allowed';
    throw new SqlError(
      '42601',
      `a column definition list is ${rule} for functions returning "record"`,
    );
  }
  return (
    coldeflist &&
    bodies(coldeflist, 'ColumnDef').map((column) => {
      rejectUnknown(column, ['colname', 'typeName', 'is_local'], 'a column definition list');
      return {
        name: column.colname ?? '',
        ...bindTypeName(column.typeName ?? {}, statement.session, statement.recorder),
      };
    })
  );
}

/** In FROM, `unnest(a, b)` stands for `unnest(a)` and `unnest(b)` side by side. */
export function splitUnnest(node: Node): Node[] {
  if (!('FuncCall' in node) || builtinName(node.FuncCall.funcname) !== 'unnest') return [node];
  return (
    node.FuncCall.args?.map((one) => ({ FuncCall: { ...node.FuncCall, args: [one] } })) ?? [node]
  );
}
