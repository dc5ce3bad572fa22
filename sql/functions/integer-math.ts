/** Arithmetic and bitwise operators on the integers. Mixed widths give the wider one. */
import { int4Type, int8Type, textType } from '../types/builtin.ts';
import { divisionByZero } from '../types/errors.ts';
import {
  absolute,
  addExactly,
  checkInt4,
  divideExactly,
  type Int8,
  multiplyExactly,
  narrow,
  negate,
  remainder,
} from '../types/integer.ts';
import { integerTypes } from './conversions.ts';
import { defineScalar } from './define.ts';

function nonZero(divisor: Int8): Int8 {
  if (divisor === 0) throw divisionByZero();
  return divisor;
}

function greatestCommonDivisor(left: Int8, right: Int8): Int8 {
  return right === 0 ? absolute(left) : greatestCommonDivisor(right, remainder(left, right));
}

function leastCommonMultiple(left: Int8, right: Int8): Int8 {
  if (left === 0 || right === 0) return 0;
  return absolute(multiplyExactly(divideExactly(left, greatestCommonDivisor(left, right)), right));
}

for (const [leftType, checkLeft] of integerTypes) {
  for (const [rightType, checkRight] of integerTypes) {
    const [result, check] =
      leftType.length > rightType.length ? [leftType, checkLeft] : [rightType, checkRight];
    const operands = [leftType, rightType] as const;
    if (result === int4Type) {
      // The commonest case. Sums of two such values are exact in a number.
      defineScalar('+', operands, result, (_, a, b) => checkInt4((a as number) + (b as number)));
      defineScalar('-', operands, result, (_, a, b) => checkInt4((a as number) - (b as number)));
    } else {
      defineScalar('+', operands, result, (_, a, b) => check(addExactly(a, b)));
      defineScalar('-', operands, result, (_, a, b) => check(addExactly(a, negate(b))));
    }
    defineScalar('*', operands, result, (_, a, b) => check(multiplyExactly(a, b)));
    defineScalar('/', operands, result, (_, a, b) => check(divideExactly(a, nonZero(b))));
  }
}

for (const [type, check] of integerTypes) {
  const bits = type.length * 8;
  const wrap = (value: bigint): Int8 => narrow(BigInt.asIntN(bits, value));
  const shift = (count: number): bigint => BigInt(count & (type === int8Type ? 63 : 31));
  defineScalar('+', [type], type, (_, value) => value);
  defineScalar('-', [type], type, (_, value) => check(negate(value)));
  for (const name of ['@', 'abs'])
    defineScalar(name, [type], type, (_, value) => check(absolute(value)));
  for (const name of ['%', 'mod'])
    defineScalar(name, [type, type], type, (_, a, b) => remainder(a, nonZero(b)));
  defineScalar('&', [type, type], type, (_, a, b) => wrap(BigInt(a) & BigInt(b)));
  defineScalar('|', [type, type], type, (_, a, b) => wrap(BigInt(a) | BigInt(b)));
  defineScalar('#', [type, type], type, (_, a, b) => wrap(BigInt(a) ^ BigInt(b)));
  defineScalar('~', [type], type, (_, value) => wrap(~BigInt(value)));
  defineScalar('<<', [type, int4Type], type, (_, value, count) =>
    wrap(BigInt(value) << shift(count)),
  );
  defineScalar('>>', [type, int4Type], type, (_, value, count) =>
    wrap(BigInt(value) >> shift(count)),
  );
  if (bits === 16) continue;
  defineScalar('gcd', [type, type], type, (_, a, b) => check(greatestCommonDivisor(a, b)));
  defineScalar('lcm', [type, type], type, (_, a, b) => check(leastCommonMultiple(a, b)));
  defineScalar('to_hex', [type], textType, (_, value) =>
    BigInt.asUintN(bits, BigInt(value)).toString(16),
  );
}
