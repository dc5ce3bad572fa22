import { prefixEnd, prefixSpan, type Bytes, type Key, type Span } from '../../engine/bytes.ts';
import { batchLimit, isBatchFull } from '../memory.ts';
import type { Task } from '../../txn/task.ts';
import type { IndexKey } from '../catalog/descriptors.ts';
import type { KeyRange, Plan, TableScan } from '../planner/plan.ts';
import { encodeKeyPart, keyspacePrefix, nonNullSpan } from '../storage/keys.ts';
import { rowDecoder } from '../storage/row-codec.ts';
import type { SqlArray } from '../types/array-value.ts';
import type { Row } from '../types/type.ts';
import type { Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import type { Opener, Operator } from './operator.ts';

/** A whole key, which costs one `get`, or a span to scan. */
type Target = Key | Span;

interface ScanProgram {
  /** Evaluates the values that the ranges compare with. */
  readonly values: Compiled<Row>;
  readonly targets: (values: Row) => Target[];
  readonly reverse: boolean;
  /** Set when entries of a secondary index are read, which lead to rows under this prefix. */
  readonly rowPrefix: Key | undefined;
  readonly decode: (key: Key, bytes: Bytes) => Row;
}

const noRow: Row = [];

const runsInputOnce = new Set<Plan['kind']>([
  'project',
  'filter',
  'limit',
  'sort',
  'aggregate',
  'lock',
  'modify',
]);

export function compileTableScan(plan: TableScan, compiler: Compiler): Opener {
  const { table, index, ranges, positions, withKey, reverse } = plan;
  const expressions = ranges.flatMap(({ matches, bounds }) =>
    [...matches, ...bounds].map((part) => part.value),
  );
  const prefix = keyspacePrefix(index?.keyspace ?? table.keyspace);
  const decodeInto = rowDecoder(table, positions);
  const blank: Row = Array.from({ length: positions.length + Number(withKey) }, () => null);
  const program: ScanProgram = {
    values: compiler.row(expressions, []),
    reverse,
    rowPrefix: index === table.primaryKey ? undefined : keyspacePrefix(table.keyspace),
    targets: targetsOf(ranges, prefix, index?.keys ?? [], index?.unique ?? false, reverse),
    decode(key, bytes) {
      const row = blank.slice();
      decodeInto(bytes, row, 0);
      if (withKey) row[positions.length] = key;
      return row;
    },
  };
  return (execution) => new TableScanOperator(program, execution);
}

/** The most keys that this step adds to a plan's reads. One that may repeat its input has no bound. */
export function keysReadBy(plan: Plan): number {
  if (plan.kind !== 'tableScan') return runsInputOnce.has(plan.kind) ? 0 : Infinity;
  const { index, table, ranges } = plan;
  if (!index || index !== table.primaryKey || ranges.length !== 1) return Infinity;
  const given = ranges[0].matches.filter(({ kind }) => kind === 'value');
  return given.length === index.keys.length ? 1 : Infinity;
}

function targetsOf(
  ranges: readonly KeyRange[],
  prefix: Key,
  keys: readonly IndexKey[],
  unique: boolean,
  reverse: boolean,
): (values: Row) => Target[] {
  const [{ matches }] = ranges;
  const isWholeKey = unique && ranges.length === 1 && matches.length === keys.length;
  if (isWholeKey && matches.every(({ kind }) => kind === 'value')) {
    return (values) => {
      let key = prefix;
      for (let at = 0; at < keys.length; at++) {
        if (values[at] === null) return [];
        key += encodeKeyPart(values[at], keys[at]);
      }
      return [key];
    };
  }
  const pinpoint = isWholeKey && matches.every(({ kind }) => kind !== 'null');
  return (values) => {
    let taken = 0;
    const spans = ranges.flatMap((range) => {
      const own = values.slice(taken, (taken += range.matches.length + range.bounds.length));
      return spansOf(range, own, prefix, keys);
    });
    const targets = union(spans).map((span) => (pinpoint ? span.start : span));
    return reverse ? targets.toReversed() : targets;
  };
}

function spansOf(
  { matches, bounds }: KeyRange,
  values: Row,
  prefix: Key,
  keys: readonly IndexKey[],
): Span[] {
  let starts = [prefix];
  for (const [at, { kind }] of matches.entries()) {
    const given =
      kind === 'array' ? ((values[at] as SqlArray | null)?.elements ?? []) : [values[at]];
    const parts = given
      .filter((value) => value !== null || kind === 'null')
      .map((value) => encodeKeyPart(value, keys[at]));
    starts = starts.flatMap((start) => parts.map((part) => start + part));
  }
  if (bounds.length === 0) return starts.map(prefixSpan);
  const limits = values.slice(matches.length);
  if (limits.includes(null)) return [];
  const key = keys[matches.length];
  return starts.map((base) => {
    let { start, end } = nonNullSpan(base);
    for (const [at, { side, inclusive }] of bounds.entries()) {
      const edge = base + encodeKeyPart(limits[at], key);
      const isStart = (side === 'lower') !== key.descending;
      const cut = isStart === inclusive ? edge : prefixEnd(edge);
      if (isStart && cut > start) start = cut;
      if (!isStart && cut < end) end = cut;
    }
    return { start, end };
  });
}

/** Sorted, not empty and not overlapping. Spans that only touch stay apart. */
function union(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  const sorted = spans.toSorted((one, other) => (one.start < other.start ? -1 : 1));
  for (const { start, end } of sorted) {
    const last = merged.at(-1);
    if (start >= end) continue;
    if (!last || start >= last.end) merged.push({ start, end });
    else if (end > last.end) merged[merged.length - 1] = { start: last.start, end };
  }
  return merged;
}

class TableScanOperator implements Operator {
  readonly readsAhead = true;
  readonly #program: ScanProgram;
  readonly #execution: Execution;
  #targets: Target[] | undefined;
  #position = 0;

  constructor(program: ScanProgram, execution: Execution) {
    this.#program = program;
    this.#execution = execution;
  }

  *next(limit: number): Task<Row[]> {
    const execution = this.#execution;
    const { snapshot } = execution;
    const { values, reverse, rowPrefix, decode } = this.#program;
    const targets = (this.#targets ??= this.#program.targets(
      values.suspends
        ? yield* values.evaluate(noRow, execution)
        : values.evaluate(noRow, execution),
    ));
    const rows: Row[] = [];
    const full = batchLimit();
    while (this.#position < targets.length && rows.length < limit) {
      const target = targets[this.#position];
      const before = rows.length;
      let cutShort = false;
      if (typeof target === 'string') {
        this.#position++;
        const found = yield* snapshot.get(target);
        if (found !== undefined) {
          rows.push(rowPrefix ? yield* this.#fetch(rowPrefix + found) : decode(target, found));
        }
      } else {
        const page = yield* snapshot.scan(target, limit - rows.length, reverse);
        cutShort = page.rest !== undefined;
        if (page.rest) targets[this.#position] = page.rest;
        else this.#position++;
        for (let at = 0; at < page.keys.length; at++) {
          const found = page.values[at];
          rows.push(
            rowPrefix ? yield* this.#fetch(rowPrefix + found) : decode(page.keys[at], found),
          );
        }
      }
      const pause = cutShort ? execution.pause() : execution.pauseAfter(rows.length - before);
      if (pause) yield pause;
      // The rows may be large, and a batch should then hold few.
      if ((cutShort || isBatchFull(full)) && rows.length > 0) break;
    }
    return rows;
  }

  *#fetch(key: Key): Task<Row> {
    const bytes = yield* this.#execution.snapshot.get(key);
    if (bytes === undefined) throw new Error('an index entry leads to no row');
    return this.#program.decode(key, bytes);
  }
}
