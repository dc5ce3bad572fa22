/** The templates that `to_char`, `to_date` and `to_timestamp` share. */
import { LRUCache } from 'lru-cache';
import { SqlError } from '../errors.ts';

export interface TemplateField {
  /** In upper case. */
  readonly name: string;
  /** As it was written, which decides the case of a word. */
  readonly spelling: string;
  /** FM or TM: no padding. */
  readonly compact: boolean;
  /** TH or th. */
  readonly ordinal: string | undefined;
}

/** Text that is not a field comes one character at a time. */
export type TemplateItem = TemplateField | string;

/** Longer names come before their beginnings. */
const names =
  `A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD
  ID IW IYYY IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY
  YYYY YYY YY Y`
    .replaceAll('.', '\\.')
    .replace(/\s+/g, '|');
const itemPattern = new RegExp(
  `(FM|fm|TM|tm)?(Day|Dy|Month|Mon|${names}|${names.toLowerCase()})(TH|th)?|FM|fm|"((?:\\\\.|[^"])*)"?|\\\\"|.`,
  'gsu',
);

const templateLengthMax = 10_000;

/** Remembers what `parse` gave for the latest templates. */
export function templateParser<T extends object>(
  parse: (template: string) => T,
): (template: string) => T {
  const parsed = new LRUCache<string, T>({ max: 32 });
  let last: { template: string; result: T } | undefined;
  return (template) => {
    if (template === last?.template) return last.result;
    if (template.length > templateLengthMax) {
      throw new SqlError('54000', `format is longer than ${templateLengthMax} characters`);
    }
    let result = parsed.get(template);
    if (!result) parsed.set(template, (result = parse(template)));
    last = { template, result };
    return result;
  };
}

export const parseTemplate = templateParser((template) =>
  [...template.matchAll(itemPattern)].flatMap(
    ([all, prefix, spelling, ordinal, quoted]): TemplateItem[] => {
      if (spelling)
        return [{ name: spelling.toUpperCase(), spelling, compact: prefix !== undefined, ordinal }];
      if (quoted !== undefined) return [...quoted.replace(/\\(.)/gs, '$1')];
      return all === 'FM' || all === 'fm' ? [] : [all === '\\"' ? '"' : all];
    },
  ),
);

export function ordinalSuffix(digits: string, spelling: string): string {
  const suffix = /1\d$/.test(digits)
    ? 'th'
    : (['th', 'st', 'nd', 'rd'][Number(digits.at(-1))] ?? 'th');
  return spelling === 'TH' ? suffix.toUpperCase() : suffix;
}

export const romanMonths = 'I II III IV V VI VII VIII IX X XI XII'.split(' ');
