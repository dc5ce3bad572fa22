/** Variance, correlation and regression. Exact types give exact sums; floats use stable updates. */
import {
  float4Type,
  float8Type,
  int2Type,
  int4Type,
  int8Type,
  numericType,
} from '../types/builtin.ts';
import { Decimal } from '../types/decimal.ts';
import type { Value } from '../types/type.ts';
import { defineAggregate } from './define.ts';
import { finite } from './float-math.ts';
import { squareRoot } from './numeric-powers.ts';
import type { Accumulator } from './routine.ts';

/** The sums of a pair of variables, and of the products of their distances from their means. */
class Moments {
  count = 0;
  x = 0;
  y = 0;
  xx = 0;
  yy = 0;
  xy = 0;

  readonly #finish: (moments: Moments) => Value;

  constructor(finish: (moments: Moments) => Value) {
    this.#finish = finish;
  }

  /** The method of Youngs and Cramer. */
  add(y: number, x = y): void {
    const count = ++this.count;
    this.x = finite(this.x + x, this.x, x);
    this.y = finite(this.y + y, this.y, y);
    // For the first row these are 0, or NaN for an input that is not finite.
    const [dx, dy] = [x * count - this.x, y * count - this.y];
    const pairs = count * (count - 1) || 1;
    this.xx = finite(this.xx + (dx * dx) / pairs, this.x);
    this.yy = finite(this.yy + (dy * dy) / pairs, this.y);
    this.xy += (dx * dy) / pairs;
  }

  result(): Value {
    return this.count === 0 ? null : this.#finish(this);
  }
}

function exactSpread(sample: boolean, root: boolean): Accumulator {
  let count = 0;
  let [sum, squares] = [Decimal.of(0), Decimal.of(0)];
  let special = false;
  return {
    add(value) {
      count++;
      if (typeof value === 'number' && !Number.isFinite(value)) special = true;
      else {
        const exact = value instanceof Decimal ? value : Decimal.of(value as number);
        sum = sum.add(exact);
        squares = squares.add(exact.multiply(exact));
      }
    },
    result() {
      const freedom = sample ? count - 1 : count;
      if (freedom <= 0) return null;
      if (special) return NaN;
      const spread = squares.multiply(Decimal.of(count)).subtract(sum.multiply(sum));
      if (spread.sign <= 0) return Decimal.of(0);
      const variance = spread.divide(Decimal.of(BigInt(count) * BigInt(freedom)));
      return root ? squareRoot(variance, variance.scale) : variance;
    },
  };
}

for (const name of ['var_pop', 'var_samp', 'variance', 'stddev_pop', 'stddev_samp', 'stddev']) {
  const [sample, root] = [!name.endsWith('pop'), name.startsWith('stddev')];
  for (const type of [int2Type, int4Type, int8Type, numericType]) {
    defineAggregate(name, [type], numericType, () => exactSpread(sample, root));
  }
  const finish = ({ count, xx }: Moments): Value => {
    if (sample && count === 1) return null;
    const variance = xx / (sample ? count - 1 : count);
    return root ? Math.sqrt(variance) : variance;
  };
  for (const type of [float4Type, float8Type])
    defineAggregate(name, [type], float8Type, () => new Moments(finish));
}

const ofPairs: Record<string, (moments: Moments) => Value> = {
  covar_pop: ({ count, xy }) => xy / count,
  covar_samp: ({ count, xy }) => (count === 1 ? null : xy / (count - 1)),
  corr: ({ xx, yy, xy }) => (xx === 0 || yy === 0 ? null : xy / Math.sqrt(xx * yy)),
  regr_avgx: ({ count, x }) => x / count,
  regr_avgy: ({ count, y }) => y / count,
  regr_sxx: ({ xx }) => xx,
  regr_syy: ({ yy }) => yy,
  regr_sxy: ({ xy }) => xy,
  regr_slope: ({ xx, xy }) => (xx === 0 ? null : xy / xx),
  regr_intercept: ({ count, x, y, xx, xy }) => (xx === 0 ? null : (y - (x * xy) / xx) / count),
  regr_r2: ({ xx, yy, xy }) => (xx === 0 ? null : yy === 0 ? 1 : (xy * xy) / (xx * yy)),
};
for (const [name, finish] of Object.entries(ofPairs)) {
  defineAggregate(name, [float8Type, float8Type], float8Type, () => new Moments(finish));
}
