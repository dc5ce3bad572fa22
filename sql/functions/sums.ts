/** Counts and exact sums. They can take an input back, so a sliding window frame costs little. */
import { Decimal } from '../types/decimal.ts';
import { addExactly, type Int8, negate } from '../types/integer.ts';
import type { Numeric } from '../types/numeric.ts';
import type { Value } from '../types/type.ts';
import type { Accumulator } from './routine.ts';

type Finish<T> = (sum: T, count: number) => Value;

export class Count implements Accumulator {
  #count = 0;

  add(): void {
    this.#count++;
  }

  remove(): void {
    this.#count--;
  }

  result(): number {
    return this.#count;
  }
}

export class IntegerSum implements Accumulator {
  readonly #finish: Finish<Int8>;
  #sum: Int8 = 0;
  #count = 0;

  constructor(finish: Finish<Int8>) {
    this.#finish = finish;
  }

  add(value: Int8): void {
    this.#sum = addExactly(this.#sum, value);
    this.#count++;
  }

  remove(value: Int8): void {
    this.#sum = addExactly(this.#sum, negate(value));
    this.#count--;
  }

  result(): Value {
    return this.#count === 0 ? null : this.#finish(this.#sum, this.#count);
  }
}

/** The values of one scale, or all the NaNs or infinities, which have themselves for a key. */
interface Part {
  readonly key: number;
  count: number;
  units: Int8;
  readonly next: Part | undefined;
}

/** Sums each scale apart, so that what is removed leaves no trace. Most inputs have only one. */
export class NumericSum implements Accumulator {
  readonly #finish: Finish<Numeric>;
  #parts: Part | undefined;
  #count = 0;

  constructor(finish: Finish<Numeric>) {
    this.#finish = finish;
  }

  add(value: Numeric): void {
    this.#change(value, 1);
  }

  remove(value: Numeric): void {
    this.#change(value, -1);
  }

  result(): Value {
    if (this.#count === 0) return null;
    let sum = Decimal.of(0);
    let special = 0;
    for (let part = this.#parts; part; part = part.next) {
      if (part.count === 0) continue;
      if (Number.isFinite(part.key)) sum = sum.add(new Decimal(part.units, part.key));
      else special += part.key;
    }
    return this.#finish(special === 0 ? sum.checked() : special, this.#count);
  }

  #change(value: Numeric, step: 1 | -1): void {
    const key = typeof value === 'number' ? value : value.scale;
    let part = this.#parts;
    while (part && !Object.is(part.key, key)) part = part.next;
    part ??= this.#parts = { key, count: 0, units: 0, next: this.#parts };
    if (typeof value !== 'number')
      part.units = addExactly(part.units, step > 0 ? value.units : negate(value.units));
    part.count += step;
    this.#count += step;
  }
}
