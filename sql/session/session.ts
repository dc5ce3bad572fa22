import type { Snapshot, Transaction, TxnSession } from '../../txn/api.ts';
import type { Fiber, Task, Wait } from '../../txn/task.ts';
import { Identity } from '../access/identity.ts';
import type { Rights } from '../access/rights.ts';
import type { SearchPath } from '../access/search-path.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type { DatabaseDescriptor } from '../catalog/descriptors.ts';
import { RelationNames } from '../catalog/relation-names.ts';
import { TypeNames } from '../catalog/type-names.ts';
import { SqlError, type Notice } from '../errors.ts';
import { foldCase } from '../identifiers.ts';
import { Inbox } from '../notifications/inbox.ts';
import { parseSetting, requireMaySet, Settings } from '../settings/settings.ts';
import type { FormatContext } from '../types/type.ts';
import type { Client } from './client.ts';
import { clientError } from './client-error.ts';
import { entryBytes, Holdings } from './holdings.ts';
import { Portals } from './portals.ts';
import type { SqlServer } from './sql-server.ts';
import type { Statement } from './statement.ts';
import { TransactionBlock } from './transaction-block.ts';

export interface SessionOptions {
  readonly user: string;
  readonly database: string;
  /** Those of the startup packet. */
  readonly parameters: ReadonlyMap<string, string>;
  readonly client: Client;
  /** Runs all the session's tasks. */
  readonly fiber: Fiber;
  readonly address: string;
  readonly port: number;
  /** Ends the connection, which then closes the session. */
  terminate(error: SqlError): void;
}

interface SessionParts {
  readonly id: number;
  readonly txn: TxnSession;
  readonly database: DatabaseDescriptor;
  readonly roleId: number;
}

/** What `pg_stat_activity` shows. Times are in milliseconds since 1970. */
export interface Activity {
  query: string;
  active: boolean;
  readonly startedAt: number;
  transactionStartedAt: number | undefined;
  queryStartedAt: number | undefined;
  stateChangedAt: number;
}

class SessionFormat implements FormatContext {
  readonly relations: RelationNames;
  readonly types: TypeNames;
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
    this.relations = new RelationNames(session);
    this.types = new TypeNames(session);
  }

  get timeZone(): string {
    return this.#session.settings.timeZone;
  }

  get intervalStyle(): string {
    return this.#session.settings.intervalStyle;
  }

  get extraFloatDigits(): number {
    return this.#session.settings.extraFloatDigits;
  }

  get transactionTime(): number {
    return this.#session.block.startTime;
  }
}

/** One client's state between and during its requests. */
export class Session {
  readonly id: number;
  readonly server: SqlServer;
  readonly identity: Identity;
  readonly database: DatabaseDescriptor;
  readonly address: string;
  readonly port: number;
  readonly client: Client;
  readonly txn: TxnSession;
  readonly settings: Settings;
  readonly catalog: CatalogEditor;
  readonly format: FormatContext;
  readonly activity: Activity;
  readonly block = new TransactionBlock(this);
  readonly inbox = new Inbox(this);
  readonly holdings = new Holdings(this);
  readonly portals = new Portals();
  /** By name, those of the protocol and of PREPARE alike. */
  readonly statements = new Map<string, Statement>();
  /** When the present request came, as a `timestamptz`. */
  statementTime = 0;
  readonly #options: SessionOptions;
  /** Limits the statement, or between requests the idle transaction. */
  #timer: NodeJS.Timeout | undefined;
  #revealed = false;

  constructor(server: SqlServer, options: SessionOptions, parts: SessionParts) {
    this.id = parts.id;
    this.server = server;
    this.database = parts.database;
    this.address = options.address;
    this.port = options.port;
    this.client = options.client;
    this.txn = parts.txn;
    this.catalog = server.catalogs.editor(parts.database);
    this.settings = new Settings(parts.roleId, (id) => this.catalog.role(id));
    this.identity = new Identity(this.catalog, this.settings, parts.roleId);
    this.format = new SessionFormat(this);
    this.#options = options;
    const now = Date.now();
    this.activity = {
      query: '',
      active: false,
      startedAt: now,
      transactionStartedAt: undefined,
      queryStartedAt: undefined,
      stateChangedAt: now,
    };
  }

  /** Begins one if none is open. */
  get transaction(): Transaction {
    return this.block.transaction;
  }

  /** What the current role may do. */
  get rights(): Rights {
    return this.identity.rights;
  }

  get searchPath(): SearchPath {
    return this.identity.searchPath;
  }

  get status(): TransactionBlock['status'] {
    return this.block.status;
  }

  get inBlock(): boolean {
    return this.block.status !== 'I' || this.block.implicit;
  }

  get readOnly(): boolean {
    return this.block.readOnly;
  }

