/** Finds the sessions of a database, on every node. */
import { presentPeers } from '../../txn/cluster/locks/peers.ts';
import { callNode, type Method, NetworkError } from '../../txn/cluster/network.ts';
import type { Task } from '../../txn/task.ts';
import type { DatabaseDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { nap } from '../functions/system/sleep.ts';
import type { Session } from '../session/session.ts';
import { requireMaySignal } from '../session/signals.ts';
import type { SqlServer } from '../session/sql-server.ts';

/** A client that has just disconnected may still have its session; PostgreSQL waits as long. */
const leavingMsMax = 5000;
const leavingPollMs = 10;

interface Census {
  readonly databaseId: number;
  /** Ends the sessions of these roles. */
  readonly terminated: readonly number[];
}

/** Gives the role that each session logged in as. */
const censusMethod: Method<Census, number[]> = { name: 'database users' };

export function serveDatabaseUsers(server: SqlServer): void {
  server.coordinator.cluster?.mesh.network.serve(censusMethod, (census, call) =>
    call.reply(usersHere(server, census)),
  );
}

/** The caller's lock keeps new sessions out. */
export function* waitUntilUnused(
  session: Session,
  database: DatabaseDescriptor,
  terminate: boolean,
): Task<void> {
  const deadline = performance.now() + leavingMsMax;
  for (let terminated: number[] = []; ;) {
    const found = yield* usersEverywhere(session.server, { databaseId: database.id, terminated });
    if (Array.isArray(found)) {
      if (found.length === 0) return;
      if (terminate) terminated = [...new Set(found)];
      for (const roleId of terminated) requireMaySignal(session, roleId, 'terminate');
    }
    if (performance.now() < deadline) yield* nap(leavingPollMs);
    else if (found instanceof NetworkError) throw new SqlError('57P03', found.message);
    else {
      const count = found.length;
      const others = count === 1 ? 'is 1 other session' : `are ${count} other sessions`;
      throw new SqlError('55006', `database "${database.name}" is being accessed by other users`, {
        detail: `There ${others} using the database.`,
      });
    }
  }
}

function* usersEverywhere(server: SqlServer, census: Census): Task<number[] | NetworkError> {
  const found = usersHere(server, census);
  const mesh = server.coordinator.cluster?.mesh;
  if (!mesh) return found;
  try {
    for (const { id } of presentPeers(mesh.membership)) {
      found.push(...(yield* callNode(mesh.network, id, censusMethod, census, leavingMsMax)));
    }
    return found;
  } catch (error) {
    if (error instanceof NetworkError) return error;
    throw error;
  }
}

function usersHere(server: SqlServer, { databaseId, terminated }: Census): number[] {
  const users = [...server.sessions.values()].filter(({ database }) => database.id === databaseId);
  for (const user of users) if (terminated.includes(user.identity.loginId)) user.terminate();
  return users.map(({ identity }) => identity.loginId);
}
