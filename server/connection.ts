import type { Logger } from 'pino';
import { requireSessionRoom } from '../sql/access/admission.ts';
import type { Verifier } from '../sql/access/passwords.ts';
import { SqlError } from '../sql/errors.ts';
import { outageError } from '../sql/session/client-error.ts';
import type { Session } from '../sql/session/session.ts';
import type { SqlServer } from '../sql/session/sql-server.ts';
import type { FormatContext } from '../sql/types/type.ts';
import { CommitUnknownError, DeadlockError } from '../txn/errors.ts';
import { Fiber, type Task, type Wait } from '../txn/task.ts';
import type { Cancellations } from './cancellations.ts';
import { Channel, type ChannelOwner } from './sockets/channel.ts';
import { Conversation, fromProtocolError, type ConversationOwner } from './conversation.ts';
import { describeFault } from './faults.ts';
import { authenticate } from './login.ts';
import type { ContentionMonitor } from './monitoring/contention.ts';
import { RequestTimer, type RequestObserver } from './monitoring/request-timer.ts';
import { readRequest, type EncryptionPolicy } from './opening.ts';
import type { Dispatcher } from './sockets/dispatcher.ts';
import type { ClientSocket } from './sockets/client-socket.ts';
import { WireClient, type ClientOwner } from './wire-client.ts';

/** What all connections of one server share. */
export interface ConnectionContext extends EncryptionPolicy {
  /** Absent while a node of a cluster is joining it. */
  sql: SqlServer | undefined;
  readonly dispatcher: Dispatcher;
  readonly logger: Logger;
  /** Absent when clients are trusted. */
  readonly verifier: Verifier | undefined;
  readonly loginTimeoutMs: number;
  readonly connectionsMax: number;
  readonly cancellations: Cancellations;
  readonly contention: ContentionMonitor;
  /** Present while there is an HTTP port to report on. */
  observer?: RequestObserver;
}

/** Stops the work of a client that is not there to be told. */
const connectionLost = new SqlError('08006', 'connection to client lost');

/**
 * The life of one connection: login, then a task for each burst of input, then the end. Only one
 * task runs at a time, so the session is closed only after its statement has unwound.
 */
export class Connection implements ChannelOwner, ConversationOwner, ClientOwner {
  /** Settles when both the session and the socket are closed. */
  readonly closed: Promise<unknown>;
  readonly requestTimer: RequestTimer | undefined;
  readonly #address: string;
  readonly #port: number;
  readonly #context: ConnectionContext;
  readonly #channel: Channel;
  readonly #fiber = new Fiber(queueMicrotask);
  #session: Session | undefined;
  #conversation: Conversation | undefined;
  #busy = true;
  /** Why the connection is ending. */
  #ending: SqlError | undefined;
  /** Limits the login, and later the idle time. */
  #timer: NodeJS.Timeout | undefined;
  #onSessionClosed: (() => void) | undefined;

