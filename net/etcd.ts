/** `Consensus` on real etcd. Import it only in cluster mode, since it takes time to load. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Span } from '../engine/bytes.ts';
import type {
  Answered,
  Change,
  Consensus,
  ConsensusFailure,
  ConsensusStatus,
  ConsensusTransaction,
  Revision,
  TransactionResult,
} from '../txn/cluster/consensus.ts';
import { GrpcChannel, GrpcCode, GrpcError, type TlsIdentity } from './etcd-grpc.ts';
import { EtcdMessages } from './etcd-messages.ts';
import { AlarmAction, etcdMethods, noSpaceAlarm, type EtcdMethod } from './etcd-protocol.ts';

export interface EtcdOptions {
  /** Of members of one etcd cluster, all `http://` or all `https://`. */
  readonly urls: readonly string[];
  /** Begins every key, so that clusters can share an etcd. */
  readonly prefix?: string;
  /** PEM. Without it `https://` trusts the system's authorities. */
  readonly tls?: TlsIdentity;
  readonly deadlineMs?: number;
}

export interface EtcdConnection extends Consensus {
  close(): void;
}

interface Watch {
  readonly span: Span;
  readonly listener: (changes: readonly Change[]) => void;
  stop: () => void;
}

const rewatchDelayMs = 250;
const searchPauseMs = 100;
/** Rewriting a member's file takes seconds at the default quota. */
const reclaimDeadlineMs = 30_000;

const refusals: readonly number[] = [
  GrpcCode.permissionDenied,
  GrpcCode.failedPrecondition,
  GrpcCode.invalidArgument,
  GrpcCode.outOfRange,
  GrpcCode.unauthenticated,
];

/** Nothing is sent until the first call. */
export function connectEtcd(options: EtcdOptions): EtcdConnection {
  return new Etcd(options);
}

/** Calls go to one member until one of them fails, and then to the first member that answers. */
class Etcd implements EtcdConnection {
  readonly #urls: readonly string[];
  readonly #tls: TlsIdentity | undefined;
  readonly #channels: readonly GrpcChannel[];
  /** Those of a `reclaim` under way. */
  readonly #spareChannels = new Set<GrpcChannel>();
  readonly #messages: EtcdMessages;
  readonly #deadlineMs: number;
  readonly #watches = new Set<Watch>();
  #current = 0;
  #isSearching = false;
  #isClosed = false;

  constructor(options: EtcdOptions) {
    this.#urls = options.urls;
    this.#tls = options.tls;
    this.#channels = options.urls.map((url) => new GrpcChannel(url, options.tls));
    this.#messages = new EtcdMessages(options.prefix ?? '/latchkey/');
    this.#deadlineMs = options.deadlineMs ?? 2000;
  }

  transact(transaction: ConsensusTransaction, done: Answered<TransactionResult>): void {
    const request = this.#messages.transaction(transaction);
    this.#call(etcdMethods.transact, request, (answer) =>
      done('failure' in answer ? answer : this.#messages.result(answer)),
    );
  }

  watch(span: Span, listener: (changes: readonly Change[]) => void): () => void {
    const watch: Watch = { span, listener, stop: () => {} };
    this.#watches.add(watch);
    this.#openWatch(watch);
    return () => {
      this.#watches.delete(watch);
      watch.stop();
    };
  }

