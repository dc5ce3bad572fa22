import { SqlError } from '../errors.ts';
import { oidType } from './integer.ts';
import { findArrayOf, findType, registerType, typeByOid } from './registry.ts';
import type { SqlType } from './type.ts';

/** The SQL spellings that are not a type's own name. */
const aliases = new Map(
  Object.entries({
    boolean: 'bool',
    smallint: 'int2',
    int: 'int4',
    integer: 'int4',
    bigint: 'int8',
    real: 'float4',
    float: 'float8',
    'double precision': 'float8',
    decimal: 'numeric',
    dec: 'numeric',
    char: 'bpchar',
    character: 'bpchar',
    'character varying': 'varchar',
    'char varying': 'varchar',
    'timestamp without time zone': 'timestamp',
    'timestamp with time zone': 'timestamptz',
    'time without time zone': 'time',
    'time with time zone': 'timetz',
    'bit varying': 'varbit',
  }),
);

/** Reads a type as it is written in SQL, such as `character varying(10)[]`. */
export function findTypeBySpelling(text: string): SqlType | undefined {
  const [base, ...dimensions] = text.replace(/\([\d\s,]*\)/, ' ').split('[');
  const words = base
    .trim()
    .replace(/^("?)pg_catalog\1\./i, '')
    .split(/\s+/)
    .join(' ');
  const type = findType(
    /^"(.*)"$/.exec(words)?.[1] ?? aliases.get(words.toLowerCase()) ?? words.toLowerCase(),
  );
  return type && dimensions.length > 0 ? findArrayOf(type) : type;
}

/** A type's oid that reads and prints as its name. */
export const regtypeType: SqlType<number> = {
  ...oidType,
  oid: 2206,
  name: 'regtype',
  displayName: 'regtype',
  preferred: false,
  input(text, context) {
    if (text === '-') return 0;
    if (/^\d+$/.test(text)) return oidType.input(text, context);
    const oid = findTypeBySpelling(text)?.oid ?? context.types?.idOf(text);
    if (!oid) throw new SqlError('42704', `type "${text}" does not exist`);
    return oid;
  },
  output: (oid, { types }) =>
    oid === 0 ? '-' : (typeByOid(oid)?.displayName ?? types?.nameOf(oid) ?? String(oid)),
};

registerType(regtypeType, 2211);