  takeSnapshot(restartable = false): Snapshot {
    return this.block.takeSnapshot(restartable);
  }

  /** Starts a statement's clock, unless an earlier message of the same statement did. */
  startStatement(text: string): void {
    const { activity, settings } = this;
    activity.query = text;
    if (!activity.active) {
      const now = Date.now();
      activity.active = true;
      activity.queryStartedAt = activity.stateChangedAt = now;
      this.statementTime = this.server.wallTime(now);
      this.endStatement();
    }
    this.txn.lockTimeoutMs = settings.lockTimeoutMs;
    if (settings.statementTimeoutMs > 0) {
      this.#timer ??= setTimeout(
        () => this.#interrupt('statement timeout'),
        settings.statementTimeoutMs,
      );
    }
  }

  endStatement(): void {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** The client has all its answers. */
  becomeIdle(): void {
    const { activity, settings, block } = this;
    this.endStatement();
    this.#options.fiber.clearInterrupt();
    activity.active = block.implicit = false;
    activity.stateChangedAt = Date.now();
    this.inbox.deliver();
    if (block.status === 'I' || settings.idleInTransactionTimeoutMs === 0) return;
    const message = 'terminating connection due to idle-in-transaction timeout';
    const expire = (): void => this.#options.terminate(new SqlError('25P03', message));
    this.#timer = setTimeout(expire, settings.idleInTransactionTimeoutMs);
  }

  /** Aborts as PostgreSQL does after any error, and gives what to tell the client. */
  *fail(thrown: unknown): Task<SqlError> {
    const error = clientError(thrown, this);
    this.endStatement();
    this.#options.fiber.clearInterrupt();
    this.reveal();
    yield* this.block.abort();
    this.becomeIdle();
    return error;
  }

  /** Says that the output now depends on what this session has read or committed. */
  reveal(): void {
    this.#revealed = true;
  }

  /** Output must pass this wait before it leaves. A bare tag in an open transaction has none. */
  pendingDurability(): Wait | undefined {
    if (!this.#revealed) return undefined;
    const wait = this.txn.durability();
    this.#revealed = this.activity.active || wait !== undefined;
    return wait;
  }

  notice(notice: Notice): void {
    if (!this.settings.wantsNotice(notice.severity)) return;
    this.reveal();
    this.client.notice(notice);
  }

  getSetting(name: string): string {
    switch (foldCase(name)) {
      case 'transaction_isolation':
        return this.block.isolation;
      case 'transaction_read_only':
        return this.block.readOnly ? 'on' : 'off';
      case 'transaction_deferrable':
        if (this.block.deferrable === undefined)
          return this.settings.get(`default_${foldCase(name)}`);
        return this.block.deferrable ? 'on' : 'off';
      default:
        return this.settings.get(name);
    }
  }

  setSetting(name: string, value: string | undefined, local: boolean): void {
    const parsed = (): string => parseSetting(name, value ?? this.settings.get(name));
    const key = foldCase(name);
    switch (key) {
      case 'role':
      case 'session_authorization':
        return this.identity.set(key, value, local);
      case 'transaction_isolation':
        return this.block.setIsolation(parsed());
      case 'transaction_read_only':
        return this.block.setReadOnly(parsed() === 'on');
      case 'transaction_deferrable':
        return this.block.setDeferrable(parsed() === 'on');
      default:
        requireMaySet(name, this.rights.isSuperuser);
        this.holdings.add(entryBytes + name.length + (value?.length ?? 0));
        return this.settings.set(name, value, local);
    }
  }

  /** Refuses DDL on a table that this session's own unfinished work still relies on. */
  checkNotInUse({ id, name }: { id: number; name: string }, command: string): void {
    const refuse = (reason: string): never => {
      throw new SqlError('55006', `cannot ${command} "${name}" because ${reason}`);
    };
    if (this.portals.all().some((portal) => portal.isReading(id))) {
      refuse('it is being used by active queries in this session');
    }
    const keys = this.block.deferred.map(({ constraint }) => constraint);
    if (keys.some(({ tableId, parentId }) => tableId === id || parentId === id)) {
      refuse('it has pending trigger events');
    }
  }

  cancel(): void {
    if (this.activity.active) this.#interrupt('user request');
  }

  #interrupt(cause: string): void {
    this.#options.fiber.interrupt(new SqlError('57014', `canceling statement due to ${cause}`));
  }

  terminate(error?: SqlError): void {
    const message = 'terminating connection due to administrator command';
    this.#options.terminate(error ?? new SqlError('57P01', message));
  }

  close(): void {
    this.endStatement();
    this.block.rollback();
    this.inbox.unlisten();
    this.txn.close();
    this.server.sessions.delete(this.id);
    if (this.catalog.temporarySchemaId !== undefined) this.server.sweeper.start();
  }
}
