/** `to_char` for timestamps and intervals. */
import { SqlError } from '../errors.ts';
import { intervalType, textType, timestampType, timestamptzType } from '../types/builtin.ts';
import {
  type CivilDate,
  civilFromDays,
  dayOfWeek,
  dayOfYear,
  eraYear,
  floorMod,
  formatOffset,
  isoWeek,
  julianDayOfEpoch,
  microsPerHour,
  microsPerMinute,
  microsPerSecond,
  monthNames,
  splitMicros,
  weekdayNames,
} from '../types/calendar.ts';
import { divideExactly, type Int8, remainder } from '../types/integer.ts';
import { zeroPad } from '../types/scanning.ts';
import { sessionZone, type TimeZone, utc } from '../types/time-zone.ts';
import { isInfinite, offsetAt, type Timestamp, toLocal, wholeSeconds } from '../types/timestamp.ts';
import { period } from './datetime-parts.ts';
import {
  ordinalSuffix,
  parseTemplate,
  romanMonths,
  type TemplateField,
  type TemplateItem,
  templateParser,
} from './datetime-template.ts';
import { defineScalar, stable } from './define.ts';

interface Subject extends CivilDate {
  readonly micros: Int8;
  /** Absent for an interval, which is no day of the calendar. */
  readonly days?: number;
  readonly offset: number;
  readonly zoneName: () => string;
}

function calendarDays({ days }: Subject): number {
  if (days !== undefined) return days;
  throw new SqlError('22007', 'invalid format specification for an interval value', {
    hint: 'Intervals are not tied to specific calendar dates.',
  });
}

const count = (micros: Int8, unit: number): number => Number(divideExactly(micros, unit));
const hourOf = ({ micros }: Subject): number => count(micros, microsPerHour);
const fractionOf = ({ micros }: Subject): number => Number(remainder(micros, microsPerSecond));
const yearOf = ({ days, year }: Subject): number =>
  days === undefined ? year : Math.abs(eraYear(year));
const isoYearOf = (subject: Subject): number =>
  Math.abs(eraYear(isoWeek(calendarDays(subject)).year));
const isoDayOf = (subject: Subject): number => dayOfWeek(calendarDays(subject)) || 7;
const dayNumberOf = ({ days, year, month, day }: Subject): number =>
  days === undefined ? (year * 12 + month) * 30 + day : dayOfYear(days);

type NumberField = [width: number, value: (subject: Subject) => number];

const twelveHour: NumberField = [2, (subject) => hourOf(subject) % 12 || 12];
const secondOfDay: NumberField = [1, ({ micros }) => count(micros, microsPerSecond)];

const numberFields: Record<string, NumberField | undefined> = {
  HH: twelveHour,
  HH12: twelveHour,
  HH24: [2, hourOf],
  MI: [2, ({ micros }) => count(micros, microsPerMinute) % 60],
  SS: [2, ({ micros }) => count(micros, microsPerSecond) % 60],
  SSSS: secondOfDay,
  SSSSS: secondOfDay,
  YYYY: [4, yearOf],
  YYY: [3, (subject) => yearOf(subject) % 1000],
  YY: [2, (subject) => yearOf(subject) % 100],
  Y: [1, (subject) => yearOf(subject) % 10],
  IYYY: [4, isoYearOf],
  IYY: [3, (subject) => isoYearOf(subject) % 1000],
  IY: [2, (subject) => isoYearOf(subject) % 100],
  I: [1, (subject) => isoYearOf(subject) % 10],
  CC: [2, ({ days, year }) => (days === undefined ? Math.trunc(year / 100) : period(year, 100))],
  Q: [1, ({ month }) => Math.ceil(month / 3)],
  MM: [2, ({ month }) => month],
  WW: [2, (subject) => Math.trunc((dayNumberOf(subject) - 1) / 7) + 1],
  IW: [2, (subject) => isoWeek(calendarDays(subject)).week],
  W: [1, ({ day }) => Math.trunc((day - 1) / 7) + 1],
  DDD: [3, dayNumberOf],
  IDDD: [3, (subject) => (isoWeek(calendarDays(subject)).week - 1) * 7 + isoDayOf(subject)],
  DD: [2, ({ day }) => day],
  D: [1, (subject) => dayOfWeek(calendarDays(subject)) + 1],
  ID: [1, isoDayOf],
  J: [1, (subject) => calendarDays(subject) + julianDayOfEpoch],
};

type Formatter = (subject: Subject) => string;

