/** `to_date` and `to_timestamp`: reading text by a template. */
import { SqlError } from '../errors.ts';
import { dateType, textType, timestamptzType } from '../types/builtin.ts';
import {
  clockMicros,
  daysFromCivil,
  daysInMonth,
  joinMicros,
  julianDayOfEpoch,
  microsPerSecond,
  mondayOf,
  monthNames,
  weekdayNames,
} from '../types/calendar.ts';
import { isValidDate } from '../types/date.ts';
import { fieldOutOfRange, type ParsedDateTime } from '../types/datetime-input.ts';
import { roundMicros } from '../types/precision.ts';
import { fixedZone, sessionZone } from '../types/time-zone.ts';
import { checkTimestamp, toInstant } from '../types/timestamp.ts';
import {
  parseTemplate,
  romanMonths,
  type TemplateField,
  type TemplateItem,
} from './datetime-template.ts';
import { defineScalar, stable } from './define.ts';

type Slot =
  | 'year'
  | 'century'
  | 'bc'
  | 'month'
  | 'day'
  | 'dayOfYear'
  | 'week'
  | 'weekOfMonth'
  | 'weekday'
  | 'quarter'
  | 'julian'
  | 'hour'
  | 'pm'
  | 'minute'
  | 'second'
  | 'secondOfDay'
  | 'fraction'
  | 'zoneHour'
  | 'zoneMinute';

/** Where each field goes, and how many digits it has when no separator ends it. */
const numberFields: Record<string, [Slot, number] | undefined> = {
  YYYY: ['year', 4],
  YYY: ['year', 3],
  YY: ['year', 2],
  Y: ['year', 1],
  IYYY: ['year', 4],
  IYY: ['year', 3],
  IY: ['year', 2],
  I: ['year', 1],
  CC: ['century', 2],
  Q: ['quarter', 1],
  MM: ['month', 2],
  DD: ['day', 2],
  DDD: ['dayOfYear', 3],
  IDDD: ['dayOfYear', 3],
  WW: ['week', 2],
  IW: ['week', 2],
  W: ['weekOfMonth', 1],
  D: ['weekday', 1],
  ID: ['weekday', 1],
  J: ['julian', 1],
  HH: ['hour', 2],
  HH12: ['hour', 2],
  HH24: ['hour', 2],
  MI: ['minute', 2],
  SS: ['second', 2],
  SSSS: ['secondOfDay', 4],
  SSSSS: ['secondOfDay', 5],
  MS: ['fraction', 3],
  US: ['fraction', 6],
  FF1: ['fraction', 1],
  FF2: ['fraction', 2],
  FF3: ['fraction', 3],
  FF4: ['fraction', 4],
  FF5: ['fraction', 5],
  FF6: ['fraction', 6],
  TZH: ['zoneHour', 2],
  TZM: ['zoneMinute', 2],
};

const abbreviate = (words: string[]): string[] => words.map((word) => word.slice(0, 3));

/** Where each field goes, its words, and the value of the first of them. */
const wordFields: Record<string, [Slot, string[], number] | undefined> = {
  MONTH: ['month', monthNames, 1],
  MON: ['month', abbreviate(monthNames), 1],
  RM: ['month', romanMonths, 1],
  DAY: ['weekday', weekdayNames, 0],
  DY: ['weekday', abbreviate(weekdayNames), 0],
};
for (const [slot, ...words] of [
  ['pm', 'AM', 'PM'],
  ['pm', 'A.M.', 'P.M.'],
  ['bc', 'AD', 'BC'],
  ['bc', 'A.D.', 'B.C.'],
] as const) {
  for (const word of words) wordFields[word] = [slot, words, 0];
}

