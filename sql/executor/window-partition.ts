import type { ColumnId } from '../binder/expression.ts';
import type { FrameBound, SortKey, WindowCall } from '../binder/relation.ts';
import { SqlError } from '../errors.ts';
import type { Peers, Stretch, WindowPartition } from '../functions/routine.ts';
import type { Row, Value } from '../types/type.ts';
import { indexesIn } from './operator.ts';
import { orderingOf, type Comparator } from './row-keys.ts';

/** A partition's rows, and which of them tie. Without an order, all do. */
export class Partition {
  readonly rows: Row[] = [];
  readonly #compare: Comparator | undefined;
  /** By row. */
  readonly #groups: number[] = [];
  /** By group. */
  readonly #starts: number[] = [];

  constructor(compare: Comparator | undefined) {
    this.#compare = compare;
  }

  add(row: Row): void {
    const { rows } = this;
    const { length } = rows;
    if (length === 0 || this.#compare?.(rows[length - 1], row)) this.#starts.push(length);
    this.#groups.push(this.#starts.length - 1);
    rows.push(row);
  }

  peersOf(row: number): Peers {
    const number = this.#groups[row];
    const starts = this.#starts;
    const end = number + 1 < starts.length ? starts[number + 1] : this.rows.length;
    return { number, start: starts[number], end };
  }
}

/** One partition as one call sees it. */
export class CallPartition implements WindowPartition {
  readonly size: number;
  readonly #rows: readonly Row[];
  readonly #partition: Partition;
  readonly #call: WindowCall;
  readonly #layout: readonly ColumnId[];
  readonly #order: SortKey | undefined;
  readonly #arguments: readonly number[];

  constructor(
    partition: Partition,
    call: WindowCall,
    layout: readonly ColumnId[],
    order: SortKey | undefined,
  ) {
    this.size = partition.rows.length;
    this.#rows = partition.rows;
    this.#partition = partition;
    this.#call = call;
    this.#layout = layout;
    this.#order = order;
    this.#arguments = indexesIn(layout, call.args);
    this.#checkOffset(call.frame.start, 'starting');
    this.#checkOffset(call.frame.end, 'ending');
  }

  argument(index: number, row: number): Value {
    return this.#rows[row][this.#arguments[index]];
  }

  peersOf(row: number): Peers {
    return this.#partition.peersOf(row);
  }

  frameOf(row: number): Stretch[] {
    const { frame } = this.#call;
    const start = Math.max(this.#edge(frame.start, row, false), 0);
    const end = Math.min(this.#edge(frame.end, row, true), this.size);
    if (!frame.exclude) return start < end ? [{ start, end }] : [];
    const own = { start: row, end: row + 1 };
    const hole = frame.exclude === 'row' ? own : this.peersOf(row);
    return [
      { start, end: hole.start },
      ...(frame.exclude === 'ties' ? [own] : []),
      { start: hole.end, end },
    ]
      .map((part) => ({ start: Math.max(part.start, start), end: Math.min(part.end, end) }))
      .filter((part) => part.start < part.end);
  }

  #value({ id }: { id: ColumnId }, row: number): Value {
    return this.#rows[row][this.#layout.indexOf(id)];
  }

  #checkOffset({ offset, range }: FrameBound, side: string): void {
    if (!offset) return;
    const value = this.#value(offset, 0);
    if (value === null) throw new SqlError('22004', `frame ${side} offset must not be null`);
    const zero = offset.type.input('0', zeroContext);
    if (orderingOf(offset).compare(value, zero) >= 0) return;
    throw new SqlError(
      '22013',
      range
        ? 'invalid preceding or following size in window function'
        : `frame ${side} offset must not be negative`,
    );
  }

  /** The frame's first row, or the one after its last. It may lie outside the partition. */
  #edge({ kind, offset, range }: FrameBound, row: number, isEnd: boolean): number {
    if (kind === 'unbounded') return isEnd ? this.size : 0;
    const peers = this.peersOf(row);
    const { unit } = this.#call.frame;
    if (range && this.#order && this.#value(range.edge, row) !== null) {
      const { descending, nullsFirst } = this.#order;
      const edge = this.#value(range.edge, row);
      return this.#firstReaching(isEnd, (other) => {
        const key = this.#value(range.subject, other);
        if (key === null) return nullsFirst ? -1 : 1;
        return orderingOf(range.subject).compare(key, edge) * (descending ? -1 : 1);
      });
    }
    if (unit !== 'rows' && (!offset || range)) return isEnd ? peers.end : peers.start;
    const steps = offset ? Number(this.#value(offset, row)) * (kind === 'preceding' ? -1 : 1) : 0;
    if (unit === 'rows') return row + steps + Number(isEnd);
    return this.#firstReaching(isEnd, (other) => this.peersOf(other).number - peers.number - steps);
  }

  /** The first row that `place` puts at the edge or after it, or with `beyond` only after it. */
  #firstReaching(beyond: boolean, place: (row: number) => number): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const side = place(middle);
      if (side > 0 || (side === 0 && !beyond)) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

const zeroContext = { timeZone: 'UTC', extraFloatDigits: 0, transactionTime: 0 };
