/** Reads intervals in PostgreSQL's, the SQL standard's and ISO 8601's spellings. */
import { SqlError } from '../errors.ts';
import { microsPerDay, microsPerHour, microsPerMinute, microsPerSecond } from './calendar.ts';
import { parseSeconds } from './datetime-input.ts';
import { invalidInput } from './errors.ts';
import { roundToEven } from './float.ts';
import { fitsInt4, fitsInt8, narrow } from './integer.ts';
import type { Interval } from './interval.ts';
import { daysIn, findTimeUnit, microsIn, type TimeUnit, yearsIn } from './time-units.ts';

const isoDateUnits: Record<string, TimeUnit> = { Y: 'year', M: 'month', W: 'week', D: 'day' };
const isoTimeUnits: Record<string, TimeUnit> = { H: 'hour', M: 'minute', S: 'second' };
const textLengthMax = 256;

/** `fields` are those of the type, as in `interval day to hour`; they give a bare number its unit. */
export function parseInterval(text: string, fields: readonly TimeUnit[]): Interval {
  const reader = new IntervalReader(text);
  if (text.length > textLengthMax) reader.fail();
  if (text.startsWith('P')) reader.readIso();
  else reader.readWords(fields);
  return reader.result();
}

class IntervalReader {
  readonly #text: string;
  readonly #seen = new Set<TimeUnit>();
  #years = 0;
  #months = 0;
  #days = 0;
  #micros = 0n;
  #sign = 1;

  constructor(text: string) {
    this.#text = text;
  }

  fail(): never {
    throw invalidInput('interval', this.#text, '22007');
  }

  result(): Interval {
    if (this.#seen.size === 0) this.fail();
    const signed = (count: number): number => count * this.#sign + 0;
    const micros = narrow(this.#micros * BigInt(this.#sign));
    if (![this.#years, this.#months, this.#days].map(signed).every(fitsInt4) || !fitsInt8(micros)) {
      this.#overflow();
    }
    const months = signed(this.#years * 12 + this.#months);
    if (!fitsInt4(months)) throw new SqlError('22008', 'interval out of range');
    return { months, days: signed(this.#days), micros };
  }

  /** Goes from right to left, so that each number finds its unit already read. */
  readWords(fields: readonly TimeUnit[]): void {
    const pattern =
      /(?:[+-]\s*)?(?:\d+:[\d:.]*|\d+-[\d-]*|\d+(?:\.[\d.]*)?|\.\d+)|[a-z]+|[^\s!-*,/:-@[-`{-~]/g;
    const tokens = this.#text.toLowerCase().match(pattern) ?? [];
    let unit: TimeUnit | undefined = fields.at(-1) ?? 'second';
    for (const token of tokens.toReversed().map((one) => one.replace(/\s+/, ''))) {
      if (token === 'ago') [this.#sign, unit] = [-1, undefined];
      else if (/^[a-z]/.test(token)) unit = findTimeUnit(token) ?? this.fail();
      else if (token.includes(':')) {
        this.#readClock(token, fields[0] === 'minute' && fields[1] === 'second');
        unit = 'day';
      } else if (/\d-/.test(token)) {
        const [, sign, years, months] = /^([+-]?)(\d+)-(\d+)$/.exec(token) ?? this.fail();
        if (Number(months) > 11) this.#overflow();
        this.#add(sign + (BigInt(years) * 12n + BigInt(months)), (unit = 'month'));
      } else {
        this.#add(token, unit ?? this.fail());
        if (unit === 'hour') unit = 'day';
      }
    }
  }

  readIso(): void {
    const [date, time = '', ...rest] = this.#text.slice(1).split('T');
    if (rest.length > 0) this.fail();
    this.#readIsoPart(
      date,
      isoDateUnits,
      ['year', 'month', 'day'],
      /^(\d{4})(\d\d)(\d\d)$|^(\d+)(?:-(\d+)(?:-(\d+))?)?$/,
    );
    this.#readIsoPart(
      time,
      isoTimeUnits,
      ['hour', 'minute', 'second'],
      /^(\d\d)(\d\d)(\d\d)$|^(\d+)(?::(\d+)(?::([\d.]+))?)?$/,
    );
    if (this.#text === 'PT') this.#seen.add('second');
  }

  /** Either numbers with designators, or the `positional` form with its units in `order`. */
  #readIsoPart(
    part: string,
    units: Record<string, TimeUnit>,
    order: TimeUnit[],
    positional: RegExp,
  ): void {
    const numbers = positional.exec(part)?.slice(1).filter(Boolean);
    if (numbers) {
      numbers.forEach((number, i) => this.#add(number, order[i]));
      return;
    }
    if (!/^(?:-?[\d.]+[A-Z])*$/.test(part)) this.fail();
    for (const [, number, designator] of part.matchAll(/(-?[\d.]+)([A-Z])/g)) {
      const unit = units[designator] ?? this.fail();
      this.#seen.delete(unit);
      this.#add(number, unit);
    }
  }

  #overflow(): never {
    throw new SqlError('22015', `interval field value out of range: "${this.#text}"`);
  }

  #claim(...units: TimeUnit[]): void {
    for (const unit of units) {
      if (this.#seen.has(unit)) this.fail();
      this.#seen.add(unit);
    }
  }

  #readClock(token: string, minutesFirst: boolean): void {
    const [, sign, first, second, fraction = '', third] =
      /^([+-]?)(\d+):(\d*)(?:(\.\d*)|:(\d*(?:\.\d*)?))?$/.exec(token) ?? this.fail();
    const [hours, minutes, seconds] =
      third === undefined && (fraction || minutesFirst)
        ? ['0', first, second + fraction]
        : [first, second, third ?? '0'];
    const secondMicros = parseSeconds(seconds);
    if (Number(minutes) > 59 || secondMicros >= 61 * microsPerSecond) this.#overflow();
    this.#claim('hour', 'minute', 'second', 'millisecond', 'microsecond');
    const micros =
      BigInt(hours) * BigInt(microsPerHour) +
      BigInt(Number(minutes) * microsPerMinute + secondMicros);
    this.#micros += sign === '-' ? -micros : micros;
  }

  /** A fraction spills into the smaller fields, except that years stop at whole months. */
  #add(number: string, unit: TimeUnit): void {
    const [, sign, digits, decimals = ''] =
      /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?$/.exec(number) ?? this.fail();
    const whole = BigInt(sign + (digits || '0'));
    const fraction = Number(`${sign}0.${decimals}`);
    this.#claim(unit);
    if (unit === 'second' && fraction !== 0) this.#claim('millisecond', 'microsecond');
    const [micros, days, years] = [microsIn[unit], daysIn[unit], yearsIn[unit]];
    if (micros) {
      this.#micros += whole * BigInt(micros);
      this.#addMicros(fraction * micros);
    } else if (days) {
      this.#days += Number(whole) * days;
      this.#addDays(fraction * days);
    } else if (years) {
      this.#years += Number(whole) * years;
      this.#months += roundToEven(fraction * years * 12);
    } else if (unit === 'month') {
      this.#months += Number(whole);
      this.#addDays(fraction * 30);
    } else this.fail();
  }

  #addDays(days: number): void {
    this.#days += Math.trunc(days);
    this.#addMicros((days % 1) * microsPerDay);
  }

  #addMicros(micros: number): void {
    this.#micros += BigInt(Math.trunc(micros) + roundToEven(micros % 1));
  }
}
