/** The six comparison operators of every ordered type. */

import * as types from '../types/builtin.ts';
import { integerOrdering } from '../types/integer.ts';
import { multirangeTypes } from '../types/multirange.ts';
import { orderingOf } from '../types/ordering.ts';
import { rangeTypes } from '../types/range.ts';
import { textOrdering } from '../types/text.ts';
import type { Ordering, SqlType, Value } from '../types/type.ts';
import { defineGeneric } from './define.ts';
import type { Comparison, Implementation } from './routine.ts';

type Tests = Record<Comparison, Implementation<boolean>>;

function testsOf({ compare }: Ordering): Tests {
  return {
    '=': (_, left, right) => compare(left, right) === 0,
    '<>': (_, left, right) => compare(left, right) !== 0,
    '<': (_, left, right) => compare(left, right) < 0,
    '<=': (_, left, right) => compare(left, right) <= 0,
    '>': (_, left, right) => compare(left, right) > 0,
    '>=': (_, left, right) => compare(left, right) >= 0,
  };
}

const identityTests = {
  '=': (_: unknown, left: Value, right: Value) => left === right,
  '<>': (_: unknown, left: Value, right: Value) => left !== right,
};

const integerTests: Tests = {
  ...identityTests,
  '<': (_, left, right) => (left as number) < (right as number),
  '<=': (_, left, right) => (left as number) <= (right as number),
  '>': (_, left, right) => (left as number) > (right as number),
  '>=': (_, left, right) => (left as number) >= (right as number),
};

const textTests: Tests = { ...testsOf(textOrdering), ...identityTests };

function testFor(comparison: Comparison, type: SqlType): Implementation<boolean> {
  const isCount = type.category === 'D' && type !== types.timetzType;
  if (type.ordering === integerOrdering || isCount) return integerTests[comparison];
  if (type.ordering === textOrdering) return textTests[comparison];
  const equality = comparison === '=' || comparison === '<>';
  return testsOf(orderingOf(type, equality ? undefined : 'a comparison function'))[comparison];
}

/** Makes each of these types, which share an ordering, comparable with each. */
export function defineComparisons(...family: SqlType[]): void {
  for (const left of family) {
    for (const right of family) {
      for (const comparison of Object.keys(integerTests) as Comparison[]) {
        defineGeneric(
          comparison,
          [left, right],
          types.boolType,
          ({ parameters }) => testFor(comparison, parameters[0]),
          { comparison },
        );
      }
    }
  }
}

defineComparisons(types.int2Type, types.int4Type, types.int8Type);
defineComparisons(types.float4Type, types.float8Type);
defineComparisons(types.textType, types.nameType);
for (const type of [
  types.boolType,
  types.oidType,
  types.numericType,
  types.bpcharType,
  types.citextType,
  types.charType,
  types.byteaType,
  types.uuidType,
  types.dateType,
  types.timeType,
  types.timestampType,
  types.timestamptzType,
  types.intervalType,
  types.jsonbType,
  types.recordType,
  types.tidType,
  types.timetzType,
  types.inetType,
  types.macaddrType,
  types.macaddr8Type,
  types.moneyType,
  types.bitType,
  types.varbitType,
  types.tsvectorType,
  types.tsqueryType,
  ...rangeTypes,
  ...multirangeTypes,
  types.anyArrayType,
  types.anyEnumType,
]) {
  defineComparisons(type);
}

// It has an order, but `<` is not its sign.
const { hstoreType } = types;
for (const comparison of ['=', '<>'] as const) {
  const implement = (): Implementation<boolean> => testFor(comparison, hstoreType);
  defineGeneric(comparison, [hstoreType, hstoreType], types.boolType, implement, { comparison });
}
