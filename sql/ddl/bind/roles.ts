/** The statements on roles, their members and what they own. */
import type {
  AlterRoleSetStmt,
  AlterRoleStmt,
  CreateRoleStmt,
  DefElem,
  DropRoleStmt,
  GrantRoleStmt,
  Node,
} from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { requireRole } from '../../access/checks.ts';
import {
  createVerifier,
  isOfEmptyPassword,
  parseVerifier,
  printVerifier,
} from '../../access/passwords.ts';
import { bodies, items } from '../../binder/syntax.ts';
import type { RoleDescriptor } from '../../catalog/descriptors.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { settingChangeOf } from '../../settings/bind.ts';
import { timestamptzType } from '../../types/builtin.ts';
import { notice } from '../lookup.ts';
import { grantMembership, revokeMembership } from '../memberships.ts';
import { dropOwned, reassignOwned } from '../owners.ts';
import { alterRole, createRole, dropRole, type RoleOptions } from '../roles.ts';
import { setForDatabase, setForRole } from '../stored-settings.ts';
import { command } from './command.ts';
import { bindRole, optionFlag, optionsOf, optionText, roleName } from './options.ts';

/** Undefined if the statement is not about roles. */
export function bindRoleCommand(node: Node, session: Session): Command | undefined {
  const roles = (list: Node[] | undefined): RoleDescriptor[] =>
    roleNames(session, list).map((name) => requireRole(session.catalog, name));
  if ('CreateRoleStmt' in node) return bindCreateRole(node.CreateRoleStmt, session);
  if ('AlterRoleStmt' in node) return bindAlterRole(node.AlterRoleStmt, session);
  if ('AlterRoleSetStmt' in node) return bindRoleSetting(node.AlterRoleSetStmt, session);
  if ('DropRoleStmt' in node) return bindDropRole(node.DropRoleStmt, session);
  if ('GrantRoleStmt' in node) return bindGrantRole(node.GrantRoleStmt, session);
  if ('DropOwnedStmt' in node) {
    const { roles: list, behavior } = node.DropOwnedStmt;
    return command('DROP OWNED', () =>
      dropOwned(session, roles(list), behavior === 'DROP_CASCADE'),
    );
  }
  if (!('ReassignOwnedStmt' in node)) return undefined;
  const { roles: list, newrole = {} } = node.ReassignOwnedStmt;
  return command('REASSIGN OWNED', () =>
    reassignOwned(session, roles(list), bindRole(session, newrole)),
  );
}

function roleNames(session: Session, list: readonly Node[] | undefined): string[] {
  return bodies(list, 'RoleSpec').map((spec) => roleName(session, spec));
}

/** By the parser's name for the option. */
const flags = {
  superuser: 'superuser',
  inherit: 'inherit',
  createrole: 'createRole',
  createdb: 'createDatabase',
  canlogin: 'login',
  isreplication: 'replication',
  bypassrls: 'bypassRowSecurity',
} as const;

function bindOptions(session: Session, options: ReadonlyMap<string, DefElem>): RoleOptions {
  const bound: { -readonly [Name in keyof RoleOptions]: RoleOptions[Name] } = {};
  for (const [name, option] of options) {
    const text = optionText(option);
    if (Object.hasOwn(flags, name)) bound[flags[name as keyof typeof flags]] = optionFlag(option);
    else if (name === 'password') bound.password = bindPassword(session, text);
    else if (name === 'connectionlimit') bound.connectionLimit = connectionLimitOf(option);
    else if (name === 'sysid') notice(session, 'SYSID can no longer be specified');
    else if (name === 'validUntil') {
      bound.validUntil = String(timestamptzType.input(text ?? '', session.format));
    }
  }
  return bound;
}

export function connectionLimitOf(option: DefElem): number {
  const limit = Number(optionText(option) ?? -1);
  if (Number.isInteger(limit) && limit >= -1) return limit;
  throw new SqlError('22023', `invalid connection limit: ${optionText(option)}`);
}

