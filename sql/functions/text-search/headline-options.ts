/** The last argument of `ts_headline`: `MaxWords=10, StartSel="<em>"`. */
import { SqlError } from '../../errors.ts';
import { int4Type } from '../../types/builtin.ts';
import { invalidParameter } from '../../types/errors.ts';
import type { FormatContext } from '../../types/type.ts';

const defaults = {
  minWords: 15,
  maxWords: 35,
  shortWord: 3,
  maxFragments: 0,
  highlightAll: false,
  startSel: '<b>',
  stopSel: '</b>',
  fragmentDelimiter: ' ... ',
};

export type HeadlineOptions = Readonly<typeof defaults>;

const lengthMax = 2 ** 15;

export function parseHeadlineOptions(text: string, format: FormatContext): HeadlineOptions {
  if (text.length > lengthMax) throw invalidParameter('headline parameters are too long');
  const given: Record<string, unknown> = {};
  const pair =
    /[\s,]*"?([^\s=,"]+)"?\s*=\s*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|([^\s"'][^\s,]*))/y;
  let at = 0;
  for (let found; (found = pair.exec(text)); at = pair.lastIndex) {
    const [, written, doubled, single, bare] = found as (string | undefined)[];
    const value =
      bare ?? doubled?.replaceAll('""', '"') ?? single?.replaceAll(/(['\\])\1/g, '$1') ?? '';
    const [name, usual] =
      Object.entries(defaults).find(([own]) => own.toLowerCase() === written?.toLowerCase()) ?? [];
    if (!name) throw invalidParameter(`unrecognized headline parameter: "${written}"`);
    if (typeof usual === 'number') given[name] = int4Type.input(value, format);
    else given[name] = usual === false ? /^(?:1|on|t|true|y|yes)$/i.test(value) : value;
  }
  if (/[^\s,]/.test(text.slice(at)))
    throw new SqlError('42601', `invalid parameter list format: "${text}"`);
  const options: HeadlineOptions = { ...defaults, ...given };
  const problem =
    (options.minWords >= options.maxWords && 'MinWords should be less than MaxWords') ||
    (options.minWords <= 0 && 'MinWords should be positive') ||
    (options.shortWord < 0 && 'ShortWord should be >= 0') ||
    (options.maxFragments < 0 && 'MaxFragments should be >= 0');
  if (problem && !options.highlightAll) throw invalidParameter(problem);
  return options;
}
