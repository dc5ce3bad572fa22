/** `bit` and `bit varying`. A value is its text, a string of zeros and ones. */
import { SqlError } from '../errors.ts';
import { compareBytes } from './bytea.ts';
import { exactly, expectAtLeast, invalidParameter, piecewise } from './errors.ts';
import { sendInt4 } from './integer.ts';
import type { Ordering, SqlType } from './type.ts';

const declaredLengthMax = 83_886_080;

function input(text: string): string {
  const isHex = /^x/i.test(text);
  const digits = piecewise(text).replace(/^[bx]/i, '');
  const stray = (isHex ? /[^\da-f]/iu : /[^01]/u).exec(digits);
  if (stray) {
    const message = `"${stray[0]}" is not a valid ${isHex ? 'hexadecimal' : 'binary'} digit`;
    throw new SqlError('22P02', message);
  }
  return isHex ? digits.replaceAll(/./g, (digit) => binary(parseInt(digit, 16), 4)) : digits;
}

function binary(value: number, width: number): string {
  return value.toString(2).padStart(width, '0');
}

function receive(bytes: Buffer): string {
  expectAtLeast(bytes, 4);
  const length = bytes.readInt32BE();
  if (length < 0) throw new SqlError('22P03', 'invalid length in external bit string');
  const packed = exactly(bytes, 4 + Math.ceil(length / 8)).subarray(4);
  return Array.from(packed, (byte) => binary(byte, 8))
    .join('')
    .slice(0, length);
}

function send(bits: string): Buffer {
  const packed = (bits.match(/.{1,8}/g) ?? []).map((byte) => parseInt(byte.padEnd(8, '0'), 2));
  return Buffer.concat([sendInt4(bits.length), Buffer.from(packed)]);
}

const ordering: Ordering<string> = {
  compare: compareBytes,
  hashKey: (bits) => bits,
  encodeKey: (bits) => `${bits}\0`,
};

function bitString(name: 'bit' | 'varbit', displayName: string, oid: number): SqlType<string> {
  const varies = name === 'varbit';
  const format = (length: number): string => `${displayName}(${length})`;
  return {
    oid,
    name,
    displayName,
    category: 'V',
    preferred: varies,
    length: -1,
    input,
    output: (bits) => bits,
    receive,
    send,
    ordering,
    modifier: {
      parse([length, ...others]) {
        if (others.length > 0) throw invalidParameter('invalid type modifier');
        if (length >= 1 && length <= declaredLengthMax) return length;
        const rule = length < 1 ? 'must be at least 1' : `cannot exceed ${declaredLengthMax}`;
        throw invalidParameter(`length for type ${name} ${rule}`);
      },
      format,
      apply(bits, length, explicit) {
        if (bits.length === length || (varies && bits.length < length)) return bits;
        if (explicit) return bits.slice(0, length).padEnd(length, '0');
        if (varies) throw new SqlError('22001', `bit string too long for type ${format(length)}`);
        const message = `bit string length ${bits.length} does not match type ${format(length)}`;
        throw new SqlError('22026', message);
      },
    },
  };
}

export const bitType = bitString('bit', 'bit', 1560);
export const varbitType = bitString('varbit', 'bit varying', 1562);
