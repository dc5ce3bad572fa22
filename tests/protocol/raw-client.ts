/** A client that sends any bytes, and shows each reply as one short line. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { serialize } from 'pg-protocol';
import { Parser } from 'pg-protocol/dist/parser.js';
import { onTestFinished } from 'vitest';

export function int16(...values: number[]): Buffer {
  return Buffer.from(values.flatMap((value) => [value >> 8, value]));
}

export function int32(...values: number[]): Buffer {
  return int16(...values.flatMap((value) => [value >> 16, value]));
}

/** Frames a message. Strings hold one byte to a character. Opening packets have the type ''. */
export function frame(type: string, ...parts: (string | Buffer)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part, 'latin1')));
  return Buffer.concat([Buffer.from(type, 'latin1'), int32(body.length + 4), body]);
}

/** The extended protocol's messages for one statement, without the Sync. */
export function run(text: string, values: unknown[] = []): Buffer[] {
  return [serialize.parse({ text }), serialize.bind({ values }), serialize.execute()];
}

/** The last reply to a request that leaves no transaction open. */
export const idle = 'readyForQuery I';

/** Text where the bytes are printable, and hexadecimal otherwise. */
function showValues(bytes: Buffer): string {
  const values: string[] = [];
  for (let at = 7; at < bytes.length;) {
    const length = bytes.readInt32BE(at);
    const value = bytes.subarray(at + 4, (at += 4 + Math.max(length, 0)));
    const printable = !/[\p{Cc}\ufffd]/u.test(value.toString());
    values.push(length < 0 ? 'NULL' : printable ? value.toString() : `x${value.toString('hex')}`);
  }
  return values.join('|');
}

function details(message, bytes: Buffer): unknown[] {
  switch (message.name) {
    case 'error':
    case 'notice':
      return [message.severity, message.code, message.message];
    case 'dataRow':
      return [showValues(bytes)];
    case 'rowDescription':
      return message.fields.map(({ name, dataTypeID, format }) =>
        [name, dataTypeID, ...(format === 'binary' ? [format] : [])].join(':'),
      );
    case 'parameterDescription':
      return message.dataTypeIDs;
    case 'parameterStatus':
      return [`${message.parameterName}=${message.parameterValue}`];
    case 'copyData':
      return [message.chunk.toString()];
    default:
      return [message.text, message.status, message.data, message.mechanisms];
  }
}

export class RawClient {
  readonly socket;
  /** From BackendKeyData. */
  processId = 0;
  secretKey = 0;
  #unread = Buffer.alloc(0);
  #chunks;

  constructor(port: number) {
    this.socket = connect({ host: '127.0.0.1', port, noDelay: true }).on('error', () => {});
    this.#chunks = this.socket.iterator({ destroyOnReturn: false });
    onTestFinished(() => void this.socket.destroy());
  }

  /** Logs in to a server that trusts it. */
  static async open(url: string, parameters: Record<string, string> = {}): Promise<RawClient> {
    const { port, pathname } = new URL(url);
    const client = new RawClient(Number(port));
    const database = pathname.slice(1);
    const replies = await client.ask(
      serialize.startup({ user: 'postgres', database, ...parameters }),
    );
    if (replies.at(-1) !== 'readyForQuery I') throw new Error(replies.join('\n'));
    return client;
  }

  send(...messages: Buffer[]): void {
    this.socket.write(Buffer.concat(messages));
  }

  /** Sends, and reads up to ReadyForQuery. */
  ask(...messages: Buffer[]): Promise<string[]> {
    this.send(...messages);
    return this.until('readyForQuery');
  }

  query(text: string): Promise<string[]> {
    return this.ask(serialize.query(text));
  }

  /** The replies up to one that starts with `last`, or up to `closed`. */
  async until(last: string): Promise<string[]> {
    const replies: string[] = [];
    do replies.push(await this.next());
    while (!replies.at(-1)!.startsWith(last) && replies.at(-1) !== 'closed');
    return replies;
  }

  async next(): Promise<string> {
    const header = await this.read(5);
    const body = header && (await this.read(header.readInt32BE(1) - 4));
    if (!body) return 'closed';
    // The one message that pg-protocol does not know.
    if (header[0] === 0x76) return `negotiate ${body.readInt32BE()} ${body.subarray(8, -1)}`.trim();
    const bytes = Buffer.concat([header, body]);
    let message;
    new Parser().parse(bytes, (parsed) => (message = parsed));
    if (message.name === 'backendKeyData') {
      this.processId = message.processID;
      this.secretKey = message.secretKey;
    }
    return [message.name, ...details(message, bytes)]
      .filter((part) => part !== undefined)
      .join(' ');
  }

  /** Undefined if the connection ends first. */
  async read(length: number): Promise<Buffer | undefined> {
    while (this.#unread.length < length) {
      const { value, done } = await this.#chunks.next().catch(() => ({ done: true }));
      if (done) return undefined;
      this.#unread = Buffer.concat([this.#unread, value]);
    }
    const bytes = this.#unread.subarray(0, length);
    this.#unread = this.#unread.subarray(length);
    return bytes;
  }

  /** Sends one byte to a packet, as far as the system allows. */
  async trickle(...messages: Buffer[]): Promise<void> {
    if (this.socket.connecting) await once(this.socket, 'connect');
    for (const byte of Buffer.concat(messages)) {
      this.socket.write(Buffer.of(byte));
      await new Promise(setImmediate);
    }
  }
}
