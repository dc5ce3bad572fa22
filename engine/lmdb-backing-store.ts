/**
 * LMDB's keys end at 1,978 bytes, so a longer one is cut into chunks that form a trie. Its first
 * chunk plus a zero byte is stored as a branch, which sorts just where all keys that continue the
 * chunk belong. The remainders live in the `branches` database, behind a hash of the path to them,
 * and may branch again. Order stays exact, and a lookup of any key is one `get`.
 */
import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import type { Database, RootDatabase } from 'lmdb';
import { spaces, type BackingStore, type Space } from './backing-store.ts';
import { keyAfter, type Bytes, type Key, type Span } from './bytes.ts';
import type { Done } from './commit-log.ts';
import { StorageError } from './errors.ts';

// Its CommonJS build is one file, and loads in half the time.
const { open } = createRequire(import.meta.url)('lmdb') as typeof import('lmdb');

type Table = Database<Bytes, Key>;
type Visit = (key: Key, value: Bytes) => boolean;

/** The entries of `table` that begin with `prefix`: one level of the trie. */
interface Level {
  readonly table: Table;
  readonly prefix: Key;
  /** Tells the level from all others. */
  readonly name: Bytes;
}

const chunkBytes = 1900;
const batchWritesMax = 256;
const batchBytesMax = 1 << 20;
const aboveAllChunks = '\xff'.repeat(chunkBytes + 2);

/** An undefined value removes. */
interface Write {
  readonly table: Table;
  readonly key: Key;
  readonly value: Bytes | undefined;
}

export class LmdbBackingStore implements BackingStore {
  readonly #path: string;
  readonly #root: RootDatabase;
  readonly #tops: Record<Space, Level>;
  readonly #branches: Table;
  #batch: Write[] = [];
  #batchBytes = 0;
  #lastWrite: Promise<unknown> = Promise.resolve();
  #failure: Error | undefined;

