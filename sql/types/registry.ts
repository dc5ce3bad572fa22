import { SqlError } from '../errors.ts';
import type { SqlArray } from './array-value.ts';
import { makeArrayType } from './array.ts';
import * as builtin from './builtin.ts';
import { multirangeTypes } from './multirange.ts';
import { rangeTypes } from './range.ts';
import { noModifier, type SqlType } from './type.ts';

const byName = new Map<string, SqlType>();
const byOid = new Map<number, SqlType>();
const arrays = new WeakMap<SqlType, SqlType<SqlArray>>();

/** Adds a type and, if it has an oid for one, its array type. */
export function registerType(type: SqlType, arrayOid?: number): void {
  byName.set(type.name, type);
  byOid.set(type.oid, type);
  if (arrayOid !== undefined) registerType(addArrayType(type, arrayOid));
}

/** Makes `arrayOf` know the type, which need not be a registered one. */
export function addArrayType(element: SqlType, oid: number): SqlType {
  const array = makeArrayType(element, oid);
  arrays.set(element, array);
  return array;
}

const arrayOids: Record<string, number> = {
  bool: 1000,
  bytea: 1001,
  char: 1002,
  name: 1003,
  int2: 1005,
  int4: 1007,
  text: 1009,
  bpchar: 1014,
  varchar: 1015,
  int8: 1016,
  float4: 1021,
  float8: 1022,
  oid: 1028,
  timestamp: 1115,
  date: 1182,
  time: 1183,
  timestamptz: 1185,
  interval: 1187,
  numeric: 1231,
  uuid: 2951,
  json: 199,
  jsonb: 3807,
  jsonpath: 4073,
  record: 2287,
  tid: 1010,
  citext: 9801,
  inet: 1041,
  cidr: 651,
  macaddr: 1040,
  macaddr8: 775,
  money: 791,
  point: 1017,
  lseg: 1018,
  path: 1019,
  box: 1020,
  polygon: 1027,
  line: 629,
  circle: 719,
  tsvector: 3643,
  tsquery: 3645,
  regconfig: 3735,
  hstore: 9803,
  xml: 143,
  timetz: 1270,
  bit: 1561,
  varbit: 1563,
};
for (const type of Object.values<SqlType>(builtin)) registerType(type, arrayOids[type.name]);
for (const type of rangeTypes) registerType(type, type.oid + 1);
for (const type of multirangeTypes) registerType(type, type.arrayOid);

/** By its name in `pg_type`: `int4`, `_text`. */
export function findType(name: string): SqlType | undefined {
  return byName.get(name);
}

export function typeByOid(oid: number): SqlType | undefined {
  return byOid.get(oid);
}

export function allTypes(): Iterable<SqlType> {
  return byOid.values();
}

export function findArrayOf(element: SqlType): SqlType<SqlArray> | undefined {
  return arrays.get(element);
}

export function arrayOf(element: SqlType): SqlType<SqlArray> {
  const array = arrays.get(element);
  if (array) return array;
  throw new SqlError('42704', `could not find array type for data type ${element.displayName}`);
}

export function formatType(type: SqlType, modifier = noModifier): string {
  return modifier >= 0 && type.modifier ? type.modifier.format(modifier) : type.displayName;
}

const postgresTypeNames = new Set(
  `aclitem anycompatiblemultirange anycompatiblenonarray anycompatiblerange anymultirange
  anyrange cid cstring event_trigger int2vector internal oidvector pg_lsn pg_node_tree
  pg_snapshot refcursor regclass regcollation regdictionary regnamespace regoper regoperator
  regproc regprocedure regrole tid trigger txid_snapshot xid xid8`.split(/\s+/),
);

/** Whether PostgreSQL 15 has this type, so that lacking it is "not supported" and not a typo. */
export function isPostgresTypeName(name: string): boolean {
  return byName.has(name) || postgresTypeNames.has(name.replace(/^_/, ''));
}

/** For SQL that is read again, where a bare `character` or `bit` would have a length of one. */
export function spellType(type: SqlType, modifier: number): string {
  const base = type.element ?? type;
  const bare = base === builtin.bpcharType ? 'bpchar' : base === builtin.bitType && '"bit"';
  if (!bare || modifier !== noModifier) return formatType(type, modifier);
  return type.element ? `${bare}[]` : bare;
}
