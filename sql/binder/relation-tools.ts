/** Questions about a relation that do not depend on how it is run. */
import { addReferencedColumns, isVolatile, rewrite } from './expression-tools.ts';
import type { ColumnId, Expression } from './expression.ts';
import type { Modify, Relation, Scan } from './relation.ts';

interface Parts {
  readonly inputs: readonly Relation[];
  readonly expressions: readonly Expression[];
  /** The columns that come into being here. */
  readonly defines: readonly ColumnId[];
}

export function idsOf(columns: readonly { readonly id: ColumnId }[]): ColumnId[] {
  return columns.map((column) => column.id);
}

export function scanIds(scan: Scan): ColumnId[] {
  return [...idsOf(scan.columns), scan.keyId];
}

export function actionInputs({ actions }: Modify): Expression[] {
  return actions.flatMap(({ condition, newRow = [] }) => [condition, ...newRow]);
}

function parts(
  inputs: readonly Relation[],
  expressions: readonly Expression[] = [],
  defines: readonly ColumnId[] = [],
): Parts {
  return { inputs, expressions, defines };
}

function partsOf(relation: Relation): Parts {
  switch (relation.kind) {
    case 'scan':
      return parts([], [], scanIds(relation));
    case 'systemScan':
    case 'workScan':
      return parts([], [], relation.ids);
    case 'values': {
      const expressions: Expression[] = [];
      for (const tuple of relation.tuples) {
        for (const one of tuple) if (one.kind !== 'constant') expressions.push(one);
      }
      return parts([], expressions, relation.ids);
    }
    case 'expand': {
      const { input, calls, ordinalityId } = relation;
      const ids = calls.flatMap((call) => call.ids);
      const args = calls.flatMap((call) => call.args);
      return parts([input], args, ordinalityId === undefined ? ids : [...ids, ordinalityId]);
    }
    case 'filter':
      return parts([relation.input], [relation.condition]);
    case 'extend': {
      const expressions = relation.columns.map((column) => column.expression);
      return parts([relation.input], expressions, idsOf(relation.columns));
    }
    case 'join':
      return parts([relation.left, relation.right], [relation.condition]);
    case 'aggregate':
    case 'window':
      return parts([relation.input], [], idsOf(relation.calls));
    case 'distinct':
    case 'sort':
    case 'lock':
      return parts([relation.input]);
    case 'limit':
      return parts([relation.input], [relation.count, relation.offset]);
    case 'setOperation':
      return parts([relation.left.relation, relation.right.relation], [], idsOf(relation.columns));
    case 'recursion': {
      const { initial, step, columns, workId } = relation;
      return parts([initial.relation, step.relation], [], [...idsOf(columns), workId]);
    }
    case 'commonScan':
      return parts([relation.table.relation], [], relation.ids);
    case 'insert': {
      const update = relation.onConflict?.update;
      const ids = [...scanIds(relation.target), ...(update?.excludedIds ?? [])];
      if (update?.updatedId !== undefined) ids.push(update.updatedId);
      return parts([relation.source.relation], update && [update.condition, ...update.newRow], ids);
    }
    case 'modify':
      return parts([relation.input], actionInputs(relation));
  }
}

function remembered<T>(compute: (relation: Relation) => T): (relation: Relation) => T {
  const results = new WeakMap<Relation, T>();
  return (relation) => {
    if (!results.has(relation)) results.set(relation, compute(relation));
    return results.get(relation) as T;
  };
}

/** Every column that comes into being in the relation, whether or not it is passed on. */
export const definedColumns = remembered((relation): ReadonlySet<ColumnId> => {
  const { inputs, defines } = partsOf(relation);
  const ids = new Set(defines);
  for (const input of inputs) for (const id of definedColumns(input)) ids.add(id);
  return ids;
});

/** The columns of outer rows that the relation reads. */
export const freeColumns = remembered((relation): readonly ColumnId[] => {
  const { inputs, expressions } = partsOf(relation);
  const ids = new Set(inputs.flatMap((input) => freeColumns(input)));
  for (const expression of expressions) addReferencedColumns(expression, ids);
  if (relation.kind === 'workScan') ids.add(relation.workId);
  const defined = definedColumns(relation);
  return [...ids].filter((id) => !defined.has(id));
});

/** Whether running it twice could differ from running it once. */
export const isVolatileRelation = remembered((relation): boolean => {
  if (relation.kind === 'lock' || relation.kind === 'insert' || relation.kind === 'modify') {
    return true;
  }
  const { inputs, expressions } = partsOf(relation);
  return inputs.some(isVolatileRelation) || expressions.some(isVolatile);
});

/** Puts a catalog expression, whose column ids are positions, in terms of a scan's columns. */
export function overScan(expression: Expression, scan: Scan): Expression {
  return rewrite(expression, (part) =>
    part.kind === 'column' ? scan.columns[part.id] : undefined,
  );
}
