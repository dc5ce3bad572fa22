/**
 * The proleptic Gregorian calendar. Days and microseconds count from 2000-01-01, as they do on
 * the wire. Years are astronomical: year 0 is 1 BC.
 */
import { type Int8, narrow } from './integer.ts';
import { trimZeros, zeroPad } from './scanning.ts';

export const microsPerSecond = 1_000_000;
export const microsPerMinute = 60 * microsPerSecond;
export const microsPerHour = 60 * microsPerMinute;
export const microsPerDay = 24 * microsPerHour;
export const secondsPerDay = 86_400;
export const daysPer400Years = 146_097;
export const unixEpochDays = -10_957;
export const julianDayOfEpoch = 2_451_545;

export const monthNames =
  'January February March April May June July August September October November December'.split(
    ' ',
  );
export const weekdayNames = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

export interface CivilDate {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

/** A day, and the microseconds since its midnight. */
export interface Moment {
  readonly days: number;
  readonly micros: number;
}

export function floorMod(value: number, divisor: number): number {
  return ((value % divisor) + divisor) % divisor;
}

export function daysInMonth(year: number, month: number): number {
  if (month !== 2) return 30 + ((month + (month >> 3)) & 1);
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

// Both conversions use years that begin in March, which puts the leap day last.
const januaryToMarch = 60;

function daysBeforeMarch(year: number): number {
  return 365 * year + Math.floor(year / 4) - Math.floor(year / 100) + Math.floor(year / 400);
}

export function daysFromCivil(year: number, month: number, day: number): number {
  const inYear = Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 1;
  return daysBeforeMarch(year - 2000 - (month <= 2 ? 1 : 0)) + inYear + januaryToMarch;
}

export function civilFromDays(days: number): CivilDate {
  const sinceMarch = days - januaryToMarch;
  let year = Math.floor(((sinceMarch + 2) * 400) / daysPer400Years);
  if (daysBeforeMarch(year) > sinceMarch) year--;
  const inYear = sinceMarch - daysBeforeMarch(year);
  const fromMarch = Math.floor((5 * inYear + 2) / 153);
  return {
    year: year + 2000 + (fromMarch >= 10 ? 1 : 0),
    month: ((fromMarch + 2) % 12) + 1,
    day: inYear - Math.floor((153 * fromMarch + 2) / 5) + 1,
  };
}

/** Sunday is 0. */
export function dayOfWeek(days: number): number {
  return floorMod(days + 6, 7);
}

export function mondayOf(days: number): number {
  return days - floorMod(days + 5, 7);
}

export function dayOfYear(days: number): number {
  return days - daysFromCivil(civilFromDays(days).year, 1, 1) + 1;
}

/** A week belongs to the year of its Thursday. */
export function isoWeek(days: number): { year: number; week: number } {
  const thursday = mondayOf(days) + 3;
  return { year: civilFromDays(thursday).year, week: Math.ceil(dayOfYear(thursday) / 7) };
}

/** The year as people count it: there is no year 0, and years BC are negative. */
export function eraYear(year: number): number {
  return year > 0 ? year : year - 1;
}

export function splitMicros(total: Int8): Moment {
  if (typeof total === 'number') {
    const days = Math.floor(total / microsPerDay);
    return { days, micros: total - days * microsPerDay };
  }
  const micros = floorMod(Number(total % BigInt(microsPerDay)), microsPerDay);
  return { days: Number((total - BigInt(micros)) / BigInt(microsPerDay)), micros };
}

/** `micros` may lie outside one day. */
export function joinMicros(days: number, micros: number): Int8 {
  if (Math.abs(days) < 100_000 && Math.abs(micros) < 1e14) return days * microsPerDay + micros;
  return narrow(BigInt(days) * BigInt(microsPerDay) + BigInt(micros));
}

export function clockMicros(hour: number, minute: number, micros: number): number {
  return hour * microsPerHour + minute * microsPerMinute + micros;
}

/** The era, where there is one, goes after `rest`. */
export function formatDate(days: number, rest = ''): string {
  const { year, month, day } = civilFromDays(days);
  const date = `${zeroPad(Math.abs(eraYear(year)), 4)}-${zeroPad(month, 2)}-${zeroPad(day, 2)}`;
  return year > 0 ? date + rest : `${date}${rest} BC`;
}

/** `hh:mm:ss.ffffff`, without trailing fractional zeros. */
export function formatClock(micros: number, extraHours = 0): string {
  const seconds = Math.floor(micros / microsPerSecond);
  const fraction = micros - seconds * microsPerSecond;
  const hours = zeroPad(Math.floor(seconds / 3600) + extraHours, 2);
  const clock = `${hours}:${zeroPad(Math.floor(seconds / 60) % 60, 2)}:${zeroPad(seconds % 60, 2)}`;
  return fraction === 0 ? clock : `${clock}.${trimZeros(zeroPad(fraction, 6))}`;
}

/** `+05`, `+05:30` or `-04:56:02`. */
export function formatOffset(seconds: number, withMinutes = false): string {
  if (seconds % 3600 === 0) {
    return `${seconds < 0 ? '-' : '+'}${zeroPad(Math.abs(seconds) / 3600, 2)}${withMinutes ? ':00' : ''}`;
  }
  const clock = formatClock(Math.abs(seconds) * microsPerSecond);
  return (seconds < 0 ? '-' : '+') + clock.replace(/:00$/, '');
}
