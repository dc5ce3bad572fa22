/**
 * Estimates a table's statistics from a number of rows that hardly grows with the table.
 *
 * The store cannot jump to the nth row, but it can jump to a key. So read a block from the start of
 * a span, cut the rest of the span at its middle key, and go on in both halves. Once there are
 * enough spans, go on in only one half, chosen at random, and count its rows twice. The weighted sum
 * is an unbiased estimate of the row count (Knuth's estimate of the size of a tree).
 */
import { type Bytes, type Key, keyAfter, type Span } from '../../engine/bytes.ts';
import type { Page } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import type { TableDescriptor, TableStatistics } from '../catalog/descriptors.ts';
import type { Session } from '../session/session.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { wholeRowDecoder } from '../storage/row-codec.ts';
import type { Row } from '../types/type.ts';

/** A table up to this size is read whole. */
const exactRowsMax = 20_000;
const rowsPerPage = 500;
const rowsPerBlock = 32;
const spansMax = 128;
const middleKeyBytes = 6;
/** Longer values count as all different, which keeps the sample small in memory. */
const comparedLengthMax = 256;

export function* sampleStatistics(session: Session, table: TableDescriptor): Task<TableStatistics> {
  const whole = keyspaceSpan(table.keyspace);
  const exact = new DistinctValues(table);
  let rest: Span | undefined = whole;
  while (rest && exact.rows < exactRowsMax) {
    const page: Page = yield* read(session, rest, rowsPerPage, false);
    exact.addBlock(page.values);
    rest = page.rest;
  }
  if (!rest) return exact.estimate(exact.rows);

  const sample = new DistinctValues(table);
  let rows = 0;
  let spans = [{ span: whole, weight: 1 }];
  while (spans.length > 0) {
    const next: typeof spans = [];
    for (const { span, weight } of spans) {
      const block = yield* read(session, span, rowsPerBlock, false);
      sample.addBlock(block.values);
      rows += block.values.length * weight;
      const halves = block.rest ? yield* halve(session, block.rest) : [];
      if (halves.length === 2 && spans.length >= spansMax) {
        next.push({ span: halves[Math.random() < 0.5 ? 0 : 1], weight: weight * 2 });
      } else next.push(...halves.map((half) => ({ span: half, weight })));
    }
    spans = next;
  }
  return sample.estimate(Math.max(rows, exact.rows));
}

/** A page that is empty only at the end of the span. */
export function* read(session: Session, span: Span, limit: number, reverse: boolean): Task<Page> {
  for (let rest = span; ;) {
    const pause = session.server.pacer.pause();
    if (pause) yield pause;
    const page = yield* session.transaction.latest.scan(rest, limit, reverse);
    if (page.keys.length > 0 || !page.rest) return page;
    rest = page.rest;
  }
}

/** Up to two spans, none of them empty, that hold the span's keys. */
function* halve(session: Session, span: Span): Task<Span[]> {
  const [first] = (yield* read(session, span, 1, false)).keys;
  const [last] = (yield* read(session, span, 1, true)).keys;
  if (first === undefined || last === undefined) return [];
  const end = keyAfter(last);
  if (first >= last) return [{ start: first, end }];
  const middle = middleKey(first, last);
  return [
    { start: first, end: middle },
    { start: middle, end },
  ];
}

function middleKey(low: Key, high: Key): Key {
  let shared = 0;
  while (low[shared] === high[shared]) shared++;
  const bytes = Buffer.alloc(middleKeyBytes);
  const number = (key: Key): number => {
    bytes.fill(0).write(key.slice(shared), 'latin1');
    return bytes.readUIntBE(0, middleKeyBytes);
  };
  bytes.writeUIntBE(Math.ceil((number(low) + number(high)) / 2), 0, middleKeyBytes);
  return low.slice(0, shared) + bytes.toString('latin1');
}

/** Neighbouring rows are alike, so a value counts once in each block, however often it is there. */
class DistinctValues {
  rows = 0;
  readonly #table: TableDescriptor;
  readonly #decode: (bytes: Bytes) => Row;
  /** For each column, the number of blocks that each value was seen in. */
  readonly #blocks: Map<unknown, number>[];

  constructor(table: TableDescriptor) {
    this.#table = table;
    this.#decode = wholeRowDecoder(table);
    this.#blocks = table.columns.map(() => new Map());
  }

  addBlock(stored: readonly Bytes[]): void {
    const rows = stored.map(this.#decode);
    this.#table.columns.forEach(({ type: { ordering } }, position) => {
      const seen = new Set<unknown>();
      for (const { [position]: value } of rows) {
        if (value === null) continue;
        const key = ordering?.hashKey(value);
        const unique =
          key === undefined || (typeof key === 'string' && key.length > comparedLengthMax);
        seen.add(unique ? Symbol() : key);
      }
      const blocks = this.#blocks[position];
      for (const key of seen) blocks.set(key, (blocks.get(key) ?? 0) + 1);
    });
    this.rows += rows.length;
  }

  /** Haas and Stokes's estimator: the more values were seen only once, the more were missed. */
  estimate(tableRows: number): TableStatistics {
    const unseenShare = 1 - this.rows / tableRows;
    const distinct = this.#blocks.map((blocks) => {
      let sightings = 0;
      let singles = 0;
      for (const count of blocks.values()) {
        sightings += count;
        if (count === 1) singles++;
      }
      if (sightings === 0) return 0;
      return Math.round(blocks.size / (1 - (unseenShare * singles) / sightings));
    });
    return { rows: tableRows, distinct };
  }
}
