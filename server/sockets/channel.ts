import type { TLSSocket } from 'node:tls';
import { BackendWriter } from '../../net/postgres/backend.ts';
import { MessageReader } from '../../net/postgres/message-reader.ts';
import { commitUnknown } from '../../sql/session/client-error.ts';
import { requireBufferSpace } from '../../sql/memory.ts';
import type { Encryption } from '../../sql/session/client.ts';
import { decodeUtf8 } from '../../sql/types/unicode.ts';
import type { Task, Wait } from '../../txn/task.ts';
import type { Certificate } from '../certificate.ts';
import { endPointHash } from '../channel-binding.ts';
import type { ClientSocket } from './client-socket.ts';
import type { Dispatcher } from './dispatcher.ts';
import { replyBytesMax } from './reply-thread.ts';

/** Input that may pile up behind a running statement before the socket is paused. */
const backlogBytesMax = 1024 * 1024;
/** Output that may pile up before its producer has to `drain`. */
const congestionBytes = 48 * 1024;
const probeIntervalMs = 100;
/** How long a peer has to take its last bytes. */
const lingerMs = 2000;

export interface ChannelOwner {
  /** It has logged in and has no task, so it does not mind when in this turn its input comes. */
  readonly isIdle: boolean;
  /** There is input that no task waits for. */
  onInput(): void;
  /** The peer will send nothing more. May be called twice. */
  onDrop(error?: Error): void;
  /** Output has been handed to the socket. */
  onSent(): void;
  /** What must pass before the peer may see the output written so far. */
  pendingDurability(): Wait | undefined;
}

interface Output {
  readonly bytes: Buffer;
  readonly wait: Wait | undefined;
}

/** One socket's messages, with back-pressure both ways. */
export class Channel {
  readonly reader = new MessageReader(decodeUtf8);
  readonly writer = new BackendWriter(requireBufferSpace);
  /** Settles when the socket is closed. */
  readonly closed: Promise<void>;
  readonly #plain: ClientSocket;
  #secured: TLSSocket | undefined;
  readonly #dispatcher: Dispatcher;
  readonly #owner: ChannelOwner;
  #scheduled = false;
  /** Where the dispatcher keeps input that the reader has not seen yet. */
  #heldStart = 0;
  #heldEnd = 0;
  /**
   * Output has left the writer, and waits for a commit to be durable or for the peer to read.
   * After `failure` the commit's fate is unknown, and nothing that followed it may be seen.
   */
  #blockedBy: 'durability' | 'peer' | 'failure' | undefined;
  #flushWhenUnblocked = false;
  /** Set by `close`, with the output that was still in the writer. */
  #farewell: Output | undefined;
  #wakeReader: (() => void) | undefined;
  #wakeWriter: (() => void) | undefined;
  /** Runs while the socket is paused. */
  #probe: NodeJS.Timeout | undefined;
  #linger: NodeJS.Timeout | undefined;

