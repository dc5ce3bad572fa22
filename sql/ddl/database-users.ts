/** Finds the sessions of a database, on every node. */
import { presentPeers } from '../../txn/cluster/locks/peers.ts';
import { callNode, type Method, NetworkError } from '../../txn/cluster/network.ts';
import type { Task } from '../../txn/task.ts';
import type { DatabaseDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { nap } from '../functions/system/sleep.ts';
import type { SqlServer } from '../session/sql-server.ts';

/** A client that has just disconnected may still have its session; PostgreSQL waits as long. */
const leavingMsMax = 5000;
const leavingPollMs = 10;

interface Census {
  readonly databaseId: number;
  readonly terminate: boolean;
}

const censusMethod: Method<Census, number> = { name: 'database users' };

export function serveDatabaseUsers(server: SqlServer): void {
  server.coordinator.cluster?.mesh.network.serve(censusMethod, (census, call) =>
    call.reply(countHere(server, census)),
  );
}

/** The caller's lock keeps new sessions out. */
export function* waitUntilUnused(
  server: SqlServer,
  database: DatabaseDescriptor,
  terminate: boolean,
): Task<void> {
  const deadline = performance.now() + leavingMsMax;
  for (;;) {
    const count = yield* countEverywhere(server, { databaseId: database.id, terminate });
    if (count === 0) return;
    if (performance.now() < deadline) yield* nap(leavingPollMs);
    else if (count instanceof NetworkError) throw new SqlError('57P03', count.message);
    else {
      const others = count === 1 ? 'is 1 other session' : `are ${count} other sessions`;
      throw new SqlError('55006', `database "${database.name}" is being accessed by other users`, {
        detail: `There ${others} using the database.`,
      });
    }
  }
}

function* countEverywhere(server: SqlServer, census: Census): Task<number | NetworkError> {
  let count = countHere(server, census);
  const mesh = server.coordinator.cluster?.mesh;
  if (!mesh) return count;
  try {
    for (const { id } of presentPeers(mesh.membership)) {
      count += yield* callNode(mesh.network, id, censusMethod, census, leavingMsMax);
    }
    return count;
  } catch (error) {
    if (error instanceof NetworkError) return error;
    throw error;
  }
}

function countHere(server: SqlServer, { databaseId, terminate }: Census): number {
  const users = [...server.sessions.values()].filter(({ database }) => database.id === databaseId);
  if (terminate) for (const user of users) user.terminate();
  return users.length;
}
