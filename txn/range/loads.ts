import type { BulkLoad } from '../../engine/bulk-load.ts';
import type { Key } from '../../engine/bytes.ts';
import { Later, type Outcome, type Request } from '../requests.ts';
import { interruptible } from '../waits.ts';
import type { RangeContext } from './context.ts';
import type { TransactionRecord } from './records.ts';

interface SpanLoad {
  readonly bulk: BulkLoad;
  unreadableBatches: number;
  /** Ends the span latch that keeps readers out while there are such batches. */
  release: (() => void) | undefined;
}

/** One transaction's bulk loads. They bypass the log, so its record says what an abort must clear. */
export class Loads {
  readonly #context: RangeContext;
  readonly #record: TransactionRecord;
  readonly #bySpanStart = new Map<Key, SpanLoad>();
  #synced = true;

  constructor(context: RangeContext, record: TransactionRecord) {
    this.#context = context;
    this.#record = record;
  }

  add({ span, keys, values, unique }: Request<'load'>): Outcome<'load'> {
    const { store, records, latches, budgets } = this.#context;
    const record = this.#record;
    let known = this.#bySpanStart.get(span.start);
    if (!known) {
      known = { bulk: store.startLoad(), unreadableBatches: 0, release: undefined };
      this.#bySpanStart.set(span.start, known);
      record.clear = [...record.clear, span];
      records.save(record);
    }
    const load = known;
    if (record.position > store.log.durable) {
      return new Later(interruptible((wake) => store.log.whenDurable(record.position, wake)));
    }
    if (load.bulk.pendingBytes >= budgets.memtableBytes) {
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
