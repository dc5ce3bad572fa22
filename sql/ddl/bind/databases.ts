import type { CreatedbStmt, DefElem, DropdbStmt } from '@pgsql/types';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { createDatabase, dropDatabase } from '../databases.ts';
import { command } from './command.ts';
import { optionFlag, optionsOf, optionText, requireRole, requireTablespace } from './options.ts';

const bytewiseLocale = /^(C|POSIX|C\.UTF-?8)$/i;

/** Every database is made alike, so an option may only say what holds anyway. */
const acceptedValues: ReadonlyMap<string, RegExp> = new Map([
  ['encoding', /^(UTF-?8|UNICODE|6)$/i],
  ['locale', bytewiseLocale],
  ['lc_collate', bytewiseLocale],
  ['lc_ctype', bytewiseLocale],
  ['locale_provider', /^libc$/i],
  ['strategy', /^(wal_log|file_copy)$/i],
  ['connection_limit', /^-1$/],
  ['icu_locale', /^$/],
  ['collation_version', /^$/],
  ['oid', /^$/],
]);

export function bindCreateDatabase(node: CreatedbStmt, session: Session): Command {
  const options = optionsOf(node.options);
  for (const [name, option] of options) checkOption(name, option, session);
  const template = optionText(options.get('template') ?? {});
  return command('CREATE DATABASE', () => createDatabase(session, node.dbname ?? '', template), {
    standsAlone: true,
  });
}

function checkOption(name: string, option: DefElem, session: Session): void {
  const value = optionText(option);
  const { location } = option;
  const refusal = unsupported(`${name.toUpperCase()} = ${value} in CREATE DATABASE`, location);
  const accepted = acceptedValues.get(name);
  if (accepted) {
    if (value !== undefined && !accepted.test(value)) throw refusal;
  } else if (name === 'owner') requireRole(session, value ?? 'postgres');
  else if (name === 'tablespace') requireTablespace(value);
  else if (name === 'allow_connections' || name === 'is_template') {
    if (value !== undefined && optionFlag(option) !== (name === 'allow_connections')) throw refusal;
  } else if (name !== 'template') {
    throw new SqlError('42601', `option "${name}" not recognized`, { location });
  }
}

export function bindDropDatabase(node: DropdbStmt, session: Session): Command {
  const { dbname = '', missing_ok: ifExists = false } = node;
  // FORCE is the only option in the grammar.
  const force = node.options !== undefined;
  return command('DROP DATABASE', () => dropDatabase(session, dbname, { ifExists, force }), {
    standsAlone: true,
  });
}
