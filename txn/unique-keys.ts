import type { Bytes, Key } from '../engine/bytes.ts';
import type { Store } from '../engine/store.ts';

const runKey = '\x02run';

/** Counts a new run of a node on its own. It must be durable before the run uses a key. */
export function startRun(store: Store): Bytes {
  const run = Number(store.getPlain('records', runKey) ?? 0) + 1;
  store.write([{ space: 'records', key: runKey, value: String(run) }]);
  return encodeOrdered(run);
}

/** Each key is the name of this run of the node, then a count. None is a prefix of another. */
export class UniqueKeys {
  readonly #run: Bytes;
  #count = 0;

  constructor(run: Bytes) {
    this.#run = run;
  }

  next(): Key {
    return this.#run + encodeOrdered(++this.#count);
  }
}

/** The number of bytes, then the bytes from the highest. */
function encodeOrdered(value: number): Bytes {
  let bytes = '';
  for (let rest = value; rest > 0; rest = Math.floor(rest / 0x100)) {
    bytes = String.fromCharCode(rest % 0x100) + bytes;
  }
  return String.fromCharCode(bytes.length) + bytes;
}
