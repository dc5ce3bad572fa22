import type { Bytes } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { checkLength, invalidParameter, piecewise } from './errors.ts';
import { replaceCharacters } from './escaping.ts';
import type { SqlType } from './type.ts';
import { sliceCharacters, toUtf8 } from './unicode.ts';

export function toBuffer(value: Bytes): Buffer {
  return Buffer.from(value, 'latin1');
}

export function encodeHex(value: Bytes): string {
  checkLength(value.length * 2);
  return toBuffer(value).toString('hex');
}

/** White space may stand between pairs of digits. */
export function decodeHex(text: string): Bytes {
  const runs = /\s/.test(text) ? piecewise(text).split(/[ \t\n\r]+/) : [text];
  for (const [index, run] of runs.entries()) {
    let bad = run.search(/[^0-9a-f]/i);
    let source = run;
    if (bad < 0 && run.length % 2 === 1) {
      if (index === runs.length - 1) {
        throw invalidParameter('invalid hexadecimal data: odd number of digits');
      }
      [source, bad] = [' ', 0];
    }
    if (bad >= 0) {
      throw invalidParameter(
        `invalid hexadecimal digit: "${sliceCharacters(source.slice(bad), 0, 1)}"`,
      );
    }
  }
  return Buffer.from(runs.join(''), 'hex').toString('latin1');
}

export function decodeEscapes(text: string): Bytes {
  return toUtf8(text.includes('\\') ? piecewise(text) : text).replace(
    /\\(\\|[0-3][0-7]{2})?/g,
    (_, escape?: string) => {
      if (!escape) throw new SqlError('22P02', 'invalid input syntax for type bytea');
      return escape === '\\' ? escape : String.fromCharCode(parseInt(escape, 8));
    },
  );
}

export function compareBytes(left: Bytes, right: Bytes): number {
  return left === right ? 0 : left < right ? -1 : 1;
}

export const byteaType: SqlType<Bytes> = {
  oid: 17,
  name: 'bytea',
  displayName: 'bytea',
  category: 'U',
  preferred: false,
  length: -1,
  input: (text) => (text.startsWith('\\x') ? decodeHex(text.slice(2)) : decodeEscapes(text)),
  output: (value) => `\\x${encodeHex(value)}`,
  receive: (bytes) => bytes.toString('latin1'),
  send: toBuffer,
  ordering: {
    compare: compareBytes,
    hashKey: (value) => value,
    encodeKey: (value) => `${replaceCharacters(value, /\0/g, () => '\0\xff')}\0\x01`,
  },
};
