/**
 * A key's entry in the intent keyspace lists what each transaction has done to it. There can be
 * several, since shared locks are intents too, but at most one of them has writes that count.
 */
import type { Bytes, Key } from '../../engine/bytes.ts';
import { Decoder, encodeBytes, encodeList, encodeUint } from '../../engine/codec.ts';
import type { Mutation } from '../../engine/mutation.ts';
import type { Version } from '../../engine/version.ts';
import type { LockMode } from '../lock-modes.ts';
import type { TxnHeader, TxnId } from '../requests.ts';
import { oldestFirst, wholeTrail, type Write } from '../write.ts';
import type { Records, TransactionRecord } from './records.ts';

export interface IntentLock {
  readonly mode: LockMode;
  readonly sequence: number;
}

/** Holds nothing that a rollback to a savepoint has voided. */
export interface Intent {
  readonly id: TxnId;
  /** Without a record the transaction counts as aborted. */
  readonly record: TransactionRecord | undefined;
  locks: readonly IntentLock[];
  write: Write | undefined;
}

export const noIntents: readonly Intent[] = [];
export const noLocks: readonly IntentLock[] = [];

export function decodeIntents(entry: Bytes, records: Records): readonly Intent[] {
  let intents = noIntents;
  for (const decoder = new Decoder(entry); !decoder.done;) {
    const id = decoder.bytes();
    const record = records.get(id);
    let locks = noLocks;
    let write: Write | undefined;
    for (let count = decoder.uint(); count > 0; count--) {
      const lock = { mode: decoder.uint() as LockMode, sequence: decoder.uint() };
      if (!record?.hasUndone(lock.sequence)) locks = including(locks, lock);
    }
    for (let count = decoder.uint(); count > 0; count--) {
      const sequence = decoder.uint();
      const value = decoder.uint() === 1 ? decoder.bytes() : undefined;
      const trail = decoder.bytes();
      if (!record?.hasUndone(sequence)) write = { sequence, value, trail, older: write };
    }
    intents = including(intents, { id, record, locks, write });
  }
  return intents;
}

/** These lists mostly hold one item, and `push` would make room for seventeen. */
export function including<Item>(list: readonly Item[], item: Item): readonly Item[] {
  return list.length === 0 ? [item] : [...list, item];
}

export function encodeIntents(intents: readonly Intent[]): Bytes {
  let entry = '';
  for (const { id, locks, write } of intents) {
    entry +=
      encodeBytes(id) + encodeList(locks, encodeLock) + encodeList(oldestFirst(write), encodeWrite);
  }
  return entry;
}

function encodeLock({ mode, sequence }: IntentLock): Bytes {
  return encodeUint(mode) + encodeUint(sequence);
}

function encodeWrite({ sequence, value, trail }: Write): Bytes {
  // Short strings are joined by copying, so the numbers go together first.
  const head =
    encodeUint(sequence) + (value === undefined ? '\x00' : '\x01' + encodeUint(value.length));
  return head + (value ?? '') + encodeBytes(trail);
}

export function ownWrite(intents: readonly Intent[], txn: TxnHeader): Write | undefined {
  for (const intent of intents) if (intent.id === txn.id) return intent.write;
  return undefined;
}

/**
 * The version that a committed intent stands for until it is resolved. It is the key's newest,
 * because every later write resolves it first.
 */
export function committedVersion(intents: readonly Intent[]): Version | undefined {
  for (const { record, write } of intents) {
    if (record?.status !== 'committed' || !write) continue;
    const { timestamp, position } = record;
    return { timestamp, value: write.value, trail: wholeTrail(write), position };
  }
  return undefined;
}

/** Adds the version that the finished ones among `intents` come to, and returns the others. */
export function settle(
  key: Key,
  intents: readonly Intent[],
  mutations: Mutation[],
): readonly Intent[] {
  const version = committedVersion(intents);
  if (version) {
    const { value, timestamp, trail } = version;
    mutations.push({ space: 'versions', key, value, timestamp, trail });
  }
  return intents.some(isOpen) ? intents.filter(isOpen) : noIntents;
}

function isOpen({ record }: Intent): boolean {
  return record?.isOpen === true;
}
