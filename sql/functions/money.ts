/** The casts and operators of `money`. */
import {
  float4Type,
  float8Type,
  int2Type,
  int4Type,
  int8Type,
  moneyType as money,
  numericType,
} from '../types/builtin.ts';
import { Decimal } from '../types/decimal.ts';
import { divisionByZero, outOfRange } from '../types/errors.ts';
import {
  addExactly,
  checkInt8,
  divideExactly,
  fitsInt8,
  type Int8,
  multiplyExactly,
  negate,
} from '../types/integer.ts';
import { defineCast } from './casts.ts';
import { floatToInteger, numericToInteger } from './conversions.ts';
import { defineScalar } from './define.ts';
import { divideFloats, multiplyFloats } from './float-math.ts';

function checked(cents: Int8): Int8 {
  if (!fitsInt8(cents)) throw outOfRange('money');
  return cents;
}

export function addMoney(left: Int8, right: Int8): Int8 {
  return checked(addExactly(left, right));
}

// In PostgreSQL the locale decides how many decimals there are, so no index may hold these casts.
defineCast(money, numericType, 'assignment', (_, cents) => new Decimal(cents, 2), 'stable');
defineCast(
  numericType,
  money,
  'assignment',
  (_, value) =>
    checkInt8(typeof value === 'number' ? numericToInteger(value, int8Type) : value.round(2).units),
  'stable',
);
for (const type of [int4Type, int8Type]) {
  defineCast<Int8, Int8>(
    type,
    money,
    'assignment',
    (_, whole) => checkInt8(multiplyExactly(whole, 100)),
    'stable',
  );
}

defineScalar('+', [money, money], money, (_, left, right) => addMoney(left, right));
defineScalar('-', [money, money], money, (_, left, right) => addMoney(left, negate(right)));
defineScalar('/', [money, money], float8Type, (_, left, right) =>
  divideFloats(Number(left), Number(right)),
);

for (const type of [int2Type, int4Type, int8Type]) {
  const times = (_: unknown, left: Int8, right: Int8): Int8 =>
    checked(multiplyExactly(left, right));
  defineScalar('*', [money, type], money, times);
  defineScalar('*', [type, money], money, times);
  defineScalar('/', [money, type], money, (_, cents, divisor) => {
    if (divisor === 0) throw divisionByZero();
    return checked(divideExactly(cents, divisor));
  });
}

const rounded = (cents: number): Int8 => checked(floatToInteger(cents, money));

for (const type of [float4Type, float8Type]) {
  const times = (_: unknown, left: Int8, right: Int8): Int8 =>
    rounded(multiplyFloats(Number(left), Number(right)));
  defineScalar('*', [money, type], money, times);
  defineScalar('*', [type, money], money, times);
  defineScalar('/', [money, type], money, (_, cents, divisor) =>
    rounded(divideFloats(Number(cents), divisor)),
  );
}
