/** What a session can ask about itself and its settings. */
import { createRequire } from 'node:module';
import { roleWithId } from '../../access/checks.ts';
import { SqlError } from '../../errors.ts';
import type { Session } from '../../session/session.ts';
import { postgresVersion } from '../../settings/definitions.ts';
import { SqlArray } from '../../types/array-value.ts';
import { boolType, int4Type, nameType, textType } from '../../types/builtin.ts';
import { arrayOf } from '../../types/registry.ts';
import { defineScalar, nullable, stable, volatile } from '../define.ts';

const systemSchema = 'pg_catalog';

const { version } = createRequire(import.meta.url)('#package.json') as { version: string };
const versionText = `PostgreSQL ${postgresVersion} (Latchkey ${version}) on ${process.arch}-${process.platform}, Node.js ${process.versions.node}`;

defineScalar('version', [], textType, () => versionText, stable);
defineScalar(
  'current_user',
  [],
  nameType,
  ({ session }) => roleWithId(session.catalog, session.settings.roleId).name,
  stable,
);
defineScalar(
  'session_user',
  [],
  nameType,
  ({ session }) => roleWithId(session.catalog, session.settings.sessionRoleId).name,
  stable,
);
defineScalar(
  'current_database',
  [],
  nameType,
  ({ session }) => session.catalog.database.name,
  stable,
);
defineScalar('current_query', [], textType, ({ session }) => session.activity.query, volatile);
defineScalar(
  'pg_client_encoding',
  [],
  nameType,
  ({ session }) => session.getSetting('client_encoding'),
  stable,
);
defineScalar('pg_backend_pid', [], int4Type, ({ session }) => session.id, stable);

function existingSchemas({ catalog, searchPath }: Session): string[] {
  return [...new Set(searchPath.schemas)].filter(
    (name) => name === systemSchema || catalog.findSchema(name),
  );
}

defineScalar(
  'current_schema',
  [],
  nameType,
  ({ session }) => existingSchemas(session)[0] ?? null,
  stable,
);
defineScalar(
  'current_schemas',
  [boolType],
  arrayOf(nameType),
  ({ session }, withImplicit) => {
    const names = existingSchemas(session);
    if (withImplicit && !names.includes(systemSchema)) names.unshift(systemSchema);
    return SqlArray.of(names);
  },
  stable,
);

defineScalar(
  'current_setting',
  [textType],
  textType,
  ({ session }, name) => session.getSetting(name),
  stable,
);
defineScalar(
  'current_setting',
  [textType, boolType],
  textType,
  ({ session }, name, mayBeMissing) =>
    mayBeMissing && !session.settings.has(name) ? null : session.getSetting(name),
  stable,
);
defineScalar(
  'set_config',
  [textType, textType, boolType],
  textType,
  ({ session }, name, value, local) => {
    if (name === null) throw new SqlError('22004', 'SET requires parameter name');
    session.setSetting(name, value ?? undefined, local === true);
    return session.getSetting(name);
  },
  { ...volatile, ...nullable },
);