const separator = /[!-/:-@[-`{-~\s]/y;

function invalid(message: string, detail?: string, hint?: string): SqlError {
  return new SqlError('22007', message, { detail, hint });
}

class TemplateReader {
  readonly #text: string;
  #at = 0;
  /** Spaces that were skipped and that characters of the template may still stand for. */
  #spare = 0;
  #exact = false;
  readonly #slots: Partial<Record<Slot, number>> = {};
  readonly #names = new Set<string>();
  #yearDigits = 4;
  #zoneSign = 1;
  precision = 6;

  constructor(text: string) {
    this.#text = text;
  }

  read(items: TemplateItem[]): ParsedDateTime {
    for (const [i, item] of items.entries()) {
      if (this.#at >= this.#text.length) break;
      if (typeof item !== 'string' && item.name === 'FX') this.#exact = true;
      else if (typeof item === 'string') {
        if (i === 0) this.#skipSpaces();
        this.#skipLiteral(item);
      } else {
        this.#skipSpaces();
        this.#readField(item, items[i + 1]);
        if (item.ordinal) this.#at += 2;
        this.#spare = 0;
        this.#skipSpaces();
      }
    }
    const { zoneHour, zoneMinute } = this.#slots;
    const offset = this.#zoneSign * ((zoneHour ?? 0) * 3600 + (zoneMinute ?? 0) * 60);
    const zone = (zoneHour ?? zoneMinute) === undefined ? undefined : fixedZone(offset);
    return { micros: this.#micros(), days: this.#days(), zone };
  }

  #take(expected: RegExp): string {
    expected.lastIndex = this.#at;
    const taken = expected.exec(this.#text)?.[0] ?? '';
    this.#at += taken.length;
    return taken;
  }

  #skipSpaces(): void {
    if (!this.#exact) this.#spare += this.#take(/\s*/y).length;
  }

  #skipLiteral(character: string): void {
    separator.lastIndex = 0;
    if (this.#exact) this.#take(/./suy);
    else if (separator.test(character)) this.#spare += this.#take(separator).length - 1;
    else if (this.#spare > 0) this.#spare--;
    else this.#take(/./suy);
  }

  #set(slot: Slot, value: number, { spelling }: TemplateField): void {
    if (this.#slots[slot] && this.#slots[slot] !== value) {
      throw invalid(
        `conflicting values for "${spelling}" field in formatting string`,
        'This value contradicts a previous setting for the same field type.',
      );
    }
    this.#slots[slot] = value;
  }

  #readField(field: TemplateField, next: TemplateItem | undefined): void {
    const { name, spelling } = field;
    this.#names.add(name);
    const [number, words] = [numberFields[name], wordFields[name]];
    if (words) return this.#readWord(field, ...words);
    if (name === 'Y,YYY') {
      const digits = this.#take(/\d+,\d{1,3}/y)
        .split(',')
        .map(Number);
      if (digits.length < 2) throw invalid('invalid input string for "Y,YYY"');
      return this.#set('year', digits[0] * 1000 + digits[1], field);
    }
    if (!number)
      throw new SqlError('0A000', `formatting field "${spelling}" is only supported in to_char`);
    const [slot, width] = number;
    if (slot === 'zoneHour') {
      const sign = this.#take(/[-+ ]/y) || (this.#spare > 0 ? this.#text[this.#at - 1] : '+');
      this.#zoneSign = sign === '-' ? -1 : 1;
    }
    const runsOn =
      typeof next === 'string' ? /\d/.test(next) : next !== undefined && next.name in numberFields;
    const digits = this.#readDigits(field, width, runsOn && !field.compact && !field.ordinal);
    let value = Number(digits);
    if (slot === 'fraction') value *= 10 ** (6 - Math.min(digits.length, name === 'MS' ? 3 : 6));
    if (name.startsWith('FF')) this.precision = width;
    if (slot === 'year') {
      this.#yearDigits = width;
      // A short year is the one nearest to 2020.
      if (width < 4 && digits.length < 4)
        value += value < 70 ? 2000 : value < 100 ? 1900 : value < 520 ? 2000 : 1000;
    }
    this.#set(slot, name === 'D' ? value - 1 : value, field);
  }

  #readDigits({ spelling }: TemplateField, width: number, fixed: boolean): string {
    this.#take(/\s*/y);
    const source = this.#text.slice(this.#at, this.#at + width);
    const hint = 'If your source string is not fixed-width, try using the "FM" modifier.';
    const requires = `Field requires ${width} characters, but only`;
    if (fixed && source.length < width) {
      throw invalid(
        `source string too short for "${spelling}" formatting field`,
        `${requires} ${source.length} remain.`,
        hint,
      );
    }
    const digits = /^[+-]?\d+/.exec(fixed ? source : this.#text.slice(this.#at))?.[0];
    const problem = `invalid value "${source}" for "${spelling}"`;
    if (!digits) throw invalid(problem, 'Value must be an integer.');
    if (fixed && digits.length < width)
      throw invalid(problem, `${requires} ${digits.length} could be parsed.`, hint);
    if (Math.abs(Number(digits)) >= 2 ** 31) {
      throw new SqlError('22008', `value for "${spelling}" in source string is out of range`, {
        detail: 'Value must be in the range -2147483648 to 2147483647.',
      });
    }
    this.#at += digits.length;
    return digits;
  }

  #readWord(field: TemplateField, slot: Slot, words: string[], first: number): void {
    const rest = this.#text.slice(this.#at);
    const [word] = words
      .filter((one) => rest.slice(0, one.length).toLowerCase() === one.toLowerCase())
      .toSorted((a, b) => b.length - a.length);
    if (!word) {
      throw invalid(
        `invalid value "${rest.split(/\s/, 1)[0]}" for "${field.spelling}"`,
        'The given value did not match any of the allowed values for this field.',
      );
    }
    this.#at += word.length;
    this.#set(slot, first + words.indexOf(word), field);
  }

  #micros(): number {
    const { pm, minute = 0, second = 0, secondOfDay = 0, fraction = 0 } = this.#slots;
    let { hour = 0 } = this.#slots;
    if (pm !== undefined || this.#names.has('HH') || this.#names.has('HH12')) {
      if (hour < 1 || hour > 12) {
        throw invalid(
          `hour "${hour}" is invalid for the 12-hour clock`,
          undefined,
          'Use the 24-hour clock, or give an hour between 1 and 12.',
        );
      }
      hour = (hour % 12) + (pm ? 12 : 0);
    }
    const limits = [
      [hour, 24],
      [minute, 60],
      [second, 60],
      [secondOfDay, 86400],
      [fraction, microsPerSecond],
    ];
    if (limits.some(([value, limit]) => value < 0 || value >= limit))
      throw fieldOutOfRange(this.#text);
    return clockMicros(hour, minute, (second + secondOfDay) * microsPerSecond + fraction);
  }

  #year(): number {
    const { century, bc } = this.#slots;
    let { year = 0 } = this.#slots;
    if (century && (year === 0 || this.#yearDigits <= 2))
      year = (century - 1) * 100 + (year === 0 ? 1 : year % 100 || 100);
    if (bc) year = -year;
    return year < 0 ? year + 1 : year;
  }

  #days(): number {
    const { julian, dayOfYear, week, weekOfMonth, weekday, month } = this.#slots;
    const year = this.#year();
    if (julian) return julian - julianDayOfEpoch;
    if ([...this.#names].some((name) => name.startsWith('I'))) {
      if ([...this.#names].some((name) => /^(?:Y|MM|MON|RM|W|DD|D$)/.test(name))) {
        throw invalid(
          'invalid combination of date conventions',
          undefined,
          'Do not mix Gregorian and ISO week date conventions in a formatting template.',
        );
      }
      const inYear = week
        ? (week - 1) * 7 + (((weekday ?? 1) + 6) % 7)
        : dayOfYear && dayOfYear - 1;
      if (inYear !== undefined) return mondayOf(daysFromCivil(year, 1, 4)) + inYear;
    }
    const ordinal = week ? week * 7 - 6 : dayOfYear;
    const day = this.#slots.day || (weekOfMonth ? weekOfMonth * 7 - 6 : 1);
    if (ordinal && (month ?? 1) <= 1 && day === 1) {
      if (ordinal < 0 || ordinal > 337 + daysInMonth(year, 2)) throw fieldOutOfRange(this.#text);
      return daysFromCivil(year, 1, ordinal);
    }
    if (month && (month < 1 || month > 12)) throw fieldOutOfRange(this.#text);
    if (day < 1 || day > daysInMonth(year, month || 1)) throw fieldOutOfRange(this.#text);
    return daysFromCivil(year, month || 1, day);
  }
}

defineScalar(
  'to_date',
  [textType, textType],
  dateType,
  (_, text, template) => {
    const { days } = new TemplateReader(text).read(parseTemplate(template));
    if (!isValidDate(days)) throw new SqlError('22008', `date out of range: "${text}"`);
    return days;
  },
  stable,
);

defineScalar(
  'to_timestamp',
  [textType, textType],
  timestamptzType,
  ({ format }, text, template) => {
    const reader = new TemplateReader(text);
    const { days, micros, zone } = reader.read(parseTemplate(template));
    const instant = toInstant(joinMicros(days, micros), zone ?? sessionZone(format));
    return roundMicros(checkTimestamp(instant), reader.precision);
  },
  stable,
);
