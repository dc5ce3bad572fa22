/** Time zones: fixed offsets, POSIX spellings and the IANA zones that Node's `Intl` carries. */
import { LRUCache } from 'lru-cache';
import { daysPer400Years, formatOffset, secondsPerDay, unixEpochDays } from './calendar.ts';
import { abbreviationOffsets } from './zone-abbreviations.ts';

/** Instants are seconds since 2000-01-01 UTC, and offsets are seconds east of Greenwich. */
export interface TimeZone {
  readonly name: string;
  /** Set when the offset never changes. */
  readonly fixedOffset?: number;
  offsetAt(instant: number): number;
  abbreviationAt(instant: number): string;
}

export function fixedZone(offset: number, name = '', abbreviation = name): TimeZone {
  return { name, fixedOffset: offset, offsetAt: () => offset, abbreviationAt: () => abbreviation };
}

export const utc = fixedZone(0, 'UTC');

/** One stretch of time in which the offset changes at most once. */
interface Stretch {
  readonly before: number;
  readonly changeAt: number;
  readonly after: number;
}

const stretchSeconds = 4 * secondsPerDay;
const stretchesMax = 20_000;
const cycleSeconds = daysPer400Years * secondsPerDay;
/** Between them, these locales know the zone abbreviations that are in common use. */
const abbreviationLocales = ['en-US', 'en-GB', 'en-AU', 'en-IN', 'en-ZA', 'en-CA'];

function zoneNameAt(format: Intl.DateTimeFormat, instant: number): string {
  const text = format.format((instant - unixEpochDays * secondsPerDay) * 1000);
  return text.slice(text.lastIndexOf(' ') + 1);
}

/** Rules repeat with the calendar in the far future, and there were none in the far past. */
function withinDateRange(instant: number): number {
  return instant > cycleSeconds
    ? cycleSeconds + (instant % cycleSeconds)
    : Math.max(instant, -cycleSeconds);
}

class IanaZone implements TimeZone {
  readonly name: string;
  readonly #offsets: Intl.DateTimeFormat;
  /** Asking `Intl` takes microseconds, so its answers are kept. */
  readonly #stretches = new Map<number, Stretch>();
  #abbreviations: Intl.DateTimeFormat[] | undefined;

  /** Throws a RangeError if there is no such zone. */
  constructor(name: string) {
    this.#offsets = new Intl.DateTimeFormat('en-US', {
      timeZone: name,
      timeZoneName: 'longOffset',
    });
    const resolved = this.#offsets.resolvedOptions().timeZone;
    this.name = resolved.toLowerCase() === name.toLowerCase() ? resolved : capitalize(name);
  }

  offsetAt(instant: number): number {
    const at = withinDateRange(instant);
    const index = Math.floor(at / stretchSeconds);
    let stretch = this.#stretches.get(index);
    if (!stretch) {
      if (this.#stretches.size >= stretchesMax) this.#stretches.clear();
      this.#stretches.set(index, (stretch = this.#measure(index * stretchSeconds)));
    }
    return at < stretch.changeAt ? stretch.before : stretch.after;
  }

  abbreviationAt(instant: number): string {
    this.#abbreviations ??= abbreviationLocales.map(
      (locale) => new Intl.DateTimeFormat(locale, { timeZone: this.name, timeZoneName: 'short' }),
    );
    for (const format of this.#abbreviations) {
      const name = zoneNameAt(format, withinDateRange(instant));
      if (/^[A-Z]+$/.test(name)) return name;
    }
    return formatOffset(this.offsetAt(instant)).replace(':', '');
  }

  #measure(start: number): Stretch {
    let [low, high] = [start, start + stretchSeconds];
    const before = this.#ask(low);
    const after = this.#ask(high);
    while (before !== after && high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.#ask(middle) === before) low = middle;
      else high = middle;
    }
    return { before, changeAt: high, after };
  }

  #ask(instant: number): number {
    return parseOffset(zoneNameAt(this.#offsets, instant).slice('GMT'.length));
  }
}

