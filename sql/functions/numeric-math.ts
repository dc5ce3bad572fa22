/** The exact operators and functions on `numeric`. NaN and the infinities act as floats do. */
import { SqlError } from '../errors.ts';
import { int4Type, int8Type, numericType } from '../types/builtin.ts';
import { Decimal, numericOverflow, type Rounding, scaleMax } from '../types/decimal.ts';
import { divisionByZero } from '../types/errors.ts';
import { checkInt4 } from '../types/integer.ts';
import { type Numeric, numericOrdering, signOrSpecial } from '../types/numeric.ts';
import { defineScalar } from './define.ts';
import { checkBuckets } from './float-math.ts';

type Binary = (left: Numeric, right: Numeric) => Numeric;

/** Turns the result of float arithmetic on a special value back into a `numeric`. */
export function fromSpecial(value: number): Numeric {
  return Number.isFinite(value) ? Decimal.of(value) : value;
}

function binary(
  exact: (left: Decimal, right: Decimal) => Decimal,
  special: (left: number, right: number) => number,
): Binary {
  return (left, right) =>
    typeof left === 'number' || typeof right === 'number'
      ? fromSpecial(special(signOrSpecial(left), signOrSpecial(right)))
      : exact(left, right).checked();
}

function divideSpecial(left: number, right: number): number {
  if (right === 0 && !Number.isNaN(left)) throw divisionByZero();
  return left / right;
}

const workingDigitsMax = 5000;

/** For the operations whose time grows with the square of the digits, or faster. */
export function checkWorkingDigits(digits: number): void {
  if (digits <= workingDigitsMax) return;
  throw new SqlError('54000', `numeric calculation needs more than ${workingDigitsMax} digits`);
}

function greatestCommonDivisor(left: Decimal, right: Decimal): Decimal {
  checkWorkingDigits(Math.min(left.digits.length + right.scale, right.digits.length + left.scale));
  let [a, b] = [left.abs(), right.abs()];
  while (b.sign !== 0) [a, b] = [b, a.remainder(b)];
  return a.round(Math.max(left.scale, right.scale));
}

function leastCommonMultiple(left: Decimal, right: Decimal): Decimal {
  const scale = Math.max(left.scale, right.scale);
  if (left.sign === 0 || right.sign === 0) return new Decimal(0n, scale);
  return left.divide(greatestCommonDivisor(left, right), 0).multiply(right).abs().round(scale);
}

export const divideNumerics = binary((a, b) => a.divide(b), divideSpecial);
const remainder = binary(
  (a, b) => a.remainder(b),
  (a, b) => divideSpecial(a, b) * NaN,
);

const binaries: Record<string, Binary> = {
  '+': binary(
    (a, b) => a.add(b),
    (a, b) => a + b,
  ),
  '-': binary(
    (a, b) => a.subtract(b),
    (a, b) => a - b,
  ),
  '*': binary(
    (a, b) => a.multiply(b),
    (a, b) => a * b,
  ),
  '/': divideNumerics,
  '% mod': (a, b) =>
    typeof a !== 'number' && (b === Infinity || b === -Infinity) ? a : remainder(a, b),
  div: binary((a, b) => a.divide(b, 0, 'truncate'), divideSpecial),
  gcd: binary(greatestCommonDivisor, () => NaN),
  lcm: binary(leastCommonMultiple, () => NaN),
};
for (const [names, compute] of Object.entries(binaries)) {
  for (const name of names.split(' '))
    defineScalar(name, [numericType, numericType], numericType, (_, a, b) => compute(a, b));
}

function defineUnary(
  name: string,
  exact: (value: Decimal) => Decimal,
  special = (value: number): number => value,
): void {
  defineScalar(name, [numericType], numericType, (_, value) =>
    typeof value === 'number' ? fromSpecial(special(value)) : exact(value),
  );
}

defineUnary('+', (value) => value);
defineUnary(
  '-',
  (value) => value.negate(),
  (value) => -value,
);
defineUnary('@', (value) => value.abs(), Math.abs);
defineUnary('abs', (value) => value.abs(), Math.abs);
defineUnary('sign', (value) => Decimal.of(value.sign), Math.sign);
defineUnary('trim_scale', (value) => value.trimmed());

const roundings: Record<string, Rounding> = {
  round: 'nearest',
  trunc: 'truncate',
  floor: 'floor',
  ceil: 'ceiling',
  ceiling: 'ceiling',
};
for (const [name, rounding] of Object.entries(roundings)) {
  defineUnary(name, (value) => value.round(0, rounding).checked());
}
for (const name of ['round', 'trunc']) {
  defineScalar(name, [numericType, int4Type], numericType, (_, value, scale) =>
    typeof value === 'number'
      ? value
      : value.round(Math.min(Math.max(scale, -131073), scaleMax), roundings[name]).checked(),
  );
}

defineScalar('scale', [numericType], int4Type, (_, value) =>
  typeof value === 'number' ? null : value.scale,
);
defineScalar('min_scale', [numericType], int4Type, (_, value) =>
  typeof value === 'number' ? null : value.trimmed().scale,
);

/** Multiplies halves, since products of like size are what big integers do fast. */
function productOfRange(first: number, last: number): bigint {
  if (first >= last) return BigInt(first);
  const middle = (first + last) >> 1;
  return productOfRange(first, middle) * productOfRange(middle + 1, last);
}

defineScalar('factorial', [int8Type], numericType, (_, count) => {
  if (count < 0) throw new SqlError('22003', 'factorial of a negative number is undefined');
  if (count > 32177) throw numericOverflow();
  return Decimal.of(productOfRange(1, Number(count)));
});

defineScalar(
  'width_bucket',
  [numericType, numericType, numericType, int4Type],
  int4Type,
  (_, value, low, high, count) => {
    const { compare } = numericOrdering;
    const direction = compare(high, low);
    checkBuckets(
      signOrSpecial(value),
      signOrSpecial(low),
      signOrSpecial(high),
      count,
      direction === 0,
    );
    if (compare(value, low) * direction < 0) return 0;
    if (compare(value, high) * direction >= 0) return checkInt4(count + 1);
    const [at, start, end] = [value, low, high] as Decimal[];
    return (
      at
        .subtract(start)
        .multiply(Decimal.of(count))
        .divide(end.subtract(start), 0, 'floor')
        .toNumber() + 1
    );
  },
);
