import type { LockInfo } from '../../txn/api.ts';
import { withoutPasswords } from '../access/passwords.ts';
import { isSleeping } from '../functions/system/sleep.ts';
import type { Session } from '../session/session.ts';
import {
  int4Type,
  int8Type,
  nameType,
  oidType,
  textType,
  timestamptzType,
} from '../types/builtin.ts';
import { timestampFromUnixMs } from '../types/timestamp.ts';
import { lockTypes } from './locks.ts';
import { defineView } from './system-view.ts';
import { maySeeDetailsOf } from './visibility.ts';

const idleStates = { I: 'idle', T: 'idle in transaction', E: 'idle in transaction (aborted)' };

export const activityView = defineView(
  'pg_catalog',
  'pg_stat_activity',
  {
    datid: oidType,
    datname: nameType,
    pid: int4Type,
    leader_pid: int4Type,
    usesysid: oidType,
    usename: nameType,
    application_name: textType,
    client_addr: textType,
    client_hostname: textType,
    client_port: int4Type,
    backend_start: timestamptzType,
    xact_start: timestamptzType,
    query_start: timestamptzType,
    state_change: timestamptzType,
    wait_event_type: textType,
    wait_event: textType,
    state: textType,
    backend_xid: oidType,
    backend_xmin: oidType,
    query_id: int8Type,
    query: textType,
    backend_type: textType,
  },
  ({ session: reader }) => {
    const { server, catalog } = reader;
    const awaited = server.coordinator.locks().filter((lock) => lock.position > 0);
    const waits = new Map(awaited.map((lock) => [lock.sessionId, lock]));
    return [...server.sessions.values()].map((session) => {
      const { activity } = session;
      const [waitType, waitEvent] = waitOf(session, waits.get(session.id));
      const { loginId } = session.identity;
      const known = {
        datid: session.catalog.database.id,
        datname: session.catalog.database.name,
        pid: session.id,
        usesysid: loginId,
        usename: catalog.role(loginId)?.name,
        application_name: session.settings.applicationName,
      };
      if (!maySeeDetailsOf(reader, session)) {
        return { ...known, query: '<insufficient privilege>' };
      }
      return {
        ...known,
        client_addr: session.address,
        client_port: session.port,
        backend_start: timestamp(activity.startedAt),
        xact_start: timestamp(activity.transactionStartedAt),
        query_start: timestamp(activity.queryStartedAt),
        state_change: timestamp(activity.stateChangedAt),
        wait_event_type: waitType,
        wait_event: waitEvent,
        state: activity.active ? 'active' : idleStates[session.status],
        query: withoutPasswords(activity.query),
        backend_type: 'client backend',
      };
    });
  },
);

function waitOf(session: Session, lock: LockInfo | undefined): [type?: string, event?: string] {
  if (lock) return ['Lock', lockTypes[lock.space]];
  if (isSleeping(session)) return ['Timeout', 'PgSleep'];
  return session.activity.active ? [] : ['Client', 'ClientRead'];
}

function timestamp(unixMs: number | undefined): number | null {
  return unixMs ? timestampFromUnixMs(unixMs) : null;
}
