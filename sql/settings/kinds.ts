import { SqlError, type ErrorFields } from '../errors.ts';
import { parseBoolean } from '../types/boolean.ts';
import { float8Type, roundToEven } from '../types/float.ts';
import type { FormatContext } from '../types/type.ts';

/**
 * How one kind of setting reads and prints. A value is kept as its canonical text, in the base
 * unit: the `setting` column of `pg_settings`.
 */
export interface Kind {
  readonly type: 'bool' | 'integer' | 'real' | 'enum' | 'string';
  readonly unit?: string;
  /** For a choice. */
  readonly values?: readonly string[];
  parse(text: string, name: string): string;
  /** Absent when SHOW prints the canonical text. */
  show?(setting: string): string;
}

/** Settings read and print the same in every session, with six significant digits. */
export const settingFormat: FormatContext = {
  timeZone: 'UTC',
  extraFloatDigits: -9,
  transactionTime: 0,
};

export function invalidValue(name: string, text: string, fields?: ErrorFields): SqlError {
  return new SqlError('22023', `invalid value for parameter "${name}": "${text}"`, fields);
}

export const anyText: Kind = { type: 'string', parse: (text) => text };

export function checkedText(parse: Kind['parse']): Kind {
  return { type: 'string', parse };
}

export const boolean: Kind = {
  type: 'bool',
  parse(text, name) {
    const value = parseBoolean(text);
    if (value !== undefined) return value ? 'on' : 'off';
    throw new SqlError('22023', `parameter "${name}" requires a Boolean value`);
  },
};

/** Other spellings of `on` and `off`, for the choices that include them. */
export const booleanAliases = { true: 'on', yes: 'on', 1: 'on', false: 'off', no: 'off', 0: 'off' };

/** `aliases` are accepted but not advertised. */
export function choice(values: readonly string[], aliases: Record<string, string> = {}): Kind {
  return {
    type: 'enum',
    values,
    parse(text, name) {
      const word = text.toLowerCase();
      if (values.includes(word)) return word;
      if (Object.hasOwn(aliases, word)) return aliases[word];
      throw invalidValue(name, text, { hint: `Available values: ${values.join(', ')}.` });
    },
  };
}

interface UnitFamily {
  /** Largest first. */
  readonly units: readonly (readonly [name: string, size: number])[];
  readonly hint: string;
}

const time: UnitFamily = {
  units: Object.entries({ d: 864e8, h: 36e8, min: 6e7, s: 1e6, ms: 1e3, us: 1 }),
  hint: 'Valid units for this parameter are "us", "ms", "s", "min", "h", and "d".',
};

const memory: UnitFamily = {
  units: Object.entries({ TB: 2 ** 40, GB: 2 ** 30, MB: 2 ** 20, kB: 2 ** 10, B: 1 }),
  hint: 'Valid units for this parameter are "B", "kB", "MB", "GB", and "TB".',
};

const baseUnits = {
  ms: { family: time, size: 1e3 },
  s: { family: time, size: 1e6 },
  kB: { family: memory, size: 1024 },
  '8kB': { family: memory, size: 8192 },
};

type BaseUnit = keyof typeof baseUnits;

export const integerMax = 2 ** 31 - 1;

const decimalPattern = /^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/i;
const radixPattern = /^\s*([+-]?)(?:0x([\da-f]+)|0([0-7]+)(?![\d.e]))/i;

/** The number that all of `text` spells in decimal, if it does. */
export function parseDecimal(text: string): number | undefined {
  return decimalPattern.exec(text)?.[0] === text.trimEnd() ? Number(text) : undefined;
}

/** Splits off the leading number. As in C, `0x10` is hexadecimal and `010` is octal. */
function leadingNumber(text: string): { value: number; rest: string } | undefined {
  const radix = radixPattern.exec(text);
  const match = radix ?? decimalPattern.exec(text);
  if (!match) return undefined;
  const rest = text.slice(match[0].length).trim();
  if (!radix) return { value: Number(match[0]), rest };
  return { value: parseInt(radix[1] + (radix[2] ?? radix[3]), radix[2] ? 16 : 8), rest };
}

/** A fraction of a unit is first rounded to a whole number of the next smaller one. */
function inBaseUnit(value: number, unit: string, base: BaseUnit): number | undefined {
  const { family, size } = baseUnits[base];
  const index = family.units.findIndex(([name]) => name === unit);
  if (index < 0) return undefined;
  const amount = value * family.units[index][1];
  const step = family.units.at(index + 1)?.[1];
  return (step ? roundToEven(amount / step) * step : amount) / size;
}

function showInLargestUnit(value: number, base: BaseUnit): string {
  const { family, size } = baseUnits[base];
  const exact = family.units.find(([, unitSize]) => (value * size) % unitSize === 0);
  return value > 0 && exact ? `${(value * size) / exact[1]}${exact[0]}` : String(value);
}

function outOfRange(name: string, value: string, min: string, max: string): SqlError {
  const message = `${value} is outside the valid range for parameter "${name}" (${min} .. ${max})`;
  return new SqlError('22023', message);
}

export function integer(min: number, max: number, unit?: BaseUnit): Kind {
  return {
    type: 'integer',
    unit,
    parse(text, name) {
      const number = leadingNumber(text);
      if (!number) throw invalidValue(name, text);
      let exact: number | undefined = number.value;
      if (number.rest) exact = unit && inBaseUnit(number.value, number.rest, unit);
      if (exact === undefined) {
        throw invalidValue(name, text, { hint: unit && baseUnits[unit].family.hint });
      }
      const value = roundToEven(exact);
      if (!(value <= integerMax && value >= -integerMax - 1)) {
        throw invalidValue(name, text, { hint: 'Value exceeds integer range.' });
      }
      if (value >= min && value <= max) return String(value);
      throw outOfRange(name, unit ? `${value} ${unit}` : `${value}`, `${min}`, `${max}`);
    },
    show: unit && ((setting) => showInLargestUnit(Number(setting), unit)),
  };
}

function formatReal(value: number): string {
  return float8Type.output(value, settingFormat);
}

export function real(min: number, max = Number.MAX_VALUE): Kind {
  return {
    type: 'real',
    parse(text, name) {
      const value = parseDecimal(text);
      if (value === undefined || !Number.isFinite(value)) throw invalidValue(name, text);
      if (value >= min && value <= max) return formatReal(value);
      throw outOfRange(name, formatReal(value), formatReal(min), formatReal(max));
    },
  };
}
