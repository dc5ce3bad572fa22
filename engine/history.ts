/** Writes versions to the backing store, keeping the older ones that snapshots need. */
import type { BackingStore } from './backing-store.ts';
import type { Key } from './bytes.ts';
import { encodeTimestamp } from './codec.ts';
import type { RecentVersion } from './memtable.ts';
import type { Readers } from './snapshots.ts';
import {
  decodeVersion,
  encodeVersion,
  historyKey,
  historyTags,
  parseHistoryKey,
  type Version,
} from './version.ts';

/** Earlier writes of `key` must have become readable. */
export function storeVersions(
  backing: BackingStore,
  key: Key,
  newest: RecentVersion,
  readers: Readers,
): void {
  const { timestamp, value } = newest;
  if (readers.oldest >= timestamp) {
    if (value === undefined) backing.remove('versions', key);
    else backing.put('versions', key, encodeVersion(timestamp, value, '', 0));
    return;
  }
  // The history goes first, so that no reader finds a link to nothing.
  const link = fileOlderVersions(backing, key, newest, readers);
  if (value === undefined) {
    backing.put('history', historyKey(timestamp, historyTags.deletion, key), '');
  }
  backing.put('versions', key, encodeVersion(timestamp, value, newest.trail, link));
}

/** Returns the link from `newest` to what was filed. */
function fileOlderVersions(
  backing: BackingStore,
  key: Key,
  newest: RecentVersion,
  readers: Readers,
): number {
  const chain: Version[] = [];
  for (let next: RecentVersion | undefined = newest; next; next = next.older) chain.push(next);
  const bytes = backing.get('versions', key);
  const stored = bytes === undefined ? undefined : decodeVersion(bytes);
  if (stored) chain.push(stored);

  let link = stored?.link ?? 0;
  for (let index = chain.length - 1; index > 0; index--) {
    const { timestamp, value, trail } = chain[index];
    const until = chain[index - 1].timestamp;
    // A replayed log repeats versions, and one filed under its own timestamp would link to itself.
    if (timestamp >= until) continue;
    const isFollowed =
      (trail !== '' || chain[index - 1].trail !== '') && readers.oldest < timestamp;
    if (!isFollowed && !readers.anyWithin(timestamp, until)) continue;
    const filed = historyKey(until, historyTags.version, key);
    backing.put('history', filed, encodeVersion(timestamp, value, trail, link));
    link = until;
  }
  return link;
}

/**
 * Removes up to `limit` entries that no read at or above `horizon` needs, and returns how many. No
 * write to the versions that it may remove must be pending.
 */
export function collectHistory(backing: BackingStore, horizon: number, limit: number): number {
  const expired: Key[] = [];
  const span = { start: '', end: encodeTimestamp(horizon + 1) };
  backing.scan('history', span, false, (filed) => expired.push(filed) < limit);
  for (const filed of expired) {
    const { timestamp, tag, key } = parseHistoryKey(filed);
    const newest = tag === historyTags.deletion ? backing.get('versions', key) : undefined;
    if (newest !== undefined && decodeVersion(newest).timestamp === timestamp) {
      backing.remove('versions', key);
    }
    backing.remove('history', filed);
  }
  return expired.length;
}
