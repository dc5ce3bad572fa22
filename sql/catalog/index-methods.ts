/**
 * A hash or BRIN index is stored as a B-tree, which answers all that it does. A GIN or GiST index
 * is an inverted one.
 */
import { SqlError, unsupported } from '../errors.ts';
import {
  bpcharType,
  cidrType,
  inetType,
  jsonbType,
  recordType,
  textType,
  varcharType,
} from '../types/builtin.ts';
import { isMultirangeType } from '../types/multirange.ts';
import { allTypes } from '../types/registry.ts';
import type { SqlType } from '../types/type.ts';
import type { IndexDescriptor, IndexMethod } from './descriptors.ts';

/** The oids are PostgreSQL's. */
export const indexMethodIds: Readonly<Record<IndexMethod, number>> = {
  btree: 403,
  hash: 405,
  gist: 783,
  gin: 2742,
  brin: 3580,
};

/** The type whose operator class serves this one. */
export function classType(type: SqlType): { name: string; oid: number } {
  if (type.element) return { name: 'array', oid: 2277 };
  if (type.category === 'E') return { name: 'enum', oid: 3500 };
  if (isMultirangeType(type)) return { name: 'multirange', oid: 4537 };
  if (type.fields) return recordType;
  if (type.category === 'R') return { name: 'range', oid: 3831 };
  if (type === cidrType) return inetType;
  return type === varcharType ? textType : type;
}

interface NamedClass {
  readonly name: string;
  readonly method: IndexMethod;
  readonly type: string;
  readonly isDefault?: boolean;
}

/** These types have just these default classes. Any other with an order has one for each method. */
const ownDefaults: Record<string, Partial<Record<IndexMethod, string>>> = {
  point: { gist: 'point_ops' },
  box: { gist: 'box_ops' },
  polygon: { gist: 'poly_ops' },
  circle: { gist: 'circle_ops' },
  tsvector: { btree: 'tsvector_ops', gin: 'tsvector_ops', gist: 'tsvector_ops' },
  tsquery: { btree: 'tsquery_ops', gist: 'tsquery_ops' },
  multirange: { btree: 'multirange_ops', hash: 'multirange_ops', gist: 'multirange_ops' },
  hstore: {
    btree: 'btree_hstore_ops',
    hash: 'hash_hstore_ops',
    gin: 'gin_hstore_ops',
    gist: 'gist_hstore_ops',
  },
};

export function ownDefaultClass(type: SqlType, method: IndexMethod): string | undefined {
  return ownDefaults[classType(type).name]?.[method];
}

/** The classes that are no type's default. The pattern classes order text by bytes, as all do here. */
const optionalClasses: readonly NamedClass[] = [
  { name: 'text_pattern_ops', method: 'btree', type: 'text' },
  { name: 'varchar_pattern_ops', method: 'btree', type: 'text' },
  { name: 'varchar_ops', method: 'btree', type: 'text' },
  { name: 'bpchar_pattern_ops', method: 'btree', type: bpcharType.name },
  { name: 'jsonb_path_ops', method: 'gin', type: 'jsonb' },
  { name: 'gin_trgm_ops', method: 'gin', type: 'text' },
  { name: 'gist_trgm_ops', method: 'gist', type: 'text' },
];

/** All but the classes that are simply named after a type. */
export const namedClasses: readonly NamedClass[] = optionalClasses.concat(
  Object.entries(ownDefaults).flatMap(([type, classes]) =>
    Object.entries(classes).map(([method, name]) => ({
      name,
      method: method as IndexMethod,
      type,
      isDefault: true,
    })),
  ),
);

function defaultClass(method: IndexMethod, typeName: string): string {
  return method === 'brin' ? `${typeName}_minmax_ops` : `${typeName}_ops`;
}

/** Checks that the class, or else a default one, takes the type. Gives it unless it is the default. */
export function chooseOperatorClass(
  type: SqlType,
  method: IndexMethod = 'btree',
  name?: string,
): string | undefined {
  const typeName = classType(type).name;
  const isContainer = type.element !== undefined || type === jsonbType;
  if (method === 'gist' && name === undefined && isContainer) {
    throw unsupported(`a GiST index of type ${type.displayName}`);
  }
  const usual = Object.hasOwn(ownDefaults, typeName)
    ? ownDefaultClass(type, method)
    : type.ordering && defaultClass(method, typeName);
  if (name === undefined && !usual) {
    const message = `data type ${type.displayName} has no default operator class for access method "${method}"`;
    throw new SqlError('42704', message, {
      hint: 'You must specify an operator class for the index or define a default operator class for the data type.',
    });
  }
  if (name === undefined || name === usual) return undefined;
  const optional = namedClasses.find((each) => each.name === name && each.method === method);
  if (optional?.type === typeName) return name;
  if (!optional && namedClasses.some((each) => each.name === name)) {
    const message = `operator class "${name}" does not exist for access method "${method}"`;
    throw new SqlError('42704', message);
  }
  const typeNames = ['enum', ...[...allTypes()].map((each) => classType(each).name)];
  if (!optional && !typeNames.some((each) => defaultClass(method, each) === name)) {
    throw unsupported(`operator class "${name}"`);
  }
  const message = `operator class "${name}" does not accept data type ${type.displayName}`;
  throw new SqlError('42804', message);
}

/** Refuses what PostgreSQL's method cannot do, so that a dump restores there. */
export function requireMethodAllows(
  index: Pick<IndexDescriptor, 'method' | 'unique' | 'keys' | 'included'>,
): void {
  const { method, keys } = index;
  const lacking =
    (index.unique && 'unique indexes') ||
    (index.included && method !== 'gist' && 'included columns') ||
    (method === 'hash' && keys.length > 1 && 'multicolumn indexes') ||
    (keys.some((key) => key.descending) && 'ASC/DESC options') ||
    (keys.some((key) => key.nullsFirst) && 'NULLS FIRST/LAST options');
  if (!method || !lacking) return;
  throw new SqlError('0A000', `access method "${method}" does not support ${lacking}`);
}
