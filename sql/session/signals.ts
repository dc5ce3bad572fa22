/** Cancels and terminates sessions by id, on whichever node they are. */
import { callNode, type Method, NetworkError } from '../../txn/cluster/network.ts';
import type { Task } from '../../txn/task.ts';
import { predefinedRoles } from '../access/builtin-roles.ts';
import { refusal } from '../access/checks.ts';
import { SqlError } from '../errors.ts';
import type { Session } from './session.ts';
import { isSessionOf } from './session-ids.ts';
import type { SqlServer } from './sql-server.ts';

/** `probe` only asks whether the session is there. */
export type SignalKind = 'cancel' | 'terminate' | 'probe';

const signalMethod: Method<{ id: number; kind: SignalKind }, number> = { name: 'signal' };
const timeoutMs = 5000;

export function serveSignals(server: SqlServer): void {
  server.coordinator.cluster?.mesh.network.serve(signalMethod, ({ id, kind }, call) =>
    call.reply(signalHere(server, id, kind)),
  );
}

export function requireMaySignal(
  { rights, catalog }: Session,
  loginId: number,
  kind: 'cancel' | 'terminate',
): void {
  const [target, done] = kind === 'cancel' ? ['query', 'canceled'] : ['process', 'terminated'];
  if (catalog.role(loginId)?.superuser && !rights.isSuperuser) {
    throw refusal(`must be a superuser to ${kind} superuser ${target}`);
  }
  if (rights.actsAs(loginId) || rights.actsAs(predefinedRoles.pg_signal_backend)) return;
  throw refusal(
    `must be a member of the role whose ${target} is being ${done} or member of pg_signal_backend`,
  );
}

/** Gives the role that the session logged in as, or zero if there is no such session. */
export function* signalSession(server: SqlServer, id: number, kind: SignalKind): Task<number> {
  if (server.sessions.has(id)) return signalHere(server, id, kind);
  const mesh = server.coordinator.cluster?.mesh;
  if (!mesh) return 0;
  try {
    for (const { id: node, state } of mesh.membership.members()) {
      if (state !== 'live' || !isSessionOf(node, id)) continue;
      const loginId = yield* callNode(mesh.network, node, signalMethod, { id, kind }, timeoutMs);
      if (loginId) return loginId;
    }
    return 0;
  } catch (error) {
    throw error instanceof NetworkError ? new SqlError('57P03', error.message) : error;
  }
}

function signalHere(server: SqlServer, id: number, kind: SignalKind): number {
  const session = server.sessions.get(id);
  if (kind !== 'probe') session?.[kind]();
  return session?.identity.loginId ?? 0;
}
