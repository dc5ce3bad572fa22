/** Reads and validates COPY's options. The grammar has already translated the old syntax. */
import type { DefElem, Node } from '@pgsql/types';
import { bodies, items, names } from '../binder/syntax.ts';
import { SqlError } from '../errors.ts';
import { type Encoding, encodingNamed } from '../types/encodings.ts';

export interface CopyOptions {
  readonly format: 'text' | 'csv' | 'binary';
  /** Absent for UTF-8. The binary format is always in that. */
  readonly encoding: Encoding | undefined;
  readonly delimiter: string;
  readonly nullText: string;
  readonly header: boolean | 'match';
  readonly quote: string;
  readonly escape: string;
  readonly freeze: boolean;
  readonly forceQuote: readonly string[] | 'all';
  readonly forceNotNull: readonly string[];
  readonly forceNull: readonly string[];
}

type Given = ReadonlyMap<string, DefElem>;

const optionNames =
  'format freeze delimiter null header quote escape force_quote force_not_null force_null encoding';

export function bindOptions(list: readonly Node[] | undefined, isFrom: boolean): CopyOptions {
  const given = new Map<string, DefElem>();
  for (const option of bodies(list, 'DefElem')) {
    const { defname = '', location } = option;
    if (!optionNames.split(' ').includes(defname)) {
      throw new SqlError('42601', `option "${defname}" not recognized`, { location });
    }
    if (given.has(defname)) {
      throw new SqlError('42601', 'conflicting or redundant options', { location });
    }
    given.set(defname, option);
  }
  const format = textOf(given, 'format') ?? 'text';
  if (format !== 'text' && format !== 'csv' && format !== 'binary') {
    const location = given.get('format')?.location;
    throw new SqlError('22023', `COPY format "${format}" not recognized`, { location });
  }
  const quote = textOf(given, 'quote') ?? '"';
  const quotesAll = 'A_Star' in (given.get('force_quote')?.arg ?? {});
  const options: CopyOptions = {
    format,
    encoding: encodingNamed(textOf(given, 'encoding') ?? 'utf8'),
    delimiter: textOf(given, 'delimiter') ?? (format === 'csv' ? ',' : '\t'),
    nullText: textOf(given, 'null') ?? (format === 'csv' ? '' : '\\N'),
    header: headerOf(given, isFrom),
    quote,
    escape: textOf(given, 'escape') ?? quote,
    freeze: given.has('freeze') && booleanOf(given, 'freeze', 'a Boolean value'),
    forceQuote: quotesAll ? 'all' : columnsOf(given, 'force_quote'),
    forceNotNull: columnsOf(given, 'force_not_null'),
    forceNull: columnsOf(given, 'force_null'),
  };
  const fault = faults(options, given, isFrom).find(([applies]) => applies);
  if (fault) throw new SqlError(fault[1], fault[2]);
  return options;
}

type Fault = readonly [applies: boolean, code: string, message: string];

/** In the order in which PostgreSQL looks for them. */
function faults(options: CopyOptions, given: Given, isFrom: boolean): Fault[] {
  const { delimiter, nullText, quote, escape } = options;
  const binary = options.format === 'binary';
  const csv = options.format === 'csv';
  const notInBinary = (name: string, used: boolean, code: string): Fault => [
    binary && used,
    code,
    `cannot specify ${name} in BINARY mode`,
  ];
  const oneByte = (name: string, text: string): Fault => [
    Buffer.byteLength(text) !== 1,
    '0A000',
    `COPY ${name} must be a single one-byte character`,
  ];
  const only = (name: string, allowed: boolean, where: string): Fault => [
    given.has(name) && !allowed,
    '0A000',
    `COPY ${name.replaceAll('_', ' ')} ${where}`,
  ];
  const csvOnly = (name: string): Fault => only(name, csv, 'available only in CSV mode');
  const inNull = 'must not appear in the NULL specification';
  return [
    notInBinary('DELIMITER', given.has('delimiter'), '42601'),
    notInBinary('NULL', given.has('null'), '42601'),
    oneByte('delimiter', delimiter),
    [/[\r\n]/.test(delimiter), '22023', 'COPY delimiter cannot be newline or carriage return'],
    [
      /[\r\n]/.test(nullText),
      '22023',
      'COPY null representation cannot use newline or carriage return',
    ],
    [!csv && /[\\.a-z0-9]/.test(delimiter), '22023', `COPY delimiter cannot be "${delimiter}"`],
    notInBinary('HEADER', options.header !== false, '0A000'),
    csvOnly('quote'),
    oneByte('quote', quote),
    [csv && delimiter === quote, '22023', 'COPY delimiter and quote must be different'],
    csvOnly('escape'),
    oneByte('escape', escape),
    csvOnly('force_quote'),
    only('force_quote', !isFrom, 'only available using COPY TO'),
    csvOnly('force_not_null'),
    only('force_not_null', isFrom, 'only available using COPY FROM'),
    csvOnly('force_null'),
    only('force_null', isFrom, 'only available using COPY FROM'),
    [nullText.includes(delimiter), '0A000', `COPY delimiter ${inNull}`],
    [csv && nullText.includes(quote), '0A000', `CSV quote character ${inNull}`],
  ];
}

function textOf(given: Given, name: string): string | undefined {
  if (!given.has(name)) return undefined;
  const arg = given.get(name)?.arg;
  if (arg && 'String' in arg) return arg.String.sval ?? '';
  if (arg && 'Integer' in arg) return String(arg.Integer.ival ?? 0);
  if (arg && 'Float' in arg) return arg.Float.fval;
  if (arg && 'Boolean' in arg) return String(arg.Boolean.boolval ?? false);
  throw new SqlError('42601', `${name} requires a parameter`);
}

function booleanOf(given: Given, name: string, expected: string): boolean {
  const text = given.get(name)?.arg ? textOf(given, name)?.toLowerCase() : 'on';
  if (text === 'true' || text === 'on' || text === '1') return true;
  if (text === 'false' || text === 'off' || text === '0') return false;
  throw new SqlError('42601', `${name} requires ${expected}`);
}

function headerOf(given: Given, isFrom: boolean): CopyOptions['header'] {
  const option = given.get('header');
  if (!option) return false;
  if (!option.arg || textOf(given, 'header')?.toLowerCase() !== 'match') {
    return booleanOf(given, 'header', 'a Boolean value or "match"');
  }
  if (isFrom) return 'match';
  throw new SqlError('0A000', 'cannot use "match" with HEADER in COPY TO');
}

function columnsOf(given: Given, name: string): string[] {
  const option = given.get(name);
  if (!option) return [];
  if (option.arg && 'List' in option.arg) return names(items(option.arg));
  throw new SqlError('22023', `argument to option "${name}" must be a list of column names`, {
    location: option.location,
  });
}

/** For each copied column, whether a FORCE option names it. */
export function forcedColumns(
  option: string,
  listed: readonly string[],
  copied: readonly { readonly name: string }[],
  table: { readonly name: string; readonly columns: readonly { name: string }[] } | undefined,
): boolean[] {
  for (const name of listed) {
    if (copied.some((column) => column.name === name)) continue;
    if (!table?.columns.some((column) => column.name === name))
      throw noSuchColumn(name, table?.name);
    throw new SqlError('42P10', `${option} column "${name}" not referenced by COPY`);
  }
  return copied.map((column) => listed.includes(column.name));
}

export function noSuchColumn(name: string, tableName: string | undefined): SqlError {
  const owner = tableName === undefined ? '' : ` of relation "${tableName}"`;
  return new SqlError('42703', `column "${name}"${owner} does not exist`);
}
