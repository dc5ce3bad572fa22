/** ALTER ROLE and ALTER DATABASE with SET or RESET. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireSuperuser } from '../access/checks.ts';
import type { StoredSetting } from '../catalog/descriptors.ts';
import { foldCase } from '../identifiers.ts';
import type { Session } from '../session/session.ts';
import { findDefinition, parseSetting, requireMaySet } from '../settings/settings.ts';
import { findDatabase, requireDatabase } from './databases.ts';
import { notice } from './lookup.ts';
import { lockRole, refuseReserved, requireCreateRole } from './roles.ts';

/** Without a value it is RESET, and without a name RESET ALL. */
export interface SettingChange {
  readonly name?: string;
  readonly value?: string;
}

export function* setForDatabase(session: Session, name: string, change: SettingChange): Task<void> {
  const database = yield* requireDatabase(session, name, LockMode.exclusive);
  const settings = changed(session, database.settings, change);
  session.catalog.put(session.transaction, { ...database, settings });
}

export function* setForRole(
  session: Session,
  name: string,
  database: string | undefined,
  change: SettingChange,
): Task<void> {
  refuseReserved(name, 'Cannot alter reserved roles.');
  const role = yield* lockRole(session, name, ({ id, superuser }) => {
    if (superuser) requireSuperuser(session, 'alter superusers');
    if (id !== session.rights.id) requireCreateRole(session, 'permission denied');
  });
  const databaseId = database === undefined ? undefined : findDatabase(session, database).id;
  const settings = changed(session, role.settings, change, databaseId);
  session.catalog.put(session.transaction, { ...role, settings });
}

function changed(
  session: Session,
  settings: readonly StoredSetting[] = [],
  { name, value }: SettingChange,
  databaseId?: number,
): StoredSetting[] {
  const { isSuperuser } = session.rights;
  const isHere = (setting: StoredSetting): boolean => setting.databaseId === databaseId;
  if (name === undefined) {
    return settings.filter(
      (setting) => !isHere(setting) || (!isSuperuser && findDefinition(setting.name)?.privileged),
    );
  }
  requireMaySet(name, isSuperuser);
  const canonical = findDefinition(name)?.name ?? foldCase(name);
  const at = settings.findIndex((setting) => isHere(setting) && setting.name === canonical);
  if (value === undefined) return settings.filter((_, index) => index !== at);
  parseSetting(name, value);
  if (findDefinition(name)?.identity && value !== 'none' && !session.catalog.findRole(value)) {
    notice(session, `role "${value}" does not exist`, '42704');
  }
  const setting = { name: canonical, value, databaseId };
  return at < 0 ? [...settings, setting] : settings.with(at, setting);
}
