import type { BulkLoad } from '../../engine/bulk-load.ts';
import type { Key } from '../../engine/bytes.ts';
import type { Mutation } from '../../engine/mutation.ts';
import { latestTimestamp } from '../clock.ts';
import { Later, type Outcome, type Request } from '../requests.ts';
import { interruptible } from '../waits.ts';
import { backPressure, type RangeContext } from './context.ts';
import type { TransactionRecord } from './records.ts';

interface SpanLoad {
  readonly bulk: BulkLoad;
  unreadableBatches: number;
  /** Ends the span latch that keeps readers out while there are such batches. */
  release: (() => void) | undefined;
}

/** One transaction's bulk loads. They leave no intents, so its record says what an abort clears. */
export class Loads {
  readonly #context: RangeContext;
  readonly #record: TransactionRecord;
  readonly #bySpanStart = new Map<Key, SpanLoad>();
  #synced = true;

  constructor(context: RangeContext, record: TransactionRecord) {
    this.#context = context;
    this.#record = record;
  }

  add(request: Request<'load'>): Outcome<'load'> {
    const record = this.#record;
    if (!record.loaded.some(({ start }) => start === request.span.start)) {
      record.loaded = [...record.loaded, request.span];
      this.#context.records.save(record);
    }
    return this.#context.replicated ? this.#addLogged(request) : this.#addDirectly(request);
  }

  #addLogged({ keys, values, unique }: Request<'load'>): Outcome<'load'> {
    const { store } = this.#context;
    const blocked = backPressure(this.#context, 'bulk');
    if (blocked) return blocked;
    const batch = new Set<Key>();
    const mutations: Mutation[] = [];
    for (const [index, key] of keys.entries()) {
      if (unique && (batch.has(key) || store.read(key, latestTimestamp)?.value !== undefined))
        return index;
      if (unique) batch.add(key);
      mutations.push({ space: 'versions', key, value: values[index], timestamp: 0, trail: '' });
    }
    store.write(mutations);
    return -1;
  }

  #addDirectly({ span, keys, values, unique }: Request<'load'>): Outcome<'load'> {
    const { store, latches, budgets } = this.#context;
    const record = this.#record;
    const load = this.#bySpanStart.get(span.start) ?? {
      bulk: store.startLoad(),
      unreadableBatches: 0,
      release: undefined,
    };
    this.#bySpanStart.set(span.start, load);
    if (record.position > store.log.durable) {
      return new Later(interruptible((wake) => store.log.whenDurable(record.position, wake)));
    }
    if (load.bulk.pendingBytes >= budgets.memtableBytes || (unique && !load.bulk.canCheck(keys))) {
      return new Later(interruptible((wake) => load.bulk.whenReadable(wake)));
    }
    const release = load.release ?? latches.acquireSpan(span);
    if (release instanceof Later) return release;
    load.release = release;
    load.unreadableBatches++;
    this.#synced = false;
    const duplicate = load.bulk.add(keys, values, unique);
    load.bulk.whenReadable(() => {
      if (--load.unreadableBatches > 0) return;
      load.release = undefined;
      release();
    });
    return duplicate;
  }

  /** What to reply with until all that was loaded is durable. */
  unsynced(): Later | undefined {
    if (this.#synced) return undefined;
    return new Later(
      interruptible((wake) => {
        this.#context.store.syncBacking((error) => {
          this.#synced = !error;
          wake(error);
        });
      }),
    );
  }
}
