/** `Consensus` on real etcd. Import it only in cluster mode: gRPC is slow to load. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Etcd3,
  EtcdPermissionDeniedError,
  GRPCFailedPreconditionError,
  GRPCInvalidArgumentError,
  GRPCOutOfRangeError,
  GRPCResourceExhastedError,
  GRPCUnauthenticatedError,
  type IWatchResponse,
} from 'etcd3';
import { noop } from 'cockatiel';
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
import { EtcdMessages } from './etcd-messages.ts';

export interface EtcdOptions {
  /** Of members of one etcd cluster, all `http://` or all `https://`. */
  readonly urls: readonly string[];
  /** Begins every key, so that clusters can share an etcd. */
  readonly prefix?: string;
  /** PEM. Without it `https://` trusts the system's authorities. */
  readonly tls?: { readonly ca: Buffer; readonly cert?: Buffer; readonly key?: Buffer };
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

type CallOptions = { readonly deadline: number };

const rewatchDelayMs = 250;
const searchPauseMs = 100;
/** Rewriting a member's file takes seconds at the default quota. */
const reclaimDeadlineMs = 30_000;

const refusals = [
  EtcdPermissionDeniedError,
  GRPCFailedPreconditionError,
  GRPCInvalidArgumentError,
  GRPCOutOfRangeError,
  GRPCUnauthenticatedError,
];

/** Nothing is sent until the first call. */
export function connectEtcd(options: EtcdOptions): EtcdConnection {
  return new Etcd(options);
}

function memberClient(url: string, { tls }: EtcdOptions): Etcd3 {
  return new Etcd3({
    hosts: url.replace(/\/$/, ''),
    credentials: tls && { rootCertificate: tls.ca, certChain: tls.cert, privateKey: tls.key },
    // A write that is resent may land twice, so only the caller can decide to resend it.
    faultHandling: { global: noop, host: () => noop },
    grpcOptions: {
      'grpc.enable_retries': 0,
      'grpc.enable_channelz': 0,
      'grpc.enable_http_proxy': 0,
      'grpc.service_config_disable_resolution': 1,
      'grpc.use_local_subchannel_pool': 1,
      'grpc.max_receive_message_length': -1,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 500,
    },
  });
}

/** Calls go to one member until one of them fails, and then to the first member that answers. */
class Etcd implements EtcdConnection {
  readonly #urls: readonly string[];
  readonly #clients: readonly Etcd3[];
  readonly #messages: EtcdMessages;
  readonly #deadlineMs: number;
  readonly #watches = new Set<Watch>();
  #current = 0;
  #isSearching = false;
  #isClosed = false;

  constructor(options: EtcdOptions) {
    this.#urls = options.urls;
    this.#clients = options.urls.map((url) => memberClient(url, options));
    this.#messages = new EtcdMessages(options.prefix ?? '/latchkey/');
    this.#deadlineMs = options.deadlineMs ?? 2000;
  }

  transact(transaction: ConsensusTransaction, done: Answered<TransactionResult>): void {
    const request = this.#messages.transaction(transaction);
    this.#call(done, async (client, options) =>
      this.#messages.result(await client.kv.txn(request, options)),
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
    this.#call(done, async (client, options) => {
      await client.kv.compact({ revision, physical: true }, options).catch((error: Error) => {
        if (!error.message.includes('has been compacted')) throw error;
      });
      return {};
    });
  }

  status(done: Answered<ConsensusStatus>): void {
    this.#call(done, async (client, options) => {
      const status = await client.maintenance.status(options);
      return { usedBytes: Number(status.dbSizeInUse), revision: Number(status.header.revision) };
    });
  }

  reclaim(done: Answered<object>): void {
    this.#call(done, async (client) => {
      const options = { deadline: Date.now() + reclaimDeadlineMs };
      const { alarms } = await client.maintenance.alarm({ action: 'Get' }, options);
      const raised = alarms.filter(({ alarm }) => alarm === 'Nospace');
      if (raised.length === 0) return {};
      // A member that is down raises the alarm again if it has to.
      await Promise.allSettled(this.#clients.map((each) => each.maintenance.defragment(options)));
      for (const { memberID } of raised) {
        await client.maintenance.alarm(
          { action: 'Deactivate', memberID, alarm: 'Nospace' },
          options,
        );
      }
      return {};
    });
  }

  close(): void {
    this.#isClosed = true;
    for (const watch of this.#watches) watch.stop();
    this.#watches.clear();
    for (const client of this.#clients) client.close();
  }

  #call<T>(done: Answered<T>, run: (client: Etcd3, options: CallOptions) => Promise<T>): void {
    const member = this.#current;
    // Outside the promise, what `done` throws is an uncaught exception like any other.
    const answer = (result: T | ConsensusFailure): void => process.nextTick(done, result);
    run(this.#clients[member], { deadline: Date.now() + this.#deadlineMs }).then(
      answer,
      (error: Error) => {
        const failure = classify(error);
        if (failure === 'unavailable' && member === this.#current) void this.#failOver();
        const reason = error.message.replace(/^\d+ [A-Z_]+: /, '');
        answer({ failure, message: `${this.#urls[member]}: ${reason}` });
      },
    );
  }

  /**
   * A call also fails when its member is well and the leader hangs. Trying the members in turn could
   * then spend a second deadline on the leader, and two are longer than a heartbeat lasts.
   */
  async #failOver(): Promise<void> {
    if (this.#isSearching || this.#clients.length === 1) return;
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
    const read = this.#messages.range({ start: '', end: '\0' });
    const answers = this.#clients.map(async (client, member) => {
      await client.kv.range(read, { deadline: Date.now() + this.#deadlineMs });
      return member;
    });
    return Promise.any(answers).catch(() => undefined);
  }

  #openWatch(watch: Watch): void {
    watch.stop();
    let stopped = false;
    let timer: NodeJS.Timeout | undefined;
    let cancel: (() => void) | undefined;
    watch.stop = () => {
      stopped = true;
      clearTimeout(timer);
      cancel?.();
    };
    const reopen = (): void => {
      if (!stopped) timer ??= setTimeout(() => this.#openWatch(watch), rewatchDelayMs);
    };
    const onData = (response: IWatchResponse): void => {
      if (response.canceled) reopen();
      else if (!stopped && response.events.length > 0)
        watch.listener(this.#messages.changes(response));
    };
    this.#clients[this.#current].watchClient.watch().then((stream) => {
      stream.on('data', onData).on('error', reopen).on('end', reopen);
      cancel = () => stream.cancel();
      if (stopped) cancel();
      else stream.write({ create_request: this.#messages.range(watch.span) });
    }, reopen);
  }
}

function classify(error: Error): ConsensusFailure['failure'] {
  if (error.message.includes('database space exceeded')) return 'full';
  const oversized =
    error instanceof GRPCResourceExhastedError && /larger than max/.test(error.message);
  return oversized || refusals.some((refusal) => error instanceof refusal)
    ? 'refused'
    : 'unavailable';
}
