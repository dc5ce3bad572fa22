/** `macaddr` and `macaddr8`. A value is its canonical text, which sorts as its bytes do. */
import { compareBytes } from './bytea.ts';
import { exactly, invalidInput } from './errors.ts';
import { trimSpace } from './scanning.ts';
import type { SqlType } from './type.ts';

function inPairs(hex: string): string {
  return hex.replaceAll(/..(?!$)/g, '$&:');
}

/** Six bytes become eight with `ff:fe` in their middle. */
export function widened(address: string): string {
  return address.length > 17 ? address : `${address.slice(0, 9)}ff:fe:${address.slice(9)}`;
}

function addressType(
  name: string,
  oid: number,
  length: number,
  spellings: RegExp,
): SqlType<string> {
  const fit = (hex: string): string => (length === 8 ? widened(inPairs(hex)) : inPairs(hex));
  return {
    oid,
    name,
    displayName: name,
    category: 'U',
    preferred: false,
    length,
    input(text) {
      const bare = trimSpace(text).toLowerCase();
      const isMixed = new Set(bare.slice(0, 32).match(/[-:.]/g)).size > 1;
      if (!spellings.test(bare) || isMixed || /[g-z_]/.test(bare)) throw invalidInput(name, text);
      return fit(
        bare
          .match(/\w+/g)
          ?.map((group) => group.padStart(2, '0'))
          .join('') ?? '',
      );
    },
    output: (value) => value,
    receive: (bytes) => fit(exactly(bytes, bytes.length === 6 ? 6 : length).toString('hex')),
    send: (value) => Buffer.from(value.replaceAll(':', ''), 'hex'),
    ordering: { compare: compareBytes, hashKey: (value) => value, encodeKey: (value) => value },
  };
}

export const macaddrType = addressType(
  'macaddr',
  829,
  6,
  /^(?:\w\w?(?:[-:]\w\w?){5}|\w{6}[-:]?\w{6}|\w{4}(?:[-.]\w{4}){2})$/,
);
export const macaddr8Type = addressType(
  'macaddr8',
  774,
  8,
  /^(?:\w\w[-:.]?){6}(?:(?:\w\w[-:.]?){2})?$/,
);