function digitsFormatter({ name, compact }: TemplateField): Formatter | undefined {
  if (name === 'Y,YYY') {
    return (subject) =>
      `${Math.trunc(yearOf(subject) / 1000)},${zeroPad(yearOf(subject) % 1000, 3)}`;
  }
  const fractionWidth =
    name === 'MS' ? 3 : name === 'US' ? 6 : name.startsWith('FF') ? Number(name[2]) : 0;
  const [width, value] = numberFields[name] ?? [
    fractionWidth,
    (subject: Subject) => count(fractionOf(subject), 10 ** (6 - fractionWidth)),
  ];
  if (width === 0) return undefined;
  const digits = compact && fractionWidth === 0 ? 1 : width;
  // The sign takes the place of a digit in days and fractions, but nowhere else.
  const negativeDigits = name[0] === 'D' || fractionWidth > 0 ? digits - 1 : digits;
  return (subject) => {
    const number = value(subject);
    return number < 0 ? `-${zeroPad(-number, negativeDigits)}` : zeroPad(number, digits);
  };
}

function formatWord({ name, compact }: TemplateField, subject: Subject): string {
  const padded = (word: string, width: number): string => (compact ? word : word.padEnd(width));
  const dotted = (word: string): string => (name.includes('.') ? `${word[0]}.${word[1]}.` : word);
  const { month, year, offset } = subject;
  if (name === 'FX') return '';
  if (/^[AP]\.?M/.test(name)) return dotted(hourOf(subject) % 24 >= 12 ? 'PM' : 'AM');
  if (name === 'RM')
    return month === 0 && year === 0
      ? ''
      : padded(romanMonths[floorMod(month - (month < 0 ? 0 : 1), 12)], 4);
  const weekday = weekdayNames[dayOfWeek(calendarDays(subject))];
  switch (name) {
    case 'MONTH':
      return padded(monthNames[month - 1], 9);
    case 'MON':
      return monthNames[month - 1].slice(0, 3);
    case 'DAY':
      return padded(weekday, 9);
    case 'DY':
      return weekday.slice(0, 3);
    case 'TZ':
      return subject.zoneName();
    case 'TZH':
      return formatOffset(offset, true).slice(0, 3);
    case 'TZM':
      return formatOffset(offset, true).slice(4, 6);
    case 'OF':
      return formatOffset(offset - (offset % 60)).replace(compact ? /(?<=^.)0/ : /^$/, '');
    default:
      return dotted(year > 0 ? 'AD' : 'BC');
  }
}

function formatterOf(item: TemplateItem): Formatter | string {
  if (typeof item === 'string') return item;
  const { name, spelling, ordinal } = item;
  const digits = digitsFormatter(item);
  if (digits && ordinal)
    return (subject) => digits(subject) + ordinalSuffix(digits(subject), ordinal);
  if (digits) return digits;
  if (spelling === name) return (subject) => formatWord(item, subject).toUpperCase();
  if (spelling[0] === name[0]) return (subject) => formatWord(item, subject);
  return (subject) => formatWord(item, subject).toLowerCase();
}

const formattersOf = templateParser((template) => parseTemplate(template).map(formatterOf));

function format(subject: Subject, template: string): string | null {
  if (template === '') return null;
  let text = '';
  for (const part of formattersOf(template))
    text += typeof part === 'string' ? part : part(subject);
  return text;
}

function formatTimestamp(value: Timestamp, template: string, zone?: TimeZone): string | null {
  if (isInfinite(value)) return null;
  const { days, micros } = splitMicros(toLocal(value, zone ?? utc));
  const zoneName = (): string => zone?.abbreviationAt(wholeSeconds(value)) ?? '';
  const { year, month, day } = civilFromDays(days);
  return format(
    { year, month, day, days, micros, offset: offsetAt(value, zone ?? utc), zoneName },
    template,
  );
}

defineScalar(
  'to_char',
  [timestampType, textType],
  textType,
  (_, value, template) => formatTimestamp(value, template),
  stable,
);
defineScalar(
  'to_char',
  [timestamptzType, textType],
  textType,
  (run, value, template) => formatTimestamp(value, template, sessionZone(run.format)),
  stable,
);
defineScalar(
  'to_char',
  [intervalType, textType],
  textType,
  (_, { months, days, micros }, template) =>
    format(
      {
        year: Math.trunc(months / 12),
        month: months % 12,
        day: days,
        micros,
        offset: 0,
        zoneName: () => '',
      },
      template,
    ),
  stable,
);
