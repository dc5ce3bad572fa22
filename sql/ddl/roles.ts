/** CREATE, ALTER and DROP ROLE. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { plainRole } from '../access/builtin-roles.ts';
import { hasAttribute, refusal, requireRole, requireSuperuser } from '../access/checks.ts';
import type { RoleDescriptor } from '../catalog/descriptors.ts';
import { type Entry, rolesId } from '../catalog/entries.ts';
import { usageLock } from '../catalog/object-locks.ts';
import { firstUserId } from '../catalog/stored-form.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject } from '../session/table-locks.ts';
import { notice } from './lookup.ts';
import { claimName } from './names.ts';
import { roleDependents } from './role-dependents.ts';

/** An absent field is left alone. A `password` that is present but undefined is cleared. */
export type RoleOptions = Partial<Omit<RoleDescriptor, 'kind' | 'id' | 'name' | 'memberships'>>;

/** `authorize` runs before the wait too, so that nobody can queue for a role that is not theirs. */
export function* lockRole(
  session: Session,
  name: string,
  authorize: (role: RoleDescriptor) => void,
  mode: LockMode = LockMode.exclusive,
): Task<RoleDescriptor> {
  for (let lockedId: number | undefined; ;) {
    const role = requireRole(session.catalog, name);
    authorize(role);
    if (role.id === lockedId) return role;
    yield* lockObject(session, usageLock(role.id), mode);
    lockedId = role.id;
  }
}

export function refuseReserved(name: string, detail: string): void {
  if (!name.startsWith('pg_')) return;
  throw new SqlError('42939', `role name "${name}" is reserved`, { detail });
}

const reservedPrefix = 'Role names starting with "pg_" are reserved.';

function* claimRoleName(session: Session, name: string): Task<void> {
  refuseReserved(name, reservedPrefix);
  if (yield* claimName(session, rolesId, name)) return;
  throw new SqlError('42710', `role "${name}" already exists`);
}

export function requireCreateRole(session: Session, message: string): void {
  if (!hasAttribute(session, 'createRole')) throw refusal(message);
}

export function* createRole(session: Session, name: string, options: RoleOptions): Task<void> {
  if (options.superuser) requireSuperuser(session, 'create superusers');
  if (options.replication) requireSuperuser(session, 'create replication users');
  if (options.bypassRowSecurity) requireSuperuser(session, 'create bypassrls users');
  requireCreateRole(session, 'permission denied to create role');
  yield* claimRoleName(session, name);
  const id = yield* session.server.catalogs.ids.allocate();
  session.catalog.put(session.transaction, { ...plainRole(id, name), ...options });
}

export function* alterRole(session: Session, name: string, options: RoleOptions): Task<void> {
  refuseReserved(name, 'Cannot alter reserved roles.');
  const role = yield* lockRole(session, name, (found) => requireMayAlter(session, found, options));
  if (role.decoySeed !== undefined && 'password' in options && options.password === undefined) {
    notice(session, `role "${name}" now logs in with the server's own password`);
  }
  session.catalog.put(session.transaction, { ...role, ...options });
}

function requireMayAlter(session: Session, role: RoleDescriptor, options: RoleOptions): void {
  for (const attribute of ['superuser', 'replication'] as const) {
    if (!role[attribute] && !(attribute in options)) continue;
    requireSuperuser(session, `alter ${attribute} roles or change ${attribute} attribute`);
  }
  if ('bypassRowSecurity' in options) requireSuperuser(session, 'change bypassrls attribute');
  const onlyPassword = Object.keys(options).join() === 'password';
  if (!onlyPassword || role.id !== session.rights.id)
    requireCreateRole(session, 'permission denied');
}

export function* renameRole(session: Session, name: string, newName: string): Task<void> {
  const role = yield* lockRole(session, name, ({ id, superuser }) => {
    const { sessionRoleId, roleId } = session.settings;
    if (id === sessionRoleId) throw new SqlError('0A000', 'session user cannot be renamed');
    if (id === roleId) throw new SqlError('0A000', 'current user cannot be renamed');
    refuseReserved(name, reservedPrefix);
    if (superuser) requireSuperuser(session, 'rename superusers');
    requireCreateRole(session, 'permission denied to rename role');
  });
  yield* claimRoleName(session, newName);
  session.catalog.put(session.transaction, { ...role, name: newName });
}

export function* dropRole(session: Session, name: string, ifExists: boolean): Task<void> {
  const { catalog, transaction } = session;
  requireCreateRole(session, 'permission denied to drop role');
  if (ifExists && !catalog.findRole(name)) {
    return notice(session, `role "${name}" does not exist, skipping`);
  }
  const authorize = (found: RoleDescriptor): void => requireMayDropRole(session, found);
  const role = yield* lockRole(session, name, authorize, LockMode.accessExclusive);
  const detail = roleDependents(session, role.id);
  if (detail) {
    const message = `role "${name}" cannot be dropped because some objects depend on it`;
    throw new SqlError('2BP01', message, { detail });
  }
  // All that still mentions the role are its members.
  for (const { id } of catalog.mentioning<Entry>(role.id)) {
    yield* lockObject(session, usageLock(id), LockMode.exclusive);
    const member = catalog.role(id);
    if (!member) continue;
    const memberships = member.memberships.filter(({ roleId }) => roleId !== role.id);
    catalog.put(transaction, { ...member, memberships });
  }
  catalog.remove(transaction, role);
}

function requireMayDropRole(session: Session, { id, name, superuser }: RoleDescriptor): void {
  const { settings, identity } = session;
  if (id === settings.roleId) throw new SqlError('55006', 'current user cannot be dropped');
  if (id === settings.sessionRoleId || id === identity.loginId) {
    throw new SqlError('55006', 'session user cannot be dropped');
  }
  if (superuser) requireSuperuser(session, 'drop superusers');
  if (id >= firstUserId) return;
  const message = `cannot drop role ${name} because it is required by the database system`;
  throw new SqlError('2BP01', message);
}
