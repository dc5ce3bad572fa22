/** The roles that every server starts with, under the oids that PostgreSQL gives them. */
import { randomBytes } from 'node:crypto';
import type { RoleDescriptor } from '../catalog/descriptors.ts';

export const firstRoleId = 10;
export const firstRoleName = 'postgres';

export const predefinedRoles = {
  pg_monitor: 3373,
  pg_read_all_settings: 3374,
  pg_read_all_stats: 3375,
  pg_stat_scan_tables: 3377,
  pg_signal_backend: 4200,
  pg_database_owner: 6171,
  pg_read_all_data: 6181,
  pg_write_all_data: 6182,
} as const;

/** A role as CREATE ROLE makes it without options. */
export function plainRole(id: number, name: string): RoleDescriptor {
  return {
    kind: 'role',
    id,
    name,
    superuser: false,
    inherit: true,
    createRole: false,
    createDatabase: false,
    login: false,
    replication: false,
    bypassRowSecurity: false,
    connectionLimit: -1,
    memberships: [],
  };
}

export function initialRoles(): RoleDescriptor[] {
  const first = {
    ...plainRole(firstRoleId, firstRoleName),
    superuser: true,
    createRole: true,
    createDatabase: true,
    login: true,
    replication: true,
    bypassRowSecurity: true,
    decoySeed: randomBytes(32).toString('base64'),
  };
  const monitoring = (['pg_read_all_settings', 'pg_read_all_stats', 'pg_stat_scan_tables'] as const)
    .map((name) => predefinedRoles[name])
    .map((roleId) => ({ roleId, grantorId: firstRoleId, admin: false }));
  const others = Object.entries(predefinedRoles).map(([name, id]) => ({
    ...plainRole(id, name),
    memberships: name === 'pg_monitor' ? monitoring : [],
  }));
  return [first, ...others];
}
