/** The operators and functions of bit strings. */
import { SqlError } from '../errors.ts';
import { bitType, int4Type, int8Type, varbitType } from '../types/builtin.ts';
import { checkLength, invalidParameter, outOfRange, piecewise } from '../types/errors.ts';
import { type Int8, narrow } from '../types/integer.ts';
import { search } from '../types/search.ts';
import type { SqlType } from '../types/type.ts';
import { defineCast } from './casts.ts';
import { defineOptional, defineScalar } from './define.ts';

const [bit, int] = [bitType, int4Type];

defineCast(bit, varbitType, 'implicit');
defineCast(varbitType, bit, 'implicit');

const numberOf = (bits: string): bigint => BigInt(`0b0${piecewise(bits)}`);

/** The lowest bits of the number in two's complement. */
function bitsOf(value: bigint, length: number): string {
  return length === 0 ? '' : BigInt.asUintN(length, value).toString(2).padStart(length, '0');
}

for (const type of [int, int8Type] as SqlType<Int8>[]) {
  const width = 8 * type.length;
  defineCast(type, bit, 'explicit', (_, value, length = 1) =>
    bitsOf(BigInt(value), Math.max(length, 1)),
  );
  defineCast(bit, type, 'explicit', (_, bits) => {
    if (bits.length > width) throw outOfRange(type.displayName);
    return narrow(BigInt.asIntN(width, numberOf(bits)));
  });
}

for (const [sign, verb, combine] of [
  ['&', 'AND', (left: bigint, right: bigint) => left & right],
  ['|', 'OR', (left: bigint, right: bigint) => left | right],
  ['#', 'XOR', (left: bigint, right: bigint) => left ^ right],
] as const) {
  defineScalar(sign, [bit, bit], bit, (_, left, right) => {
    if (left.length === right.length) {
      return bitsOf(combine(numberOf(left), numberOf(right)), left.length);
    }
    throw new SqlError('22026', `cannot ${verb} bit strings of different sizes`);
  });
}

function shiftedLeft(bits: string, count: number): string {
  const { length } = bits;
  return count < 0
    ? bits.slice(0, Math.max(length + count, 0)).padStart(length, '0')
    : bits.slice(count).padEnd(length, '0');
}

defineScalar('~', [bit], bit, (_, bits) => bitsOf(~numberOf(bits), bits.length));
defineScalar('<<', [bit, int], bit, (_, bits, count) => shiftedLeft(bits, count));
defineScalar('>>', [bit, int], bit, (_, bits, count) => shiftedLeft(bits, -count));
defineScalar('||', [varbitType, varbitType], varbitType, (_, left, right) => {
  checkLength(left.length + right.length);
  return left + right;
});
for (const name of ['length', 'bit_length'])
  defineScalar(name, [bit], int, (_, bits) => bits.length);
defineScalar('octet_length', [bit], int, (_, bits) => Math.ceil(bits.length / 8));
defineScalar('bit_count', [bit], int8Type, (_, bits) => piecewise(bits).replaceAll('0', '').length);
defineScalar('position', [bit, bit], int, (_, bits, part) => bits.length && search(bits, part) + 1);
defineOptional('substring', [bit, int], [int], bit, (_, bits, start, count = Infinity) => {
  if (count < 0) throw new SqlError('22011', 'negative substring length not allowed');
  return bits.slice(Math.max(start - 1, 0), Math.max(start - 1 + count, 0));
});

function checkPlace(bits: string, at: number): number {
  if (at >= 0 && at < bits.length) return at;
  throw new SqlError('2202E', `bit index ${at} out of valid range (0..${bits.length - 1})`);
}

defineScalar('get_bit', [bit, int], int, (_, bits, at) => Number(bits[checkPlace(bits, at)]));
defineScalar('set_bit', [bit, int, int], bit, (_, bits, at, value) => {
  checkPlace(bits, at);
  if (value !== 0 && value !== 1) throw invalidParameter('new bit must be 0 or 1');
  return bits.slice(0, at) + value + bits.slice(at + 1);
});
