import type { Key } from '../../engine/bytes.ts';
import type { Coordinator } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import { applyStartingSettings, requireAdmissible, requireLoginRole } from '../access/admission.ts';
import { CatalogStore } from '../catalog/catalog-store.ts';
import { internally } from '../catalog/counters.ts';
import '../catalog/functions.ts';
import { Sequences } from '../catalog/sequences.ts';
import { serveDatabaseUsers } from '../ddl/database-users.ts';
import { TemporarySweeper } from '../ddl/temporary.ts';
import '../functions/index.ts';
import { NotificationHub } from '../notifications/hub.ts';
import '../pg-catalog/index.ts';
import { eraPrefix, readEra } from '../storage/row-key-era.ts';
import { timestampFromUnixMs } from '../types/timestamp.ts';
import { Pacer } from './pacer.ts';
import { PlanCache } from './plan-cache.ts';
import { Session, type SessionOptions } from './session.ts';
import { nextSessionId } from './session-ids.ts';
import { serveSignals } from './signals.ts';

/** What all the SQL sessions of one node share. */
export class SqlServer {
  readonly coordinator: Coordinator;
  readonly catalogs: CatalogStore;
  readonly sequences: Sequences;
  /** Where statements spill. */
  readonly scratchDirectory: string;
  readonly sweeper: TemporarySweeper;
  readonly sessions = new Map<number, Session>();
  readonly notifications: NotificationHub;
  readonly pacer = new Pacer();
  readonly plans = new PlanCache();
  /** How many of the sessions' transactions have ended in each way. */
  readonly transactions = { committed: 0, rolledBack: 0 };
  #eraPrefix: Key = '';
  #lastSessionId = 0;
  #lastUnixMs = 0;
  #lastTime = 0;

  static *open(coordinator: Coordinator, scratchDirectory: string): Task<SqlServer> {
    const era = yield* internally(coordinator, ({ latest }) => readEra(latest));
    const server = new SqlServer(
      coordinator,
      yield* CatalogStore.open(coordinator),
      scratchDirectory,
    );
    server.#eraPrefix = eraPrefix(era);
    return server;
  }

  private constructor(coordinator: Coordinator, catalogs: CatalogStore, scratchDirectory: string) {
    this.scratchDirectory = scratchDirectory;
    this.coordinator = coordinator;
    this.catalogs = catalogs;
    this.notifications = new NotificationHub(coordinator.cluster?.mesh);
    serveSignals(this);
    serveDatabaseUsers(this);
    this.sequences = new Sequences(coordinator, catalogs);
    this.sweeper = new TemporarySweeper(coordinator, catalogs);
    this.sweeper.start();
  }

  *connect(options: SessionOptions): Task<Session> {
    const node = this.coordinator.cluster?.mesh.membership.self.id;
    do this.#lastSessionId = nextSessionId(this.#lastSessionId, node);
    while (this.sessions.has(this.#lastSessionId));
    const id = this.#lastSessionId;
    const txn = this.coordinator.openSession(id);
    try {
      const database = yield* this.catalogs.admit(txn, options.database);
      const role = requireLoginRole(this.catalogs, options.user);
      const session = new Session(this, options, { id, txn, database, roleId: role.id });
      requireAdmissible(session, role);
      applyStartingSettings(session, role, options.parameters);
      this.sessions.set(id, session);
      return session;
    } catch (error) {
      txn.close();
      throw error;
    }
  }

  /** For a row of a table without a primary key. No row has had it before. */
  newRowKey(): Key {
    return this.#eraPrefix + this.coordinator.uniqueKey();
  }

  /** The wall clock as a `timestamptz`. Readings within one millisecond count up its microseconds. */
  wallTime(unixMs: number): number {
    if (unixMs === this.#lastUnixMs) return ++this.#lastTime;
    this.#lastUnixMs = unixMs;
    return (this.#lastTime = timestampFromUnixMs(unixMs));
  }

  *close(): Task<void> {
    yield* this.sweeper.close();
    yield* this.sequences.close();
    this.catalogs.close();
  }
}