  constructor(socket: ClientSocket, dispatcher: Dispatcher, owner: ChannelOwner) {
    this.#plain = socket;
    this.#dispatcher = dispatcher;
    this.#owner = owner;
    socket.onBytes = (buffer, length) => this.#receive(buffer, length);
    this.#listen();
    this.closed = new Promise((resolve) => {
      socket.on('close', () => {
        clearInterval(this.#probe);
        clearTimeout(this.#linger);
        this.#drop();
        resolve();
      });
    });
  }

  /** Sends what has been written in the clear. All that follows, both ways, goes through TLS. */
  encrypt(certificate: Certificate): void {
    this.#plain.settle();
    this.#plain.write(this.writer.take());
    this.#secured = certificate
      .secure(this.#plain)
      .on('data', (chunk) => this.#receive(chunk, chunk.length));
    this.#listen();
  }

  get encryption(): Encryption | undefined {
    if (!this.#secured) return undefined;
    const cipher = this.#secured.getCipher()?.name ?? '';
    const bits = /AES_?128/.test(cipher) ? 128 : 256;
    return { version: this.#secured.getProtocol() ?? '', cipher, bits };
  }

  /** What a login can be bound to, if the connection is encrypted. */
  get binding(): Buffer | undefined {
    const certificate = this.#secured?.getX509Certificate();
    return certificate && endPointHash(certificate.raw);
  }

  serveHeld(): void {
    const end = this.#heldEnd;
    this.#heldEnd = 0;
    if (end > 0) this.#serve(this.#dispatcher.held, this.#heldStart, end);
  }

  /** Says that the reader has no whole message left. */
  wantInput(): void {
    this.reader.trim();
    if (this.#scheduled && !this.#dispatcher.isBusy) this.flush();
    if (!this.#probe) return;
    clearInterval(this.#probe);
    this.#probe = undefined;
    this.#socket().resume();
  }

  /** Throws if there is no room for the rest of a large message. */
  checkBacklog(): void {
    if (this.reader.backlog > backlogBytesMax) requireBufferSpace();
  }

  *moreInput(): Task<void> {
    this.checkBacklog();
    this.wantInput();
    yield (wake) => {
      this.#wakeReader = wake;
      return () => (this.#wakeReader = undefined);
    };
  }

  /** Waits for a whole message and gives its type. */
  *nextMessage(limits: Int32Array): Task<number> {
    for (;;) {
      const type = this.reader.next(limits);
      if (type !== 0) return type;
      yield* this.moreInput();
    }
  }

  /** Sends what has been written, at the end of this turn of the event loop. */
  send(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    this.#dispatcher.flushLater(this);
  }

  get congested(): boolean {
    return this.writer.length >= congestionBytes;
  }

  /** Empties the writer, which has to wait until its last contents have gone. */
  *drain(): Task<void> {
    this.flush();
    while (this.writer.length > 0) {
      yield (wake) => {
        this.#wakeWriter = wake;
        return () => (this.#wakeWriter = undefined);
      };
      this.flush();
    }
  }

  flush(): void {
    this.#scheduled = false;
    if (this.writer.length === 0) return;
    this.#flushWhenUnblocked = this.#blockedBy !== undefined;
    if (this.#flushWhenUnblocked) return;
    const wait = this.#owner.pendingDurability();
    const { length } = this.writer;
    if (wait) this.#writeAfter(wait, this.writer.take());
    else this.#write(this.#isCopied(length) ? this.writer.lend() : this.writer.take(), length);
  }

  /** Sends what has been written and hangs up. The owner is not asked about durability again. */
  close(): void {
    this.#farewell = { bytes: this.writer.take(), wait: this.#owner.pendingDurability() };
    this.wantInput();
    if (this.#blockedBy !== 'durability') this.#hangUp(this.#farewell);
  }

  #socket(): ClientSocket | TLSSocket {
    return this.#secured ?? this.#plain;
  }

  #listen(): void {
    this.#socket()
      .on('drain', () => this.#blockedBy === 'peer' && this.#unblock())
      .on('end', () => this.#drop())
      .on('error', (error) => this.#drop(error));
  }

  #drop(error?: Error): void {
    this.serveHeld();
    this.#owner.onDrop(error);
  }

  #receive(buffer: Buffer, length: number): void {
    this.#dispatcher.poller?.onRequest();
    this.serveHeld();
    const start = this.#owner.isIdle ? this.#dispatcher.hold(this, buffer, length) : -1;
    if (start < 0) return this.#serve(buffer, 0, length);
    this.#heldStart = start;
    this.#heldEnd = start + length;
  }

  #serve(buffer: Buffer, start: number, end: number): void {
    if (this.#farewell) return;
    this.reader.borrow(buffer, start, end);
    if (this.reader.backlog > backlogBytesMax) this.#pause();
    const wake = this.#wakeReader;
    this.#wakeReader = undefined;
    if (wake) wake();
    else this.#owner.onInput();
    this.reader.giveBack();
  }

  /**
   * A paused socket hears nothing of a peer that has gone: only a write fails. So something that
   * clients must accept at any time is written now and then, until the backlog has been read.
   */
  #pause(): void {
    this.#socket().pause();
    this.#probe ??= setInterval(() => {
      if (this.#blockedBy) return;
      this.writer.parameterStatus('server_encoding', 'UTF8');
      this.flush();
    }, probeIntervalMs);
  }

  #writeAfter(wait: Wait, bytes: Buffer): void {
    this.#blockedBy = 'durability';
    wait((error) => {
      this.#blockedBy = error ? 'failure' : undefined;
      if (!error) this.#write(bytes, bytes.length);
      if (this.#farewell) this.#hangUp(this.#farewell);
      else if (error) this.#owner.onDrop();
      else if (!this.#blockedBy) this.#unblock();
    });
  }

  /** Otherwise the socket keeps the very bytes that it is given until they have gone. */
  #isCopied(length: number): boolean {
    return !this.#secured && length <= replyBytesMax;
  }

  #write(bytes: Buffer, length: number): void {
    const socket = this.#socket();
    if (this.#isCopied(length)) this.#plain.send(bytes, length, this.#dispatcher.thread);
    else {
      this.#plain.settle();
      socket.write(bytes);
    }
    if (socket.writableNeedDrain) this.#blockedBy = 'peer';
    this.#dispatcher.poller?.onReply(this);
    this.#owner.onSent();
  }

  #unblock(): void {
    this.#blockedBy = undefined;
    if (this.#flushWhenUnblocked) this.send();
    this.#flushWhenUnblocked = false;
    this.#wakeWriter?.();
    this.#wakeWriter = undefined;
  }

  #hangUp({ bytes, wait }: Output): void {
    const socket = this.#socket();
    this.#plain.settle();
    // Halfway through a handshake, there is no way to say anything.
    if (this.#secured && !this.#secured.getPeerFinished()) socket.destroy();
    const end = (error?: Error): void => {
      if (socket.destroyed) return;
      const failed = error !== undefined || this.#blockedBy === 'failure';
      if (failed) this.writer.report('FATAL', commitUnknown());
      else if (bytes.length + socket.writableLength + this.reader.backlog === 0 && !this.#secured) {
        // The usual goodbye needs no write, shutdown or timer.
        return void socket.destroy();
      }
      this.#linger = setTimeout(() => socket.destroy(), lingerMs);
      // Closing on a peer that is still sending resets it before it has read why.
      const destroy = (): unknown => this.reader.backlog === 0 && socket.destroy();
      socket.end(failed ? this.writer.take() : bytes, destroy);
    };
    if (wait) wait(end);
    else end();
  }
}
