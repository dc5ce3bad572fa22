/** Reads dates and times in the spellings that PostgreSQL accepts under DateStyle `ISO, MDY`. */
import { SqlError } from '../errors.ts';
import {
  type CivilDate,
  civilFromDays,
  clockMicros,
  daysFromCivil,
  daysInMonth,
  julianDayOfEpoch,
  microsPerDay,
  microsPerHour,
  microsPerSecond,
  type Moment,
  monthNames,
  splitMicros,
  unixEpochDays,
  weekdayNames,
} from './calendar.ts';
import { invalidInput, invalidParameter } from './errors.ts';
import { roundToEven } from './float.ts';
import { findZoneOrAbbreviation, fixedZone, sessionZone, type TimeZone, utc } from './time-zone.ts';
import type { FormatContext } from './type.ts';

/** A local time, with its zone if the text named one. `days` is infinite for an infinity. */
export interface ParsedDateTime extends Moment {
  readonly zone?: TimeZone;
}

const textLengthMax = 256;
const isoPattern =
  /^\d{4}-\d\d-\d\d(?:[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?(?:Z|[+-](?:0\d|1[0-4])(?::[0-5]\d)?)?)?$/;
const fieldPattern = new RegExp(
  [
    /(?<clock>\d+:[\d:.]*)/,
    /(?<date>\d+(?<mark>[-/])(?:\d+(?:\k<mark>(?:\d|\k<mark>)*)?|(?:[a-z\d]|\k<mark>)*)|\d+\.(?:\d+\.[\d.]*|[a-z][a-z\d.]*))/,
    /(?<number>\d+(?:\.\d*)?)/,
    /(?<compound>[a-z]+[-/.][-+/_.:a-z\d]*|(?!(?:[tj]|[ap]m)[+\d]|[a-z]{3,}\d{4})[a-z]+[+\d][-+/_.:a-z\d]*)/,
    /(?<word>[a-z]+|-\s*infinity)/,
    /(?<offset>[+-]\s*\d[\d:.-]*)/,
    /(?<other>[^\s!-*,/:-@[-`{-~])/,
  ]
    .map((part) => part.source)
    .join('|'),
  'g',
);

function wordsFor(names: string[]): [string, number][] {
  return names.flatMap((name, i) =>
    [name, name.slice(0, 3)].map((word): [string, number] => [word.toLowerCase(), i]),
  );
}

const months = new Map([...wordsFor(monthNames), ['sept', 8]]);
const ignoredWords = new Set([
  ...new Map(wordsFor(weekdayNames)).keys(),
  'tues',
  'weds',
  'thur',
  'thurs',
  'at',
  'on',
]);
const relativeDays = new Map([
  ['yesterday', -1],
  ['today', 0],
  ['tomorrow', 1],
]);

export function fieldOutOfRange(text: string, hint?: string): SqlError {
  return new SqlError('22008', `date/time field value out of range: "${text}"`, { hint });
}

/** Seconds with a fraction, as microseconds. */
export function parseSeconds(text: string): number {
  const [whole, fraction = ''] = text.split('.');
  return Number(whole) * microsPerSecond + roundToEven(Number(`0.${fraction}`) * microsPerSecond);
}

/** `+h`, `+hhmm` or `+h:m:s`, as a zone. */
export function offsetZone(field: string, text: string): TimeZone | undefined {
  const match = /^[+-]\s*(\d+)(?::(\d*)(?::(\d*))?)?$/.exec(field);
  if (!match) return undefined;
  let [hours, minutes, seconds] = match.slice(1).map((part) => Number(part ?? 0));
  if (match[2] === undefined && match[1].length > 2)
    [hours, minutes, seconds] = [Math.floor(hours / 100), hours % 100, 0];
  if (hours > 15 || minutes > 59 || seconds > 59) {
    throw new SqlError('22009', `time zone displacement out of range: "${text}"`);
  }
  const size = hours * 3600 + minutes * 60 + seconds;
  return fixedZone(field[0] === '-' ? 0 - size : size);
}

const digitAt = (text: string, at: number): number => text.charCodeAt(at) - 48;
const pairAt = (text: string, at: number): number => digitAt(text, at) * 10 + digitAt(text, at + 1);

/** The spelling that programs write, `2024-01-31 10:20:30.5+01:00`, has its fields in fixed places. */
function parseIso(text: string): ParsedDateTime | undefined {
  if (!isoPattern.test(text)) return undefined;
  const year = pairAt(text, 0) * 100 + pairAt(text, 2);
  const month = pairAt(text, 5);
  const day = pairAt(text, 8);
  if (year === 0 || month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month))
    return undefined;
  const days = daysFromCivil(year, month, day);
  if (text.length === 10) return { days, micros: 0, zone: undefined };
  let micros = clockMicros(pairAt(text, 11), pairAt(text, 14), pairAt(text, 17) * microsPerSecond);
  let at = 19;
  if (at < text.length && text[at] === '.') {
    for (let worth = microsPerSecond; ++at < text.length && text[at] >= '0' && text[at] <= '9';) {
      micros += digitAt(text, at) * (worth /= 10);
    }
  }
  if (at === text.length) return { days, micros, zone: undefined };
  const minutes =
    text[at] === 'Z'
      ? 0
      : pairAt(text, at + 1) * 60 + (at + 3 < text.length ? pairAt(text, at + 4) : 0);
  return {
    days,
    micros,
    zone: minutes === 0 ? utc : fixedZone(text[at] === '-' ? -60 * minutes : 60 * minutes),
  };
}

/** For the type `time`, `days` means nothing. */
export function parseDateTime(
  text: string,
  typeName: string,
  context: FormatContext,
): ParsedDateTime {
  const iso = typeName === 'time' ? undefined : parseIso(text);
  return iso ?? new DateTimeReader(text, typeName, context).read();
}

interface Fields {
  year: number;
  month: number;
  day: number;
  dayOfYear: number;
  micros: number;
  zone: TimeZone;
  era: string;
  meridiem: string;
  special: ParsedDateTime;
}

class DateTimeReader {
  readonly #text: string;
  readonly #typeName: string;
  readonly #context: FormatContext;
  readonly #fields: Partial<Fields> = {};
  #namedMonth = false;
  #shortYear = false;
  /** The year is astronomical already. */
  #computed = false;
  /** `t` announces a time and `j` a Julian day. */
  #prefix: string | undefined;

  constructor(text: string, typeName: string, context: FormatContext) {
    this.#text = text;
    this.#typeName = typeName;
    this.#context = context;
  }

  read(): ParsedDateTime {
    if (this.#text.length > textLengthMax) this.#fail();
    for (const match of this.#text.toLowerCase().matchAll(fieldPattern)) {
      const { clock, date, number, compound, word, offset } = match.groups as Record<
        string,
        string | undefined
      >;
      const prefix = this.#prefix;
      this.#prefix = undefined;
      if (clock) this.#readClock(clock);
      else if (date ?? compound) this.#readCompound(match[0]);
      else if (number) this.#readNumber(number, prefix);
      else if (word) this.#readWord(word);
      else this.#set('zone', (offset && offsetZone(offset, this.#text)) || this.#fail());
    }
    if (this.#prefix) this.#fail();
    const { special, zone, micros } = this.#fields;
    if (this.#isTimeOfDay) {
      if (special || micros === undefined) this.#fail();
      // Which offset a named zone has depends on the day.
      if (zone && zone.fixedOffset === undefined && !this.#hasDate) this.#fail();
      const days = this.#hasDate ? this.#days() : this.#now().days;
      return { days, micros: this.#micros(), zone };
    }
    return special ?? { days: this.#days(), micros: this.#micros(), zone };
  }

  #fail(): never {
    throw invalidInput(this.#typeName, this.#text, '22007');
  }

  #set<Name extends keyof Fields>(name: Name, value: Fields[Name]): void {
    if (name in this.#fields) this.#fail();
    this.#fields[name] = value;
  }

  get #isTimeOfDay(): boolean {
    return this.#typeName === 'time' || this.#typeName === 'time with time zone';
  }

  get #hasDate(): boolean {
    const { year, month, day, dayOfYear } = this.#fields;
    return (
      year !== undefined && (dayOfYear !== undefined || (month !== undefined && day !== undefined))
    );
  }

  #setDate({ year, month, day }: CivilDate): void {
    this.#set('year', year);
    this.#set('month', month);
    this.#set('day', day);
  }

  #setDays(days: number): void {
    this.#setDate(civilFromDays(days));
    this.#computed = true;
  }

  #setClock(hour: string, minute: string, seconds: string): void {
    const secondMicros = parseSeconds(seconds);
    const micros = clockMicros(Number(hour), Number(minute), secondMicros);
    if (Number(minute) > 59 || secondMicros >= 61 * microsPerSecond || micros > microsPerDay) {
      throw fieldOutOfRange(this.#text);
    }
    this.#set('micros', micros);
  }

  #readClock(field: string): void {
    const [, first, second, fraction, third] =
      /^(\d+):(\d*)(?:(\.\d*)|:(\d*(?:\.\d*)?))?$/.exec(field) ?? this.#fail();
    if (fraction) this.#setClock('0', first, second + fraction);
    else this.#setClock(first, second, third ?? '0');
  }

  /** A whole date, a zone's name, or a run-together time with a negative offset. */
  #readCompound(field: string): void {
    const { month, day, micros } = this.#fields;
    const afterDate = month !== undefined && day !== undefined;
    const timeOnly = this.#isTimeOfDay && (micros !== undefined || /^\d+-\d+$/.test(field));
    if (!afterDate && !timeOnly) {
      const parts = field.match(/[a-z]+|\d+/g) ?? [];
      for (const part of parts.filter((one) => one >= 'a')) {
        this.#set('month', (months.get(part) ?? this.#fail()) + 1);
        this.#namedMonth = true;
      }
      for (const part of parts.filter((one) => one < 'a')) this.#readDatePart(part);
      if (!this.#hasDate) this.#fail();
    } else if (field < 'a') {
      const [, time, offset] = /^(\d+)(-.*)$/.exec(field) ?? this.#fail();
      this.#readPackedTime(time);
      this.#set('zone', offsetZone(offset, this.#text) ?? this.#fail());
    } else {
      const abbreviated = /^([a-z]+)\.$/.exec(field)?.[1];
      const zone = findZoneOrAbbreviation(abbreviated ?? field);
      if (!zone) throw invalidParameter(`time zone "${field}" not recognized`);
      this.#set('zone', zone);
    }
  }

  #readPackedTime(field: string): void {
    const [, hour, minute, seconds] = /^(\d\d)(\d\d)(\d\d(?:\.\d*)?)?$/.exec(field) ?? this.#fail();
    this.#setClock(hour, minute, seconds ?? '0');
  }

  #readNumber(field: string, prefix: string | undefined): void {
    const { year, month, day } = this.#fields;
    const noDate = (year ?? month ?? day) === undefined;
    if (prefix === 'j') {
      this.#setDays(Math.trunc(Number(field)) - julianDayOfEpoch);
      if (field.includes('.'))
        this.#set('micros', Math.trunc(Number(field.slice(field.indexOf('.'))) * microsPerDay));
    } else if (prefix === 't' || this.#hasDate || this.#isTimeOfDay) this.#readPackedTime(field);
    else if (field.includes('.')) {
      if (!noDate) this.#fail();
      this.#readCompound(field);
    } else if (field.length >= 6 && noDate) {
      const [yearText, monthText, dayText] = [
        field.slice(0, -4),
        field.slice(-4, -2),
        field.slice(-2),
      ];
      this.#setDate({ year: Number(yearText), month: Number(monthText), day: Number(dayText) });
      this.#shortYear = yearText.length === 2;
    } else this.#readDatePart(field);
  }

  /** Decides from what came before whether a number is the year, the month or the day. */
  #readDatePart(part: string): void {
    const { year, month, day } = this.#fields;
    const long = part.length > 2;
    const value = Number(part);
    if (value >= 2 ** 31) throw fieldOutOfRange(this.#text);
    let name: 'year' | 'month' | 'day' | 'dayOfYear';
    if (year !== undefined) {
      const ordinal = part.length === 3 && value >= 1 && value <= 366;
      name = month !== undefined ? 'day' : ordinal ? 'dayOfYear' : 'month';
    } else if (month === undefined) name = long ? 'year' : 'month';
    else name = day !== undefined || (long && this.#namedMonth) ? 'year' : 'day';
    if (name === 'year') this.#shortYear = !long;
    this.#set(name, value);
  }

  #readWord(word: string): void {
    const fields = this.#fields;
    const month = months.get(word);
    const relative = relativeDays.get(word);
    if (month !== undefined) {
      // In "8 January", the number that was taken for the month is the day.
      if (fields.month !== undefined && !this.#namedMonth && fields.month <= 31) {
        this.#set('day', fields.month);
        delete fields.month;
      }
      this.#set('month', month + 1);
      this.#namedMonth = true;
    } else if (relative !== undefined) this.#setDays(this.#now().days + relative);
    else if (word === 'now') {
      const { days, micros, zone } = this.#now();
      this.#setDays(days);
      this.#set('micros', micros);
      this.#set('zone', zone);
    } else if (word === 'allballs') {
      this.#set('micros', 0);
      this.#set('zone', utc);
    } else if (word === 'epoch')
      this.#set('special', { days: unixEpochDays, micros: 0, zone: utc });
    else if (/^(?:-\s*)?infinity$/.test(word)) {
      this.#set('special', { days: word[0] === '-' ? -Infinity : Infinity, micros: 0 });
    } else if (word === 'am' || word === 'pm') this.#set('meridiem', word);
    else if (word === 'ad' || word === 'bc') this.#set('era', word);
    else if (word === 't') this.#prefix = word;
    else if (word === 'j' || word === 'jd' || word === 'julian') this.#prefix = 'j';
    else if (!ignoredWords.has(word)) {
      this.#set('zone', findZoneOrAbbreviation(word) ?? this.#fail());
    }
  }

  #now(): Required<ParsedDateTime> {
    const now = this.#context.transactionTime;
    const offset = sessionZone(this.#context).offsetAt(Math.floor(now / microsPerSecond));
    return { ...splitMicros(now + offset * microsPerSecond), zone: fixedZone(offset) };
  }

  #days(): number {
    const { month, day, dayOfYear, era } = this.#fields;
    let { year } = this.#fields;
    if (year !== undefined && !this.#computed) {
      if (this.#shortYear && era !== 'bc') year += year < 70 ? 2000 : 1900;
      if (year === 0) throw fieldOutOfRange(this.#text);
      if (era === 'bc') year = 1 - year;
    }
    if (month === 0 || day === 0 || (month ?? 1) > 12 || (day ?? 1) > 31) {
      throw fieldOutOfRange(this.#text, 'Perhaps you need a different "datestyle" setting.');
    }
    if (year !== undefined && dayOfYear !== undefined) return daysFromCivil(year, 1, dayOfYear);
    if (year === undefined || month === undefined || day === undefined) this.#fail();
    if (day > daysInMonth(year, month)) throw fieldOutOfRange(this.#text);
    return daysFromCivil(year, month, day);
  }

  #micros(): number {
    const { micros = 0, meridiem } = this.#fields;
    if (!meridiem) return micros;
    if (micros >= 13 * microsPerHour) throw fieldOutOfRange(this.#text);
    const halfDay = 12 * microsPerHour;
    return (micros % halfDay) + (meridiem === 'pm' ? halfDay : 0);
  }
}
