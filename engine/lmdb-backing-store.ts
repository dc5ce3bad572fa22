/**
 * LMDB's keys end at 1,978 bytes, so a longer one is cut into chunks that form a trie. Its first
 * chunk plus a zero byte is stored as a branch, which sorts just where all keys that continue the
 * chunk belong. The remainders live in the `branches` database, behind the start and the hash of the
 * path to them, and may branch again. Order stays exact, and a lookup of any key is one `get`.
 */
import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import { isMainThread } from 'node:worker_threads';
import type { RootDatabase } from 'lmdb';
import { spaces, type BackingStore, type Space, type Visit } from './backing-store.ts';
import { keyAfter, type Bytes, type Key, type Span } from './bytes.ts';
import type { Done } from './commit-log.ts';
import { LmdbQueue, queueSettings, type Table } from './lmdb-queue.ts';
import { LmdbWriter, operations, type Writer } from './lmdb-writer.ts';

// Its CommonJS build is one file, and loads in half the time.
const { open } = createRequire(import.meta.url)('lmdb') as typeof import('lmdb');

/** The entries of `table` that begin with `prefix`: one level of the trie. */
interface Level {
  readonly table: Table;
  /** The table's place in `tableNames`. */
  readonly tableIndex: number;
  readonly prefix: Key;
  /** Tells the level from all others. */
  readonly name: Bytes;
}

const chunkBytes = 1900;
/**
 * So much of its path begins a level's name. A page holds only two chunks, so the tree is deep, and
 * keys that are written in order must share their way down it.
 */
const pathStartBytes = 44;
const aboveAllChunks = '\xff'.repeat(chunkBytes + 2);
const tableNames = [...spaces, 'branches'];

export class LmdbBackingStore implements BackingStore {
  readonly #root: RootDatabase;
  readonly #writer: Writer;
  readonly #tops: Record<Space, Level>;
  readonly #branches: Table;
  readonly #pathStartBytes: number;

  constructor(path: string, durable: boolean, hasOwnThread = isMainThread) {
    // A commit includes its fsync, so that one report tells of every failure.
    const settings = {
      path,
      noSubdir: true,
      // A directory that the operator made may be open to other users.
      permissionsMode: 0o600,
      noSync: !durable,
      overlappingSync: false,
    };
    this.#root = open({ ...settings, ...queueSettings });
    const openTable = (name: string): Table => {
      // Binary keys get LMDB's own bytewise order; the default order misplaces zero bytes.
      const options = { name, keyEncoding: 'binary', encoder: valueCodec } as const;
      return Object.assign(this.#root.openDB<Bytes, Key>(options), { writeKey, readKey });
    };
    // In one transaction, since each has its own fsync.
    const tables = this.#root.transactionSync(() => tableNames.map(openTable));
    const tops = spaces.map((name, tableIndex) => [
      name,
      { table: tables[tableIndex], tableIndex, prefix: '', name },
    ]);
    this.#tops = Object.fromEntries(tops) as Record<Space, Level>;
    this.#branches = tables[spaces.length];
    // Up to format 2 a name was the hash alone. A store keeps to that while it has any such.
    const [first] = this.#branches.getKeys({ start: '\x00', limit: 1 });
    const hasPaths = first === undefined || spaces.some((space) => first.startsWith(space));
    this.#pathStartBytes = hasPaths ? pathStartBytes : 0;
    this.#writer = hasOwnThread
      ? new LmdbWriter(settings, tableNames)
      : new LmdbQueue(path, tables);
  }

  get(space: Space, key: Key): Bytes | undefined {
    let level = this.#tops[space];
    let rest = key;
    for (; rest.length > chunkBytes; rest = rest.slice(chunkBytes))
      level = this.#below(level, rest);
    const bytes = level.table.getBinaryFast(level.prefix + rest);
    return bytes && latin1(bytes, 0, bytes.length);
  }

  scan(space: Space, span: Span, reverse: boolean, visit: Visit, headBytes = 0): void {
    const outer = valueCodec.headBytes;
    valueCodec.headBytes = headBytes;
    try {
      this.#scanLevel(this.#tops[space], '', span, reverse, visit);
    } finally {
      valueCodec.headBytes = outer;
    }
  }

  put(space: Space, key: Key, value: Bytes): void {
    let level = this.#tops[space];
    let rest = key;
    for (; rest.length > chunkBytes; rest = rest.slice(chunkBytes)) {
      this.#writer.write(operations.put, level.tableIndex, branchKey(level, rest));
      level = this.#below(level, rest);
    }
    this.#writer.write(operations.put, level.tableIndex, level.prefix + rest, value);
  }

  remove(space: Space, key: Key): void {
    this.#removeFrom(this.#tops[space], key);
  }

  commit(done: Done): void {
    this.#writer.whenStored((error) => {
      this.#root.resetReadTxn();
      done(error);
    });
  }

  sync(done: Done): void {
    this.commit(done);
  }

  async close(): Promise<void> {
    await this.#writer.close();
    await this.#root.close();
  }

  #below(level: Level, key: Key): Level {
    const path = level.name + key.slice(0, chunkBytes);
    const hash = createHash('sha256').update(path, 'latin1').digest('binary');
    const name = path.slice(0, this.#pathStartBytes) + hash;
    return { table: this.#branches, tableIndex: spaces.length, prefix: name, name };
  }

  /** Only the writer can tell whether a branch has become empty. */
  #removeFrom(level: Level, key: Key): void {
    const { tableIndex, prefix } = level;
    if (key.length <= chunkBytes)
      return this.#writer.write(operations.remove, tableIndex, prefix + key);
    const below = this.#below(level, key);
    this.#removeFrom(below, key.slice(chunkBytes));
    this.#writer.write(operations.prune, tableIndex, branchKey(level, key), below.prefix);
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
      } else if (part !== end && !visit(path + part, entry.value, valueCodec.head)) return false;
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
  if (end - start > 8) return latin1Slice.call(bytes, start, end);
  // This is faster than a call into Node.
  // prettier-ignore
  const eight = String.fromCharCode(
    bytes[start], bytes[start + 1], bytes[start + 2], bytes[start + 3],
    bytes[start + 4], bytes[start + 5], bytes[start + 6], bytes[start + 7],
  );
  return eight.slice(0, end - start);
}

/** Up to here, copying in JavaScript is faster than a call into Node. */
const loopedBytesMax = 64;

/** lmdb tries again if the key overruns `target`. */
function writeKey(key: Key, target: Uint8Array, start: number): number {
  if (key.length > loopedBytesMax) Buffer.prototype.write.call(target, key, start, 'latin1');
  else for (let at = 0; at < key.length; at++) target[start + at] = key.charCodeAt(at);
  return start + key.length;
}

const readKey = latin1;

const valueCodec = {
  copyBuffers: true,
  encode: (value: Bytes): Buffer => Buffer.from(value, 'latin1'),
  headBytes: 0,
  /** Of the value that was decoded last. */
  head: '',
  decode(bytes: Uint8Array, size: number): Bytes {
    const cut = Math.min(valueCodec.headBytes, size);
    valueCodec.head = latin1(bytes, 0, cut);
    return latin1(bytes, cut, size);
  },
};