  constructor(path: string, durable: boolean) {
    this.#path = path;
    // A commit includes its fsync, so that one promise tells of every failure.
    const settings = {
      path,
      noSubdir: true,
      // A directory that the operator made may be open to other users.
      permissionsMode: 0o600,
      noSync: !durable,
      overlappingSync: false,
      strictAsyncOrder: true,
      // Its batches have promises that nobody is given, so a failure would end the process.
      eventTurnBatching: false,
      txnStartThreshold: 1000,
      // See `#handOver`.
      batchStartThreshold: Infinity,
    };
    this.#root = open(settings);
    const encoder = new Latin1Encoder();
    const openTable = (name: string): Table => {
      // Binary keys get LMDB's own bytewise order; the default order misplaces zero bytes.
      const options = { name, keyEncoding: 'binary', encoder } as const;
      return Object.assign(this.#root.openDB<Bytes, Key>(options), { writeKey, readKey });
    };
    const tops = spaces.map((name) => [name, { table: openTable(name), prefix: '', name }]);
    this.#tops = Object.fromEntries(tops) as Record<Space, Level>;
    this.#branches = openTable('branches');
  }

  get(space: Space, key: Key): Bytes | undefined {
    let level = this.#tops[space];
    let rest = key;
    for (; rest.length > chunkBytes; rest = rest.slice(chunkBytes))
      level = this.#below(level, rest);
    const bytes = level.table.getBinaryFast(level.prefix + rest);
    return bytes && latin1(bytes, 0, bytes.length);
  }

  scan(space: Space, span: Span, reverse: boolean, visit: Visit): void {
    this.#scanLevel(this.#tops[space], '', span, reverse, visit);
  }

  put(space: Space, key: Key, value: Bytes): void {
    let level = this.#tops[space];
    let rest = key;
    for (; rest.length > chunkBytes; rest = rest.slice(chunkBytes)) {
      this.#write(level.table, branchKey(level, rest), '');
      level = this.#below(level, rest);
    }
    this.#write(level.table, level.prefix + rest, value);
  }

  remove(space: Space, key: Key): void {
    const top = this.#tops[space];
    if (key.length <= chunkBytes) return this.#write(top.table, key, undefined);
    this.#handOver();
    this.#watch(this.#root.transaction(() => this.#removeLong(top, key)));
  }

  commit(done: Done): void {
    this.#handOver();
    const finish = (): void => {
      this.#root.resetReadTxn();
      done(this.#failure);
    };
    this.#lastWrite.then(finish, finish);
  }

  sync(done: Done): void {
    this.commit(done);
  }

  close(): Promise<void> {
    this.#handOver();
    return this.#root.close();
  }

  #write(table: Table, key: Key, value: Bytes | undefined): void {
    const count = this.#batch.push({ table, key, value });
    this.#batchBytes += value?.length ?? 0;
    if (count >= batchWritesMax || this.#batchBytes >= batchBytesMax) this.#handOver();
  }

  /**
   * lmdb's thread reads its queue without a memory barrier. On arm64, when it meets a write that is
   * just being queued, it can see half of it, which aborts the process or could store wrong bytes.
   * So it is given only whole batches, which it cannot enter before all their writes are in place.
   */
  #handOver(): void {
    const batch = this.#batch;
    if (batch.length === 0) return;
    this.#batch = [];
    this.#batchBytes = 0;
    const written = this.#root.batch(() => {
      for (const { table, key, value } of batch) {
        void (value === undefined ? table.remove(key) : table.put(key, value));
      }
    });
    this.#watch(written);
  }

  /** The writes of one transaction share a promise. */
  #watch(write: Promise<unknown>): void {
    if (write === this.#lastWrite) return;
    this.#lastWrite = write;
    write.catch((error: Error & { commitError?: Promise<never> }) => {
      // lmdb prints the cause itself, and learns it only later.
      error.commitError?.catch(() => {});
      this.#failure ??= new StorageError(
        `Cannot write to ${this.#path}: the disk is full or has failed.`,
      );
    });
  }

  #below(level: Level, key: Key): Level {
    const path = level.name + key.slice(0, chunkBytes);
    const name = createHash('sha256').update(path, 'latin1').digest().toString('latin1');
    return { table: this.#branches, prefix: name, name };
  }

  /** Runs inside the write transaction, where it can tell that a branch has become empty. */
  #removeLong(level: Level, key: Key): void {
    if (key.length <= chunkBytes) {
      level.table.removeSync(level.prefix + key);
      return;
    }
    const below = this.#below(level, key);
    this.#removeLong(below, key.slice(chunkBytes));
    const range = { start: below.prefix, end: below.prefix + aboveAllChunks, limit: 1 };
    if ([...below.table.getKeys(range)].length === 0) level.table.removeSync(branchKey(level, key));
  }

  /** `path` is what the level's keys begin with. Returns false once `visit` has. */
  #scanLevel(level: Level, path: Key, span: Span, reverse: boolean, visit: Visit): boolean {
    const { table, prefix } = level;
    const start = span.start.startsWith(path) ? span.start.slice(path.length) : '';
    const end = span.end.startsWith(path) ? span.end.slice(path.length) : aboveAllChunks;
    // Both bounds are inclusive, and widened to take in the branch that they fall into.
    const low = (start.length > chunkBytes ? branchKey(level, start) : prefix + start) || '\x00';
    const high = end.length > chunkBytes ? branchKey(level, end) : prefix + end;
    if (low > high) return true;
    const range = reverse
      ? { start: high, end: low, reverse, inclusiveEnd: true }
      : { start: low, end: high, reverse, inclusiveEnd: true };
    for (const entry of table.getRange(range)) {
      const part = prefix === '' ? entry.key : entry.key.slice(prefix.length);
      if (part.length > chunkBytes) {
        const deeper = path + part.slice(0, chunkBytes);
        if (!this.#scanLevel(this.#below(level, part), deeper, span, reverse, visit)) return false;
      } else if (part !== end && !visit(path + part, entry.value)) return false;
    }
    return true;
  }
}

function branchKey(level: Level, key: Key): Key {
  return keyAfter(level.prefix + key.slice(0, chunkBytes));
}

const latin1Slice = (Buffer.prototype as { latin1Slice(start: number, end: number): string })
  .latin1Slice;

/** lmdb hands out plain byte arrays, and buffers whose `length` it has overridden. */
function latin1(bytes: Uint8Array, start: number, end: number): Bytes {
  return latin1Slice.call(bytes, start, end);
}

function writeKey(key: Key, target: Uint8Array, start: number): number {
  for (let index = 0; index < key.length; index++) target[start + index] = key.charCodeAt(index);
  return start + key.length;
}

const readKey = latin1;

const slabBytes = 1 << 18;

/** Packs values into shared slabs, which lmdb takes as a buffer with `start` and `end`. */
class Latin1Encoder {
  readonly copyBuffers = true;
  #slab = newSlab(slabBytes);

  encode(value: Bytes): Buffer {
    const isLarge = value.length > slabBytes / 4;
    if (!isLarge && this.#slab.end + value.length > slabBytes) this.#slab = newSlab(slabBytes);
    const slab = isLarge ? newSlab(value.length) : this.#slab;
    slab.start = slab.end;
    slab.end += slab.write(value, slab.start, 'latin1');
    return slab;
  }

  decode(bytes: Uint8Array): Bytes {
    return latin1(bytes, 0, bytes.length);
  }
}

function newSlab(bytes: number): Buffer & { start: number; end: number } {
  return Object.assign(Buffer.allocUnsafeSlow(bytes), { start: 0, end: 0 });
}
