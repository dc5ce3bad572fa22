/** GRANT and REVOKE of one role to another. A membership is kept with the member. */
import type { LockTarget } from '../../txn/api.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { predefinedRoles } from '../access/builtin-roles.ts';
import { hasAttribute, refusal, requireRole, requireSuperuser } from '../access/checks.ts';
import { Rights } from '../access/rights.ts';
import type { RoleDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject } from '../session/table-locks.ts';
import { notice } from './lookup.ts';
import { lockRole } from './roles.ts';

export interface MembershipChange {
  readonly role: string;
  readonly member: string;
  /** In a REVOKE, only the ADMIN OPTION is taken. */
  readonly admin: boolean;
}

/** Two transactions could each add one half of a circle. */
const grantingLock: LockTarget = { space: 'object', name: 'memberships' };

function requireAdmin(session: Session, name: string): RoleDescriptor {
  const role = requireRole(session.catalog, name);
  if (role.superuser) requireSuperuser(session, 'alter superusers');
  if (hasAttribute(session, 'createRole') || session.rights.isAdminOf(role.id)) return role;
  throw refusal(`must have admin option on role "${name}"`);
}

export function* grantMembership(
  session: Session,
  change: MembershipChange,
  grantor?: string,
): Task<void> {
  const { catalog } = session;
  const member = yield* lockRole(session, change.member, () => requireAdmin(session, change.role));
  yield* lockObject(session, grantingLock, LockMode.exclusive);
  const role = requireAdmin(session, change.role);
  const grantorId = grantor === undefined ? session.rights.id : requireRole(catalog, grantor).id;
  if (grantorId !== session.rights.id) requireSuperuser(session, 'set grantor');
  if (role.id === predefinedRoles.pg_database_owner) {
    throw new SqlError('0LP01', `role "${role.name}" cannot have explicit members`);
  }
  if (member.id === predefinedRoles.pg_database_owner) {
    throw new SqlError('0LP01', `role "${member.name}" cannot be a member of any role`);
  }
  if (new Rights(catalog, role.id).memberOf.has(member.id)) {
    throw new SqlError('0LP01', `role "${role.name}" is a member of role "${member.name}"`);
  }
  const present = member.memberships.find(({ roleId }) => roleId === role.id);
  if (present && (present.admin || !change.admin)) {
    return notice(session, `role "${member.name}" is already a member of role "${role.name}"`);
  }
  const others = member.memberships.filter((each) => each !== present);
  const memberships = [...others, { roleId: role.id, grantorId, admin: change.admin }];
  catalog.put(session.transaction, { ...member, memberships });
}

export function* revokeMembership(session: Session, change: MembershipChange): Task<void> {
  const member = yield* lockRole(session, change.member, () => requireAdmin(session, change.role));
  const role = requireRole(session.catalog, change.role);
  const at = member.memberships.findIndex(({ roleId }) => roleId === role.id);
  if (at < 0) {
    const message = `role "${member.name}" is not a member of role "${role.name}"`;
    return session.notice({ severity: 'WARNING', code: '01000', message });
  }
  const memberships = change.admin
    ? member.memberships.with(at, { ...member.memberships[at], admin: false })
    : member.memberships.toSpliced(at, 1);
  session.catalog.put(session.transaction, { ...member, memberships });
}