  compact(revision: Revision, done: Answered<object>): void {
    this.#call(etcdMethods.compact, { revision, physical: true }, (answer) => {
      const hasFailed = 'failure' in answer && !answer.message.includes('has been compacted');
      done(hasFailed ? answer : {});
    });
  }

  status(done: Answered<ConsensusStatus>): void {
    this.#call(etcdMethods.status, {}, (answer) => {
      if ('failure' in answer) return done(answer);
      done({ usedBytes: Number(answer.usedBytes), revision: Number(answer.header.revision) });
    });
  }

  reclaim(done: Answered<object>): void {
    const member = this.#current;
    // A member answers nothing while it rewrites its file, and the usual channel then hangs up.
    const channels = this.#isClosed
      ? this.#channels
      : this.#urls.map((url) => new GrpcChannel(url, this.#tls));
    for (const channel of channels) this.#spareChannels.add(channel);
    const finish = (answer: object): void => {
      for (const channel of channels) if (this.#spareChannels.delete(channel)) channel.close();
      // Outside the promise, what `done` throws is an uncaught exception like any other.
      process.nextTick(done, answer);
    };
    reclaimSpace(channels[member], channels).then(
      () => finish({}),
      (error: GrpcError) => finish(this.#failure(member, error)),
    );
  }

  close(): void {
    this.#isClosed = true;
    for (const watch of this.#watches) watch.stop();
    this.#watches.clear();
    for (const channel of [...this.#channels, ...this.#spareChannels]) channel.close();
  }

  #call<Response>(method: EtcdMethod<Response>, request: object, done: Answered<Response>): void {
    const member = this.#current;
    send(this.#channels[member], method, request, this.#deadlineMs, (answer) =>
      done(answer instanceof GrpcError ? this.#failure(member, answer) : answer),
    );
  }

  #failure(member: number, error: GrpcError): ConsensusFailure {
    const failure = classify(error);
    if (failure === 'unavailable' && member === this.#current) void this.#failOver();
    return { failure, message: `${this.#urls[member]}: ${error.message}` };
  }

  /**
   * A call also fails when its member is well and the leader hangs. Trying the members in turn could
   * then spend a second deadline on the leader, and two are longer than a heartbeat lasts.
   */
  async #failOver(): Promise<void> {
    if (this.#isSearching || this.#channels.length === 1) return;
    this.#isSearching = true;
    let found: number | undefined;
    while (!this.#isClosed && (found = await this.#firstToAnswer()) === undefined) {
      await sleep(searchPauseMs, undefined, { ref: false });
    }
    this.#isSearching = false;
    if (found === undefined || found === this.#current) return;
    this.#current = found;
    // A member that hangs would never end its watches.
    for (const watch of this.#watches) this.#openWatch(watch);
  }

  /** Only a member that is in touch with a majority can answer a read. */
  #firstToAnswer(): Promise<number | undefined> {
    const span = { start: '', end: '\0' };
    const read = this.#messages.transaction({ operations: [{ kind: 'read', span }] });
    const answers = this.#channels.map(async (channel, member) => {
      await ask(channel, etcdMethods.transact, read, this.#deadlineMs);
      return member;
    });
    return Promise.any(answers).catch(() => undefined);
  }

  #openWatch(watch: Watch): void {
    watch.stop();
    let stopped = false;
    let timer: NodeJS.Timeout | undefined;
    const reopen = (): void => {
      if (!stopped) timer ??= setTimeout(() => this.#openWatch(watch), rewatchDelayMs);
    };
    const method = etcdMethods.watch;
    const onMessage = (message: Buffer): void => {
      const response = decode(method, message);
      if (response instanceof GrpcError || response.isCancelled) reopen();
      else if (!stopped && response.events.length > 0)
        watch.listener(this.#messages.changes(response));
    };
    const request = method.encode({ span: this.#messages.span(watch.span) });
    const cancel = this.#channels[this.#current].subscribe(method.path, request, onMessage, reopen);
    watch.stop = () => {
      stopped = true;
      clearTimeout(timer);
      cancel();
    };
  }
}

function decode<Response>(method: EtcdMethod<Response>, message: Buffer): Response | GrpcError {
  try {
    return method.decode(message);
  } catch {
    return new GrpcError(GrpcCode.unavailable, 'its answer is malformed');
  }
}

function send<Response>(
  channel: GrpcChannel,
  method: EtcdMethod<Response>,
  request: object,
  deadlineMs: number,
  done: (answer: Response | GrpcError) => void,
): void {
  channel.call(method.path, method.encode(request), deadlineMs, (answer) =>
    done(answer instanceof GrpcError ? answer : decode(method, answer)),
  );
}

function ask<Response>(
  channel: GrpcChannel,
  method: EtcdMethod<Response>,
  request: object,
  deadlineMs = reclaimDeadlineMs,
): Promise<Response> {
  return new Promise((resolve, reject) =>
    send(channel, method, request, deadlineMs, (answer) =>
      answer instanceof GrpcError ? reject(answer) : resolve(answer),
    ),
  );
}

async function reclaimSpace(channel: GrpcChannel, all: readonly GrpcChannel[]): Promise<void> {
  const { alarms } = await ask(channel, etcdMethods.alarm, { action: AlarmAction.list });
  const raised = alarms.filter(({ alarm }) => alarm === noSpaceAlarm);
  if (raised.length === 0) return;
  // A member that is down raises the alarm again if it has to.
  await Promise.allSettled(all.map((each) => ask(each, etcdMethods.defragment, {})));
  for (const { member, alarm } of raised) {
    await ask(channel, etcdMethods.alarm, { action: AlarmAction.clear, member, alarm });
  }
}

function classify({ code, message }: GrpcError): ConsensusFailure['failure'] {
  if (message.includes('database space exceeded')) return 'full';
  const oversized = code === GrpcCode.resourceExhausted && message.includes('larger than max');
  return oversized || refusals.includes(code) ? 'refused' : 'unavailable';
}
