/** The extensions that are built in, and which types, functions and operator classes are theirs. */
import { citextType, hstoreType, textType } from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import type { Routine } from './routine.ts';

/** By name: the version that PostgreSQL 15 ships, and the names that only it defines. */
export const builtInExtensions = new Map([
  ['btree_gin', { version: '1.3', names: undefined }],
  ['btree_gist', { version: '1.7', names: undefined }],
  ['citext', { version: '1.6', names: /^citext$/ }],
  [
    'hstore',
    {
      version: '1.8',
      names: /^(?:hstore(?:_to_\w+)?|\w+_hstore_ops|[as](?:keys|vals))$/,
    },
  ],
  ['pg_trgm', { version: '1.6', names: /^(?:similarity|gi(?:n|st)_trgm_ops)$/ }],
  ['pgcrypto', { version: '1.3', names: /^(?:digest|hmac|gen_random_bytes)$/ }],
  ['uuid-ossp', { version: '1.1', names: /^uuid_(?:generate_|ns_|nil$)/ }],
]);

/** Where PostgreSQL installs them, and so where its dumps and ours name their members. */
export const extensionSchema = 'public';

export function extensionNaming(name: string): string | undefined {
  return [...builtInExtensions].find(([, { names }]) => names?.test(name))?.[0];
}

export function extensionOfType(type: SqlType): string | undefined {
  const base = type.element ?? type;
  return base === citextType || base === hstoreType ? base.name : undefined;
}

export function extensionOfRoutine({ name, parameters }: Routine): string | undefined {
  if (parameters.includes(citextType)) return 'citext';
  if (parameters.includes(hstoreType)) return 'hstore';
  const isOfTrigrams = (name === '%' || name === '<->') && parameters[0] === textType;
  return isOfTrigrams ? 'pg_trgm' : extensionNaming(name);
}

/** What to write before a member's name, so that PostgreSQL finds it too. */
export function extensionPrefix(
  extension: string | undefined,
  searchedSchemas: readonly string[],
): string {
  return extension && !searchedSchemas.includes(extensionSchema) ? `${extensionSchema}.` : '';
}

export function withoutExtensionSchema(
  written: string,
  isMember: (name: string) => unknown = extensionNaming,
): string {
  if (!written.startsWith(`${extensionSchema}.`)) return written;
  const name = written.slice(extensionSchema.length + 1);
  return isMember(name) || name === 'gen_random_uuid' ? name : written;
}
