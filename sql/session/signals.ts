/** Cancels and terminates sessions by id, on whichever node they are. */
import { callNode, type Method, NetworkError } from '../../txn/cluster/network.ts';
import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import { isSessionOf } from './session-ids.ts';
import type { SqlServer } from './sql-server.ts';

/** `probe` only asks whether the session is there. */
export type SignalKind = 'cancel' | 'terminate' | 'probe';

const signalMethod: Method<{ id: number; kind: SignalKind }, boolean> = { name: 'signal' };
const timeoutMs = 5000;

export function serveSignals(server: SqlServer): void {
  server.coordinator.cluster?.mesh.network.serve(signalMethod, ({ id, kind }, call) =>
    call.reply(signalHere(server, id, kind)),
  );
}

/** False if there is no such session. */
export function* signalSession(server: SqlServer, id: number, kind: SignalKind): Task<boolean> {
  if (signalHere(server, id, kind)) return true;
  const mesh = server.coordinator.cluster?.mesh;
  if (!mesh) return false;
  try {
    for (const { id: node, state } of mesh.membership.members()) {
      if (state !== 'live' || !isSessionOf(node, id)) continue;
      if (yield* callNode(mesh.network, node, signalMethod, { id, kind }, timeoutMs)) return true;
    }
    return false;
  } catch (error) {
    throw error instanceof NetworkError ? new SqlError('57P03', error.message) : error;
  }
}

function signalHere(server: SqlServer, id: number, kind: SignalKind): boolean {
  const session = server.sessions.get(id);
  if (kind !== 'probe') session?.[kind]();
  return session !== undefined;
}
