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
  textType,
  varcharType,
} from '../types/builtin.ts';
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
  if (type.category === 'R') return { name: 'range', oid: 3831 };
  if (type === cidrType) return inetType;
  return type === varcharType ? textType : type;
}

/** The classes that are no type's default. The pattern classes order text by bytes, as all do here. */
export const optionalClasses = [
  { name: 'text_pattern_ops', method: 'btree', type: 'text' },
  { name: 'varchar_pattern_ops', method: 'btree', type: 'text' },
  { name: 'varchar_ops', method: 'btree', type: 'text' },
  { name: 'bpchar_pattern_ops', method: 'btree', type: bpcharType.name },
  { name: 'jsonb_path_ops', method: 'gin', type: 'jsonb' },
  { name: 'gin_trgm_ops', method: 'gin', type: 'text' },
  { name: 'gist_trgm_ops', method: 'gist', type: 'text' },
] as const;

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
  const usual = type.ordering && defaultClass(method, typeName);
  if (name === undefined && !usual) {
    const message = `data type ${type.displayName} has no default operator class for access method "${method}"`;
    throw new SqlError('42704', message, {
      hint: 'You must specify an operator class for the index or define a default operator class for the data type.',
    });
  }
  if (name === undefined || name === usual) return undefined;
  const optional = optionalClasses.find((each) => each.name === name && each.method === method);
  if (optional?.type === typeName) return name;
  if (!optional && optionalClasses.some((each) => each.name === name)) {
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
