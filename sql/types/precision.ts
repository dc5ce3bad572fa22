/** The number of fractional digits of seconds, as in `timestamp(3)`. */
import { invalidParameter } from './errors.ts';
import { addExactly, type Int8, negate, remainder } from './integer.ts';
import type { Modifier } from './type.ts';

const precisionMax = 6;

export function checkPrecision(precision: number, typeName: string, suffix = ''): number {
  if (precision >= 0) return Math.min(precision, precisionMax);
  throw invalidParameter(`${typeName}(${precision})${suffix} precision must not be negative`);
}

/** Halves go away from zero. */
export function roundMicros(micros: Int8, precision: number): Int8 {
  if (precision >= precisionMax || micros === Infinity || micros === -Infinity) return micros;
  const step = 10 ** (precisionMax - precision);
  const shifted = addExactly(micros, micros < 0 ? -step / 2 : step / 2);
  return addExactly(shifted, negate(remainder(shifted, step)));
}

export function precisionModifier<T extends Int8>(name: string, zoned: boolean): Modifier<T> {
  return {
    parse(parts) {
      if (parts.length !== 1) throw invalidParameter('invalid type modifier');
      return checkPrecision(parts[0], name.toUpperCase(), zoned ? ' WITH TIME ZONE' : '');
    },
    format: (precision) => `${name}(${precision}) ${zoned ? 'with' : 'without'} time zone`,
    apply: (value, precision) => roundMicros(value, precision) as T,
  };
}
