import type { Socket } from 'node:net';
import type { Link, LinkListener } from '../../txn/cluster/links.ts';
import { encodeFrames, FrameReader } from './frames.ts';

export interface LinkLimits {
  readonly frameBytesMax: number;
  /** What the peer has not taken yet. */
  readonly queuedBytesMax: number;
  /** What waits for the handshake. */
  readonly earlyMessagesMax: number;
}

const waitMsMax = 5;

/** A link on a socket. All that is sent in one turn of the event loop makes one write. */
export class SocketLink implements Link {
  readonly #socket: Socket;
  readonly #limits: LinkLimits;
  #listener: LinkListener | undefined;
  #queue: unknown[] = [];
  #opened = false;
  #isFlushDue = false;
  #waitTimer: NodeJS.Timeout | undefined;
  #failure: string | undefined;

  constructor(socket: Socket, limits: LinkLimits) {
    this.#socket = socket;
    this.#limits = limits;
  }

  /** Starts the traffic once `handshake` has succeeded. */
  start(listener: LinkListener, handshake: Promise<void>): void {
    this.#listener = listener;
    const closed = new Promise((resolve) => this.#socket.once('close', resolve));
    const settled = handshake.then(
      () => this.#open(),
      (error: Error) => this.#fail(error.message),
    );
    void Promise.all([closed, settled]).then(() => {
      const reason = this.#failure ?? this.#socket.errored?.message ?? 'it closed the connection';
      process.nextTick(() => this.#listener?.onClose(reason, this.#opened));
    });
  }

  send(message: unknown, canWait = false): void {
    if (this.#socket.destroyed) return;
    const queued = this.#queue.push(message);
    if (!this.#opened) {
      if (queued > this.#limits.earlyMessagesMax) this.#fail('it is slow to connect');
    } else if (canWait) {
      if (queued === 1) this.#waitTimer = setTimeout(() => this.#flush(), waitMsMax);
    } else if (!this.#isFlushDue) {
      this.#isFlushDue = true;
      setImmediate(() => this.#flush());
    }
  }

  close(): void {
    this.#listener = undefined;
    this.#fail('closed');
  }

  #fail(reason: string): void {
    this.#failure ??= reason;
    this.#queue = [];
    this.#socket.destroy();
  }

  #open(): void {
    if (this.#socket.destroyed) return;
    this.#opened = true;
    const reader = new FrameReader(this.#limits.frameBytesMax);
    this.#socket.on('data', (chunk: Buffer) => this.#receive(reader, chunk)).resume();
    this.#flush();
  }

  #receive(reader: FrameReader, chunk: Buffer): void {
    let messages: unknown[];
    try {
      messages = reader.push(chunk);
    } catch (error) {
      return this.#fail((error as Error).message);
    }
    for (const message of messages) this.#listener?.onMessage(message);
  }

  #flush(): void {
    const messages = this.#queue;
    this.#isFlushDue = false;
    clearTimeout(this.#waitTimer);
    if (messages.length === 0) return;
    this.#queue = [];
    try {
      for (const frame of encodeFrames(messages, this.#limits.frameBytesMax))
        this.#socket.write(frame);
    } catch (error) {
      return this.#fail((error as Error).message);
    }
    if (this.#socket.writableLength > this.#limits.queuedBytesMax)
      this.#fail('it does not keep up');
  }
}