  constructor(socket: ClientSocket, context: ConnectionContext) {
    this.#address = socket.remoteAddress ?? '';
    this.#port = socket.remotePort ?? 0;
    this.#context = context;
    this.requestTimer = context.observer && new RequestTimer(context.observer);
    this.#channel = new Channel(socket, context.dispatcher, this);
    const sessionClosed = new Promise<void>((resolve) => (this.#onSessionClosed = resolve));
    this.closed = Promise.all([sessionClosed, this.#channel.closed]);
    this.#endAfter(context.loginTimeoutMs, '57014', 'canceling authentication due to timeout');
    this.#fiber.run(this.#login(), this.#afterTask);
  }

  /** Ends the connection with a FATAL error, whatever it is doing. */
  terminate(error: SqlError): void {
    if (this.#ending) return;
    this.#ending = error;
    if (this.#busy) {
      this.#fiber.clearInterrupt();
      this.#fiber.interrupt(error);
    } else {
      // The caller may be another session's statement, which must not be re-entered.
      this.#busy = true;
      queueMicrotask(this.#afterTask);
    }
  }

  get isIdle(): boolean {
    return !this.#busy && this.#conversation !== undefined;
  }

  onInput(): void {
    if (this.#busy || !this.#conversation) return;
    this.#busy = true;
    this.#stopTimer();
    this.#fiber.run(this.#conversation.serve(), this.#afterTask);
  }

  onDrop(error?: NodeJS.ErrnoException): void {
    if (!this.#ending && error?.code?.startsWith('ERR_SSL_')) {
      this.#context.logger.warn({ code: error.code, client: this.#address }, 'TLS failed');
    }
    this.terminate(connectionLost);
  }

  onSent(): void {
    this.requestTimer?.onSent();
  }

  onError(error: SqlError, cause: unknown): void {
    this.#context.observer?.observeError(error.code);
    if (error.code === 'XX000') this.#logInternalError(cause);
    if (cause instanceof DeadlockError && this.#session) {
      this.#context.contention.recordDeadlock(cause, this.#session);
    }
  }

  pendingDurability(): Wait | undefined {
    return this.#session?.pendingDurability();
  }

  get isEnding(): boolean {
    return this.#ending !== undefined;
  }

  checkOpen(): void {
    if (this.#ending) throw this.#ending;
  }

  abort(cause: unknown): SqlError {
    // Any other reason would let the client think that its transaction was rolled back.
    if (this.#ending && !(cause instanceof CommitUnknownError)) return this.#ending;
    const error = outageError(cause) ?? fromProtocolError(cause);
    if (error instanceof SqlError) return (this.#ending = error);
    this.#logInternalError(error);
    return (this.#ending = new SqlError('XX000', 'internal error'));
  }

  #logInternalError(error: unknown): void {
    this.#context.logger.error(
      { fault: describeFault(error), session: this.#session?.id },
      'internal error',
    );
  }

  get format(): FormatContext {
    if (!this.#session) throw new Error('a result came before the session');
    return this.#session.format;
  }

  *#login(): Task<void> {
    const { verifier, cancellations, connectionsMax } = this.#context;
    const request = yield* readRequest(this.#channel, this.#address, this.#context);
    if (request.kind === 'cancel') {
      cancellations.request(request);
      return this.onDrop();
    }
    const { sql } = this.#context;
    if (!sql) throw new SqlError('57P03', 'the database system is starting up');
    const user = yield* authenticate(this.#channel, request, verifier, sql);
    requireSessionRoom(sql, user, connectionsMax);
    const session = yield* sql.connect({
      user,
      database: request.parameters.get('database') || user,
      parameters: request.parameters,
      client: new WireClient(this.#channel, this),
      fiber: this.#fiber,
      address: this.#address,
      port: this.#port,
      terminate: (error) => this.terminate(error),
    });
    this.#session = session;
    session.settings.reflect('ssl', this.#context.certificate ? 'on' : 'off');
    session.settings.reflect('max_connections', String(connectionsMax));
    this.#stopTimer();
    this.#conversation = new Conversation(this.#channel, session, this);
    this.#conversation.greet(cancellations.add(session));
    yield* this.#conversation.serve();
  }

  readonly #afterTask = (error?: unknown): void => {
    if (error !== undefined) this.abort(error);
    if (this.#ending) return this.#close(this.#ending);
    this.#busy = false;
    this.#channel.wantInput();
    const idleMs = this.#session?.settings.idleSessionTimeoutMs;
    if (idleMs && this.#session?.status === 'I') {
      this.#endAfter(idleMs, '57P05', 'terminating connection due to idle-session timeout');
    }
  };

  #endAfter(delayMs: number, code: string, message: string): void {
    this.#timer = setTimeout(() => this.terminate(new SqlError(code, message)), delayMs);
  }

  #stopTimer(): void {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #close(reason: SqlError): void {
    this.#stopTimer();
    if (reason !== connectionLost) {
      const { code, message } = reason;
      const facts = { code, session: this.#session?.id, client: this.#address };
      this.#context.logger[code === '57P01' ? 'debug' : 'warn'](facts, message);
      this.#context.observer?.observeError(code);
      this.#channel.writer.report('FATAL', reason);
    }
    this.#channel.close();
    try {
      if (this.#session) this.#context.cancellations.remove(this.#session);
      this.#session?.close();
    } catch (error) {
      this.#logInternalError(error);
    }
    this.#onSessionClosed?.();
  }
}
