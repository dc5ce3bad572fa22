/** What a log entry is made of. Replaying mutations in order is idempotent. */
import type { Bytes, Key } from './bytes.ts';
import { Decoder, encodeBytes, encodeTimestamp } from './codec.ts';
import { DamageError } from './errors.ts';

/** The spaces whose keys have one value and no history. */
export type PlainSpace = 'intents' | 'records';

/** An undefined value deletes. */
export type Mutation =
  | {
      readonly space: 'versions';
      readonly key: Key;
      readonly value: Bytes | undefined;
      /** Above that of every earlier version of the key. */
      readonly timestamp: number;
      readonly trail: Bytes;
    }
  | { readonly space: PlainSpace; readonly key: Key; readonly value: Bytes | undefined };

const loggedSpaces = ['versions', 'intents', 'records'] as const;

export function encodeMutations(mutations: readonly Mutation[]): Bytes {
  let entry = '';
  for (const mutation of mutations) {
    const { space, key, value } = mutation;
    const tag = loggedSpaces.indexOf(space) * 2 + (value === undefined ? 0 : 1);
    entry += String.fromCharCode(tag) + encodeBytes(key);
    if (value !== undefined) entry += encodeBytes(value);
    if (space === 'versions') {
      entry += encodeTimestamp(mutation.timestamp) + encodeBytes(mutation.trail);
    }
  }
  return entry;
}

export function decodeMutations(entry: Bytes): Mutation[] {
  const mutations: Mutation[] = [];
  for (const decoder = new Decoder(entry); !decoder.done;) {
    const tag = decoder.uint();
    const space = loggedSpaces[tag >> 1];
    if (space === undefined) throw new DamageError('a log entry is of no known kind');
    const key = decoder.bytes();
    const value = tag & 1 ? decoder.bytes() : undefined;
    mutations.push(
      space === 'versions'
        ? { space, key, value, timestamp: decoder.timestamp(), trail: decoder.bytes() }
        : { space, key, value },
    );
  }
  return mutations;
}
