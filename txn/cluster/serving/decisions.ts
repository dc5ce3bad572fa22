import { prefixSpan, type Bytes, type Key } from '../../../engine/bytes.ts';
import { decodeTimestamp, encodeTimestamp } from '../../../engine/codec.ts';
import type { Store } from '../../../engine/store.ts';
import type { Position } from '../../../engine/version.ts';
import type { Timestamp } from '../../api.ts';
import type { TxnId } from '../../requests.ts';

export const decisionPrefix = '\x03';

/**
 * The commits across nodes, each logged by its gateway and followed by every node. One stays until
 * no record of its transaction is still prepared. Without one, a finished transaction has aborted.
 */
export class Decisions {
  readonly #store: Store;
  readonly #timestamps = new Map<TxnId, Timestamp>();

  constructor(store: Store) {
    this.#store = store;
    store.scanPlain('records', prefixSpan(decisionPrefix), false, (key, value) => {
      this.mirror(key, value);
      return true;
    });
  }

  ids(): TxnId[] {
    return [...this.#timestamps.keys()];
  }

  get(id: TxnId): Timestamp | undefined {
    return this.#timestamps.get(id);
  }

  add(id: TxnId, timestamp: Timestamp): Position {
    const value = encodeTimestamp(timestamp);
    const mutation = { space: 'records', key: decisionPrefix + id, value } as const;
    const position = this.#store.write([mutation], timestamp);
    this.#timestamps.set(id, timestamp);
    return position;
  }

  remove(ids: readonly TxnId[]): void {
    if (ids.length === 0) return;
    for (const id of ids) this.#timestamps.delete(id);
    this.#store.write(
      ids.map((id) => ({ space: 'records', key: decisionPrefix + id, value: undefined })),
    );
  }

  mirror(key: Key, value: Bytes | undefined): void {
    const id = key.slice(decisionPrefix.length);
    if (value === undefined) this.#timestamps.delete(id);
    else this.#timestamps.set(id, decodeTimestamp(value, 0));
  }
}
