/** The single-byte encodings that `COPY` and the `convert_` functions know besides UTF-8. */
import { isAscii } from 'node:buffer';
import { SqlError, unsupported } from '../errors.ts';

/** By PostgreSQL's name, the name that `TextDecoder` knows. */
const labels = new Map([
  ['LATIN1', 'latin1'],
  ['LATIN2', 'iso-8859-2'],
  ['LATIN9', 'iso-8859-15'],
  ['WIN1250', 'windows-1250'],
  ['WIN1251', 'windows-1251'],
  ['WIN1252', 'windows-1252'],
]);
const aliases: Record<string, string> = {
  ISO88591: 'LATIN1',
  ISO88592: 'LATIN2',
  ISO885915: 'LATIN9',
};

function noEquivalent(bytes: Buffer, from: string, to: string): SqlError {
  const shown = [...bytes].map((byte) => `0x${byte.toString(16)}`).join(' ');
  const message = `character with byte sequence ${shown} in encoding "${from}" has no equivalent in encoding "${to}"`;
  return new SqlError('22P05', message);
}

export class Encoding {
  readonly #name: string;
  /** By byte. A byte that stands for no character has 0. */
  readonly #codes: number[];
  readonly #bytes: Map<number, number>;

  constructor(name: string, label: string) {
    const all = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    // To the web, and so to TextDecoder, Latin-1 means windows-1252. Unless it streams, Node 20
    // makes the opposite mistake.
    const text =
      label === 'latin1'
        ? all.toString(label)
        : new TextDecoder(label).decode(all, { stream: true });
    this.#name = name;
    this.#codes = [...text].map((one) =>
      name.startsWith('WIN') && /[\x80-\x9f]/.test(one) ? 0 : one.charCodeAt(0),
    );
    this.#bytes = new Map(this.#codes.map((code, byte) => [code, byte]));
  }

  /** The number of bytes before the first that is no character. */
  validLength(bytes: Buffer): number {
    const at = bytes.findIndex((byte) => this.#codes[byte] === 0);
    return at < 0 ? bytes.length : at;
  }

  decode(bytes: Buffer): string {
    const bad = this.validLength(bytes);
    if (bytes[bad] === 0)
      throw new SqlError('22021', `invalid byte sequence for encoding "${this.#name}": 0x00`);
    if (bad < bytes.length) throw noEquivalent(bytes.subarray(bad, bad + 1), this.#name, 'UTF8');
    if (isAscii(bytes)) return bytes.toString('latin1');
    const units = Buffer.allocUnsafe(2 * bytes.length);
    for (let at = 0; at < bytes.length; at++) units.writeUInt16LE(this.#codes[bytes[at]], 2 * at);
    return units.toString('utf16le');
  }

  encode(text: string): Buffer {
    const bytes = Buffer.allocUnsafe(text.length);
    for (let at = 0; at < text.length; at++) {
      const code = text.codePointAt(at) as number;
      const byte = code < 0x80 ? code : this.#bytes.get(code);
      if (byte === undefined)
        throw noEquivalent(Buffer.from(String.fromCodePoint(code)), 'UTF8', this.#name);
      bytes[at] = byte;
    }
    return bytes;
  }
}

const made = new Map<string, Encoding>();

/** Undefined for UTF-8, which needs no conversion. */
export function encodingNamed(given: string): Encoding | undefined {
  const plain = given.toUpperCase().replaceAll(/[-_]/g, '').replace('WINDOWS', 'WIN');
  if (['UTF8', 'UNICODE', 'SQLASCII'].includes(plain)) return undefined;
  const name = aliases[plain] ?? plain;
  const label = labels.get(name);
  if (!label) throw unsupported(`encoding "${given}"`);
  if (!made.has(name)) made.set(name, new Encoding(name, label));
  return made.get(name);
}
