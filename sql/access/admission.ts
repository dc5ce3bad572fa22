/** Whether a role may log in, and the settings that its session starts with. */
import type { CatalogStore } from '../catalog/catalog-store.ts';
import type { RoleDescriptor, StoredSetting } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { foldCase } from '../identifiers.ts';
import type { Session } from '../session/session.ts';
import type { SqlServer } from '../session/sql-server.ts';
import { requireMaySet } from '../settings/settings.ts';
import { startupSettings } from '../settings/startup.ts';
import { timestampFromUnixMs } from '../types/timestamp.ts';
import { firstRoleId } from './builtin-roles.ts';
import { decoyVerifier, parseVerifier, type Verifier } from './passwords.ts';
import { Privilege } from './privileges.ts';

/**
 * What a login under this name must match. A name that is unknown or has no valid password gets a
 * decoy, so that it looks like a wrong password. `configured` is the server's own password, which is
 * the first role's as long as SQL has not given it another.
 */
export function loginVerifier(
  catalogs: CatalogStore,
  name: string,
  configured: Verifier,
): Verifier {
  const role = catalogs.findRole(name);
  const fallback = role?.id === firstRoleId ? configured : undefined;
  const verifier = role?.password === undefined ? fallback : parseVerifier(role.password);
  const expired = Number(role?.validUntil ?? Infinity) < timestampFromUnixMs(Date.now());
  if (verifier && !expired) return verifier;
  const { decoySeed = '' } = catalogs.committed.get(firstRoleId) as RoleDescriptor;
  return decoyVerifier(decoySeed, name);
}

export function requireLoginRole(catalogs: CatalogStore, name: string): RoleDescriptor {
  const role = catalogs.findRole(name);
  if (!role) throw new SqlError('28000', `role "${name}" does not exist`);
  if (!role.login) throw new SqlError('28000', `role "${name}" is not permitted to log in`);
  return role;
}

/** So that an operator can still get in when an application has leaked its connections. */
const reservedSessions = 3;

export function requireSessionRoom(server: SqlServer, name: string, sessionsMax: number): void {
  const free = sessionsMax - server.sessions.size;
  if (free <= 0) throw new SqlError('53300', 'sorry, too many clients already');
  if (free > Math.min(reservedSessions, sessionsMax - 1)) return;
  if (server.catalogs.findRole(name)?.superuser) return;
  throw new SqlError(
    '53300',
    'remaining connection slots are reserved for non-replication superuser connections',
  );
}

/** For a new session that the server does not count yet. Superusers pass every check. */
export function requireAdmissible(session: Session, role: RoleDescriptor): void {
  if (role.superuser) return;
  const { database, server, rights } = session;
  const isFull = (limit: number, counts: (other: Session) => boolean): boolean =>
    limit >= 0 && [...server.sessions.values()].filter(counts).length >= limit;
  if (isFull(role.connectionLimit, (other) => other.identity.loginId === role.id)) {
    throw new SqlError('53300', `too many connections for role "${role.name}"`);
  }
  if (!rights.may(Privilege.connect, database)) {
    throw new SqlError('42501', `permission denied for database "${database.name}"`, {
      detail: 'User does not have CONNECT privilege.',
    });
  }
  if (isFull(database.connectionLimit ?? -1, (other) => other.database.id === database.id)) {
    throw new SqlError('53300', `too many connections for database "${database.name}"`);
  }
}

/** From the weakest: the database's, the role's, the role's in this database, and the client's. */
export function applyStartingSettings(
  session: Session,
  role: RoleDescriptor,
  parameters: ReadonlyMap<string, string>,
): void {
  const { database, settings, identity } = session;
  const apply = (name: string, value: string): void => {
    const key = foldCase(name);
    if (key === 'role' || key === 'session_authorization') identity.startAs(key, value);
    else settings.setDefault(name, value);
  };
  const own = (databaseId?: number): StoredSetting[] =>
    role.settings?.filter((setting) => setting.databaseId === databaseId) ?? [];
  for (const { name, value } of [...(database.settings ?? []), ...own(), ...own(database.id)]) {
    try {
      apply(name, value);
    } catch (error) {
      // What was valid when it was stored, such as a role to start as, must not lock anyone out.
      if (!(error instanceof SqlError)) throw error;
      session.notice({ severity: 'WARNING', code: error.code, message: error.message });
    }
  }
  for (const [name, value] of startupSettings(parameters)) {
    requireMaySet(name, role.superuser);
    apply(name, value);
  }
}