/** `Intl` gives an alias's target, not its proper spelling, so that is guessed. */
function capitalize(name: string): string {
  if (name !== name.toLowerCase() && name !== name.toUpperCase()) return name;
  return name
    .toLowerCase()
    .replace(/[a-z]+/g, (word) =>
      /^(?:us|gb|nz|prc|ro[ck]|utc|uct|gmt|[cemw]et|[cehmp][sd]t)$/.test(word)
        ? word.toUpperCase()
        : word[0].toUpperCase() + word.slice(1),
    );
}

/** `[+-]h[:m[:s]]` as seconds. */
function parseOffset(text: string): number {
  const [hours, minutes = 0, seconds = 0] = text.replace(/^[+-]/, '').split(':').map(Number);
  const size = hours * 3600 + minutes * 60 + seconds;
  return text.startsWith('-') ? 0 - size : size;
}

/** `UTC+3` or `<+05>-05`. POSIX counts hours west of Greenwich. */
function posixZone(name: string): TimeZone | undefined {
  const match = /^(?:<([^>]*)>|([a-z]*))([+-]?\d{1,3}(?::[0-5]?\d){0,2})$/i.exec(name);
  if (!match) return undefined;
  const offset = 0 - parseOffset(match[3]);
  if (Math.abs(offset) >= 7 * secondsPerDay) return undefined;
  return fixedZone(offset, name.toUpperCase(), (match[1] ?? match[2]).toUpperCase());
}

function ianaZone(name: string): TimeZone | undefined {
  // `Intl` also knows Java's three-letter names, such as IST, which are no IANA zones.
  if (/^[a-z]{3}$/i.test(name) && !/^(?:uct|prc|ro[ck]|[cemw]et|[ehm]st)$/i.test(name))
    return undefined;
  try {
    return new IanaZone(name);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

const zones = new LRUCache<string, TimeZone>({ max: 128 });

function findTimeZone(name: string): TimeZone | undefined {
  if (name === 'UTC') return utc;
  let zone = zones.get(name);
  if (!zone) {
    zone = /^(?:etc\/)?(?:utc|gmt)$/i.test(name)
      ? fixedZone(0, capitalize(name.toLowerCase()), name.slice(-3).toUpperCase())
      : (posixZone(name) ?? ianaZone(name));
    if (zone) zones.set(name, zone);
  }
  return zone;
}

/** In a value or after AT TIME ZONE, an abbreviation comes before a zone of the same name. */
export function findZoneOrAbbreviation(name: string): TimeZone | undefined {
  const offset = abbreviationOffsets.get(name.toLowerCase());
  return offset === undefined ? findTimeZone(name) : fixedZone(offset, name.toUpperCase());
}

let lastSession = { name: 'UTC', zone: utc };

/** The zone of a session, whose setting has been through `canonicalTimeZone`. */
export function sessionZone(context: { readonly timeZone: string }): TimeZone {
  if (context.timeZone !== lastSession.name) {
    lastSession = { name: context.timeZone, zone: findTimeZone(context.timeZone) as TimeZone };
  }
  return lastSession.zone;
}

/** The setting for a zone that is `offset` seconds east of Greenwich. */
export function offsetZoneName(offset: number): string {
  return `<${formatOffset(offset)}>${offset < 0 ? '+' : '-'}${formatOffset(offset).slice(1)}`;
}

/** What SHOW prints after `SET TimeZone = text`. A bare number is hours east of Greenwich. */
export function canonicalTimeZone(text: string): string | undefined {
  const hours = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)$/.test(text) ? Number(text) : undefined;
  if (hours === undefined) return findTimeZone(text)?.name;
  return Math.abs(hours) < 168 ? offsetZoneName(Math.trunc(hours * 3600)) : undefined;
}

/**
 * The offset in force at a local time. A time that the clocks skipped is read with the offset
 * before the change, and one that they repeated with the offset after it.
 */
export function offsetForLocal(zone: TimeZone, local: number): number {
  const after = zone.offsetAt(local + secondsPerDay);
  return zone.offsetAt(local - after) === after ? after : zone.offsetAt(local - secondsPerDay);
}
