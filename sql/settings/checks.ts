import { splitIdentifiers } from '../identifiers.ts';
import { intervalType } from '../types/builtin.ts';
import { configurationNameOf } from '../types/regconfig.ts';
import { canonicalTimeZone, offsetZoneName } from '../types/time-zone.ts';
import { checkedText, invalidValue, parseDecimal, settingFormat, type Kind } from './kinds.ts';

const nameBytesMax = 63;

/** Printable ASCII only, so that the name is safe to log and to show to other sessions. */
export const applicationName = checkedText((text) =>
  Buffer.from(text.slice(0, nameBytesMax))
    .toString('latin1', 0, nameBytesMax)
    .replace(/[^ -~]/g, '?'),
);

function parseList(text: string, name: string): string[] {
  const items = splitIdentifiers(text, ',');
  if (!items) throw invalidValue(name, text, { detail: 'List syntax is invalid.' });
  return items;
}

export const nameList = checkedText((text, name) => {
  parseList(text, name);
  return text;
});

const otherEncodings =
  /^(latin\d+|iso8859\d+|win(dows)?\d*|euc[a-z]{2}|eucjis2004|koi8[ru]?|sjis|shiftjis(2004)?|big5|gbk|gb18030|uhc|johab|muleinternal)$/;

export const encoding = checkedText((text, name) => {
  const word = text.toLowerCase().replace(/[^a-z0-9]/g, '');
  if (word === 'utf8' || word === 'unicode') return 'UTF8';
  if (word === 'sqlascii') return 'SQL_ASCII';
  if (otherEncodings.test(word)) return text.toUpperCase();
  throw invalidValue(name, text);
});

const dateStyleWords: readonly (readonly [RegExp, 'style' | 'order', string])[] = [
  [/^iso$/i, 'style', 'ISO'],
  [/^sql$/i, 'style', 'SQL'],
  [/^postgres/i, 'style', 'Postgres'],
  [/^german$/i, 'style', 'German'],
  [/^ymd$/i, 'order', 'YMD'],
  [/^(dmy$|euro)/i, 'order', 'DMY'],
  [/^(mdy$|us$|noneuro)/i, 'order', 'MDY'],
];

export const dateStyle = checkedText((text, name) => {
  const chosen: { style?: string; order?: string } = {};
  for (const word of parseList(text, name)) {
    if (word === 'default') continue;
    const known = dateStyleWords.find(([pattern]) => pattern.test(word));
    if (!known) throw invalidValue(name, text, { detail: `Unrecognized key word: "${word}".` });
    const [, part, value] = known;
    if ((chosen[part] ??= value) !== value) {
      throw invalidValue(name, text, { detail: 'Conflicting "datestyle" specifications.' });
    }
  }
  return `${chosen.style ?? 'ISO'}, ${chosen.order ?? 'MDY'}`;
});

const offsetSecondsMax = 168 * 3600;

/** The offset in seconds that a number of hours or `INTERVAL '...'` stands for. */
function offsetOf(text: string, name: string): number | undefined {
  const literal = /^interval\s*'([^']*)'$/i.exec(text)?.[1];
  if (literal === undefined) {
    const hours = parseDecimal(text);
    return hours === undefined ? undefined : hours * 3600;
  }
  const interval = intervalType.input(literal, settingFormat);
  for (const field of ['months', 'days'] as const) {
    if (interval[field] === 0) continue;
    throw invalidValue(name, text, { detail: `Cannot specify ${field} in time zone interval.` });
  }
  return Number(interval.micros) / 1e6;
}

export const timeZone = checkedText((text, name) => {
  const offset = offsetOf(text, name);
  if (offset !== undefined && Math.abs(offset) >= offsetSecondsMax) {
    throw invalidValue(name, text, { detail: 'UTC timezone offset is out of range.' });
  }
  const zone = canonicalTimeZone(offset === undefined ? text : offsetZoneName(Math.trunc(offset)));
  if (zone === undefined) throw invalidValue(name, text);
  return zone;
});

/** The name of an object of which only the built-in ones exist. */
export function existing(what: string, names: readonly string[]): Kind {
  return checkedText((text, name) => {
    if (names.includes(text)) return text;
    throw invalidValue(name, text, { detail: `${what} "${text}" does not exist.` });
  });
}

/** A language that we lack is refused when it is used, since dumps and clients set it regardless. */
export const textSearchConfiguration = checkedText((text, name) => {
  const configuration = configurationNameOf(text);
  if (configuration === undefined) throw invalidValue(name, text);
  return `pg_catalog.${configuration}`;
});
