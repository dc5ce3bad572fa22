import type {
  AlterDatabaseSetStmt,
  AlterDatabaseStmt,
  CreatedbStmt,
  DefElem,
  DropdbStmt,
} from '@pgsql/types';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { settingChangeOf } from '../../settings/bind.ts';
import { alterDatabase, createDatabase, type DatabaseOptions, dropDatabase } from '../databases.ts';
import { setForDatabase } from '../stored-settings.ts';
import { command } from './command.ts';
import { bindRole, optionFlag, optionsOf, optionText, requireTablespace } from './options.ts';
import { connectionLimitOf } from './roles.ts';

const bytewiseLocale = /^(C|POSIX|C\.UTF-?8)$/i;

/** Every database is made alike, so an option may only say what holds anyway. */
const acceptedValues: ReadonlyMap<string, RegExp> = new Map([
  ['encoding', /^(UTF-?8|UNICODE|6)$/i],
  ['locale', bytewiseLocale],
  ['lc_collate', bytewiseLocale],
  ['lc_ctype', bytewiseLocale],
  ['locale_provider', /^libc$/i],
  ['strategy', /^(wal_log|file_copy)$/i],
  ['icu_locale', /^$/],
  ['collation_version', /^$/],
  ['oid', /^$/],
]);

export function bindCreateDatabase(node: CreatedbStmt, session: Session): Command {
  const options = optionsOf(node.options);
  const stored = bindOptions(options);
  const template = optionText(options.get('template') ?? {});
  const owner = bindRole(session, { rolename: optionText(options.get('owner') ?? {}) });
  return command(
    'CREATE DATABASE',
    () => createDatabase(session, node.dbname ?? '', owner, stored, template),
    {
      standsAlone: true,
    },
  );
}

export function bindAlterDatabase(
  { dbname = '', options }: AlterDatabaseStmt,
  session: Session,
): Command {
  const given = optionsOf(options);
  for (const [name, { location }] of given) {
    if (['connection_limit', 'is_template', 'allow_connections', 'tablespace'].includes(name))
      continue;
    throw new SqlError('42601', `option "${name}" not recognized`, { location });
  }
  const stored = bindOptions(given);
  return command('ALTER DATABASE', () => alterDatabase(session, dbname, stored));
}

export function bindDatabaseSetting(
  { dbname = '', setstmt = {} }: AlterDatabaseSetStmt,
  session: Session,
): Command {
  return command('ALTER DATABASE', () =>
    setForDatabase(session, dbname, settingChangeOf(setstmt, session)),
  );
}

function bindOptions(options: ReadonlyMap<string, DefElem>): DatabaseOptions {
  for (const [name, option] of options) checkOption(name, option);
  const [limit, template] = [options.get('connection_limit'), options.get('is_template')];
  return {
    ...(limit && { connectionLimit: connectionLimitOf(limit) }),
    ...(template?.arg && { isTemplate: optionFlag(template) }),
  };
}

function checkOption(name: string, option: DefElem): void {
  const value = optionText(option);
  const { location } = option;
  const refusal = unsupported(`${name.toUpperCase()} = ${value} for a database`, location);
  const accepted = acceptedValues.get(name);
  if (accepted) {
    if (value !== undefined && !accepted.test(value)) throw refusal;
  } else if (name === 'tablespace') requireTablespace(value);
  else if (name === 'allow_connections') {
    if (value !== undefined && !optionFlag(option)) throw refusal;
  } else if (!['template', 'owner', 'connection_limit', 'is_template'].includes(name)) {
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