function bindPassword(session: Session, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const given = parseVerifier(text);
  if (given ? isOfEmptyPassword(given) : text === '') {
    notice(session, 'empty string is not a valid password, clearing password');
    return undefined;
  }
  if (/^md5[\da-f]{32}$/.test(text)) {
    throw new SqlError('0A000', 'an MD5-hashed password is not supported', {
      hint: 'Give the password itself, or a SCRAM-SHA-256 verifier.',
    });
  }
  return printVerifier(given ?? createVerifier(text));
}

function bindCreateRole(node: CreateRoleStmt, session: Session): Command {
  const { role: name = '', stmt_type: type } = node;
  const options = optionsOf(node.options);
  const listed = (option: string): string[] => roleNames(session, items(options.get(option)?.arg));
  return command('CREATE ROLE', function* (): Task<void> {
    yield* createRole(session, name, {
      login: type === 'ROLESTMT_USER',
      ...bindOptions(session, options),
    });
    const changes = [
      ...listed('addroleto').map((role) => ({ role, member: name, admin: false })),
      ...listed('adminmembers').map((member) => ({ role: name, member, admin: true })),
      ...listed('rolemembers').map((member) => ({ role: name, member, admin: false })),
    ];
    for (const change of changes) yield* grantMembership(session, change);
  });
}

function bindAlterRole(
  { role: spec = {}, options: list, action }: AlterRoleStmt,
  session: Session,
): Command {
  const options = optionsOf(list);
  return command('ALTER ROLE', function* (): Task<void> {
    const role = roleName(session, spec);
    const members = roleNames(session, items(options.get('rolemembers')?.arg));
    const bound = bindOptions(session, options);
    if (members.length === 0 || options.size > 1) yield* alterRole(session, role, bound);
    const apply = action === -1 ? revokeMembership : grantMembership;
    for (const member of members) yield* apply(session, { role, member, admin: false });
  });
}

function bindRoleSetting(
  { role, database, setstmt = {} }: AlterRoleSetStmt,
  session: Session,
): Command {
  return command('ALTER ROLE', () => {
    const change = settingChangeOf(setstmt, session);
    if (role) return setForRole(session, roleName(session, role), database, change);
    if (database === undefined) throw unsupported('ALTER ROLE ALL without IN DATABASE');
    return setForDatabase(session, database, change);
  });
}

function bindDropRole({ roles, missing_ok = false }: DropRoleStmt, session: Session): Command {
  return command('DROP ROLE', function* (): Task<void> {
    for (const { rolename } of bodies(roles, 'RoleSpec')) {
      if (rolename === undefined) {
        throw new SqlError('22023', 'cannot use special role specifier in DROP ROLE');
      }
      yield* dropRole(session, rolename, missing_ok);
    }
  });
}

function bindGrantRole(node: GrantRoleStmt, session: Session): Command {
  const { is_grant: isGrant = false } = node;
  const options = optionsOf(node.opt);
  for (const name of options.keys()) {
    if (name !== 'admin') throw unsupported(`the ${name.toUpperCase()} option of a membership`);
  }
  const option = options.get('admin');
  const admin = option !== undefined && (!isGrant || optionFlag(option));
  return command(isGrant ? 'GRANT ROLE' : 'REVOKE ROLE', function* (): Task<void> {
    const grantor = node.grantor && roleName(session, node.grantor);
    for (const { priv_name: role = '', cols } of bodies(node.granted_roles, 'AccessPriv')) {
      if (cols) throw new SqlError('0LP01', 'column names cannot be included in GRANT/REVOKE ROLE');
      for (const member of roleNames(session, node.grantee_roles)) {
        const change = { role, member, admin };
        yield* isGrant
          ? grantMembership(session, change, grantor)
          : revokeMembership(session, change);
      }
    }
  });
}
