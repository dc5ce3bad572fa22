import { boolType, int4Type, numericType, textType } from '../types/builtin.ts';
import { defineView } from './system-view.ts';
import { maySeeDetailsOf } from './visibility.ts';

export const sslView = defineView(
  'pg_catalog',
  'pg_stat_ssl',
  {
    pid: int4Type,
    ssl: boolType,
    version: textType,
    cipher: textType,
    bits: int4Type,
    client_dn: textType,
    client_serial: numericType,
    issuer_dn: textType,
  },
  ({ session }) =>
    [...session.server.sessions.values()]
      .filter((other) => maySeeDetailsOf(session, other))
      .map(({ id, client: { encryption } }) => ({
        pid: id,
        ssl: encryption !== undefined,
        ...encryption,
      })),
);
